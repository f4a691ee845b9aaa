"""Texts in several named parts, such as a question and its answer, each with a weight."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from sparselift._checks import as_list, as_texts
from sparselift._errors import InputError, OptionError, listing
from sparselift._search.fields import Fields

_STEPS = 100  # The postings count in whole numbers, so weights are hundredths of the largest.


class TextFields:
    """Without names, a text is one string."""

    def __init__(self, weights: Mapping[str, float] | Sequence[str] | None) -> None:
        if isinstance(weights, list | tuple) and all(isinstance(name, str) for name in weights):
            weights = dict.fromkeys(weights, 1)
        weights = {} if weights is None else weights
        if not isinstance(weights, Mapping) or not all(
            isinstance(name, str) and isinstance(weight, Real) and 0 < float(weight) < np.inf
            for name, weight in weights.items()
        ):
            raise OptionError(
                'text_fields must be names, or names with weights above 0, as in {"question": 2, '
                f'"answer": 1}}; got {reprlib.repr(weights)}.'
            )
        self.given = {name: float(weight) for name, weight in weights.items()}
        self.names = list(self.given)
        self.count = max(len(self.names), 1)
        self.steps = _STEPS if self.count > 1 else 1
        shares = np.array(list(self.given.values()) or [1.0])
        self.units = np.maximum(np.rint(self.steps * shares / shares.max()), 1).astype(np.int64)
        self.weights = self.units / self.steps

    def check(self, texts: Iterable[Any]) -> tuple[list[str], list[Fields] | None]:
        """The texts that a user gave, joined; and each one's parts, if they have names."""
        if not self.names:
            return as_texts(texts), None
        remedy = (
            f'Give a dict of {listing(self.names, 20)} for each, as table.to_dict("records") does.'
        )
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise InputError(f"texts must be a list; got a {type(texts).__name__}. {remedy}")
        rows = []
        for number, row in enumerate(as_list(texts, "texts")):
            if not isinstance(row, Mapping) or not row.keys() <= self.given.keys():
                raise InputError(f"Row {number} of texts is {reprlib.repr(row)}. {remedy}")
            parts = {name: row.get(name) for name in self.names}
            for name, part in parts.items():
                if part is None or (isinstance(part, float) and np.isnan(part)):
                    parts[name] = ""
                elif not isinstance(part, str):
                    raise InputError(
                        f"{name!r} of row {number} is {reprlib.repr(part)}, not a string."
                    )
            rows.append(parts)
        return [join(row.values()) for row in rows], rows

    def parts(self, texts: list[str], fields: list[Fields]) -> list[str]:
        """``count`` strings for each document."""
        return [row[name] for row in fields for name in self.names] if self.names else texts


def join(parts: Iterable[Any]) -> str:
    """The one text that stands for these parts."""
    return "\n".join(filter(None, parts))
