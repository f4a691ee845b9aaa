"""Protocols and baselines. Everything here returns plain data."""
