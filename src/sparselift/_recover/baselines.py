"""The textbook solvers, on unit vectors, with no prior and no use of whole numbers on the way."""

from collections.abc import Callable

import numpy as np

from sparselift._recover.fit import Fit, fit_weights, nearest_counts, no_fit, round_weights
from sparselift._recover.pursuit import Pursuit, Search
from sparselift._recover.rows import Target
from sparselift._recover.table import WordTable
from sparselift._types import Float32Array, Int64Array

BASELINES = ("bp+", "bp", "omp+", "omp")
_LAST_THRESHOLD = 1e-6
_NOTHING_LEFT = 1e-5


def baseline(
    solver: str, table: WordTable, max_iter: int
) -> tuple[Float32Array, Callable[[Target], Search[Fit]]]:
    """The atoms that a solver scores, and a function that starts it on a row."""
    if solver in ("omp", "omp+"):
        units = table.matrix[table.rows] * table.inverse_norms[:, None]
        return units, lambda target: _Matching(table, target, units, signed=solver == "omp")
    # A weight of any sign is the difference of two that are not negative. Costs of 1 / white_norms
    # make the sum over whitened atoms the ℓ1 norm over unit vectors.
    atoms = np.vstack([table.atoms, -table.atoms]) if solver == "bp" else table.atoms
    inverse_costs = np.resize(table.white_norms / table.white_norms.mean(), len(atoms))
    return atoms, lambda target: _Basis(table, target, atoms, inverse_costs, max_iter)


class _Basis:
    """Basis pursuit: lower the penalty to almost nothing, and go on until no atom comes or goes."""

    def __init__(
        self,
        table: WordTable,
        target: Target,
        atoms: Float32Array,
        inverse_costs: Float32Array,
        max_iter: int,
    ) -> None:
        self.table, self.target, self.rounds_left, self.threshold = table, target, max_iter, 0.1
        self.pursuit = Pursuit(atoms, target.values @ table.whitener, inverse_costs)
        self.residual = self.pursuit.residual

    def advance(self, scores: Float32Array) -> Fit | None:
        pursuit = self.pursuit
        changed = pursuit.step(scores, self.threshold, reweight=False)
        self.residual, self.rounds_left = pursuit.residual, self.rounds_left - 1
        if self.rounds_left and (changed or self.threshold > _LAST_THRESHOLD):
            self.threshold = max(self.threshold / 5, _LAST_THRESHOLD)
            return None
        ids = pursuit.ids[pursuit.weights > 1e-3] % len(self.table.rows)
        return _rounded(self.table, self.target, ids)


class _Matching:
    """Orthogonal matching pursuit: add the best atom and fit again, up to half the dimension."""

    def __init__(
        self, table: WordTable, target: Target, units: Float32Array, *, signed: bool
    ) -> None:
        self.table, self.target, self.units, self.signed = table, target, units, signed
        self.pursuit = Pursuit(units, target.values, np.broadcast_to(np.float32(1), len(units)))
        self.residual, self.ids = self.pursuit.residual, np.zeros(0, np.int64)
        self.basis, self.rounds_left = np.zeros((0, units.shape[1])), units.shape[1] // 2 + 1

    def advance(self, scores: Float32Array) -> Fit | None:
        best = np.argmax(np.abs(scores) if self.signed else scores, keepdims=True)
        useful = abs(scores[best[0]]) > 1e-7 and best[0] not in self.ids
        if useful and self.signed:
            outside = self.units[best[0]] - (self.basis @ self.units[best[0]]) @ self.basis
            outside /= np.linalg.norm(outside)
            self.basis, self.ids = np.vstack([self.basis, outside]), np.append(self.ids, best)
            self.residual = self.residual - (self.residual @ outside) * outside
        elif useful:
            self.pursuit.solve(best, 0.0, reweight=False)
            self.residual, self.ids = self.pursuit.residual, self.pursuit.ids
        self.rounds_left -= 1
        if useful and self.rounds_left and np.linalg.norm(self.residual) > _NOTHING_LEFT:
            return None
        return _rounded(self.table, self.target, self.ids)


def _rounded(table: WordTable, target: Target, ids: Int64Array) -> Fit:
    if not len(ids):
        return no_fit(target)
    fit = fit_weights(target, ids, table.terms(ids))
    kept = ids[np.abs(fit.weights) > 1e-3 * np.abs(fit.weights).max()]
    fit = fit_weights(target, kept, table.terms(kept)) if len(kept) else fit
    return round_weights(target, fit) or nearest_counts(target, fit)
