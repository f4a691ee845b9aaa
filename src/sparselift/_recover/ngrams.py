"""The n-grams of a known bag. Only its own words can form them, so the search is small."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparselift._recover.scheme import Scheme
from sparselift._threads import spans
from sparselift._types import Float32Array, Float64Array, Int64Array

_MOST_ENTRIES = 1 << 25  # Of all candidates' vectors together: the work limit of one block.


@dataclass(frozen=True)
class Ngrams:
    """The n-grams of one length, as rows of positions in a bag, each sorted.

    N-grams with the same vector are of one kind: with sign vectors, every doubled word is. Only
    the count of a kind is known.
    """

    members: Int64Array
    kinds: Int64Array
    counts: Int64Array  # Of each kind.


@dataclass(frozen=True)
class Candidates:
    """Possible n-grams of one length, and the vector and cost of each kind of them."""

    members: Int64Array
    kinds: Int64Array
    terms: Float32Array
    nats: Float64Array

    def found(self, kinds: Int64Array, counts: Float64Array) -> Ngrams:
        """The n-grams of some kinds."""
        all_counts = np.zeros(len(self.terms), np.int64)
        all_counts[kinds] = counts
        kept = all_counts[self.kinds] > 0
        return Ngrams(self.members[kept], self.kinds[kept], all_counts)


def candidates(
    scheme: Scheme, rows: Int64Array, counts: Float64Array, shorter: Sequence[Ngrams]
) -> Candidates | None:
    """The n-grams that extend ``shorter``, in a bag of the table's ``rows``; None if too many."""
    most = _MOST_ENTRIES // scheme.dim
    if not shorter and len(rows) * (len(rows) + 1) // 2 > most:
        return None
    members = _extensions(counts, shorter, most) if shorter else _pairs(counts)
    if members is None:
        return None
    terms = np.empty((len(members), scheme.dim), np.float32)
    for part in spans(len(members), 1024):
        terms[part] = scheme.terms(rows[members[part]])
    hashes = terms @ np.random.default_rng(0).normal(size=scheme.dim)
    _, first, kinds = np.unique(hashes.round(9), return_index=True, return_inverse=True)
    shares = np.bincount(kinds, counts[members].prod(axis=1))
    return Candidates(members, kinds, terms[first], np.log(shares.sum() / shares))


def _pairs(counts: Float64Array) -> Int64Array:
    pairs = np.column_stack(np.triu_indices(len(counts)))
    return pairs[(pairs[:, 0] != pairs[:, 1]) | (counts[pairs[:, 0]] > 1)]


def _extensions(counts: Float64Array, shorter: Sequence[Ngrams], most: int) -> Int64Array | None:
    """The paths, one word longer than the longest of ``shorter``, whose every part occurs."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for first, second in shorter[0].members.tolist():
        neighbours[first].add(second)
        neighbours[second].add(first)
    paths: list[tuple[int, ...]] = [(a, b) for a, others in neighbours.items() for b in others]
    for grams in shorter:
        known = set(map(tuple, grams.members.tolist()))
        paths = [
            (*path, last)
            for path in paths
            if tuple(sorted(path)) in known
            for last in neighbours[path[-1]]
            if path.count(last) < counts[last] and tuple(sorted((*path[1:], last))) in known
        ]
        if len(paths) > 2 * most:
            return None
    members = sorted({tuple(sorted(path)) for path in paths})
    return np.array(members, np.int64).reshape(-1, len(shorter) + 2)
