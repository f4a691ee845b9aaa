"""What a score is made of, and how the default follows the texts.

The default score is (1 − s)·BM25 + s·cosine of concepts. BM25 is divided by what a text of average
length would get for holding each word of the query once, so both parts are near 1 for a copy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparselift._checks import fraction, one_of
from sparselift._errors import OptionError
from sparselift._kernels import rank
from sparselift._search.analysis import Analysed, Analyser, Words, owners
from sparselift._search.segment import Segment
from sparselift._types import Array, Float64Array, Int64Array, IntArray

K1, B = 1.5, 0.75

# For each score: the space of `Analyser.space`, and how two vectors are compared.
SCORES = {
    "auto": ("concepts", rank.COSINE),
    "bm25": ("concepts", rank.COSINE),
    "concepts": ("concepts", rank.COSINE),
    "cosine": ("cosine", rank.COSINE),
    "inner": ("binary", rank.INNER),
    "euclidean": ("binary", rank.EUCLIDEAN),
}

# Each pair is the value for long or technical texts, then for short everyday ones.
# `python -m benchmarks.searching defaults` shows them on the validation sets.
_SHARE = (0.15, 0.65)
_COMMON_IN_QUERIES = (300, 30)
_FAMILIARITY = (0.62, 0.76)
_LONG = 50
_PRIOR_WORDS = 50


@dataclass(frozen=True)
class Blend:
    """How to score in one state of an index."""

    score: str
    share: float
    """The concepts' share, s."""
    common: float
    """The frequency rank at which a query's word counts half in BM25."""
    n_texts: int
    mean_length: float

    @classmethod
    def of(cls, segments: Sequence[Segment], score: str, share: float | None) -> "Blend":
        one_of("score", score, list(SCORES))
        if share is not None and score != "auto":
            raise OptionError(f"concept_share sets the mix of the score 'auto', not of {score!r}.")
        n_texts = sum(segment.size for segment in segments)
        length, familiar = (sum(segment.totals[i] for segment in segments) for i in range(2))
        mean_length = length / n_texts if length else 1.0
        informal = _informality(length, familiar, mean_length)
        if score != "auto":
            share = float(score != "bm25")
        elif share is None:
            share = _SHARE[0] + informal * (_SHARE[1] - _SHARE[0])
        common = _COMMON_IN_QUERIES[0] ** (1 - informal) * _COMMON_IN_QUERIES[1] ** informal
        return cls(score, fraction("concept_share", share), common, n_texts, mean_length)

    @property
    def length_norm(self) -> tuple[Any, Any]:
        """BM25 divides a count by itself, plus the first, plus the second times the length."""
        return np.float32(K1 * (1 - B)), np.float32(K1 * B / self.mean_length)


def _informality(length: float, familiar: float, mean_length: float) -> float:
    """1 for short texts in everyday words; 0 for long or technical ones.

    Everyday things can be said in many ways, and a short text says each only once, so shared words
    are scarce and even "how" and "not" tell. Jargon has few synonyms and poor codes, and the sum
    of a long text blurs its topics. A few texts prove little, so they start from everyday.
    """
    low, high = _FAMILIARITY
    familiarity = (familiar + _PRIOR_WORDS * high) / (length + _PRIOR_WORDS)
    everyday = min(max((familiarity - low) / (high - low), 0), 1)
    return everyday / (1 + (mean_length / _LONG) ** 2)


@dataclass(frozen=True)
class Queries:
    """Queries, weighted for one state of an index."""

    vocabulary: Int64Array
    """The keys of all their stems."""
    terms: tuple[Array, Array, Array]
    """Where each query starts, its stems' places in the vocabulary, and their BM25 weights."""
    slots: list[Array]
    """For each segment, where it has each stem."""
    words: Words
    shares: Float64Array
    """The concepts' share of each query's score."""

    @classmethod
    def of(
        cls, found: Analysed, segments: Sequence[Segment], analyser: Analyser, blend: Blend
    ) -> "Queries":
        count, owner = len(found.term_starts) - 1, owners(found.term_starts)
        vocabulary, terms = np.unique(found.terms, return_inverse=True)
        slots = [segment.slots(vocabulary) for segment in segments]
        frequencies = np.sum(
            [s.frequencies[at] for s, at in zip(segments, slots, strict=True)], axis=0
        )
        weights = idf(frequencies, blend.n_texts)[terms] * analyser.rarity(
            found.term_rows, blend.common
        )

        # A word that is in no text but has a code leaves its part to the concepts. One that is in
        # a text but has no code, such as an order number, takes its part from them.
        coded, held = found.term_rows >= 0, frequencies[terms] > 0
        total = np.bincount(owner, weights * (coded | held), count)
        total = np.where(total > 0, total, 1)
        shares = np.full(count, blend.share)
        if blend.share < 1:
            shares *= 1 - np.bincount(owner, weights * (held & ~coded), count) / total
        weights *= ((K1 + 1) * (1 - shares) / total)[owner] * held

        used = np.flatnonzero(weights)
        width = max(len(vocabulary), 1)
        pairs, merged = np.unique(owner[used] * width + terms[used], return_inverse=True)
        summed = np.bincount(merged, weights[used], len(pairs)).astype(np.float32)
        starts = pairs.searchsorted(np.arange(count + 1) * width)
        weighted = starts, pairs % width, summed
        return cls(vocabulary, weighted, slots, found.words, shares)

    def side_by_side(self, own: slice, width: int) -> tuple[Array, Array]:
        """The stems of some queries in order, and each stem's weight in each query's lane."""
        starts, terms, weights = self.terms
        entries = slice(starts[own.start], starts[own.stop])
        if width == 1:
            return terms[entries], weights[entries, None]
        distinct, rows = np.unique(terms[entries], return_inverse=True)
        lanes = np.zeros((len(distinct), width), np.float32)
        lanes[rows, owners(starts[own.start : own.stop + 1])] = weights[entries]
        return distinct, lanes


def idf(frequencies: IntArray, n_texts: int) -> Array:
    return np.log1p((n_texts - frequencies + 0.5) / (frequencies + 0.5))
