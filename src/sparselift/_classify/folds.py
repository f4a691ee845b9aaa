"""Which texts are held out together."""

import numpy as np

from sparselift._types import Array

NEVER = -1


def assign_folds(texts: list[str], members: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """A fold for each text, with each class spread evenly. Copies of a text share their fold.

    The only text of a class is ``NEVER`` held out, since nothing would be left to learn it from.
    """
    numbers: dict[str, int] = {}
    groups = np.fromiter((numbers.setdefault(text, len(numbers)) for text in texts), np.int64)
    # A text is spread with its rarest class.
    strata, alone = np.full(len(numbers), -1), np.zeros(len(numbers), bool)
    for at in np.argsort(-members.sum(axis=1), kind="stable"):
        own = np.unique(groups[members[at]])
        strata[own] = at
        alone[own] |= len(own) == 1
    folds = np.empty(len(numbers), np.int64)
    folds[np.lexsort((rng.random(len(numbers)), strata))] = np.arange(len(numbers)) % n_folds
    return np.where(alone, NEVER, folds)[groups]
