"""The tokeniser, vocabularies, spelling and languages."""
