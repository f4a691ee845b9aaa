"""Where the solvers start, and how a concept that dies is started again."""

import numpy as np
import scipy.sparse as sp

from sparselift._codes.vectors import unit_rows
from sparselift._lift.factor import Factor
from sparselift._lift.rules import Assign, Revive, nearest
from sparselift._threads import map_threads, spans

_WORDS_A_CONCEPT = 6
_FEWEST_WORDS = 4096


def seed(factor: Factor, rng: np.random.Generator, *, whole: bool) -> None:
    """Admit a sample or the whole table, and give each word one concept by spherical k-means.

    The usual start of symmetric NMF scales with the mean of XXᵀ, which is zero once X is centred.
    """
    k = factor.n_concepts
    wanted = max(_WORDS_A_CONCEPT * k, _FEWEST_WORDS)
    sample = slice(0, min(-(-wanted // factor.piece_words), factor.n_pieces))
    x = factor.x.rows(factor.words(sample))
    centres = np.zeros((k, x.shape[1]), np.float32)
    centres[: len(x)] = x[rng.permutation(len(x))[:k]]
    centres = unit_rows(centres)
    parts = map_threads(lambda rows: nearest(x[rows], centres), spans(len(x), 512), factor.n_jobs)
    centres = unit_rows(sp.vstack(parts).T @ x)
    factor.update(slice(0, factor.n_pieces) if whole else sample, Assign(centres))


def revive(factor: Factor) -> None:
    """Share out the unused concepts among the admitted words."""
    diagonal = factor.gram_diagonal()
    dead = np.flatnonzero(diagonal < 1e-4 * diagonal.mean())
    if len(dead):
        shares = np.array_split(dead, min(len(dead), factor.n_admitted))
        factor.update(slice(0, len(shares)), Revive(shares))
