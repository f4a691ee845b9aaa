"""The page of an assessment. Its costly parts are made only when it is written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparselift._classify.assessment import Assessment, Mistake
from sparselift._classify.display import shaded
from sparselift._classify.explain import explain, profiles
from sparselift._classify.model import Model
from sparselift._classify.results import Explanation
from sparselift._codes.names import is_masked
from sparselift._types import IntArray, StrPath

_MISTAKES, _SUSPECTS, _CONFUSIONS, _CLASSES = 20, 50, 15, 500
_WORDS, _CONCEPTS = 6, 3
_LONGEST_TEXT, _SHADES = 1500, 4


@dataclass(frozen=True)
class Evidence:
    """The model and the texts behind an assessment. ``without`` is as in ``Training``."""

    model: Model
    texts: list[str]
    folds: IntArray
    without: Callable[[int, int], Model]
    n_jobs: int

    def write_report(self, path: StrPath, assessment: Assessment, title: str, rows: Any) -> None:
        from sparselift._report.page import write_page

        labels, rows = self.model.labels, range(len(self.texts)) if rows is None else rows
        scores = {score.label: score for score in assessment.classes}
        listed = [*scores, *(label for label in labels.values if label not in scores)][:_CLASSES]
        classes = [
            (p, scores.get(p.label), [c.name for c in p.concepts if not is_masked(c.name)])
            for p in profiles(self.model, [labels.index(x) for x in listed], _WORDS)
        ]
        explained = self._explained(assessment.mistakes) if assessment.mistakes else []
        write_page(
            path,
            "assessment",
            title=title,
            n_texts=len(self.texts),
            n_classes=len(labels.classes),
            several=labels.several,
            assessment=assessment,
            classes=[(profile, score, names[:_CONCEPTS]) for profile, score, names in classes],
            curve=[(row.answered, row.accuracy) for row in assessment.thresholds],
            confusions=assessment.confusions[:_CONFUSIONS],
            mistakes=[(rows[m.position], m, e, _marked(e)) for m, e in explained],
            suspects=[
                (rows[m.position], m, _short(self.texts[m.position]))
                for m in assessment.suspects[:_SUSPECTS]
            ],
        )

    def _explained(self, mistakes: list[Mistake]) -> list[tuple[Mistake, Explanation]]:
        """Mistakes of one fold, from sure to unsure, explained by a model that has not seen it."""
        fold = int(np.bincount(self.folds[[m.position for m in mistakes]]).argmax())
        mistakes = [m for m in mistakes if self.folds[m.position] == fold]
        model = self.without(fold, self.n_jobs)
        return [
            (m, explain(model, [self.texts[m.position]], model.labels.index(m.predicted), 1)[0])
            for m in mistakes[:: -(-len(mistakes) // _MISTAKES)]
        ]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _marked(explanation: Explanation) -> list[tuple[str, str, str]]:
    """The start of the text in pieces, each with its class in the style sheet and its tip."""
    pieces: list[tuple[str, str, str]] = []
    length = 0
    for piece, strength, tip in shaded(explanation.text, explanation.words):
        if length > _LONGEST_TEXT:
            return [*pieces, ("…", "", "")]
        shade = f"{'for' if strength > 0 else 'against'}{round(_SHADES * abs(strength))}"
        pieces.append((_short(piece), shade, tip))
        length += len(piece)
    return pieces
