"""Readers of vectors and data sets, the saved file, and safe output."""
