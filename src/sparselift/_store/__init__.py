"""The saved file, and output that is safe: whole or not at all, and with text kept as text."""
