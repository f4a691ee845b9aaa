"""What a classifier answers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sparselift._classify import display
from sparselift._codes.codes import Concept

if TYPE_CHECKING:
    from rich.text import Text


@dataclass(frozen=True, slots=True)
class Prediction:
    """The answer for one text.

    Attributes
    ----------
    label
        The likeliest label, or ``None`` if the classifier abstains.
    confidence : float
        The probability of the likeliest label.
    labels : tuple
        All labels that apply, likeliest first. Empty if the classifier abstains.
    ranking : tuple of (label, float)
        The likeliest labels with their probabilities.
    coverage : float
        The share of the text's words that the model knows: from training, from the codes, or by
        most of their spelling.
    """

    label: Any
    confidence: float
    labels: tuple[Any, ...]
    ranking: tuple[tuple[Any, float], ...]
    coverage: float


@dataclass(frozen=True, slots=True)
class Word:
    """A word or a punctuation mark of a text, and its share of the score.

    Attributes
    ----------
    text : str
    start, end : int
        Where it stands: ``text`` is ``explanation.text[start:end]``.
    weight : float
        Its own features, half of each pair that it is in, and each concept maximum that it holds.
    seen : bool
        Whether it occurred in the training texts.
    concepts : tuple of Concept
        The concepts that gave it most of its weight, each with what it gave.
    """

    text: str
    start: int
    end: int
    weight: float
    seen: bool
    concepts: tuple[Concept, ...]


@dataclass(frozen=True)
class Explanation:
    """Why a text has its score for a label: ``bias`` plus the words' weights equals ``score``.

    ``print`` gives a small table, ``rich.print`` the same in colour, and a notebook shows the text
    with its words shaded.

    Attributes
    ----------
    text : str
    label
    confidence : float
        The label's probability.
    score, bias : float
    words : tuple of Word
        Every token, in order.
    concepts : tuple of Concept
        The concepts that moved the score most, for or against. They are part of the words' weights.
    """

    text: str
    label: Any
    confidence: float
    score: float
    bias: float
    words: tuple[Word, ...]
    concepts: tuple[Concept, ...]

    def __str__(self) -> str:
        return "".join(piece for piece, _ in display.pieces(self))

    def __rich__(self) -> "Text":
        from rich.text import Text

        return Text.assemble(*display.pieces(self))

    def _repr_html_(self) -> str:
        return display.html(self)


@dataclass(frozen=True)
class Profile:
    """What speaks most for a label.

    Attributes
    ----------
    label
    words : tuple of str
        Words of the training texts, the most telling first.
    concepts : tuple of Concept
    """

    label: Any
    words: tuple[str, ...]
    concepts: tuple[Concept, ...]
