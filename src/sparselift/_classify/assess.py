"""What held-out scores say about a model and about its training labels."""

from typing import Any

import numpy as np

from sparselift._classify.assessment import Assessment, ClassScore, Confusion, Mistake, Threshold
from sparselift._classify.folds import NEVER
from sparselift._classify.intervals import interval
from sparselift._classify.report import Evidence
from sparselift._classify.train import Training
from sparselift._threads import spans
from sparselift._types import Array

THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_TEXTS_AT_ONCE = 8192
_SURE, _RULED_OUT = 0.8, 0.05


def assess(training: Training, texts: list[str], members: Array, n_jobs: int) -> Assessment:
    """``members`` is as ``read_labels`` gives it."""
    model, n = training.model, len(training.held)
    folds = np.full(len(texts), NEVER)
    folds[training.held] = training.folds
    evidence = Evidence(model, texts.copy(), folds, training.without, n_jobs)
    if n == 0:
        return Assessment(0, np.nan, (0, 1), np.nan, [], [], [], [], [], evidence)
    values, truth = model.labels.values, members.T[training.held]
    chances = np.vstack(
        [model.probabilities(training.scores[s]).astype("f4") for s in spans(n, _TEXTS_AT_ONCE)]
    )
    chosen = model.labels.chosen(training.scores)
    right = (chosen == truth).all(axis=1)
    classes = _class_scores(values, truth, chosen)

    extra, lacking = chosen & ~truth, truth & ~chosen
    wrong = np.flatnonzero(extra.any(axis=1))
    guesses = (chances[wrong] * extra[wrong]).argmax(axis=1)
    order = np.argsort(-chances[wrong, guesses], kind="stable")
    mistakes, suspects = [], []
    for row, guess in zip(wrong[order].tolist(), guesses[order].tolist(), strict=True):
        labels = tuple(values[at] for at in np.flatnonzero(truth[row]))
        mistake = Mistake(
            int(training.held[row]), labels, values[guess], float(chances[row, guess])
        )
        mistakes.append(mistake)
        if mistake.confidence >= _SURE and (chances[row, lacking[row]] < _RULED_OUT).all():
            suspects.append(mistake)
    missed, labels_missed = np.nonzero(lacking[wrong])
    pairs, counts = np.unique(labels_missed * len(values) + guesses[missed], return_counts=True)
    confusions = [
        Confusion(
            values[pairs[at] // len(values)], values[pairs[at] % len(values)], int(counts[at])
        )
        for at in np.argsort(-counts, kind="stable")
    ]
    return Assessment(
        n,
        float(right.mean()),
        interval(right.mean(), n),
        float(np.mean([score.f1 for score in classes] or [0])),
        classes,
        _thresholds(chances, truth, right, model.labels.several),
        confusions,
        mistakes,
        suspects,
        evidence,
    )


def _class_scores(values: list[Any], truth: Array, chosen: Array) -> list[ClassScore]:
    counts = (flags.sum(axis=0).tolist() for flags in (truth, chosen, truth & chosen))
    scores = [
        ClassScore(label, true, hits / max(given, 1), hits / true, 2 * hits / (true + given))
        for label, true, given, hits in zip(values, *counts, strict=True)
        if true
    ]
    return sorted(scores, key=lambda score: score.f1)


def _thresholds(chances: Array, truth: Array, right: Array, several: bool) -> list[Threshold]:
    confidences, rights = (chances, truth) if several else (chances.max(axis=1), right)
    rows = []
    for least in THRESHOLDS[several:]:
        answers = rights[confidences >= least]
        if len(answers):
            share = answers.sum() / max(truth.sum(), 1) if several else len(answers) / len(right)
            rows.append(Threshold(least, float(share), float(answers.mean())))
    return rows
