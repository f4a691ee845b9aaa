"""How well a classifier does on texts that it has not seen."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from sparselift._errors import listing
from sparselift._report.table import text_table
from sparselift._types import StrPath

if TYPE_CHECKING:
    from sparselift._classify.report import Evidence

_WEAKEST = 5
_THRESHOLDS_SHOWN = (0.3, 0.5, 0.7, 0.9, 0.95)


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
    """A text, by its position, that the model labels otherwise."""

    position: int
    labels: tuple[Any, ...]
    predicted: Any
    confidence: float


@dataclass(frozen=True, repr=False)
class Assessment:
    """How well a classifier does. A text counts as right only if all its labels are.

    ``interval`` is the accuracy's, at 95%. ``classes`` has the weakest first, and ``mistakes`` the
    most confident. ``suspects`` are those so sure that the label is likelier to be at fault.
    """

    texts: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    classes: list[ClassScore]
    thresholds: list[Threshold]
    confusions: list[Confusion]
    mistakes: list[Mistake]
    suspects: list[Mistake]
    _evidence: "Evidence" = field(compare=False)

    def to_dict(self, *, rows: Any = None) -> dict[str, Any]:
        """What ``--json`` prints. ``rows`` names each text, as ``Dataset.rows`` does."""
        if not self.texts:
            return {"texts": 0}
        record = asdict(replace(self, mistakes=[], _evidence=None))  # type: ignore[arg-type]
        del record["mistakes"], record["_evidence"]
        for suspect in record["suspects"]:
            suspect["row"] = (range(1 << 62) if rows is None else rows)[suspect.pop("position")]
        return record | {"margin": (self.interval[1] - self.interval[0]) / 2}

    def to_html(self, path: StrPath, *, title: str = "Classifier", rows: Any = None) -> None:
        """Write one offline page, which quotes texts. ``rows`` is as in ``to_dict``."""
        self._evidence.write_report(path, self, title, rows)

    def __repr__(self) -> str:
        if not self.texts:
            return "There is no held-out accuracy: that takes two different texts in a class."
        labels, (low, high) = self._evidence.model.labels, self.interval
        lines = [
            f"Held-out accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), macro "
            f"F1 {self.macro_f1:.1%} ({self.texts:,} texts, {len(labels.classes):,} classes)",
            *["A text counts as right only if all its labels are."] * labels.several,
        ]
        tested = {score.label for score in self.classes}
        if untested := [label for label in labels.values if label not in tested]:
            lines.append(f"Learnt from one text each, and so not tested: {listing(untested)}.")
        weakest = [
            [str(s.label), f"{s.texts:,}", f"{s.precision:.1%}", f"{s.recall:.1%}", f"{s.f1:.1%}"]
            for s in self.classes[:_WEAKEST]
        ]
        thresholds = [
            [f"{row.confidence:g}", f"{row.answered:.1%}", f"{row.accuracy:.1%}"]
            for row in self.thresholds
            if row.confidence in _THRESHOLDS_SHOWN
        ]
        measures = ["recall", "precision"] if labels.several else ["answered", "accuracy"]
        tables = (
            text_table(["weakest classes", "texts", "precision", "recall", "F1"], weakest, "<>>>>"),
            text_table(["--min-confidence", *measures], thresholds, "<>>"),
        )
        return "\n\n".join(["\n".join(lines), *tables])
