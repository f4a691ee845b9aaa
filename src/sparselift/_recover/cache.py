"""Keep what was worked out from a word table for as long as that table lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")
R = TypeVar("R")


def once_per_table(prepare: Callable[[T], R]) -> Callable[[T], R]:
    """Remember ``prepare(table)``, which must not refer to ``table`` itself.

    The clones of an estimator share it, and it is no part of what they pickle.
    """
    known: WeakKeyDictionary[T, R] = WeakKeyDictionary()

    @wraps(prepare)
    def recall(table: T) -> R:
        if table not in known:
            known[table] = prepare(table)
        return known[table]

    return recall
