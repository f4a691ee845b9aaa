"""The lifted and DisC encoders, and ``export``."""
