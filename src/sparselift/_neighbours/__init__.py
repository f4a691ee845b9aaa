"""Texts as dense vectors and a graph of their nearest neighbours, with no labels."""
