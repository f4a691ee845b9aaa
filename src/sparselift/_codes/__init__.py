"""Dense vectors, sparse codes, and the bundled tables."""
