"""Let held-out texts set the regularisation and the weight of each block of features.

From a start that suits the number of classes, each direction is tried a step up and a step down,
and a parabola through the three losses says how far to go. A move is shortened by its own
uncertainty, so that little data changes little. The directions overlap, so a last trial decides
how much of the combined move to make.
"""

import numpy as np
import scipy.sparse as sp

from sparselift._classify.blocks import BLOCKS
from sparselift._classify.calibrate import calibrated_losses
from sparselift._classify.problem import Problem, Setting, Tick
from sparselift._kernels.svm import LANES
from sparselift._types import Array

# A direction scales some blocks' variances: all of them, or those of one group.
_GROUPS = dict.fromkeys(group for prior in BLOCKS.values() for group in prior.groups)
_DIRECTIONS = np.array(
    [[1] * len(BLOCKS), *([group in p.groups for p in BLOCKS.values()] for group in _GROUPS)]
)
_STEP, _FURTHEST = 3.0, 2.0
_BAYES = 0.8
_MANY_CLASSES = 12
_SHARES = (0.5, 1.0)
_FEWEST_TEXTS, _MOST_COMPARED = 30, 200
# Trying a setting costs a fit of its lanes. Tuning may take this many, in matrix entries × groups.
_FREE_WORK, _FINAL_FITS = 40e6, 2.0


def _first_setting(n_columns: int) -> Setting:
    """Many classes have few texts each: they need less regularisation, and no naive Bayes."""
    many = n_columns >= _MANY_CLASSES
    variances = np.array([prior.variance * prior.many**many for prior in BLOCKS.values()])
    strength = 0.55 if many else 0.2 if n_columns == 1 else 0.25
    return Setting(tuple(strength * variances), 0.0 if many else _BAYES)


def tune(problem: Problem, exclusive: bool, tick: Tick, n_jobs: int) -> Setting:
    """The best setting found. ``exclusive`` says that a text has just one of several targets."""
    first = _first_setting(len(problem.targets))
    work = len(problem.rows.features) * -(-len(problem.targets) // LANES)
    if len(problem.targets) > LANES:
        problem = _subsample(problem, exclusive)
    moves = np.eye(len(_DIRECTIONS) + 1)
    trials = [_moved(first, move) for move in (*moves, *-moves[:-1])]
    a_fold = len(problem.rows.features) * -(-len(trials) * len(problem.targets) // LANES)
    folds = list(range(problem.folds.max() + 1))
    folds = folds[: max(1, int(max(_FREE_WORK, _FINAL_FITS * work) / a_fold))]
    held = np.isin(problem.folds, folds)
    if held.sum() < _FEWEST_TEXTS:
        return first

    def loss_of(scores: Array) -> Array:
        return calibrated_losses(
            scores[held], problem.targets.T[held], problem.costs[held], exclusive
        )

    here, *tried = map(loss_of, problem.held_out([first, *trials], folds, tick, n_jobs))
    ups, other_bayes, downs = tried[: len(moves) - 1], tried[len(moves) - 1], tried[len(moves) :]
    move = [_line_search(down, here, up) for down, up in zip(downs, ups, strict=True)]
    switch = _shrinkage(here - other_bayes) > 0 and other_bayes.sum() < here.sum()
    if not switch and not any(move):
        return first
    finalists = [_moved(first, np.array([*np.multiply(move, share), switch])) for share in _SHARES]
    totals = [loss_of(scores).sum() for scores in problem.held_out(finalists, folds, tick, n_jobs)]
    return [first, *finalists][int(np.argmin([here.sum(), *totals]))]


def _moved(setting: Setting, move: Array) -> Setting:
    """``move`` has the steps in each direction, then whether to switch naive Bayes."""
    variances = setting.variances * _STEP ** (move[:-1] @ _DIRECTIONS)
    return Setting(tuple(variances), _BAYES - setting.bayes if move[-1] else setting.bayes)


def _shrinkage(differences: Array) -> float:
    """From 0, for a mean within its standard error of zero, towards 1."""
    noise = differences.var() / len(differences)
    return max(0.0, 1 - float(noise / (differences.mean() ** 2 + 1e-30)))


def _line_search(down: Array, here: Array, up: Array) -> float:
    """The steps to the lowest point of the parabola through three losses."""
    slope, bend = float((up - down).mean()) / 2, float((up + down - 2 * here).mean())
    return -slope / max(bend, abs(slope) / _FURTHEST, 1e-30) * _shrinkage(up - down)


def _subsample(problem: Problem, exclusive: bool) -> Problem:
    """A subsample of classes for tuning: the most confusable if exclusive, else the commonest."""
    sizes, texts = problem.targets.sum(axis=1), np.arange(len(problem.costs))
    columns = np.argsort(-sizes, kind="stable")[:_MOST_COMPARED]
    if not exclusive:
        return problem.part(columns[:LANES], texts)
    indptr, rows, values = problem.rows
    sample = sp.csr_matrix(problem.targets[columns] & (problem.folds >= 0), dtype=np.float32)
    matrix = sp.csr_matrix((values, rows.view(np.int32), indptr), (len(texts), len(problem.blocks)))
    centroids = sample @ matrix
    cosines = (centroids @ centroids.T).toarray()
    lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-30))
    cosines /= np.outer(lengths, lengths)
    np.fill_diagonal(cosines, 0)
    chosen = np.zeros(len(columns), bool)
    for _ in range(LANES):  # Each joins its nearest rival, if that is nearer than any other pair.
        ties = cosines[chosen].max(axis=0, initial=0) + cosines.max(axis=0)
        chosen[np.where(chosen, -1, ties).argmax()] = True
    columns = columns[chosen]
    return problem.part(columns, np.flatnonzero(problem.targets[columns].any(axis=0)))
