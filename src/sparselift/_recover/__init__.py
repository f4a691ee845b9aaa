"""From vectors back to words."""
