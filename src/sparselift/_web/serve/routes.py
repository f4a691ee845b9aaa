"""The routes: one for each method that is served, health, and their OpenAPI description."""

import inspect
import logging
import traceback
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from sparselift._errors import InputError
from sparselift._version import __version__
from sparselift._web.serve.gate import RESULTS_A_TEXT, Gate
from sparselift._web.serve.messages import Call, Classify, Explain, Fault, Health, Search
from sparselift._web.serve.watched import Watched
from sparselift._web.server import as_json, new_app

# To label so few bytes takes less time than to hand them to another thread.
_SMALL_BODY = 512

_log = logging.getLogger("sparselift.serve")


def make_app(watched: Watched, gate: Gate) -> FastAPI:
    app = new_app()
    app.title, app.version = "sparselift", __version__
    app.description = (
        f"A request takes at most {gate.max_body:,} bytes and {gate.max_batch:,} texts, and "
        f"k times their number may be at most {RESULTS_A_TEXT * gate.max_batch:,}."
    )
    for call in (Classify, Explain, Search):
        _add_route(app, call, watched, gate)

    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health", responses={200: {"model": Health}, 503: {"model": Health}})
    async def health() -> Response:
        """200 once the file is loaded and warm, and 503 until then. It needs no key."""
        status, code = ("starting", 503) if watched.current is None else ("ok", 200)
        state = {"status": status, "loaded_at": watched.loaded_at, "stale": watched.stale}
        return as_json(state, code)

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return as_json(schema)

    return app


def _add_route(app: FastAPI, call: type[Call], watched: Watched, gate: Gate) -> None:
    """The route reads its own body, since FastAPI would hold all of it before any check."""
    [key] = call.answer.model_fields

    def answer(served: Any, body: bytearray) -> Response:
        texts, options = gate.parse(body, call)
        try:
            return as_json({key: getattr(served, call.method)(texts, **options)})
        except InputError:
            raise
        except Exception as error:  # Its message may quote a text, so that is left out.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("%s in /%s:\n%s", type(error).__name__, call.method, frames)
            return as_json({"detail": "The server failed on this request. See its log."}, 500)

    async def route(request: Request) -> Response:
        gate.admit(request)
        body, served = await gate.read(request), watched.current
        if served is None:
            raise HTTPException(503, "The server is starting. Try again.", {"Retry-After": "1"})
        if not hasattr(served, call.method):
            raise HTTPException(404, f"/{call.method} needs {call.needs}, and none is served here.")
        if call is Classify and len(body) <= _SMALL_BODY:
            return answer(served, body)
        return await run_in_threadpool(answer, served, body)

    content = {"application/json": {"schema": call.model_json_schema()}}
    app.post(
        f"/{call.method}",
        name=call.method,
        operation_id=call.method,
        description=inspect.getdoc(call),
        responses={200: {"model": call.answer}, "4XX": {"model": Fault}, "5XX": {"model": Fault}},
        openapi_extra={
            "requestBody": {"required": True, "content": content},
            "security": [] if gate.api_key is None else [{"key": []}],
        },
    )(route)
