"""Text vectors that you can read, explain and turn back into words, on a CPU."""

from lazy_loader import attach_stub as _attach_stub

from sparselift._version import __version__ as __version__

# The names in __init__.pyi load on first use: numba and scikit-learn take over a second to import.
__getattr__, __dir__, __all__ = _attach_stub(__name__, __file__)
