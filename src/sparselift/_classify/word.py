"""The unit of an explanation."""

from dataclasses import dataclass

from sparselift._codes.codes import Concept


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
