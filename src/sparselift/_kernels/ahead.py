"""Compile the slowest kernels of training on two cores.

numba compiles one function at a time in a process, so a second process shares the work through the
cache. Both take their next kernel from a pipe that holds a byte for each.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import types
from numba.types import bool_, float32, float64, int32, int64, uint8, uint16, uint32

from sparselift._kernels import context, design, novelty, softmax, svm
from sparselift._kernels.cache import writable_folder
from sparselift._kernels.workspace import AnnotatedTexts, CodeArrays, MapArrays, Prototypes, Scopes

_INTS, _FLOATS, _SHORT_INTS = int64[::1], float32[::1], int32[::1]
_TABLE, _MATRIX = int64[:, ::1], float32[:, ::1]
_CHARS = types.Array(uint32, 1, "C", readonly=True)
_TEXTS = types.NamedTuple(
    (_CHARS, _INTS, _TABLE, *[_SHORT_INTS] * 3, uint8[::1], _FLOATS, _FLOATS), AnnotatedTexts
)
_CODES = types.NamedTuple(
    (_TABLE, _TABLE, _FLOATS, _INTS, _SHORT_INTS, _FLOATS, _FLOATS, _SHORT_INTS), CodeArrays
)
_SCOPES = types.NamedTuple((int64, int64, int64, float64), Scopes)
_FEATURES = types.NamedTuple(
    (
        *(uint32[::1], _TABLE, _SCOPES, _TABLE, _FLOATS, uint8[::1], _FLOATS, _INTS, _TABLE),
        *(_CODES, _SHORT_INTS, int64, int64, bool_),
    ),
    MapArrays,
)
_PROTOTYPES = types.NamedTuple((_INTS, uint16[:, ::1], _MATRIX), Prototypes)
_DESIGN = types.NamedTuple((_INTS, uint32[::1], _FLOATS), svm.Design)

# The first shares no function with the tokeniser, which the other process is then compiling. The
# quickest come last, so that both processes end together.
SIGNATURES: list[tuple[Any, tuple[Any, ...]]] = [
    (
        softmax.ascend,
        (
            *(_DESIGN, _INTS, _INTS, _FLOATS, _FLOATS, int32[:, ::1], int64, float64),
            *(_MATRIX, _MATRIX, _FLOATS),
        ),
    ),
    (context.annotate, (_FEATURES, _CHARS, _INTS)),
    (design.feature_rows, (_FEATURES, _TEXTS, int64)),
    (novelty.compare, (_FEATURES, bool_, _PROTOTYPES, _INTS, float64, _TEXTS, _MATRIX)),
    (design.block_keys, (_FEATURES, _INTS, _TEXTS)),
    (svm.multiply, (_DESIGN, _INTS, _MATRIX)),
]


@contextmanager
def second_compiler() -> Iterator[None]:
    """Start a second process, unless all is cached. This one joins in when it needs a result."""
    missing = [at for at, (kernel, args) in enumerate(SIGNATURES) if not kernel._cache.find(args)]
    if len(missing) < 2 or writable_folder() is None:
        yield
        return
    queue, end = os.pipe()
    os.write(end, bytes(missing))
    os.close(end)
    # If it fails, this process compiles what is left, and reports any fault itself.
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    helper = subprocess.Popen([sys.executable, "-Pm", __name__], stdin=queue, **quiet)

    def join_in() -> None:
        _set_hook(None)
        _compile_from(queue)
        helper.wait()

    _set_hook(join_in)
    try:
        yield
    finally:
        _set_hook(None)
        helper.kill()
        helper.wait()
        os.close(queue)


def _set_hook(hook: Any) -> None:
    for kernel, _ in SIGNATURES:
        kernel.before_compiling = hook


def _compile_from(queue: int) -> None:
    while taken := os.read(queue, 1):
        kernel, signature = SIGNATURES[taken[0]]
        kernel.compile(signature)


if __name__ == "__main__":
    import gc

    gc.disable()  # The compiler makes many objects and little garbage.
    _compile_from(sys.stdin.fileno())
    os._exit(0)  # The other process is waiting, and there is nothing to tidy up.
