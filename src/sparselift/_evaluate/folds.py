"""Which rows train and which test."""

from collections.abc import Sequence

import numpy as np

from sparselift._types import Array


def deal(labels: Array, n_folds: int, seed: int) -> Array:
    """A fold for each row: the classes are shuffled and dealt in turn, however small they are."""
    folds = np.empty(len(labels), np.int64)
    folds[_by_class(labels, seed)] = np.arange(len(labels)) % n_folds
    return folds


def deal_texts(texts: Sequence[str], labels: Array, n_folds: int, seed: int) -> Array:
    """``deal``, with all copies of a text in one fold, so that none is tested on its twin."""
    first: dict[str, int] = {}
    originals = [first.setdefault(fingerprint(text), row) for row, text in enumerate(texts)]
    distinct, places = np.unique(originals, return_inverse=True)
    return deal(labels[distinct], n_folds, seed)[places]


def fingerprint(text: str) -> str:
    """What copies of a text share: all but its case and spacing."""
    return " ".join(text.casefold().split())


def sample(labels: Array, size: int | None, seed: int) -> Array:
    """The numbers of at most ``size`` random rows, in order, with the classes in proportion."""
    if size is None or size >= len(labels):
        return np.arange(len(labels))
    return np.sort(_by_class(labels, seed)[np.arange(size) * len(labels) // size])


def splits(folds: Array) -> list[tuple[Array, Array]]:
    """The training and test rows of each fold. Rows of fold -1 only ever train."""
    tested = np.unique(folds[folds >= 0])
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in tested]


def _by_class(labels: Array, seed: int) -> Array:
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return shuffled[np.argsort(labels[shuffled], kind="stable")]
