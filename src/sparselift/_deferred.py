"""Modules that are imported on first use, for the code that ``sparselift.lite`` shares.

That code may name SciPy and the kernels, so long as ``lite`` never runs those lines.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["context", "design", "gloss", "identify", "keys", "phrases", "scan", "sp", "typos"]


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # doctest and inspect look at everything in a module.
            raise AttributeError(name)
        value = vars(self)[name] = getattr(import_module(self.__name__), name)
        return value


if TYPE_CHECKING:
    import scipy.sparse as sp

    from sparselift._kernels import context, design, gloss, identify, keys, phrases, scan, typos
else:
    globals().update({name: _Deferred(f"sparselift._kernels.{name}") for name in __all__})
    sp = _Deferred("scipy.sparse")
