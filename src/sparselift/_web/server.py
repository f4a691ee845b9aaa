"""A FastAPI app on a port; for a page, on loopback and for the holder of a token only.

Any site that the user visits can make their browser send requests to this machine. So a request for
a page must name this server as its host (against DNS rebinding), come from no other origin, and
carry the token.
"""

import errno
import json
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sparselift._errors import InputError

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_DRAIN = 5
_SECONDS_KEPT_OPEN = 600  # Longer than clients keep a connection, so none closes under a request.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def as_json(value: Any, status: int = 200) -> Response:
    """JSON of plain values and dataclasses. It is ASCII, so that any string can be sent."""
    return Response(json.dumps(value, default=_plain), status, media_type="application/json")


def _plain(value: Any) -> Any:
    """One level of a dataclass, where ``asdict`` would copy all that it holds; else a string."""
    names = getattr(value, "__dataclass_fields__", None)
    return str(value) if names is None else {name: getattr(value, name) for name in names}


def new_app() -> FastAPI:
    """An app that answers bad input with 400 and ``{"detail": the cause}``."""

    async def bad_input(_: Request, error: InputError) -> Response:
        return as_json({"detail": str(error)}, 400)

    async def malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return as_json({"detail": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}, 400)

    handlers: dict[Any, Callable[[Request, Any], Awaitable[Response]]]
    handlers = {InputError: bad_input, RequestValidationError: malformed}
    return FastAPI(openapi_url=None, exception_handlers=handlers)  # type: ignore[arg-type]


class Server:
    """Its port is taken at once, so that a busy one is reported before any work is done."""

    def __init__(self, port: int, host: str = _LOOPBACK) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = {errno.EADDRINUSE: "is in use", errno.EACCES: "is not open to you"}
            if error.errno not in cause:
                raise InputError(
                    f"Cannot listen on {host!r}. Give an address of this machine, such as "
                    f"{_LOOPBACK}, or 0.0.0.0 for all of them."
                ) from None
            raise InputError(
                f"Port {port} {cause[error.errno]}. Choose another, or 0 to get a free one."
            ) from None
        # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, self._port = self._socket.getsockname()[:2]
        self._running: tuple[uvicorn.Server, threading.Thread] | None = None
        self.is_loopback = ip_address(address).is_loopback
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{self._port}"

    def serve(self, app: ASGIApp, *, seconds_to_drain: int = _SECONDS_TO_DRAIN) -> None:
        """Serve from another thread, which leaves signals and any event loop to the caller."""
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_SECONDS_KEPT_OPEN,
            timeout_graceful_shutdown=seconds_to_drain,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        self._running = server, thread
        thread.start()

    def close(self) -> None:
        """Finish the requests in hand, and free the port."""
        if self._running:
            server, thread = self._running
            server.should_exit = True
            thread.join()
        self._socket.close()


class PageServer(Server):
    """A server on loopback for a page, whose ``url`` holds a new token."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self._token = secrets.token_urlsafe(24)
        self.url += f"/?token={self._token}"

    def start(self, app: ASGIApp, *, public: tuple[str, ...] = ()) -> None:
        """Paths that start with one of ``public`` need no token, and must give away nothing."""
        self.serve(_Guard(app, self._port, self._token, public))


class _Guard:
    """Middleware that refuses strangers, and adds the security headers to every answer."""

    def __init__(self, app: ASGIApp, port: int, token: str, public: tuple[str, ...]) -> None:
        self._app, self._token, self._public = app, token.encode(), public
        # Browsers leave out port 80.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return as_json({"detail": "This server answers only at its own address."}, 403)
        if origin not in (None, f"http://{host}"):
            return as_json({"detail": "This server answers only its own page."}, 403)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("token", bearer).encode(errors="replace")
        is_public = request.scope["path"].startswith(self._public)
        if is_public or secrets.compare_digest(given, self._token):
            return None
        detail = "The token is missing or old. Open the whole address that sparselift printed."
        return as_json({"detail": detail}, 403)
