"""The ``--where`` option: conditions on stored fields, as typed in a shell."""

import json
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

import typer

from sparselift._errors import OptionError

Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        help="A condition on a field: team=billing, team!=post or 'year>=2024'. May be repeated.",
    ),
]

_ORDERS = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"(.+?)(!=|<=|>=|<|>|==?)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?")
_DATE = re.compile(r"\d{4}-\d\d")


def parse_where(conditions: list[str] | None) -> dict[str, Callable[[Any], bool]]:
    """A test for each field. One of its ``=`` conditions must hold, and all of the others."""
    by_field: dict[str, list[tuple[str, str]]] = {}
    for condition in conditions or ():
        found = _CONDITION.fullmatch(condition)
        if not found or not found[3].strip():
            raise OptionError(
                f"--where takes a field, a comparison and a value; got {condition!r}. "
                "Write team=billing, or 'year>=2024' in quotes."
            )
        by_field.setdefault(found[1].strip(), []).append((found[2], found[3].strip()))
    return {name: partial(_passes, own) for name, own in by_field.items()}


def written(value: Any) -> str:
    """A field's value as the commands print and compare it."""
    if isinstance(value, tuple):
        return ", ".join(map(written, value))
    return value if isinstance(value, str) else json.dumps(value)


def _passes(conditions: list[tuple[str, str]], value: Any) -> bool:
    equal = [_holds(value, "=", wanted) for sign, wanted in conditions if sign not in _ORDERS]
    others = (_holds(value, sign, wanted) for sign, wanted in conditions if sign in _ORDERS)
    return (any(equal) or not equal) and all(others)


def _holds(value: Any, sign: str, wanted: str) -> bool:
    """Stored strings are equal only as strings, since 007 and 7 may be different codes."""
    compare, text = _ORDERS.get(sign, operator.eq), written(value)
    if _NUMBER.fullmatch(wanted) and not (isinstance(value, str) and sign in ("=", "!=")):
        if _NUMBER.fullmatch(text):
            return compare(Decimal(text), Decimal(wanted))
        if not _DATE.match(text):  # A date may be compared with a year; "n/a" may not.
            return sign == "!="
    return compare(text, wanted)
