"""What held-out scores say about a model and about its training labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparselift._classify.explain import explain
from sparselift._classify.results import Explanation
from sparselift._classify.train import Training
from sparselift._threads import spans
from sparselift._types import Array

THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_TEXTS_AT_ONCE = 8192
_SURE, _RULED_OUT = 0.8, 0.05


@dataclass(frozen=True)
class ClassScore:
    label: Any
    texts: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Threshold:
    """What ``min_confidence`` would do. With several labels a text, it is about the labels given:
    ``answered`` is their recall and ``accuracy`` their precision."""

    confidence: float
    answered: float
    accuracy: float


@dataclass(frozen=True)
class Confusion:
    label: Any
    predicted: Any
    texts: int


@dataclass(frozen=True)
class Mistake:
    """A training text, by its position, that the model would have labelled otherwise."""

    position: int
    labels: tuple[Any, ...]
    predicted: Any
    confidence: float


@dataclass(frozen=True)
class Assessment:
    """``accuracy`` counts a text as right only if all its labels are. ``classes`` has the weakest
    first, and leaves out those that were never held out."""

    texts: int
    accuracy: float
    margin: float  # Half of the 95% interval.
    macro_f1: float
    classes: list[ClassScore]
    thresholds: list[Threshold]
    confusions: list[Confusion]
    mistakes: list[Mistake]  # The most confident first.
    suspects: list[Mistake]  # Mistakes so sure that the label is likelier to be at fault.


def assess(training: Training, members: Array) -> Assessment | None:
    """None if no text could be held out. ``members`` is as ``read_labels`` gives it."""
    model, n = training.model, len(training.held)
    if n == 0:
        return None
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
    shrunk = (right.sum() + 2) / (n + 4)  # Agresti and Coull's interval.
    return Assessment(
        n,
        float(right.mean()),
        float(1.96 * np.sqrt(shrunk * (1 - shrunk) / (n + 4))),
        float(np.mean([score.f1 for score in classes] or [0])),
        classes,
        _thresholds(chances, truth, right, model.labels.several),
        confusions,
        mistakes,
        suspects,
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


def explained_mistakes(
    training: Training, assessment: Assessment, texts: list[str], most: int, n_jobs: int
) -> list[tuple[Mistake, Explanation]]:
    """Mistakes of one fold, from sure to unsure, explained by a model that has not seen them."""
    fold_of = dict(zip(training.held.tolist(), training.folds.tolist(), strict=True))
    if not assessment.mistakes:
        return []
    fold = int(np.bincount([fold_of[m.position] for m in assessment.mistakes]).argmax())
    mistakes = [m for m in assessment.mistakes if fold_of[m.position] == fold]
    model = training.without(fold, n_jobs)
    return [
        (m, explain(model, [texts[m.position]], model.labels.index(m.predicted), n_jobs)[0])
        for m in mistakes[:: -(-len(mistakes) // most)]
    ]
