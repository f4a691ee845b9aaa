"""How common each word of a table is: from counts, or else from the table's order."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from sparselift._errors import InputError
from sparselift._types import Float32Array, Float64Array

_HEAD = 1000  # Further down, a table in order of frequency may list its ties alphabetically.


def as_frequencies(counts: Mapping[str, float] | ArrayLike, words: Sequence[str]) -> Float32Array:
    """Shares that sum to 1. A word with no count, or with 0, is as rare as the rarest."""
    if hasattr(counts, "items"):  # A dict, a Counter or a pandas Series.
        by_word = dict(counts.items())
        counts = [by_word.get(word, 0) for word in words]
    try:
        values = np.asarray(counts, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (len(words),) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(
            f"frequencies must be a count of 0 or more for each of the {len(words):,} words, "
            "or a dict from words to counts."
        )
    if not values.any():
        raise InputError("frequencies counts none of the words. Check their case and language.")
    values = np.maximum(values, values[values > 0].min())
    return (values / values.sum()).astype(np.float32)


def frequencies_by_order(words: Sequence[str]) -> Float32Array:
    """Zipf's law, as most tables list common words first. An alphabetical one tells nothing."""
    steps = [a <= b or a.casefold() <= b.casefold() for a, b in pairwise(words[:_HEAD])]
    alphabetical = sum(steps) >= 0.9 * len(steps)
    shares = np.ones(len(words)) if alphabetical else 1 / np.arange(1, len(words) + 1)
    return (shares / shares.sum()).astype(np.float32)


def ranks_of(frequencies: Float32Array) -> Float64Array:
    """Each word's rank, from 0 for the commonest. Ties share their mean rank."""
    _, level, ties = np.unique(-frequencies, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties + 1) / 2)[level]
