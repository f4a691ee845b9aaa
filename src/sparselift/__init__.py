"""Text vectors that you can read, explain and turn back into words, on a CPU."""

import re as _re
from importlib import import_module as _import_module
from pkgutil import get_data as _get_data

from sparselift._version import __version__ as __version__

# The names in __init__.pyi load on first use: numba and scikit-learn take over a second to import.
_STUB = _get_data(__name__, "__init__.pyi").decode()
_HOMES = {name: home for home, name in _re.findall(r"(?m)^from (\S+) import \(?\s*(\w+)", _STUB)}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__.copy()
