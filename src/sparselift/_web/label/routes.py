"""The page's requests. Each is a call or two on the session."""

import mimetypes
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from sparselift._checks import whole_number
from sparselift._web.label import views
from sparselift._web.label.outputs import Outputs
from sparselift._web.label.session import Mode, Session
from sparselift._web.server import as_json, new_app

PUBLIC = ("/static/",)  # Scripts and styles, which a browser asks for without the token.
_STATIC = Path(__file__).with_name("static")
_MOST_ROWS = 1600


@dataclass
class Single:
    """Labels for one text. None at all means a skip."""

    mode: Mode
    position: int
    labels: list[str]


@dataclass
class Bulk:
    """Labels for the texts at ``positions``, and for a topic's unlabelled texts but ``without``."""

    labels: list[str]
    positions: list[int] = field(default_factory=list)
    topic: int | None = None
    without: list[int] = field(default_factory=list)


@dataclass
class Regroup:
    n_topics: int


@dataclass
class Classes:
    labels: list[str]


@dataclass
class Rename:
    old: str
    new: str


def make_app(session: Session, outputs: Outputs, stop: Callable[[], None]) -> FastAPI:
    app = new_app()
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, which breaks modules.
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(OSError, _not_written)  # type: ignore[arg-type]
    _add_reading(app, session)
    _add_changing(app, session)

    @app.post("/api/save")
    def save() -> Response:
        saved = outputs.save()
        command = f"sparselift predict {shlex.quote(str(outputs.model))} new.csv"
        return as_json(vars(saved) | {"command": command})

    @app.post("/api/stop")
    def save_and_stop() -> Response:
        outputs.save()
        stop()
        return as_json({})

    return app


async def _not_written(_: Request, error: OSError) -> Response:
    detail = (
        f"Could not write {error.filename}: {error.strerror}. This step was not done, and your "
        "earlier answers are safe. Make room, then try it again."
    )
    return as_json({"detail": detail}, 507)


def _add_reading(app: FastAPI, session: Session) -> None:
    @app.get("/")
    def page() -> Response:
        return HTMLResponse((_STATIC / "index.html").read_bytes())

    @app.get("/api/state")
    def state() -> Response:
        with session.lock:
            return as_json(views.state(session))

    @app.get("/api/card")
    def card(mode: Mode = "label", position: int | None = None) -> Response:
        with session.lock:
            return as_json({"card": views.card(session, mode, position)})

    @app.get("/api/topics")
    def topics() -> Response:
        with session.lock:
            return as_json(views.topics(session))

    @app.get("/api/texts")
    def texts(
        limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = 50,
        query: str | None = None,
        topic: int | None = None,
        label: str | None = None,
    ) -> Response:
        if query is not None:
            return as_json(views.hits(session, query, limit))
        with session.lock:
            found = (
                views.in_class(session, label) if topic is None else views.in_topic(session, topic)
            )
            return as_json(views.rows(session, found, limit))


def _add_changing(app: FastAPI, session: Session) -> None:
    def with_state(**more: object) -> Response:
        return as_json({"state": views.state(session), **more})

    @app.post("/api/answer")
    def answer(body: Single) -> Response:
        with session.lock:
            if not body.labels:
                session.skip(body.position)
            else:
                action = "review" if body.mode == "review" else "ask"
                session.label(action, [body.position], body.labels)  # type: ignore[arg-type]
            return with_state(card=views.card(session, body.mode))

    @app.post("/api/bulk")
    def bulk(body: Bulk) -> Response:
        with session.lock:
            members = () if body.topic is None else views.in_topic(session, body.topic)
            positions = sorted({*body.positions, *members} - {*body.without})
            session.label("bulk", positions, body.labels)
            return with_state(labelled=len(positions))

    @app.post("/api/regroup")
    def regroup(body: Regroup) -> Response:
        most = views.most_topics(session)
        session.learner.regroup(whole_number("n_topics", body.n_topics, least=1, most=most))
        with session.lock:
            return with_state()

    @app.post("/api/create")
    def create(body: Classes) -> Response:
        with session.lock:
            session.create(body.labels)
            return with_state()

    @app.post("/api/rename")
    def rename(body: Rename) -> Response:
        with session.lock:
            session.rename(body.old, body.new)
            return with_state()

    @app.post("/api/delete")
    def delete(body: Classes) -> Response:
        with session.lock:
            session.delete(body.labels)
            return with_state()

    @app.post("/api/undo")
    def undo() -> Response:
        with session.lock:
            event = session.undo()
            alone = event.action != "bulk" and len(event.texts) == 1
            undone = {"action": event.action, "labels": event.labels, "n_texts": len(event.texts)}
            position = session.corpus.find(event.texts[0]) if alone else None
            return with_state(undone=undone | {"position": position})
