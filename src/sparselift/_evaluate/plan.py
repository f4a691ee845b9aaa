"""From labelled texts to folds, with a note on whatever could mislead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparselift._errors import InputError, listing
from sparselift._evaluate.folds import deal_texts, fingerprint, sample
from sparselift._read.datasets.read import Dataset
from sparselift._types import Array

_MOST_ALONE = 200  # Up to this many classes of one text may be a small sample of real classes.


@dataclass(frozen=True)
class Plan:
    """``labels`` are places in ``classes``. Texts of fold -1 only ever train."""

    texts: list[str]
    labels: Array
    classes: list[str]
    folds: Array
    protocol: str
    notes: list[str]

    @classmethod
    def cross_validation(cls, data: Dataset, n_folds: int, most: int | None, seed: int) -> Self:
        texts, names, notes = _sampled(data, most, seed, "texts")
        classes, labels = _number(names)
        _require_classes(names, "file")
        folds = deal_texts(texts, labels, n_folds, seed)
        if (n_used := len(np.unique(folds))) < 2:
            raise InputError("All the texts are the same, so none can be held out. Check --text.")
        if n_used < n_folds:
            notes.append(f"There are only {n_used} different texts, so there are {n_used} folds.")
        sizes = np.bincount(labels)
        if small := [name for name, size in zip(classes, sizes, strict=True) if size < n_used]:
            notes.append(
                f"Classes with fewer texts than the {n_used} folds are missing from some of them, "
                f"and a class's only text is always wrong: {listing(small)}."
            )
        if copies := len(texts) - len(set(map(fingerprint, texts))):
            notes.append(f"Repeated texts ({copies:,}) are in the same fold as their first copy.")
        return cls(texts, labels, classes, folds, f"{n_used}-fold cross-validation", notes)

    @classmethod
    def held_out(cls, data: Dataset, test: Dataset, most: int | None, seed: int) -> Self:
        texts, names, notes = _sampled(data, most, seed, "training texts")
        tests, answers, more = _sampled(test, most, seed, "test texts")
        classes, labels = _number(names + answers)
        trained = {classes[label] for label in labels[: len(texts)]}
        _require_classes(names, "training file")
        if unseen := [name for name in classes if name not in trained]:
            more.append(
                f"Only the test file has these labels, so all miss them: {listing(unseen)}."
            )
        seen = set(map(fingerprint, texts))
        if copies := sum(fingerprint(text) in seen for text in tests):
            more.append(f"Some test texts ({copies:,}) are in the training file too.")
        folds = np.repeat([-1, 0], [len(texts), len(tests)])
        return cls(texts + tests, labels, classes, folds, "a test file", notes + more)


def _sampled(
    data: Dataset, most: int | None, seed: int, what: str
) -> tuple[list[str], list[str], list[str]]:
    """Texts, their labels, and a note if they are a sample."""
    names = []
    for row, label in zip(data.rows, data.labels, strict=True):
        if not isinstance(label, str) and len(label) != 1:
            raise InputError(
                f"Row {row} of the {what} has the labels {listing(label)}, but evaluate compares "
                "methods on one label a text. Give it a column that has one, with --label."
            )
        names.append(label if isinstance(label, str) else label[0])
    kept = sample(_number(names)[1], most, seed).tolist()
    notes = [f"This is a sample of {len(kept):,} of the {len(data):,} {what}."]
    return [data.texts[i] for i in kept], [names[i] for i in kept], notes[: len(data) - len(kept)]


def _number(names: Sequence[str]) -> tuple[list[str], Array]:
    """The classes and each row's place among them. Two files may spell a label in other case."""
    spellings: dict[str, str] = {}
    spelt = [spellings.setdefault(name.casefold(), name) for name in names]
    places = {name: place for place, name in enumerate(sorted(spellings.values()))}
    return list(places), np.array([places[name] for name in spelt])


def _require_classes(names: Sequence[str], where: str) -> None:
    """There must be classes to tell apart, and labels that are classes rather than ids."""
    classes, labels = _number(names)
    if len(classes) < 2:
        raise InputError(
            f"Every text of the {where} has the label {listing(classes)}. "
            "A comparison needs two labels or more; check --label."
        )
    alone = int(np.sum(np.bincount(labels) == 1))
    if alone > max(_MOST_ALONE, len(labels) // 2):
        raise InputError(
            f"In the {where}, {alone:,} of {len(labels):,} texts have a label of their own, such "
            f"as {listing(classes[:3])}. Choose a column of classes with --label."
        )
