"""Sparse rows as the kernels take them, and the piece of Y that is one thread's task."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sparselift._kernels.sweep import Rows
from sparselift._types import Array


@dataclass(frozen=True)
class Piece:
    """Some words and their rows of Y. ADMM also keeps their rows of its multiplier."""

    number: int
    words: Array
    rows: Rows
    dual: Rows | None = None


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
