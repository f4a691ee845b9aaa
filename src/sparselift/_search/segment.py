"""A segment: some texts with all that a search needs of them. It never changes.

An index is a few segments. An edit makes new ones and shares the rest, so a search that is under
way needs no lock, and an edit that fails changes nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from sparselift._kernels import keys, rank
from sparselift._search.analysis import Analyser, Words, owners
from sparselift._search.fields import Column, Fields, Test, columns_of, rows_of
from sparselift._search.ids import keys_of, names_of
from sparselift._search.results import Id
from sparselift._store import store
from sparselift._store.strings import Strings
from sparselift._types import Array, BoolArray, Float32Array, Int64Array, IntArray, UInt16Array

MOST_TEXTS = 1 << 16  # So a text's number takes two bytes, and all scores fit a core's cache.
_MOST_REPEATS = (1 << 16) - 1


class Records(NamedTuple):
    """Documents as columns."""

    ids: list[Id]
    texts: list[str]
    fields: list[Fields]

    def extend(self, more: "Records") -> None:
        self.ids.extend(more.ids)
        self.texts.extend(more.texts)
        self.fields.extend(more.fields)

    def take(self, rows: IntArray) -> "Records":
        order = rows.tolist()
        return Records._make(list(map(column.__getitem__, order)) for column in self)


@dataclass(frozen=True, eq=False)
class Segment:
    keys: Int64Array
    names: Strings
    texts: Strings
    columns: dict[str, Column]
    terms: Int64Array
    """The keys of the stems, sorted."""
    postings: tuple[Int64Array, UInt16Array, UInt16Array]
    """Where each term starts, the texts that hold it, and how often."""
    words: Words
    lengths: Float32Array
    """The sum of the rarities of a text's words."""
    familiar: Float32Array
    """The part of that length which is everyday words."""
    alive: BoolArray
    """False for a text that has been removed."""
    squares: dict[str, Array] = field(default_factory=dict)
    """The squared lengths of the texts' vectors, for each space that has been searched."""

    @classmethod
    def build(cls, records: Records, analyser: Analyser, n_jobs: int | None) -> Self:
        found, count = analyser.analyse(records.texts, n_jobs), len(records.texts)
        # With texts of one length together, the branch predictor knows where each one's words end.
        order = np.argsort(found.words.repeats - found.words.starts[:-1], kind="stable")
        found, records = found.take(order), records.take(order)
        rarity, owner = analyser.rarity(found.term_rows), owners(found.term_starts)
        familiar = rarity * analyser.familiarity(found.term_rows)
        segment = cls(
            keys_of(records.ids),
            Strings.of(names_of(records.ids)),
            Strings.of(records.texts),
            columns_of(records.fields),
            *_invert(found.terms, found.term_starts),
            found.words,
            np.bincount(owner, rarity, count).astype(np.float32),
            np.bincount(owner, familiar, count).astype(np.float32),
            np.ones(count, bool),
        )
        segment.squared_lengths(analyser, "concepts")
        return segment

    def without(self, rows: IntArray) -> Self:
        alive = self.alive.copy()
        alive[rows] = False
        return replace(self, alive=alive)

    @cached_property
    def size(self) -> int:
        """The number of texts that have not been removed."""
        return int(self.alive.sum())

    @cached_property
    def totals(self) -> tuple[float, float]:
        """The sums of ``lengths`` and ``familiar``."""
        length, familiar = (x[self.alive].sum(dtype=float) for x in (self.lengths, self.familiar))
        return float(length), float(familiar)

    @cached_property
    def frequencies(self) -> Array:
        """How many texts hold each term, and then a 0 for the terms in none."""
        offsets, texts, _ = self.postings
        if self.size == len(self.alive) or len(texts) == 0:
            return np.append(np.diff(offsets), 0)
        return np.append(np.add.reduceat(self.alive[texts], offsets[:-1], dtype=np.int32), 0)

    @cached_property
    def _vocabulary(self) -> Array:
        present = np.zeros(self.words.rows.max(initial=0) + 1, bool)
        present[self.words.rows] = True
        return np.flatnonzero(present).astype(np.uint32)

    @cached_property
    def _by_key(self) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.alive)
        rows = rows[np.argsort(self.keys[rows], kind="stable")]
        return self.keys[rows], np.append(rows, -1)

    def find(self, keys: Int64Array) -> Array:
        """The row of each id's key, or -1."""
        ordered, rows = self._by_key
        return rows[_places(ordered, keys)]

    def slots(self, terms: Int64Array) -> Array:
        """The place of each term, or -1."""
        return _places(self.terms, terms)

    def squared_lengths(self, analyser: Analyser, space: str) -> Array:
        if space not in self.squares:
            self.squares[space] = rank.squared_lengths(
                self.words.bags(space), analyser.space(space), analyser.n_concepts
            )
        return self.squares[space]

    def for_ranking(
        self,
        analyser: Analyser,
        space: str,
        length_norm: tuple[float, float],
        allowed: BoolArray,
        base: int,
    ) -> rank.SegmentArrays:
        bags, squares = self.words.bags(space), self.squared_lengths(analyser, space)
        return rank.SegmentArrays(
            self.postings,
            self.lengths,
            length_norm,
            bags,
            self._vocabulary,
            squares,
            self.keys,
            allowed,
            base,
        )

    def has_field(self, name: str) -> bool:
        return name in self.columns and bool((self.alive & (self.columns[name].choices >= 0)).any())

    def passing(self, tests: Mapping[str, Test]) -> Array:
        """Which texts a filter lets through."""
        allowed = self.alive
        for name, test in tests.items():
            if name not in self.columns:
                return np.zeros_like(allowed)
            allowed = self.columns[name].passing(test, allowed)
        return allowed

    def ids(self, rows: IntArray) -> list[Id]:
        numbers: list[Id] = self.keys[rows].tolist()
        if len(self.names.data) == 0:
            return numbers
        return [name or key for name, key in zip(self.names.take(rows), numbers, strict=True)]

    def records(self, rows: IntArray | None = None) -> Records:
        """The documents in these rows, or all that have not been removed."""
        rows = np.flatnonzero(self.alive) if rows is None else rows
        return Records(self.ids(rows), self.texts.take(rows), rows_of(self.columns, rows))

    def pack(self, name: str) -> dict[str, Array]:
        """The arrays of a segment from which nothing has been removed."""
        offsets, texts, counts = self.postings
        arrays = {
            "keys": self.keys,
            "terms": self.terms,
            "postings.sizes": store.narrow(np.diff(offsets)),
            "postings.texts": texts,
            "postings.counts": counts,
            "words.sizes": store.narrow(np.diff(self.words.starts)),
            "words.different": store.narrow(self.words.repeats - self.words.starts[:-1]),
            "words": self.words.rows,
            "lengths": self.lengths,
            "familiar": self.familiar,
            "squares": self.squares["concepts"],
        }
        arrays |= store.pack_strings("names", self.names) | store.pack_strings("texts", self.texts)
        arrays |= store.pack_strings("fields", list(self.columns))
        for number, column in enumerate(self.columns.values()):
            arrays |= column.pack(f"fields.{number}")
        return {f"{name}.{part}": array for part, array in arrays.items()}

    @classmethod
    def unpack(cls, saved: store.Saved, name: str, n_words: int) -> Self:
        keys = saved.array(f"{name}.keys", np.int64, None)
        count = len(keys)
        saved.require(0 < count <= MOST_TEXTS, f"{name} has too few or too many texts")
        terms = saved.array(f"{name}.terms", np.int64, None)
        texts = saved.array(f"{name}.postings.texts", np.uint16, None)
        saved.indices(f"{name}.postings.texts", None, below=count)
        offsets = saved.offsets(f"{name}.postings.sizes", len(terms), total=len(texts))
        ordered = (terms[1:] > terms[:-1]).all() and np.diff(offsets).all()
        saved.require(ordered, f"{name}.terms is out of order")
        rising = texts[1:] > texts[:-1]
        rising[offsets[1:-1] - 1] = True
        saved.require(rising.all(), f"{name}.postings is out of order")
        words = saved.array(f"{name}.words", np.int32, None)
        saved.indices(f"{name}.words", None, below=n_words)
        starts = saved.offsets(f"{name}.words.sizes", count, total=len(words))
        different = saved.indices(f"{name}.words.different", count, below=len(words) + 1)
        repeats = starts[:-1] + different.astype(np.int64)
        saved.require((repeats <= starts[1:]).all(), f"{name}.words.different is out of range")
        lengths, familiar, squares = (
            saved.array(f"{name}.{part}", np.float32, count)
            for part in ("lengths", "familiar", "squares")
        )
        saved.require(
            min(lengths.min(), familiar.min(), squares.min()) >= 0, f"{name} has a negative length"
        )
        return cls(
            keys,
            saved.packed_strings(f"{name}.names", count),
            saved.packed_strings(f"{name}.texts", count),
            {
                title: Column.unpack(saved, f"{name}.fields.{number}", count)
                for number, title in enumerate(saved.strings(f"{name}.fields"))
            },
            terms,
            (offsets, texts, saved.array(f"{name}.postings.counts", np.uint16, len(texts))),
            Words(words, starts, repeats),
            lengths,
            familiar,
            np.ones(count, bool),
            {"concepts": squares},
        )


def _invert(terms: Int64Array, starts: Int64Array) -> tuple[Array, tuple[Array, Array, Array]]:
    numbers, firsts = keys.number(terms)
    distinct, places = np.unique(terms[firsts], return_inverse=True)
    ones, shape = np.ones(len(terms), np.int32), (len(starts) - 1, len(distinct))
    counts = sp.csr_matrix((ones, places[numbers], starts), shape).tocsc()
    counts.sum_duplicates()
    repeats = np.minimum(counts.data, _MOST_REPEATS).astype(np.uint16)
    return distinct, (counts.indptr.astype(np.int64), counts.indices.astype(np.uint16), repeats)


def _places(ordered: Int64Array, wanted: Int64Array) -> Array:
    if len(ordered) == 0:
        return np.full(len(wanted), -1)
    places = ordered.searchsorted(wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)
