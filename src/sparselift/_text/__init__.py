"""The tokeniser and vocabularies."""
