"""What a comparison of methods found, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from sparselift._evaluate.checkpoint import Fold
from sparselift._evaluate.folds import splits
from sparselift._evaluate.plan import Plan
from sparselift._types import Array

_MOST_MISSES = 20


@dataclass(frozen=True)
class Run:
    """One method's work on every fold."""

    description: str
    model: str
    folds: Sequence[Fold]


@dataclass(frozen=True)
class Score:
    """``interval`` is Wilson's at 95%; ``p_value`` is McNemar's exact test against the best."""

    method: str
    description: str
    model: str
    accuracy: float
    interval: tuple[float, float]
    p_value: float
    tied_with_best: bool
    macro_f1: float
    recall: dict[str, float]
    encode_seconds: float
    fold_seconds: float
    n_features: int | None
    bytes_a_text: float | None


@dataclass(frozen=True)
class Miss:
    """A text that every method got wrong, and the best method's answer."""

    text: str
    label: str
    predicted: str


@dataclass(frozen=True)
class Comparison:
    """``classes`` counts the tested texts of each; ``scores`` has the best method first."""

    protocol: str
    n_texts: int
    n_tested: int
    classes: dict[str, int]
    majority_accuracy: float
    notes: list[str]
    scores: list[Score]
    n_missed_by_all: int
    missed_by_all: list[Miss]


def summarise(plan: Plan, runs: Mapping[str, Run], notes: Sequence[str]) -> Comparison:
    tested = np.concatenate([test for _, test in splits(plan.folds)])
    truth = plan.labels[tested]
    sizes = np.bincount(truth)
    classes = {plan.classes[label]: label for label in np.flatnonzero(sizes)}
    answers = {name: np.concatenate([f.predicted for f in run.folds]) for name, run in runs.items()}
    ranked = sorted(runs, key=lambda name: -np.sum(answers[name] == truth))
    best = answers[ranked[0]]

    def score(name: str) -> Score:
        run, right = runs[name], answers[name] == truth
        low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
        p_value = mcnemar(right, best == truth)
        hits = np.bincount(truth[right], minlength=len(sizes))
        f1 = f1_score(truth, answers[name], labels=list(classes.values()), average="macro")
        return Score(
            name,
            run.description,
            run.model,
            accuracy=float(right.mean()),
            interval=(float(low), float(high)),
            p_value=p_value,
            tied_with_best=p_value >= 0.05,
            macro_f1=float(f1),
            recall={label: float(hits[i] / sizes[i]) for label, i in classes.items()},
            encode_seconds=run.folds[0].encode_seconds,
            fold_seconds=float(np.median([fold.seconds for fold in run.folds])),
            n_features=run.folds[0].n_features,
            bytes_a_text=run.folds[0].bytes_a_text,
        )

    missed = np.flatnonzero(np.all([answer != truth for answer in answers.values()], axis=0))
    shown = np.random.default_rng(0).permutation(missed)[:_MOST_MISSES]
    return Comparison(
        plan.protocol,
        len(plan.texts),
        len(tested),
        {label: int(sizes[i]) for label, i in classes.items()},
        float(sizes.max() / len(tested)),
        [*plan.notes, *notes],
        [score(name) for name in ranked],
        len(missed),
        [Miss(plan.texts[tested[i]], plan.classes[truth[i]], plan.classes[best[i]]) for i in shown],
    )


def mcnemar(right: Array, other: Array) -> float:
    """The chance of so uneven a split of the texts that only one of two methods gets right."""
    wins, differing = int(np.sum(right & ~other)), int(np.sum(right != other))
    return float(binomtest(wins, differing).pvalue) if differing else 1.0
