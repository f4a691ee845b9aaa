"""From a set of candidates to counts, and whether those reproduce the row."""

from dataclasses import dataclass, replace

import numpy as np

from sparselift._kernels.polish import polish
from sparselift._recover.rows import Target
from sparselift._types import Array

_MOST_REPEATS = 32  # Of the middling word of a text whose scale is unknown.
_POLISH_STEPS = 100


@dataclass(frozen=True)
class Fit:
    """Candidates ``ids``, whose vectors ``terms`` times ``weights`` come close to a row."""

    ids: Array
    terms: Array
    counts: Array
    weights: Array
    residual: float
    slack: Array | None = None  # The precision to which it reproduces the row, if it does.
    whole: bool = True  # Whether the weights are the counts times one scale.
    unit: bool = False  # Whether ``terms`` had to be scaled to unit length.


def no_fit(target: Target) -> Fit:
    """The empty sum, which reproduces a row of zeros."""
    nothing, left = np.zeros(0), bool(target.values.any())
    terms, slack = np.zeros((0, len(target.values))), None if left else target.slacks[0]
    return Fit(np.zeros(0, np.int64), terms, nothing, nothing, float(left), slack)


def fit_counts(target: Target, ids: Array, terms: Array, counts: Array) -> Fit:
    """Given counts, at their best scale if that is unknown."""
    kept = counts > 0
    if not kept.any():
        return no_fit(target)
    total = counts[kept] @ terms[kept]
    scale = max(total @ target.values, 0) / (total @ total or 1) if target.scaled else 1.0
    residual = _relative(target, scale * total)
    plausible = _plausible_slacks(target, residual, 0.8)
    slack = next((slack for slack in plausible if target.fitted(total, slack)), None)
    return Fit(ids[kept], terms[kept], counts[kept], scale * counts[kept], residual, slack)


def fit_weights(target: Target, ids: Array, terms: Array) -> Fit:
    """Least squares, with any weights."""
    gram = terms @ terms.T
    gram.flat[:: len(ids) + 1] *= 1 + 1e-12
    weights = np.linalg.solve(gram, terms @ target.values)
    residual = _relative(target, weights @ terms)
    slack = (
        next(iter(_plausible_slacks(target, residual, 0.65)), None) if weights.min() > 0 else None
    )
    return Fit(ids, terms, np.ones(len(ids)), weights, residual, slack, whole=False)


def round_weights(target: Target, fit: Fit) -> Fit | None:
    """The smallest counts near ``fit``'s weights that reproduce the row, if there are any."""
    if not target.scaled:
        whole = fit_counts(target, fit.ids, fit.terms, np.round(fit.weights))
        return None if whole.slack is None else whole
    multiples = np.arange(1, _MOST_REPEATS + 1)[:, None]
    allowed = np.sum(target.slacks[-1] ** 2)
    for form in _forms(fit):
        counts = np.maximum(np.round(multiples * _in_middling_words(form.weights)), 0)
        sums = counts @ form.terms
        explained = (sums @ target.values) ** 2 / (np.sum(sums**2, axis=1) + 1e-300)
        for near in np.flatnonzero(target.values @ target.values - explained <= allowed):
            whole = fit_counts(target, fit.ids, form.terms, counts[near])
            if whole.slack is not None and _telling(whole, whole.slack):
                return replace(whole, unit=form.unit)
    return None


def nearest_counts(target: Target, fit: Fit) -> Fit:
    """``fit``'s weights rounded, whether or not that reproduces the row."""
    return fit_counts(target, fit.ids, fit.terms, _rounded(target, fit.weights))


def best_guess(target: Target, fit: Fit, others: Array, terms: Array, nats: Array) -> Fit:
    """The likeliest counts near ``fit``, which may draw on the candidates ``others`` too.

    ``terms`` are those of ``others``; ``nats`` is for all candidates.
    """
    ids, size = np.concatenate([fit.ids, others]), np.linalg.norm(target.values)
    weights = np.append(fit.weights, np.zeros(len(others)))
    pool = replace(fit, ids=ids, terms=np.concatenate([fit.terms, terms]), weights=weights)
    guesses = []
    for form in _forms(pool) if target.scaled else [pool]:
        counts, vectors = _rounded(target, form.weights), form.terms / size
        along, dim = vectors @ target.values / size, len(target.values)
        polish(vectors @ vectors.T, along, counts, nats[ids], dim, target.scaled, _POLISH_STEPS)
        guesses.append(replace(fit_counts(target, ids, form.terms, counts), unit=form.unit))
    guess = min(guesses, key=lambda guess: (guess.slack is None, guess.residual))
    # Free weights always fit a little better. If they fit far better, the words were weighted.
    spare = max(1 - len(fit.ids) / len(target.values), 0.1)
    if target.scaled and guess.slack is None and guess.residual**2 * spare > 2 * fit.residual**2:
        kept = fit.weights > 0
        return fit_weights(target, fit.ids[kept], fit.terms[kept]) if kept.any() else guess
    return guess


def _plausible_slacks(target: Target, residual: float, share: float) -> list[Array]:
    """The precisions whose rounding could leave this much. On average it is 0.58 of its bound."""
    left = residual * np.linalg.norm(target.values)
    return [slack for slack in target.slacks if left <= share * np.linalg.norm(slack)]


def _relative(target: Target, total: Array) -> float:
    return float(np.linalg.norm(target.values - total) / (np.linalg.norm(target.values) or 1))


def _forms(fit: Fit) -> list[Fit]:
    """The fit in the vectors as they are, and at unit length, to which gensim scales them."""
    lengths = np.linalg.norm(fit.terms, axis=1)
    if np.ptp(lengths) <= 1e-6 * lengths.max():
        return [fit]
    terms = fit.terms / lengths[:, None]
    return [fit, replace(fit, terms=terms, weights=fit.weights * lengths, unit=True)]


def _rounded(target: Target, weights: Array) -> Array:
    return np.maximum(np.round(_in_middling_words(weights) if target.scaled else weights), 0)


def _in_middling_words(weights: Array) -> Array:
    positive = np.sort(weights[weights > 0])
    return weights / positive[len(positive) // 2] if len(positive) else weights


def _telling(fit: Fit, slack: Array) -> bool:
    """Whether the counts say more than that large whole numbers come close to any weights."""
    steps = fit.weights / fit.counts * np.linalg.norm(fit.terms, axis=1)
    pinned = np.sort(np.log(np.maximum(steps / np.sqrt(np.mean(slack**2)), 1)))[:-1]
    return bool(pinned.sum() >= 1.5 * np.log(fit.counts).sum())
