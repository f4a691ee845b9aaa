"""The decorators that compile a kernel: lazily, without the GIL, cached where possible.

No kernel uses ``parallel=True``: numba's own pool kills forked children and aborts when two
threads enter it. ``sparselift._threads`` spreads the work instead.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar

import numba
from numba.core import caching, event

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def _digest_of_sources() -> str:
    sources = (file for file in files(__package__).iterdir() if file.name.endswith(".py"))
    return hashlib.sha256(b"".join(sorted(file.read_bytes() for file in sources))).hexdigest()


class _Cache(caching.FunctionCache):
    """A cache that is stale once any kernel's source changes.

    numba checks only a kernel's own file, though the machine code holds all that it calls, and pip
    leaves the cache behind on an upgrade. The digest joins numba's version because that is compared
    first: the rest of a stale index may name types that no longer exist.
    """

    digest = _digest_of_sources()

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._version += f" {self.digest}"


def _compile(function: F, **options: Any) -> F:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # There is nowhere to write a cache.
        compiled._cache = _Cache(function)
    return compiled


def kernel(function: F) -> F:
    """Compile a function that Python calls. It may allocate arrays."""
    return _compile(function)


def inner(function: F) -> F:
    """Compile a function for the hot loops of kernels. Python may not call it.

    It may not allocate or return arrays, and in return counts no references to its arguments.
    Those counts are atomic, and cost more than a short loop when threads share a table.
    """
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call ``notify`` once, when a kernel is first compiled rather than read from the cache."""
    waiting = [notify]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: Any) -> None:
            """numba requires both methods; only the start is of interest."""

    event.register("numba:compile", Listener())
