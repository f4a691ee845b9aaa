"""What an index gives back."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Id: TypeAlias = int | str


@dataclass(frozen=True, slots=True)
class Document:
    """A text in an index, with its id and its stored fields. Named text fields are among those."""

    id: Id
    text: str
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Match:
    """A word or phrase of the query, one of a hit, and what the pair adds to the hit's score.

    Attributes
    ----------
    query_word, text_word : str
        As they were written, or as the query was corrected.
    start, end : int
        Where ``text_word`` first stands in the hit's text.
    same_stem : bool
        Whether BM25 matched the two.
    concept : str or None
        The name of the strongest concept that they share.
    weight : float
    """

    query_word: str
    text_word: str
    start: int
    end: int
    same_stem: bool
    concept: str | None
    weight: float


@dataclass(frozen=True, slots=True)
class Correction:
    """A word of the query that no text has, and what was searched for in its place."""

    typed: str
    read: str


@dataclass(frozen=True, slots=True)
class Hit:
    """A text that a search found. A higher score is better.

    Attributes
    ----------
    id, score, text, fields
    matches : tuple of Match
        Filled in by ``search(..., explain=True)``, strongest first.
    field : str or None
        In an index with ``text_fields``, the one that adds most to the score.
    corrections : tuple of Correction
        How the query was respelt.
    """

    id: Id
    score: float
    text: str
    fields: dict[str, Any]
    matches: tuple[Match, ...] = ()
    field: str | None = None
    corrections: tuple[Correction, ...] = ()


@dataclass(frozen=True, slots=True)
class Duplicate:
    """The ids of two texts that are nearly the same, and their similarity, which is at most 1."""

    first: Id
    second: Id
    score: float
