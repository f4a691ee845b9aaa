"""Sparse rows as the kernels take them, and the piece of Y that is one thread's task."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sparselift._kernels.sweep import Rows
from sparselift._types import Array


@dataclass(frozen=True)
class Piece:
    """Some words and their rows of Y.

    ADMM also keeps their rows of its multiplier, and Algorithm 1 the rows that it may go back to.
    """

    number: int
    words: Array
    rows: Rows
    dual: Rows | None = None
    previous: Rows | None = None

    def __sizeof__(self) -> int:
        """Dask counts a worker's memory by this."""
        parts = (self.rows, self.dual or (), self.previous or (), [self.words])
        return sum(array.nbytes for part in parts for array in part)


def empty_rows(n: int) -> Rows:
    return np.zeros(n + 1, np.int64), np.zeros(0, np.uint16), np.zeros(0, np.float32)


def as_rows(matrix: sp.csr_matrix) -> Rows:
    matrix.sort_indices()
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint16),
        matrix.data.astype(np.float32),
    )


def as_matrix(rows: Rows, n_concepts: int) -> sp.csr_matrix:
    return sp.csr_matrix((rows[2], rows[1], rows[0]), shape=(len(rows[0]) - 1, n_concepts))


def join(parts: Sequence[Rows]) -> Rows:
    """The rows of all the parts, one after another."""
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(rows[0]) for rows in parts)]))
    return indptr, np.concatenate([p[1] for p in parts]), np.concatenate([p[2] for p in parts])


def part_of(rows: Rows, span: slice) -> Rows:
    """A copy of some consecutive rows."""
    indptr = rows[0][span.start : span.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    return indptr - indptr[0], rows[1][entries].copy(), rows[2][entries].copy()
