"""The search for one row's counts: when to press on, when to start again, and when to stop."""

import numpy as np

from sparselift._recover.dictionary import Dictionary
from sparselift._recover.fit import Fit, best_guess, fit_weights, no_fit, round_weights
from sparselift._recover.pursuit import Pursuit, Support
from sparselift._recover.rows import Target
from sparselift._types import Float32Array, Float64Array, FloatArray, Int64Array

MAX_ITER = 60
_PATIENCE = 5  # Rounds without a shorter description, after which a pursuit is given up.
_POOL = 600  # The candidates that a guess may draw on: those that were tried most often.
_FIRST_THRESHOLD = 0.1
_THRESHOLD = 0.5  # In units of the noise that the support leaves.


class CountSearch:
    """Reweighted pursuit until counts reproduce the row, or else the best guess on the way."""

    def __init__(self, dictionary: Dictionary, target: Target, max_iter: int) -> None:
        self.dictionary, self.target, self.rounds_left = dictionary, target, max_iter
        self.untried = list(dictionary.inverse_costs)
        self.best: Support | None = None
        self.seen: list[Int64Array] = []
        self.white = dictionary.whiten(target.values)
        # No counts can reproduce the row while the support leaves more than this.
        coarsest = np.linalg.norm(target.tols[-1]) / (np.linalg.norm(target.values) or 1)
        self.most_noise = 8 * coarsest / np.sqrt(len(self.white))
        self._start()

    def _start(self) -> None:
        self.pursuit = Pursuit(self.dictionary.atoms, self.white, self.untried.pop(0))
        self.residual, self.threshold = self.pursuit.residual, _FIRST_THRESHOLD
        self.shortest, self.stalled = np.inf, 0

    def advance(self, scores: Float32Array) -> Fit | None:
        pursuit = self.pursuit
        pursuit.step(scores, self.threshold, reweight=True)
        if not len(pursuit.ids):  # No candidate points the way of the row.
            return no_fit(self.target)
        support = pursuit.support(self.dictionary.nats)
        likely = support.likely if support.noise <= self.most_noise else None
        for ids in (likely, support.complete):
            if ids is not None and (fit := self._settle(ids)):
                return fit
        if self.best is None or support.length < self.best.length:
            self.best = support
        self.seen.append(pursuit.tried)
        self.stalled = 0 if support.length < self.shortest - 1 else self.stalled + 1
        self.shortest = min(self.shortest, support.length)
        self.residual, self.threshold = pursuit.residual, _THRESHOLD * support.noise
        self.rounds_left -= 1
        if not self.rounds_left or (self.stalled == _PATIENCE and not self.untried):
            return self._guess(self.best)
        if self.stalled == _PATIENCE:
            self._start()
        return None

    def _settle(self, ids: Int64Array) -> Fit | None:
        """The answer, if these candidates leave nothing more to look for."""
        fit = fit_weights(self.target, ids, self.dictionary.terms(ids))
        if whole := round_weights(self.target, fit):
            return whole
        sparse = len(ids) <= 0.9 * len(self.white)
        return fit if self.target.scaled and sparse and fit.tol is self.target.tols[0] else None

    def _guess(self, support: Support) -> Fit:
        seen, times = np.unique(np.concatenate(self.seen), return_counts=True)
        others = np.setdiff1d(seen[np.argsort(-times, kind="stable")[:_POOL]], support.likely)
        terms = self.dictionary.terms
        fit = fit_weights(self.target, support.likely, terms(support.likely))
        return best_guess(self.target, fit, others, terms(others), self.dictionary.nats)


def solve(terms: FloatArray, nats: Float64Array, target: Target, max_iter: int) -> Fit:
    """The counts of a few candidates, on the calling thread."""
    dictionary = Dictionary.of(terms, nats)
    search, fit = CountSearch(dictionary, target, max_iter), None
    while fit is None:
        fit = search.advance(dictionary.atoms @ search.residual.astype(np.float32))
    return fit
