"""The distances of the lifting paper's protocols, beside the cosine that ``evaluate`` uses."""

from dataclasses import dataclass

import numpy as np

from sparselift._evaluate.matrices import Matrix, squared_distances
from sparselift._evaluate.metric import Metric


@dataclass(frozen=True)
class Euclidean(Metric):
    rows: Matrix

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return squared_distances(self.rows[a], self.rows[b])


@dataclass(frozen=True)
class Precomputed(Metric):
    """The squared distances of all pairs, to be shared by many folds and models."""

    squares: np.ndarray

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.squares.take(a, axis=0).take(b, axis=1)
