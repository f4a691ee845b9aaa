"""The solver's view of the vectors: centred and of mean square length 1, without a copy."""

import numpy as np

from sparselift._errors import InputError
from sparselift._threads import map_threads, spans
from sparselift._types import Float32Array, Int64Array

_ROWS_AT_ONCE = 4096


class Centred:
    """Rows of X = (matrix - mean) / scale, made when asked for."""

    def __init__(self, matrix: Float32Array, n_jobs: int) -> None:
        self.matrix, self.dim = matrix, matrix.shape[1]
        parts = spans(len(matrix), _ROWS_AT_ONCE)
        sums = map_threads(lambda rows: matrix[rows].sum(axis=0, dtype=np.float64), parts, n_jobs)
        mean = np.sum(sums, axis=0) / len(matrix)
        squares = map_threads(lambda rows: np.square(matrix[rows] - mean).sum(), parts, n_jobs)
        self.mean = mean.astype(np.float32)
        self.scale = float(np.sqrt(np.sum(squares) / len(matrix)))
        if self.scale < np.finfo(np.float32).tiny:
            raise InputError(
                "There is nothing to lift: that takes at least two different vectors, "
                f"and these {len(matrix):,} are all the same."
            )

    def __len__(self) -> int:
        return len(self.matrix)

    def rows(self, words: Int64Array) -> Float32Array:
        """The rows of these words, as a new array."""
        x = self.matrix[words]
        x -= self.mean
        x /= self.scale
        return x
