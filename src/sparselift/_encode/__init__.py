"""Lifted and DisC encoders."""
