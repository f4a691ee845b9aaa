"""The decorators that compile a kernel: lazily, without the GIL, cached where possible.

No kernel uses ``parallel=True``: numba's own pool kills forked children and aborts when two
threads enter it. ``sparselift._threads`` spreads the work instead.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core import event, registry
from numba.core.compiler_lock import global_compiler_lock

from sparselift._kernels.cache import Cache
from sparselift._kernels.pipeline import InnerCache, InnerCompiler
from sparselift._kernels.views import as_passed

F = TypeVar("F", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INNER_OPTIONS = _OPTIONS | {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}


class _Dispatcher(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile anew for each constant, and for each counter that starts at 0."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _Kernel(_Dispatcher):
    before_compiling: Callable[[], None] | None = None

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            if self.before_compiling:
                self.before_compiling()
            return super().compile(signature)


class _Inner(_Dispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(as_passed, args)), kws)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It may allocate arrays."""
    compiled = _Kernel(function, targetoptions=_OPTIONS)
    compiled._cache = Cache(function)
    return compiled


def inner(function: F) -> F:
    """Compile a function for the hot loops of kernels. Python may not call it.

    It may not allocate or return arrays, and in return counts no references to its arguments.
    Those counts are atomic, and cost more than a short loop when threads share a table.
    """
    compiled = _Inner(function, targetoptions=_INNER_OPTIONS, pipeline_class=InnerCompiler)
    compiled._cache = InnerCache(function)
    return compiled


def allocator(function: F) -> F:
    """Compile a function that makes arrays for kernels. Python may not call it."""
    options = _OPTIONS | {"no_cpython_wrapper": True}
    compiled = _Dispatcher(function, targetoptions=options, pipeline_class=InnerCompiler)
    compiled._cache = InnerCache(function)
    return compiled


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
