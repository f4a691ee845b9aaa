"""The best places in an index for some queries."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from sparselift._kernels import bags, heaps, products, rank
from sparselift._kernels.bm25 import WeightedTerms
from sparselift._kernels.products import LANES
from sparselift._search.layout import Layout
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._search.segment import MOST_TEXTS
from sparselift._search.snapshot import Snapshot
from sparselift._threads import map_threads, thread_count
from sparselift._types import BoolArray, Float32Array, Int32Array, Int64Array

_FEW_QUERIES = 8  # Fewer are quicker one at a time.
# By the rows in all texts' bags. With this many, threads share out the segments.
_ROWS_FOR_THREADS = 2_000_000
# With this many, segments have most codes in common, so those are multiplied once for all.
_ROWS_FOR_SHARING = 5_000_000
_NOT_SHARED = np.empty(0, np.float32)
_LEAST_SCORE = np.finfo(np.float32).tiny


def shares_products(snapshot: Snapshot) -> bool:
    return snapshot.n_rows >= _ROWS_FOR_SHARING


def best_places(
    queries: Queries,
    chosen: Int32Array,
    snapshot: Snapshot,
    blend: Blend,
    allowed: list[BoolArray],
    k: int,
    n_jobs: int,
) -> tuple[Float32Array, Int64Array, Int64Array]:
    """The scores and places of the hits in order, and where those of each query start.

    A query that is not ``chosen`` has none.
    """
    weighting, euclidean = SCORES[blend.score], blend.score == "euclidean"
    terms = WeightedTerms(
        queries.found.terms.starts, queries.weights.terms, blend.intercept, blend.slope
    )
    vectors, floors = queries.vectors, np.empty(len(queries.texts), np.float32)
    floors.fill(_LEAST_SCORE)
    if euclidean:  # The nearest text has the highest 2 q·d − ‖d‖².
        squares = bags.squared_lengths(vectors.bags, vectors.codes, 1)
        vectors = vectors._replace(shares=2 * vectors.shares)
        floors[:] = np.where(squares > 0, -np.inf, np.inf)

    singly, shared = len(chosen) < _FEW_QUERIES, shares_products(snapshot)
    kernel: Any = rank.rank_singly if singly else rank.rank_groups
    n_segments, whole = len(snapshot.segments), snapshot.analyser.table(weighting)
    n_shards = min(thread_count(n_jobs), n_segments) if snapshot.n_rows >= _ROWS_FOR_THREADS else 1
    shards = [
        (range(at, n_segments, n_shards), heaps.empty_heaps(floors, k)) for at in range(n_shards)
    ]

    def run(
        group: Int32Array, known: Float32Array, shard: tuple[Sequence[int], heaps.Heaps]
    ) -> None:
        for number in shard[0]:
            layout = Layout.of(snapshot.segments[number], weighting, euclidean)
            own = queries.slots[number], allowed[number], number * MOST_TEXTS
            table = whole if shared else layout.table
            codes = table.by_concept if singly else table.by_row
            kernel(rank.Job(terms, vectors, group, *own, known), layout.texts, codes, shard[1])

    if shared and blend.share:
        width = 1 if singly else LANES
        for first in range(0, len(chosen), width):
            group = chosen[first : first + width]
            known = (
                products.single_products(vectors, group, whole.by_concept)
                if singly
                else products.group_products(vectors, group, whole.by_row)
            )
            map_threads(partial(run, group, known), shards, n_shards)
    elif n_shards > 1:
        map_threads(partial(run, chosen, _NOT_SHARED), shards, n_shards)
    else:
        run(chosen, _NOT_SHARED, shards[0])

    best = shards[0][1]
    for _, other in shards[1:]:
        heaps.merge(best, other)
    scores, places, starts = heaps.drain(best)
    if euclidean:
        scores = 0 - np.sqrt(np.maximum(squares.repeat(np.diff(starts)) - scores, 0))
    return scores, places, starts
