"""Where the solvers start, and how a concept that dies is started again."""

import numpy as np
import scipy.sparse as sp

from sparselift._kernels.sweep import Rows
from sparselift._lift.factor import Factor, Piece, as_matrix, as_rows
from sparselift._threads import map_threads, spans
from sparselift._types import Array

_WORDS_A_CONCEPT = 6
_FEWEST_WORDS = 4096


def seed(factor: Factor, rng: np.random.Generator) -> None:
    """Admit a sample, and give each of its words one concept by a round of spherical k-means.

    The usual start of symmetric NMF scales with the mean of XXᵀ, which is zero once X is centred.
    """
    k = factor.n_concepts
    wanted = max(_WORDS_A_CONCEPT * k, _FEWEST_WORDS)
    sample = factor.admit(-(-wanted // len(factor.pieces[0].words)))
    x = factor.x.rows(np.concatenate([piece.words for piece in sample]))
    centres = np.zeros((k, x.shape[1]), np.float32)
    centres[: len(x)] = x[rng.permutation(len(x))[:k]]
    centres = _unit(centres)
    parts = map_threads(lambda rows: _nearest(x[rows], centres), spans(len(x), 512), factor.n_jobs)
    centres = _unit(sp.vstack(parts).T @ x)
    factor.update(sample, lambda _, rows: as_rows(_nearest(rows, centres)))


def _unit(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)


def _nearest(x: Array, centres: Array) -> sp.csr_matrix:
    """For each row, its projection on the nearest centre."""
    scores = x @ centres.T
    weights = np.maximum(scores.max(axis=1), 0)
    return sp.csr_matrix((weights, scores.argmax(axis=1), np.arange(len(x) + 1)), scores.shape)


def revive(factor: Factor) -> None:
    """Give each unused concept to one of the words whose own length is least explained.

    A weight of √(‖x‖² − ‖y‖²) in an empty concept changes only that word's entry on the diagonal
    of YYᵀ, and makes it right. So the error cannot rise.
    """
    k = factor.n_concepts
    dead = np.flatnonzero(factor.gram.diagonal() < 1e-4 * factor.gram.trace() / k)
    if len(dead) == 0:
        return

    def share_out(piece: Piece, x: Array) -> Rows:
        nonlocal dead
        y = as_matrix(piece.rows, k)
        unexplained = np.square(x).sum(axis=1) - np.ravel(y.multiply(y).sum(axis=1))
        words = np.argsort(-unexplained, kind="stable")[: min(quota, len(dead))]
        words = words[unexplained[words] > 1e-3]
        concepts, dead = dead[: len(words)], dead[len(words) :]
        return as_rows(y + sp.csr_matrix((np.sqrt(unexplained[words]), (words, concepts)), y.shape))

    quota = -(-len(dead) // factor.n_admitted)
    for piece in factor.admitted:
        if len(dead):
            factor.update([piece], share_out)
