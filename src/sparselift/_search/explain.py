"""Split a hit's score among pairs of a query word and a text word."""

from dataclasses import dataclass, replace

import numpy as np

from sparselift._kernels import match, rank
from sparselift._search.analysis import Analyser, whole_words
from sparselift._search.results import Hit, Match
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._text.tokens import tokenise
from sparselift._threads import spans
from sparselift._types import Array, Float32Array, Float64Array, Int64Array, IntArray

MOST_MATCHES = 1000  # Two long texts have millions.
_PAIRS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class _Words:
    """The different words of a text, in the order in which they first occur."""

    text: str
    spans: list[list[int]]
    stems: Int64Array
    """The key of each word's stem; 0 for punctuation."""
    counts: IntArray
    rarities: Float64Array
    vectors: Float32Array
    """What each word adds to the text's vector, all its occurrences together."""
    rows: IntArray

    @classmethod
    def of(cls, text: str, analyser: Analyser, space: str) -> "_Words":
        tokens = tokenise([text])
        rows, places = analyser.codes._vocabulary.match(tokens), tokens.spans(0)
        stems = analyser.stems(tokens, np.arange(len(rows))) * tokens.are_words()
        for at in np.flatnonzero(rows == match.JOINED)[::-1]:  # "e" stands for all of "e-mail".
            places[at - 1, 1] = places[at, 1]
        whole = whole_words(rows)
        kinds = np.column_stack([tokens.keys, rows, whole])
        _, firsts, counts = np.unique(kinds, axis=0, return_index=True, return_counts=True)
        order = np.argsort(firsts)
        firsts, counts = firsts[order], counts[order]
        indptr, concepts, values, weights = analyser.space(space)
        vectors = np.zeros((len(firsts), analyser.n_concepts), np.float32)
        times: Array = counts
        if space == "concepts":  # As in `Words.bags`.
            times = np.isin(np.arange(len(firsts)), np.unique(rows[firsts], return_index=True)[1])
        for vector, row, count in zip(vectors, rows[firsts], times, strict=True):
            if row >= 0:
                code = slice(indptr[row], indptr[row + 1])
                vector[concepts[code]] = count * weights[row] * values[code]
        rows = whole[firsts]
        return cls(
            text,
            places[firsts].tolist(),
            stems[firsts],
            counts,
            analyser.rarity(rows),
            vectors,
            rows,
        )

    def written(self, word: int) -> str:
        start, end = self.spans[word]
        return self.text[start:end]


def explained(
    hits: list[Hit], query: str, number: int, queries: Queries, analyser: Analyser, blend: Blend
) -> list[Hit]:
    """The hits of query ``number``, with their matches."""
    space, measure = SCORES[blend.score]
    wanted = _Words.of(query, analyser, space)
    term_weights = _term_weights(wanted, number, queries, analyser, blend)

    def matches(text: str) -> tuple[Match, ...]:
        found = _Words.of(text, analyser, space)
        intercept, slope = blend.length_norm
        length_norm = intercept + slope * (found.rarities @ (found.counts * (found.stems != 0)))
        scale = queries.shares[number]
        if measure == rank.COSINE:
            lengths = np.linalg.norm(wanted.vectors.sum(0)) * np.linalg.norm(found.vectors.sum(0))
            scale /= lengths or 1
        pairs: list[tuple[float, float, int, int]] = []
        for part in spans(len(wanted.stems), 1 + _PAIRS_AT_ONCE // (1 + len(found.stems))):
            repeats = (wanted.stems[part, None] == found.stems) * found.counts
            lexical = repeats * (term_weights[part] / (repeats.sum(axis=1) + length_norm))[:, None]
            weights = lexical + scale * (wanted.vectors[part] @ found.vectors.T)
            pairs += [
                (float(weights[i, j]), lexical[i, j], part.start + i, j)
                for i, j in _strongest(weights)
            ]
        pairs.sort(key=lambda pair: (-pair[0], pair[2:]))
        return tuple(describe(found, *pair) for pair in pairs[:MOST_MATCHES])

    def describe(found: _Words, weight: float, lexical: float, i: int, j: int) -> Match:
        shared = queries.shares[number] * wanted.vectors[i] * found.vectors[j]
        concept = analyser.codes.names[shared.argmax()] if shared.any() else None
        start, end = found.spans[j]
        return Match(
            wanted.written(i), found.written(j), start, end, bool(lexical), concept, weight
        )

    return [replace(hit, matches=matches(hit.text)) for hit in hits]


def _strongest(weights: Array) -> list[list[int]]:
    """The rows and columns of the largest weights above zero."""
    cells = np.flatnonzero(weights)
    if len(cells) > MOST_MATCHES:
        cells = cells[np.argpartition(-weights.ravel()[cells], MOST_MATCHES)[:MOST_MATCHES]]
    return np.column_stack(np.unravel_index(cells, weights.shape)).tolist()


def _term_weights(
    wanted: _Words, number: int, queries: Queries, analyser: Analyser, blend: Blend
) -> Array:
    """Each query word's part of its stem's BM25 weight."""
    starts, terms, weights = queries.terms
    own = slice(starts[number], starts[number + 1])
    of_stem = dict(zip(queries.vocabulary[terms[own]].tolist(), weights[own], strict=True))
    parts = wanted.counts * analyser.rarity(wanted.rows, blend.common)
    _, stems = np.unique(wanted.stems, return_inverse=True)
    whole = np.array([of_stem.get(stem, 0) for stem in wanted.stems.tolist()])
    return whole * parts / np.bincount(stems, parts)[stems]
