"""Codes for words and phrases, trained so that their sum over a text follows a teacher."""
