"""Texts to the two things that an index compares: stems for BM25, and rows of the codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import Stemmer

from sparselift._checks import one_of
from sparselift._codes.codes import Codes
from sparselift._kernels import keys, match, rank
from sparselift._kernels.spelling import exact_keys
from sparselift._store.strings import offsets_of
from sparselift._text.tokens import Tokens, batches, pack, tokenise
from sparselift._threads import map_threads
from sparselift._types import Array, Int32Array, Int64Array, IntArray

# By Zipf's law, r / (r + COMMON) is the smooth inverse frequency weight of the word of rank r.
# It needs no statistics of the texts, so adding one text never changes the vector of another.
# Saved indexes depend on these numbers.
COMMON = 100
_FAMILIAR = 10_000
_FULL_TABLE = 5000
VERSION = 2


class Words(NamedTuple):
    """The rows of the codes that each text adds up, which may include punctuation."""

    rows: IntArray
    starts: Int64Array
    repeats: Int64Array
    """Where a text's different words end, and further occurrences of them begin."""

    def bags(self, space: str) -> rank.Bags:
        """The space "concepts" takes a word once, so that no repeated word drowns the others."""
        return self.rows, self.starts[:-1], self.repeats if space == "concepts" else self.starts[1:]


@dataclass(frozen=True)
class Analysed:
    """Text ``i`` has the terms ``term_starts[i]:term_starts[i + 1]``."""

    term_starts: Int64Array
    terms: Int64Array
    """The key of each word's stem."""
    term_rows: Int32Array
    """The same word's row in the codes, or -1."""
    words: Words

    def take(self, texts: IntArray) -> "Analysed":
        term_starts, terms = _entries(self.term_starts, texts)
        starts, words = _entries(self.words.starts, texts)
        repeats = starts[:-1] + (self.words.repeats - self.words.starts[:-1])[texts]
        taken = Words(self.words.rows[words], starts, repeats)
        return Analysed(term_starts, self.terms[terms], self.term_rows[terms], taken)


class Analyser:
    """The codes and the stemmer of an index. Version 1 took row order for frequency."""

    def __init__(self, codes: Codes, language: str | None, version: int = VERSION) -> None:
        self.codes, self.version = codes, version
        self._ranks = np.arange(len(codes)) if version == 1 else codes._ranks
        self.language = one_of("language", language, [*Stemmer.algorithms(), None])
        self.n_concepts: int = codes.matrix.shape[1]
        self._spaces: dict[str, rank.WeightedCodes] = {}
        self._columns: dict[str, rank.WeightedCodes] = {}

    def analyse(self, texts: list[str], n_jobs: int | None) -> Analysed:
        def one(batch: slice) -> tuple[Array, ...]:
            tokens = tokenise(texts[batch])
            rows = self.codes._vocabulary.match(tokens)
            terms, words = np.flatnonzero(tokens.are_words()), np.flatnonzero(rows >= 0)
            return (
                np.diff(terms.searchsorted(tokens.indptr)),
                self.stems(tokens, terms),
                whole_words(rows)[terms],
                np.diff(words.searchsorted(tokens.indptr)),
                rows[words],
            )

        parts = zip(*map_threads(one, batches(texts), n_jobs), strict=True)
        n_terms, terms, term_rows, n_words, words = map(np.concatenate, parts)
        starts = offsets_of(n_words)
        repeats = rank.repeats_last(words, starts, len(self.codes))
        return Analysed(offsets_of(n_terms), terms, term_rows, Words(words, starts, repeats))

    def stems(self, tokens: Tokens, positions: IntArray) -> Array:
        """The keys of the stems of these tokens."""
        numbers, firsts = keys.number(tokens.keys[positions])
        spelt = tokens.spell(positions[firsts])
        if self.language:  # A stemmer is not safe to share among threads, and is quick to make.
            spelt = Stemmer.Stemmer(self.language, 0).stemWords(spelt)
        return exact_keys(*pack(spelt))[numbers]

    def rarity(self, rows: IntArray, common: float = COMMON) -> Array:
        """Near 0 for the commonest words, ½ at rank ``common``, and 1 for a word with no code."""
        common *= min(1, len(self.codes) / _FULL_TABLE)  # A tiny table's order says little.
        return np.where(rows < 0, 1, (self._ranks[rows] + 1) / (self._ranks[rows] + 1 + common))

    def familiarity(self, rows: IntArray) -> Array:
        """Near 1 for everyday words, and 0 for a word with no code."""
        return np.where(rows < 0, 0, _FAMILIAR / (_FAMILIAR + 1 + self._ranks[rows]))

    def space(self, name: str) -> rank.WeightedCodes:
        """The codes weighted by rarity ("concepts"), as they are ("cosine"), or 0/1 ("binary")."""
        if name not in self._spaces:
            matrix = self.codes.binary if name == "binary" else self.codes.matrix
            weights = self.rarity(np.arange(len(self.codes)), COMMON if name == "concepts" else 0)
            self._spaces[name] = (
                matrix.indptr,
                matrix.indices,
                matrix.data,
                weights.astype(np.float32),
            )
        return self._spaces[name]

    def columns(self, name: str) -> rank.WeightedCodes:
        """The same space in CSC form."""
        if name not in self._columns:
            matrix = self.codes.binary.tocsc() if name == "binary" else self.codes._columns
            self._columns[name] = matrix.indptr, matrix.indices, matrix.data, self.space(name)[3]
        return self._columns[name]


def whole_words(rows: IntArray) -> Array:
    """Give every token of a word such as "e-mail" the row that only its first token has."""
    joined = rows == match.JOINED
    if not joined.any():
        return rows
    return rows[np.maximum.accumulate(np.where(joined, 0, np.arange(len(rows))))]


def _entries(starts: Int64Array, rows: IntArray) -> tuple[Array, Array]:
    """The offsets that these rows of a ragged array would have alone, and their entries."""
    sizes = np.diff(starts)[rows]
    offsets = offsets_of(sizes)
    return offsets, np.arange(offsets[-1]) + np.repeat(starts[rows] - offsets[:-1], sizes)


def owners(starts: Int64Array) -> Array:
    """The row that each entry of a ragged array belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
