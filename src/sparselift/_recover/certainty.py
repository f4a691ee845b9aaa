"""Whether an answer that reproduces a row could have done so without being the truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from sparselift._recover.compounds import remainders
from sparselift._recover.fit import Fit
from sparselift._recover.result import Recovery
from sparselift._recover.rows import Target
from sparselift._recover.table import WordTable
from sparselift._threads import map_threads
from sparselift._types import Float64Array, Int64Array

_MARGIN = 14.0  # Nats: about one chance in a million.
_MOST_IN_RANGE = 2000


def verify(
    table: WordTable, answers: Sequence[tuple[Target, Fit]], n_jobs: int | None
) -> list[Recovery]:
    """Name the words of each fit, and say how far it can be trusted."""
    table.compounds.study((f.ids for _, f in answers if f.tol is not None and f.whole), n_jobs)
    return map_threads(lambda answer: _verdict(table, *answer), answers, n_jobs)


def _verdict(table: WordTable, target: Target, fit: Fit) -> Recovery:
    if fit.tol is not None:
        fit = replace(fit, tol=np.maximum(fit.tol, target.floor))
    fits = fit.tol is not None and _beyond_chance(table, target, fit, fit.tol)
    groups = [table.sharing(candidate) for candidate in fit.ids]
    exact = fits and fit.whole
    if exact and len(fit.ids):
        substitutes = _substitutes(table, target, fit)
        exact = (
            substitutes is not None and not len(substitutes) and not _regroups(table, target, fit)
        )
        for position, other in [] if substitutes is None else substitutes:
            groups[position] += table.sharing(other)
    if fit.unit and target.scaled:
        fit = replace(fit, weights=fit.weights * table.inverse_norms[fit.ids])
    return name_words(fit, groups, exact=exact, fits=fits)


def name_words(fit: Fit, groups: list[list[str]], *, exact: bool, fits: bool) -> Recovery:
    """The result for a fit whose candidates stand for these words."""
    order = np.lexsort((fit.ids, -fit.counts)).tolist()
    shared = tuple(tuple(groups[i]) for i in order if len(groups[i]) > 1)
    return Recovery(
        counts={groups[i][0]: int(fit.counts[i]) for i in order},
        exact=bool(exact and not shared),
        fits=bool(fits),
        residual=fit.residual,
        weights={groups[i][0]: float(fit.weights[i]) for i in order},
        groups=shared,
    )


def _beyond_chance(table: WordTable, target: Target, fit: Fit, tol: Float64Array) -> bool:
    """Whether the row holds more information than it takes to name any answer of this size."""
    size, dim = fit.terms.shape
    if not size:
        return True
    if tol.max() >= np.abs(target.values).max() / 2:  # Signs alone say nothing of the counts.
        return False
    if table.independent and fit.whole:
        return True
    power = np.sum((fit.weights / fit.counts) ** 2 * np.sum(fit.terms**2, axis=1))
    # Sums of sign vectors fall on a grid, and say no more for being stored finely.
    cell = max(4 * np.mean(tol**2), table.resolution**2 * power / size / dim)
    held = np.log1p(4 * np.pi * table.spectrum * power / cell) / 2
    spent = 0 if fit.whole else size  # A free weight takes up a direction.
    count = len(table.rows)
    naming = gammaln(count + size + 1) - gammaln(count + 1) - gammaln(size + 1)
    return bool(held[: dim - spent].sum() >= naming + 1.5 * np.log(fit.counts).sum() + _MARGIN)


def _substitutes(table: WordTable, target: Target, fit: Fit) -> Int64Array | None:
    """Pairs (position in the fit, other candidate) that could be swapped without the row showing.

    ``None`` means that there are too many to check, or that a word could be added or removed.
    """
    assert fit.tol is not None
    scale, total = fit.weights[0] / fit.counts[0], fit.counts @ fit.terms
    leaving = np.vstack([fit.terms, np.zeros(len(total))])
    # A substitute is near what would make up the whole residual, perhaps at another scale.
    centres, radius = leaving + (target.values / scale - total), 2 * fit.tol / scale
    pairs = table.range_search(centres, radius, _MOST_IN_RANGE, unit=fit.unit)
    if len(pairs) == _MOST_IN_RANGE or recounts(target, fit):
        return None
    pairs = pairs[np.append(fit.ids, -1)[pairs[:, 0]] != pairs[:, 1]]
    entering = (table.unit_terms if fit.unit else table.terms)(pairs[:, 1])
    pairs = pairs[target.fitted(total - leaving[pairs[:, 0]] + entering, fit.tol)]
    return None if (pairs[:, 0] == len(fit.ids)).any() else pairs


def recounts(target: Target, fit: Fit) -> bool:
    """Whether the row is also reproduced with one more or one fewer of one of the fit's words."""
    assert fit.tol is not None
    if target.scaled and len(fit.ids) == 1:  # Another count is only another scale.
        return False
    steps = np.vstack([fit.terms, -fit.terms])
    return bool(target.fitted(fit.counts @ fit.terms + steps, fit.tol).any())


def _regroups(table: WordTable, target: Target, fit: Fit) -> bool:
    """Whether a word could give way to several that add up to it, or several words to one."""
    assert fit.tol is not None
    terms = table.unit_terms if fit.unit else table.terms
    changes = [remainders(terms(table.compounds.wholes(fit.ids)), fit.terms)]
    for word, term in zip(fit.ids.tolist(), fit.terms, strict=True):
        if (parts := table.compounds.parts(word)) is not None:
            changes.append(-remainders(term[None], terms(parts)))
    return bool(target.fitted(fit.counts @ fit.terms + np.vstack(changes), fit.tol).any())
