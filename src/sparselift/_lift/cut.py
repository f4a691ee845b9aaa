"""From the factor Y to codes: keep its N·k largest entries."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from sparselift._kernels.sweep import Rows
from sparselift._lift.factor import Factor
from sparselift._lift.rows import Piece, as_matrix
from sparselift._threads import map_threads
from sparselift._types import Array

_FAINT = 1e-4


def cut(factor: Factor, n_active: int | None) -> tuple[sp.csr_matrix, float]:
    """The codes in word order, and the smallest weight that earned its place by size.

    Each word and each concept keeps its own largest entry, and those count towards N·k.
    """
    k = factor.n_concepts

    def filled(piece: Piece) -> Rows:
        if np.diff(piece.rows[0]).all():
            return piece.rows
        return fill_empty(piece.rows, factor.sums.targets(factor.x.rows(piece.words))[:, :k])

    parts = map_threads(filled, factor.pieces, factor.n_jobs)
    threshold = 0.0
    if n_active is not None:
        kept, threshold = _largest(parts, n_active * len(factor.x), k)
        parts = [keep(rows, mask) for rows, mask in zip(parts, kept, strict=True)]
    shuffled = sp.vstack([as_matrix(rows, k) for rows in parts], format="csr")
    return shuffled[np.argsort(np.concatenate([p.words for p in factor.pieces]))], threshold


def fill_empty(rows: Rows, targets: Array) -> Rows:
    """Give each word without a concept a faint weight in the one that suits it best."""
    indptr, concepts, weights = rows
    empty = np.diff(indptr) == 0
    at = indptr[:-1][empty]
    return (
        indptr + np.concatenate([[0], np.cumsum(empty)]),
        np.insert(concepts, at, targets[empty].argmax(axis=1).astype(np.uint16)),
        np.insert(weights, at, _FAINT),
    )


def best_of_rows(rows: Rows) -> Array:
    """A mask of each word's largest weight. No row may be empty."""
    indptr, _, weights = rows
    return weights == np.repeat(np.maximum.reduceat(weights, indptr[:-1]), np.diff(indptr))


def keep(rows: Rows, mask: Array) -> Rows:
    """The entries under the mask."""
    indptr, concepts, weights = rows
    return np.concatenate([[0], np.cumsum(mask)])[indptr], concepts[mask], weights[mask]


def _largest(parts: Sequence[Rows], budget: int, n_concepts: int) -> tuple[list[Array], float]:
    peaks = np.zeros(n_concepts, np.float32)
    for _, concepts, weights in parts:
        np.maximum.at(peaks, concepts, weights)
    reserved = [best_of_rows(rows) | (rows[2] == peaks[rows[1]]) for rows in parts]
    rest = np.concatenate([rows[2][~mask] for rows, mask in zip(parts, reserved, strict=True)])
    surplus = len(rest) - (budget - sum(map(np.count_nonzero, reserved)))
    if surplus <= 0:
        threshold = 0.0
    elif surplus >= len(rest):
        threshold = float(np.nextafter(rest.max(initial=0), np.float32(np.inf)))
    else:
        rest.partition(surplus)
        threshold = float(rest[surplus])
    masks = [mask | (rows[2] >= threshold) for rows, mask in zip(parts, reserved, strict=True)]
    return masks, threshold
