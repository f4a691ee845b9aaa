"""Train a model: find the features, tune, score held-out texts, calibrate, and fit on all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import scipy.sparse as sp

from sparselift._classify.calibrate import calibrate
from sparselift._classify.counting import find_features
from sparselift._classify.folds import NEVER, alone_in_class, assign_folds, rarest_class, text_keys
from sparselift._classify.labels import Labels
from sparselift._classify.model import Model
from sparselift._classify.problem import ALL_ROWS, Problem
from sparselift._classify.tables import make_model
from sparselift._classify.tune import tune
from sparselift._codes.codes import Codes
from sparselift._errors import InputError
from sparselift._store.progress import Report
from sparselift._threads import single_threaded_blas
from sparselift._types import Array

# Hashed features: as many as make this many weights, within these bounds.
_MOST_WEIGHTS, _FEWEST_KEYS, _MOST_KEYS = 24_000_000, 20_000, 1_000_000
_SMALL_WORK = 2_000_000  # Characters × groups of sixteen classes.


@dataclass(frozen=True)
class Training:
    """A model, and what its training showed.

    ``scores`` are calibrated, and come from models that had not seen the text. They are given for
    the ``held`` positions, which are all but those of weight zero or alone in their class.
    ``without(fold, n_jobs)`` is a model that has not seen a fold. It keeps no feature matrix alive.
    """

    model: Model
    held: Array
    folds: Array
    scores: Array
    without: Callable[[int, int], Model]


def train(
    texts: list[str],
    labels: Labels,
    members: Array,
    costs: Array,
    codes: Codes | None,
    *,
    seed: int,
    n_jobs: int,
    report: Report = lambda _: None,
) -> Training:
    """``members`` and ``costs`` are as ``read_labels`` and ``row_costs`` give them."""
    counted = costs > 0
    texts, members, costs = list(compress(texts, counted)), members[:, counted], costs[counted]
    targets, exclusive = members[-labels.n_columns :], labels.n_columns > 1 and not labels.several
    work = sum(map(len, texts)) * -(-labels.n_columns // 16)
    n_folds = 5 if work < _SMALL_WORK or labels.n_columns <= 3 else 3
    keys = text_keys(texts)
    folds = assign_folds(rarest_class(members), n_folds, seed, keys)
    folds[alone_in_class(members, keys)] = NEVER
    held = np.flatnonzero(folds != NEVER)

    with single_threaded_blas():
        report("finding features")
        most_keys = int(np.clip(_MOST_WEIGHTS // labels.n_columns, _FEWEST_KEYS, _MOST_KEYS))
        features, blocks = find_features(texts, codes, most_keys, n_jobs)
        if not features.seen.any():
            raise InputError("Every text is empty. Check that the right column was given as texts.")
        problem = Problem.of(texts, features, blocks, targets, costs, folds, n_jobs)
        setting = tune(problem, exclusive, lambda: report("tuning"), n_jobs)
        tried = range(n_folds)
        scores = problem.held_out([setting], tried, lambda: report("testing"), n_jobs)[0, held]
        calibration = calibrate(scores, targets.T[held], costs[held], exclusive)
        weights = problem.weights(setting, ALL_ROWS, lambda: report("fitting"), n_jobs)
        model = make_model(features, labels, weights, calibration)
    model = replace(model, fingerprints=np.unique(keys))
    scores *= np.float32(calibration.slope)
    scores += calibration.offsets.astype(np.float32)
    sparse_targets = sp.csr_matrix(targets)

    def without(fold: int, n_jobs: int) -> Model:
        again = Problem.of(texts, features, blocks, sparse_targets.toarray(), costs, folds, n_jobs)
        weights = again.weights(setting, fold, lambda: None, n_jobs)
        return make_model(features, labels, weights, calibration)

    return Training(model, np.flatnonzero(counted)[held], folds[held], scores, without)
