"""``serve``: open a classifier or an index, warm it, and answer over HTTP."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

from sparselift._checks import whole_number
from sparselift._errors import InputError, OptionError, require, warn
from sparselift._load import load
from sparselift._threads import thread_count
from sparselift._types import StrPath
from sparselift._web.serve.watched import Watched

MAX_BODY, MAX_BATCH = 2_000_000, 1_000

_A_BATCH = 32  # Of queries, which has kernels of its own.
_SECONDS_TO_DRAIN = 25  # Kubernetes waits 30 before it kills.
# With a phrase, a typo, a number and a negation, so that each lazy table is built.
_SAMPLE = "Please top up my acount: 2 cards have not arrived."


class Service:
    """A classifier or an index that is being served. Only ``serve`` makes one.

    A ``with`` block closes it at the end.

    Attributes
    ----------
    url : str
        Its address, such as ``http://127.0.0.1:8000``.
    """

    def __init__(self, url: str, running: ExitStack) -> None:
        self.url, self._running = url, running
        self._closing, self._closed = threading.Lock(), threading.Event()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until another thread has closed it, and say whether one did."""
        return self._closed.wait(timeout)

    def close(self) -> None:
        """Take no more requests, finish those in hand, and free the port."""
        with self._closing:
            self._running.close()
            self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Service({'closed' if self._closed.is_set() else self.url})"


def serve(
    path: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    max_body: int = MAX_BODY,
    max_batch: int = MAX_BATCH,
    n_jobs: int = -1,
) -> Service:
    """Serve a saved classifier or index over HTTP, and return once it is warm.

    A file that is replaced is picked up, unless the new one is damaged. The logger
    ``sparselift.serve`` says which. This needs the extra ``web``.

    Parameters
    ----------
    path : str or path
    host : str, default="127.0.0.1"
        The address to listen on. "0.0.0.0" is all of this machine's.
    port : int, default=8000
        0 is any free port.
    api_key : str, optional
        What requests must send as ``Authorization: Bearer KEY``. By default it is the environment's
        ``SPARSELIFT_API_KEY``, if that is set.
    max_body : int, default=2_000_000
        The most bytes in a request.
    max_batch : int, default=1_000
        The most texts or queries in a request.
    n_jobs : int, default=-1
        Threads for one request; -1 is all cores.
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"serve takes a path; got a {type(path).__name__}. Save it first.")
    return start(
        Path(path).absolute(),
        partial(_open_warm, n_jobs=thread_count(n_jobs)),
        host=host,
        port=whole_number("port", port, least=0, most=65_535),
        api_key=os.environ.get("SPARSELIFT_API_KEY") if api_key is None else api_key,
        max_body=whole_number("max_body", max_body, least=1),
        max_batch=whole_number("max_batch", max_batch, least=1),
    )


def start(
    path: Path,
    opener: Callable[[Path], Any],
    *,
    host: str,
    port: int,
    api_key: str | None,
    max_body: int,
    max_batch: int,
) -> Service:
    """Serve whatever ``opener`` makes of the file. Until it has, the server answers 503."""
    for module in ("fastapi", "uvicorn"):
        require(module, extra="web")
    from sparselift._web.serve.gate import Gate
    from sparselift._web.serve.routes import make_app
    from sparselift._web.server import Server

    if api_key is not None:
        api_key = api_key.strip()  # A secret from a file ends in a newline.
        if not re.fullmatch("[!-~]+", api_key):  # An empty one must not open the server to all.
            raise OptionError(
                "The API key is empty, or has spaces or other than ASCII. "
                "Give SPARSELIFT_API_KEY another value, or unset it to need no key."
            )
    with ExitStack() as stack:
        watched = Watched(path, opener)
        stack.callback(watched.stop)
        server = Server(port, host)
        stack.callback(server.close)
        if api_key is None and not server.is_loopback:
            warn(
                f"Anyone who reaches {server.url} may use it. Set SPARSELIFT_API_KEY to stop that."
            )
        gate = Gate(api_key, server.is_loopback, max_body, max_batch)
        server.serve(make_app(watched, gate), seconds_to_drain=_SECONDS_TO_DRAIN)
        watched.start()
        return Service(server.url, stack.pop_all())


def _open_warm(path: Path, n_jobs: int) -> Any:
    """Load the file and ask it each kind of question, so that no request waits for a kernel."""
    served = load(path)
    if hasattr(served, "classify"):
        served.n_jobs = n_jobs
        served.classify([_SAMPLE])
        for top in (None, 1):
            served.explain([_SAMPLE], top=top)
    elif hasattr(served, "search"):
        served.n_jobs = n_jobs
        own = served[next(iter(served))].text[:200] if len(served) else ""
        queries = [_SAMPLE, own, f'"{own}"']
        for score in ("auto", "cosine"):
            served.search(queries, score=score, explain=True)
            served.search(["the"] * _A_BATCH, score=score)
    else:
        raise InputError(
            f"{path} is neither a classifier nor an index. "
            "Make one with `sparselift train` or `sparselift index create`."
        )
    return served
