"""Checks of arguments. Each message says what, what is allowed, and what came."""

import reprlib
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

from sparselift._errors import InputError, OptionError

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])


def whole_number(name: str, value: object, *, least: int, most: int | None = None) -> int:
    """``value`` as an int between the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise OptionError(f"{name} must be a whole number {allowed}; got {value!r}.")


def as_seed(value: Any) -> int:
    """A seed from what scikit-learn takes: a seed, a NumPy ``RandomState``, or None for any."""
    if value is None:
        return secrets.randbits(31)
    if hasattr(value, "bytes"):
        return int.from_bytes(value.bytes(4)) >> 1
    return whole_number("random_state", value, least=0)


def fraction(name: str, value: object) -> float:
    """``value`` as a float from 0 to 1."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise OptionError(f"{name} must be a number from 0 to 1; got {value!r}.")


def one_of(name: str, value: T, allowed: Sequence[object]) -> T:
    """``value``, if it is among ``allowed``."""
    if value not in allowed:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")
    return value


def as_list(values: Any, name: str) -> list[Any]:
    """One item a row, from a list, an iterator, an array or a pandas, polars or Arrow column."""
    if type(values) is list:
        return values
    if isinstance(values, str | bytes):
        raise InputError(
            f"{name} must be a list, not one string. Wrap it: [{reprlib.repr(values)}]."
        )
    if getattr(values, "ndim", 1) != 1 or len(getattr(values, "shape", ())) > 1:
        raise InputError(
            f"{name} must be one column; got a {type(values).__name__} of shape {values.shape}. "
            f'Pass a single column, as in table["column"].'
        )
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(values, method):
            return getattr(values, method)()
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, in order; got {type(values).__name__}.")
    return list(values)


def texts_or_x(method: Method) -> Method:
    """Let a method take its first argument as ``texts=`` or, as scikit-learn names it, ``X=``."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **options: Any) -> Any:
        named = [options.pop(name) for name in ("texts", "X") if name in options]
        if len(named) > 1 or (named and arguments):
            raise TypeError(f"{method.__name__}() got its texts twice.")
        return method(self, *named, *arguments, **options)

    return cast(Method, call)


def as_texts(texts: Any, name: str = "texts") -> list[str]:
    """A batch of texts as a list of ``str``."""
    rows = as_list(texts, name)
    if not all(issubclass(kind, str) for kind in set(map(type, rows))):
        row = next(i for i, text in enumerate(rows) if not isinstance(text, str))
        raise InputError(
            f"Row {row} of {name} is {reprlib.repr(rows[row])}, not a string. "
            'Drop that row, or replace it with a string ("" for a missing text).'
        )
    return rows
