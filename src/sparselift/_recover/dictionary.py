"""The vectors that a row may be a sum of, in the form that makes the search fast."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparselift._recover.scheme import inverse_lengths
from sparselift._types import Array


@dataclass(frozen=True)
class Dictionary:
    """Candidates, which are words or n-grams.

    Whitening changes no solution, but it makes a candidate's correlation with the residual a far
    better sign that it belongs.
    """

    atoms: Array  # The candidates' vectors, whitened, of unit length, in float32.
    whitener: Array  # A matrix, or its diagonal.
    nats: Array  # Minus the logarithm of each candidate's probability.
    terms: Callable[[Array], Array]  # The true vectors of some candidates, in float64.

    @classmethod
    def of(cls, terms: Array, nats: Array) -> "Dictionary":
        """Candidates for a single row, where only a diagonal whitener repays its cost."""
        power = np.einsum("ij,ij->j", terms, terms, dtype=np.float64)
        whitener = 1 / np.sqrt(np.where(power > 1e-30, power, power.max() or 1))
        atoms = np.multiply(terms, whitener, dtype=np.float32)
        atoms *= inverse_lengths(atoms)[:, None]
        return cls(atoms, whitener, nats, lambda ids: terms[ids].astype(np.float64))

    def whiten(self, values: Array) -> Array:
        return values @ self.whitener if self.whitener.ndim == 2 else values * self.whitener

    @cached_property
    def cheapness(self) -> list[Array]:
        """The inverse ℓ1 weights to try in turn: likely candidates cheaper, then all alike."""
        alike = np.ones(len(self.nats), np.float32)
        if not len(alike) or np.ptp(self.nats) < 1:
            return [alike]
        return [(self.nats.mean() / np.maximum(self.nats, 1)).astype(np.float32), alike]
