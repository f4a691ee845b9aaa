"""Run queries over the segments on several threads, and turn the best places into hits."""

import threading
from collections import deque
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from sparselift._kernels import rank
from sparselift._kernels.lanes import aligned_zeros
from sparselift._search.analysis import Analyser
from sparselift._search.results import Hit
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._search.segment import MOST_TEXTS, Records, Segment
from sparselift._threads import map_threads, spans, thread_count
from sparselift._types import Array, BoolArray, Float32Array, Float64Array, Int64Array

_EMPTY = -1
_FEW_QUERIES = 4  # Fewer are quicker one at a time.
_WORTH_A_THREAD = 100_000  # Queries times texts.
_MANY_WORDS = 400_000  # So many words of text have a large vocabulary.
_NO_QUERY = np.array([[0], [0], [np.inf]])
_LEAST_SCORE = np.finfo(np.float32).tiny
_ROUNDING = 1e-3  # How far float32 may take a long text's cosine above 1.
_workspace = threading.local()


def best_places(
    queries: Queries,
    segments: Sequence[Segment],
    allowed: Sequence[BoolArray],
    analyser: Analyser,
    blend: Blend,
    k: int,
    n_jobs: int | None,
) -> tuple[Array, Array]:
    """The scores and places of each query's ``k`` best texts, in order, padded with ``_EMPTY``.

    A place is ``MOST_TEXTS`` times the segment's number, plus the row.
    """
    name, measure = SCORES[blend.score]
    space, count, bags = analyser.space(name), len(queries.shares), queries.words.bags(name)
    own_squares = rank.squared_lengths(bags, space, analyser.n_concepts)
    limits = _limits(measure, queries.shares, own_squares)
    texts = [
        segment.for_ranking(analyser, name, blend.length_norm, mask, number * MOST_TEXTS)
        for number, (segment, mask) in enumerate(zip(segments, allowed, strict=True))
    ]
    width, kernel = (1, rank.rank_one) if count < _FEW_QUERIES else (rank.LANES, rank.rank_many)
    groups, n_words = spans(count, width), len(analyser.codes)
    threads = thread_count(n_jobs) if count * blend.n_texts > _WORTH_A_THREAD else 1
    # Where there are too few queries to go round, threads share out the segments instead.
    shards = max(1, min(threads // len(groups), blend.n_texts // MOST_TEXTS))
    large = sum(len(segment.words.rows) for segment in segments) > _MANY_WORDS
    columns = analyser.columns(name) if width == 1 and large and blend.share else None
    scores = np.tile(limits[2, :, None], (shards, 1, k))
    keys, places = np.zeros(scores.shape, np.int64), np.full(scores.shape, _EMPTY)

    def run(job: tuple[int, slice]) -> None:
        shard, own = job
        terms, weights = queries.side_by_side(own, width)
        vectors = aligned_zeros(analyser.n_concepts, width)
        rank.fill_vectors((bags[0], bags[1][own], bags[2][own]), space, vectors)
        lanes = np.full((3, width), _NO_QUERY, np.float32)
        lanes[:, : own.stop - own.start] = limits[:, own]
        products, computed = _products_buffer(n_words, width), np.zeros(n_words, bool)
        if columns:
            rank.fill_products(vectors, columns, products)
            computed = computed[:0]
        group = rank.QueryGroup(weights, vectors, lanes[0], lanes[1], lanes[2], products, computed)
        best = scores[shard, own], keys[shard, own], places[shard, own]
        for number in range(shard, len(segments), shards):
            kernel(group, texts[number], queries.slots[number][terms], space, measure, best)

    map_threads(run, [(shard, own) for own in groups for shard in range(shards)], threads)
    scores, keys, places = (np.concatenate(part, axis=1) for part in (scores, keys, places))
    order = np.arange(count)[:, None], np.lexsort((keys, -scores))[:, :k]
    if measure == rank.EUCLIDEAN:
        return 0 - np.sqrt(np.maximum(own_squares[:, None] - scores[order], 0)), places[order]
    return scores[order], places[order]


def _limits(measure: int, shares: Float64Array, squares: Float32Array) -> Array:
    """Rows of the queries' scales, upper bounds and first thresholds."""
    lifted, limits = (squares > 0) & (shares > 0), np.empty((3, len(shares)), np.float32)
    limits[2] = _LEAST_SCORE
    if measure == rank.COSINE:
        limits[0] = shares * lifted / np.sqrt(np.where(lifted, squares, 1))
        limits[1] = shares * lifted * (1 + _ROUNDING)
    elif measure == rank.INNER:
        limits[:2] = lifted, np.where(lifted, np.inf, 0)
    else:  # The nearest text has the highest 2 q·d − ‖d‖².
        limits[:] = 2 * lifted, np.where(lifted, np.inf, 0), np.where(lifted, -np.inf, np.inf)
    return limits


def _products_buffer(n_words: int, width: int) -> Array:
    """This thread's own. Fresh pages from the system would cost more than a small search."""
    kept = vars(_workspace).setdefault("products", {})
    if width not in kept or len(kept[width]) < n_words:
        kept[width] = aligned_zeros(n_words, width)
    return kept[width][:n_words]


def records_at(segments: Sequence[Segment], places: Int64Array) -> Records:
    """The documents at these places, which are sorted."""
    found = Records([], [], [])
    edges = places.searchsorted(np.arange(len(segments) + 1) * MOST_TEXTS).tolist()
    for segment, start, stop in zip(segments, edges, edges[1:], strict=False):
        if start < stop:
            found.extend(segment.records(places[start:stop] % MOST_TEXTS))
    return found


def hits_at(
    segments: Sequence[Segment], scores: Float32Array, places: Int64Array
) -> list[list[Hit]]:
    filled = places != _EMPTY
    distinct, which = np.unique(places[filled], return_inverse=True)
    found, at = records_at(segments, distinct), which.tolist()
    columns = {
        "id": map(found.ids.__getitem__, at),
        "score": scores[filled].tolist(),
        "text": map(found.texts.__getitem__, at),
        "fields": map(dict.copy, map(found.fields.__getitem__, at)),
        "matches": repeat(()),
    }
    # A frozen dataclass's own __init__ would take as long as the search, so fill slot by slot.
    hits = list(map(object.__new__, repeat(Hit, len(at))))
    for name, values in columns.items():
        deque(map(getattr(Hit, name).__set__, hits, values), maxlen=0)
    ends = filled.sum(axis=1).cumsum().tolist()
    return [hits[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
