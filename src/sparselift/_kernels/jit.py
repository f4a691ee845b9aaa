"""The decorators that compile a kernel: lazily, without the GIL, cached where possible.

No kernel uses ``parallel=True``: numba's own pool kills forked children and aborts when two
threads enter it. ``sparselift._threads`` spreads the work instead.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def _compile(function: F, **options: Any) -> F:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # There is nowhere to write a cache.
        return numba.njit(**_OPTIONS, **options)(function)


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
