"""Sparse lifting: the solvers, the cut and the codes."""
