"""Split a hit's score among pairs of a query word and a text word."""

from dataclasses import dataclass, replace

import numpy as np

from sparselift._kernels import match, rank
from sparselift._search.analysis import Analyser, whole_words
from sparselift._search.results import Hit, Match
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._text.tokens import tokenise
from sparselift._types import Array


@dataclass(frozen=True)
class _Words:
    """The different words of a text, in the order in which they first occur."""

    text: str
    spans: list[list[int]]
    stems: Array
    """The key of each word's stem; 0 for punctuation."""
    counts: Array
    rarities: Array
    vectors: Array
    """What each word adds to the text's vector, all its occurrences together."""
    rows: Array

    @classmethod
    def of(cls, text: str, analyser: Analyser, space: str) -> "_Words":
        tokens = tokenise([text])
        rows, spans = analyser.codes._vocabulary.match(tokens), tokens.spans(0)
        stems = analyser.stems(tokens, np.arange(len(rows))) * tokens.are_words()
        for at in np.flatnonzero(rows == match.JOINED)[::-1]:  # "e" stands for all of "e-mail".
            spans[at - 1, 1] = spans[at, 1]
        whole = whole_words(rows)
        kinds = np.column_stack([tokens.keys, rows, whole])
        _, firsts, counts = np.unique(kinds, axis=0, return_index=True, return_counts=True)
        order = np.argsort(firsts)
        firsts, counts = firsts[order], counts[order]
        indptr, concepts, values, weights = analyser.space(space)
        vectors = np.zeros((len(firsts), analyser.n_concepts), np.float32)
        times = counts
        if space == "concepts":  # As in `Words.bags`.
            times = np.isin(np.arange(len(firsts)), np.unique(rows[firsts], return_index=True)[1])
        for vector, row, count in zip(vectors, rows[firsts], times, strict=True):
            if row >= 0:
                code = slice(indptr[row], indptr[row + 1])
                vector[concepts[code]] = count * weights[row] * values[code]
        rows = whole[firsts]
        return cls(
            text,
            spans[firsts].tolist(),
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
    asked = _Words.of(query, analyser, space)
    term_weights = _term_weights(asked, number, queries, analyser, blend)

    def matches(text: str) -> tuple[Match, ...]:
        found = _Words.of(text, analyser, space)
        repeats = (asked.stems[:, None] == found.stems) * found.counts
        fixed, growing = blend.damping
        damping = fixed + growing * (found.rarities @ (found.counts * (found.stems != 0)))
        lexical = repeats * (term_weights / (repeats.sum(axis=1) + damping))[:, None]
        lifted = queries.shares[number] * (asked.vectors @ found.vectors.T)
        if measure == rank.COSINE and lifted.any():
            lifted /= np.linalg.norm(asked.vectors.sum(0)) * np.linalg.norm(found.vectors.sum(0))
        pairs = []
        for i, j in np.argwhere(lexical + lifted).tolist():
            strongest = (asked.vectors[i] * found.vectors[j]).argmax()
            start, end = found.spans[j]
            pairs.append(
                Match(
                    asked.written(i),
                    found.written(j),
                    start,
                    end,
                    same_stem=bool(lexical[i, j]),
                    concept=analyser.codes.names[strongest] if lifted[i, j] else None,
                    weight=float(lexical[i, j] + lifted[i, j]),
                )
            )
        return tuple(sorted(pairs, key=lambda pair: -pair.weight))

    return [replace(hit, matches=matches(hit.text)) for hit in hits]


def _term_weights(
    asked: _Words, number: int, queries: Queries, analyser: Analyser, blend: Blend
) -> Array:
    """Each query word's part of its stem's BM25 weight."""
    starts, terms, weights = queries.terms
    own = slice(starts[number], starts[number + 1])
    of_stem = (asked.stems[:, None] == queries.vocabulary[terms[own]]) @ weights[own]
    parts = asked.counts * analyser.rarity(asked.rows, blend.common)
    return of_stem * parts / ((asked.stems[:, None] == asked.stems) @ parts)
