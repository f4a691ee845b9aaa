"""One writer at a time for a saved index, among all processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sparselift._types import StrPath


@contextmanager
def locked(path: StrPath, on_wait: Callable[[], object] | None) -> Iterator[None]:
    """Hold the lock of ``path``. The system frees it if the process dies.

    It is on a file of its own, since saving puts a new file in the place of ``path``.
    """
    from filelock import FileLock, Timeout  # It brings in asyncio, which a search does not need.

    target = Path(path).resolve()
    lock = FileLock(target.with_name(f".{target.name[:64]}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
