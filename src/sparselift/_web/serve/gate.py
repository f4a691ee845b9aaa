"""Who may ask, and how much."""

import asyncio
import json
import re
import secrets
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from sparselift._errors import InputError, listing
from sparselift._web.serve.messages import Call

RESULTS_A_TEXT = 100  # In a full batch. A smaller one may ask for more of each.
SECONDS_FOR_A_BODY = 20

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Gate:
    """Each method raises the refusal, if there is one. None of them repeats a text."""

    api_key: str | None
    is_loopback: bool
    max_body: int
    max_batch: int

    def admit(self, request: Request) -> None:
        """Without a key, loopback must still be closed to the sites that a local browser visits."""
        headers = request.headers
        if self.api_key is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = secrets.compare_digest(given.strip().encode("latin1"), self.api_key.encode())
            if scheme.lower() != "bearer" or not is_right:
                detail = "The API key is missing or wrong. Send 'Authorization: Bearer KEY'."
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        elif self.is_loopback:
            host = headers.get("host", "")
            is_own = headers.get("origin") in (None, f"http://{host}")
            if not (is_own and _LOOPBACK_HOST.fullmatch(host)):
                raise HTTPException(
                    403,
                    "Without an API key, this server answers only at a loopback address, and no "
                    "other site's page. To put a proxy before it, set SPARSELIFT_API_KEY.",
                )

    async def read(self, request: Request) -> bytearray:
        """The body, of which no more than the limit is ever held."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if request.headers.get("content-encoding", "identity") != "identity":
            raise HTTPException(415, "The body is compressed. Send it as plain JSON.")
        body = bytearray()
        try:
            async with asyncio.timeout(SECONDS_FOR_A_BODY):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except (TimeoutError, ClientDisconnect):
            detail = f"The body was not whole after {SECONDS_FOR_A_BODY} seconds. Send it again."
            raise HTTPException(408, detail) from None
        return body

    def _check_size(self, size: int) -> None:
        if size > self.max_body:
            raise HTTPException(
                413, f"The body is over {self.max_body:,} bytes. Send fewer or shorter texts."
            )

    def parse(self, body: bytearray, call: type[Call]) -> tuple[list[str], dict[str, Any]]:
        """The batch, and the options that were given."""
        name, *names = call.model_fields
        given = _as_object(body, f'Send JSON such as {{"{name}": ["where is my parcel"]}}.')
        if unknown := [key[:40] for key in given if key != name and key not in names]:
            raise InputError(f"Unknown: {listing(unknown)}. Use {listing([name, *names], 10)}.")
        batch = given.get(name)
        if isinstance(batch, list) and len(batch) > self.max_batch:
            raise HTTPException(
                413,
                f"A request takes at most {self.max_batch:,} {name}; got {len(batch):,}. "
                "Split them over several.",
            )
        try:
            call.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f"[{at}]" for at in fault["loc"][1:] if isinstance(at, int))
            raise InputError(f"{fault['loc'][0]}{place}: {fault['msg']}.") from None
        texts, most = given.pop(name), RESULTS_A_TEXT * self.max_batch
        if len(texts) * given.get("k", 1) > most:
            raise HTTPException(
                413, f"k times the number of {name} may be at most {most:,}. Lower either."
            )
        return texts, given


def _as_object(body: bytearray, remedy: str) -> dict[str, Any]:
    try:
        given = json.loads(body)
    except UnicodeDecodeError as error:
        raise InputError(f"The body is not UTF-8, at byte {error.start:,}. {remedy}") from None
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"The body is not JSON: {cause}. {remedy}") from None
    if not isinstance(given, dict):
        raise InputError(f"The body is not a JSON object. {remedy}")
    return given
