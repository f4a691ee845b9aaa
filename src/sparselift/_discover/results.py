"""What ``Topics`` finds, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sparselift._report.table import clip, text_table

_EXAMPLE_CHARS = 60


@dataclass(frozen=True)
class Topic:
    """A group of texts.

    Attributes
    ----------
    id : int
        Its place in ``topics_``, and its number in ``labels_``.
    name : str
        Its best ``words``. No other topic has the same.
    size : int
    words : tuple of str
        Words and phrases of its texts that are rare in other topics, best first.
    examples : tuple of str
        Its most typical texts.
    """

    id: int
    name: str
    size: int
    words: tuple[str, ...]
    examples: tuple[str, ...]


@dataclass(frozen=True)
class TopicCheck:
    """How a classifier does on the ``size`` given texts of one topic.

    Attributes
    ----------
    confidence : float
        The mean over those texts. One that gets no label counts as 0.
    label
        The commonest answer, or None.
    agreement : float
        The share of the texts that get that answer.
    """

    topic: Topic
    size: int
    confidence: float
    label: Any
    agreement: float


def topics_table(topics: Sequence[Topic], checks: Sequence[TopicCheck] | None) -> str:
    """A line for each topic: with a typical text, or else with what a model makes of it."""
    if checks is None:
        rows = [[str(t.id), f"{t.size:,}", t.name, _start(t.examples[0])] for t in topics]
        return text_table(["id", "texts", "topic", "a typical text"], rows, ">><<")
    header = ["id", "texts", "topic", "confidence", "commonest answer"]
    rows = [
        [
            *(str(c.topic.id), f"{c.size:,}", c.topic.name, f"{c.confidence:.0%}"),
            f"{'(none)' if c.label is None else c.label} ({c.agreement:.0%})",
        ]
        for c in checks
    ]
    return text_table(header, rows, ">><><")


def _start(text: str) -> str:
    return clip(" ".join(text.split()), _EXAMPLE_CHARS)
