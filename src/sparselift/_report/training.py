"""The page of ``train --report``."""

from pathlib import Path
from typing import Any

from sparselift._classify.assess import Assessment, explained_mistakes
from sparselift._classify.display import shaded
from sparselift._classify.explain import profiles
from sparselift._classify.results import Explanation
from sparselift._classify.train import Training
from sparselift._codes.names import is_masked
from sparselift._read.datasets.read import Dataset
from sparselift._report.page import write_page
from sparselift._types import StrPath

_MISTAKES, _SUSPECTS, _CONFUSIONS, _CLASSES = 20, 50, 15, 500
_WORDS, _CONCEPTS = 6, 3
_LONGEST_TEXT, _SHADES = 1500, 4


def write_training_report(
    path: StrPath,
    source: str,
    data: Dataset,
    training: Training,
    assessment: Assessment | None,
    n_jobs: int,
) -> None:
    labels = training.model.labels
    scores = {} if assessment is None else {score.label: score for score in assessment.classes}
    listed = [*scores, *(label for label in labels.values if label not in scores)][:_CLASSES]
    classes = [
        {
            "label": profile.label,
            "score": scores.get(profile.label),
            "words": profile.words,
            "concepts": [c.name for c in profile.concepts if not is_masked(c.name)][:_CONCEPTS],
        }
        for profile in profiles(training.model, [labels.index(x) for x in listed], _WORDS)
    ]
    context: dict[str, Any] = {}
    if assessment is not None:
        mistakes = explained_mistakes(training, assessment, data.texts, _MISTAKES, n_jobs)
        context = {
            "curve": [(row.answered, row.accuracy) for row in assessment.thresholds],
            "confusions": assessment.confusions[:_CONFUSIONS],
            "mistakes": [(data.rows[m.position], m, e, _marked(e)) for m, e in mistakes],
            "suspects": [
                (data.rows[m.position], m, _short(data.texts[m.position]))
                for m in assessment.suspects[:_SUSPECTS]
            ],
        }
    write_page(
        path,
        "training",
        title=f"Classifier trained on {'standard input' if source == '-' else Path(source).name}",
        n_texts=len(data),
        n_classes=len(labels.classes),
        several=labels.several,
        assessment=assessment,
        classes=classes,
        **context,
    )


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _marked(explanation: Explanation) -> list[tuple[str, str, str]]:
    """The start of the text in pieces, each with its class in the style sheet and its tip."""
    pieces: list[tuple[str, str, str]] = []
    length = 0
    for piece, strength, tip in shaded(explanation):
        if length > _LONGEST_TEXT:
            return [*pieces, ("…", "", "")]
        shade = f"{'for' if strength > 0 else 'against'}{round(_SHADES * abs(strength))}"
        pieces.append((_short(piece), shade, tip))
        length += len(piece)
    return pieces
