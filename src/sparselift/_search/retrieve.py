"""Run queries over the segments on several threads, and turn the best places into hits."""

from collections import deque
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from sparselift._kernels import rank
from sparselift._kernels.rank import LANES
from sparselift._search.analysis import Analyser
from sparselift._search.results import Hit
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._search.segment import MOST_TEXTS, Records, Segment
from sparselift._threads import map_threads, spans, thread_count
from sparselift._types import Array

_EMPTY = -1
_WORK_A_JOB = 1 << 24  # Queries times words of the index: a few milliseconds.
_ROUNDING = 1e-3  # How far float32 may take a long text's cosine above 1.
_CACHE_LINE = 64


def best_places(
    queries: Queries,
    segments: Sequence[Segment],
    allowed: Sequence[Array],
    analyser: Analyser,
    blend: Blend,
    k: int,
    n_jobs: int | None,
) -> tuple[Array, Array]:
    """The scores and places of each query's ``k`` best texts, in order, padded with ``_EMPTY``.

    A place is ``MOST_TEXTS`` times the segment's number, plus the row.
    """
    name, measure = SCORES[blend.score]
    space, count = analyser.space(name), len(queries.shares)
    own_squares = rank.squared_lengths(
        queries.words, queries.word_starts, space, analyser.n_concepts
    )
    gains, reaches, bars = _limits(measure, queries.shares, own_squares)
    query_words = queries.word_starts, queries.words, gains, reaches
    dampings = [blend.damping(segment.lengths) for segment in segments]
    texts = [
        (s.word_starts, s.words, s.squared_lengths(analyser, name), s.keys, mask)
        for s, mask in zip(segments, allowed, strict=True)
    ]
    n_words = sum(len(segment.words) for segment in segments)
    batches = spans(
        count, LANES * max(1, _WORK_A_JOB // LANES // (n_words + blend.n_texts + 10**5))
    )
    # Where there are too few queries to go round, threads share out the segments instead.
    teams = max(1, min(thread_count(n_jobs) // len(batches), blend.n_texts // MOST_TEXTS))
    scores = np.tile(bars[:, None], (teams, 1, k))
    keys, places = np.zeros(scores.shape, np.int64), np.full(scores.shape, _EMPTY)

    def run(job: tuple[int, slice]) -> None:
        team, batch = job
        # An odd number of blocks keeps the queries' rows from competing for the same cache lines.
        width = ((max(len(s.keys) for s in segments) // rank.BLOCK + 1) | 1) * rank.BLOCK
        lexical = np.zeros((min(count, LANES), width), np.float32)
        vectors = _lanes(analyser.n_concepts)
        products = _lanes(min(len(analyser.codes), n_words) + 1)
        for first in range(batch.start, batch.stop, LANES):
            known, n_known = np.zeros(len(analyser.codes), np.int32), 0
            for number in range(team, len(segments), teams):
                n_known = rank.rank(
                    first,
                    min(LANES, batch.stop - first),
                    (*queries.terms, queries.slots[number]),
                    query_words,
                    segments[number].postings,
                    dampings[number],
                    texts[number],
                    number * MOST_TEXTS,
                    space,
                    measure,
                    (lexical, vectors, known, products),
                    n_known,
                    (scores[team], keys[team], places[team]),
                )

    map_threads(run, [(team, batch) for batch in batches for team in range(teams)], n_jobs)
    scores, keys, places = (np.concatenate(part, axis=1) for part in (scores, keys, places))
    order = np.arange(count)[:, None], np.lexsort((keys, -scores))[:, :k]
    if measure == rank.EUCLIDEAN:
        return 0 - np.sqrt(np.maximum(own_squares[:, None] - scores[order], 0)), places[order]
    return scores[order], places[order]


def _limits(measure: int, shares: Array, squares: Array) -> tuple[Array, Array, Array]:
    """Each query's gain and reach, as `rank.rank` has them, and the score that a hit must beat."""
    lifted, positive = (squares > 0) & (shares > 0), np.finfo(np.float32).tiny
    if measure == rank.COSINE:
        gains = shares * lifted / np.sqrt(np.where(lifted, squares, 1))
        limits = gains, shares * lifted * (1 + _ROUNDING), np.full(len(shares), positive)
    elif measure == rank.INNER:
        limits = lifted, np.where(lifted, np.inf, 0), np.full(len(shares), positive)
    else:  # The nearest text has the highest 2 q·d − ‖d‖², which is at most ‖q‖².
        limits = 2 * lifted, squares, np.where(lifted, -np.inf, np.inf)
    gains, reaches, bars = (limit.astype(np.float32) for limit in limits)
    return gains, reaches, bars


def _lanes(rows: int) -> Array:
    """Uninitialised rows of lanes that each fill one cache line."""
    memory = np.empty((rows + 1) * LANES, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + rows * LANES].reshape(rows, LANES)


def records_at(segments: Sequence[Segment], places: Array) -> Records:
    """The documents at these places, which are sorted."""
    found = Records([], [], [])
    edges = places.searchsorted(np.arange(len(segments) + 1) * MOST_TEXTS).tolist()
    for segment, start, stop in zip(segments, edges, edges[1:], strict=False):
        if start < stop:
            found.extend(segment.records(places[start:stop] % MOST_TEXTS))
    return found


def hits_at(segments: Sequence[Segment], scores: Array, places: Array) -> list[list[Hit]]:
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
