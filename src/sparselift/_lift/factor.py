"""The factor Y while it is being solved, with the two small sums that stand in for XXᵀ.

With M = YᵀX and G = YᵀY, ‖XXᵀ − YYᵀ‖² = ‖XᵀX‖² − 2‖M‖² + ‖G‖², so no N × N matrix is formed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sparselift._kernels import sweep
from sparselift._kernels.sweep import Rows
from sparselift._lift.centred import Centred
from sparselift._threads import map_threads, spans, thread_count
from sparselift._types import Array

# A piece is one thread's task: long enough for a fast matrix product, small enough for the cache.
_PIECE_WORDS = 256
_FEWEST_PIECES = 48


@dataclass
class Piece:
    """Some words, and their sparse rows of Y."""

    words: Array
    rows: Rows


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


class Factor:
    """Y in pieces of shuffled words. The first ``n_admitted`` pieces are the problem so far."""

    def __init__(self, x: Centred, n_concepts: int, rng: np.random.Generator, n_jobs: int) -> None:
        self.x, self.n_concepts, self.n_jobs = x, n_concepts, n_jobs
        order = rng.permutation(len(x))
        parts = spans(len(x), int(np.clip(len(x) // _FEWEST_PIECES, 1, _PIECE_WORDS)))
        self.pieces = [Piece(np.sort(order[p]), empty_rows(p.stop - p.start)) for p in parts]
        self.n_admitted = 0
        dim = x.matrix.shape[1]
        self.gram = np.zeros((n_concepts, n_concepts), np.float32)
        self.cross = np.zeros((n_concepts, dim), np.float32)
        self.scatter = np.zeros((dim, dim))  # XᵀX

    @property
    def admitted(self) -> list[Piece]:
        return self.pieces[: self.n_admitted]

    @property
    def n_words(self) -> int:
        """How many words have been admitted."""
        return sum(len(piece.words) for piece in self.admitted)

    def admit(self, count: int) -> list[Piece]:
        """Add up to ``count`` more pieces to the problem, with empty rows, and return them."""

        def scatter(part: slice) -> Array:
            x = self.x.rows(np.concatenate([piece.words for piece in new[part]]))
            return x.T @ x

        new = self.pieces[self.n_admitted : self.n_admitted + count]
        parts = spans(len(new), 8)
        for group in spans(len(parts), 16):
            for product in map_threads(scatter, parts[group], self.n_jobs):
                self.scatter += product
        self.n_admitted += len(new)
        return new

    def update(self, block: Sequence[Piece], solve: Callable[[Piece, Array], Rows]) -> None:
        """Replace each piece's rows by ``solve(piece, x)``, and then bring G and M up to date."""

        def replace(piece: Piece) -> tuple[tuple[Array, Array, Array, Array, Array], Array]:
            x = self.x.rows(piece.words)
            old, piece.rows = piece.rows, solve(piece, x)
            return sweep.changes(old, piece.rows, self.n_concepts), x

        def apply(concepts: slice) -> None:
            for merged, x in solved:
                sweep.apply_changes(merged, x, concepts.start, concepts.stop, self.gram, self.cross)

        tiny = sum(len(piece.words) for piece in block) < 64
        threads = 1 if tiny else thread_count(self.n_jobs)
        solved = map_threads(replace, block, threads)
        map_threads(apply, spans(self.n_concepts, -(-self.n_concepts // threads)), threads)

    def error(self) -> float:
        """‖XXᵀ − YYᵀ‖² / ‖XXᵀ‖² over the admitted words."""
        total, cross, gram = (
            np.einsum("ij,ij->", a, a, dtype=np.float64)
            for a in (self.scatter, self.cross, self.gram)
        )
        return max(0.0, float((total - 2 * cross + gram) / max(total, 1e-30)))
