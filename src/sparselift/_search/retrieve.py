"""Run queries over the segments on several threads, and turn the best places into hits."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from sparselift._kernels import bags, heaps, rank
from sparselift._kernels.lanes import aligned_zeros
from sparselift._search.corrections import corrected
from sparselift._search.credit import Credit
from sparselift._search.explain import matches_of
from sparselift._search.quotes import QUOTED, with_phrases
from sparselift._search.results import Correction, Hit
from sparselift._search.scoring import SCORES, Blend, Queries
from sparselift._search.segment import MOST_TEXTS
from sparselift._search.snapshot import Snapshot
from sparselift._threads import map_threads, thread_count
from sparselift._types import BoolArray, Float32Array, Int64Array

_FEW_QUERIES = 8  # Fewer are quicker one at a time.
_MOST_A_JOB = 8 * rank.LANES
_MANY_TEXTS = MOST_TEXTS  # Several segments, which share the products of their words.
_NO_MEMO = rank.Memo(np.empty(0, np.float32), np.empty(0, bool))
_LEAST_SCORE = np.finfo(np.float32).tiny


class Search(NamedTuple):
    """The options of one call of ``Index.search``."""

    snapshot: Snapshot
    blend: Blend
    k: int
    allowed: list[BoolArray]
    correct: bool
    explain: bool
    n_jobs: int

    def run(self, texts: list[str]) -> list[list[Hit]]:
        """A query with a quoted phrase has a filter of its own, so it is a job by itself."""
        literal = self.snapshot.analyser.version == 1 or SCORES[self.blend.score] != "concepts"
        quoted = {at for at, text in enumerate(texts) if not literal and QUOTED.search(text)}
        if not quoted and len(texts) <= rank.LANES:
            return self._hits(texts, self.allowed, literal)
        plain = [at for at in range(len(texts)) if at not in quoted]
        size = min(_MOST_A_JOB, len(plain) // thread_count(self.n_jobs))
        size = size if self.snapshot.size <= _MANY_TEXTS else rank.LANES
        size = max(size // rank.LANES, 1) * rank.LANES
        jobs = [plain[at : at + size] for at in range(0, len(plain), size)] + [
            [at] for at in quoted
        ]
        each = self._replace(n_jobs=1) if len(jobs) > 1 else self

        def run_job(job: list[int]) -> list[list[Hit]]:
            own, allowed = [texts[at] for at in job], self.allowed
            if job[0] in quoted:
                allowed = with_phrases(own[0], self.snapshot, allowed)
            return each._hits(own, allowed, literal)

        hits: dict[int, list[Hit]] = {}
        for job, found in zip(jobs, map_threads(run_job, jobs, self.n_jobs), strict=True):
            hits.update(zip(job, found, strict=True))
        return [hits[at] for at in range(len(texts))]

    def _hits(self, texts: list[str], allowed: list[BoolArray], literal: bool) -> list[list[Hit]]:
        snapshot, blend = self.snapshot, self.blend
        queries = Queries.of(texts, snapshot, blend)
        corrections: dict[int, tuple[Correction, ...]] = {}
        if self.correct and not literal and len(queries.weights.unmatched):
            texts, corrections = corrected(queries, snapshot)
            queries = Queries.of(texts, snapshot, blend) if corrections else queries
        scores, places, starts = self._best(queries, allowed)
        flat = _hits_at(snapshot, scores, places)
        hits = [flat[start:stop] for start, stop in pairwise(starts.tolist())]
        for query, made in corrections.items():
            _fill(hits[query], "corrections", repeat(made))
        names = snapshot.text_fields.names
        for query, own in enumerate(hits if self.explain or names else ()):
            if own:
                credit = Credit.of(own, queries, query, snapshot, blend)
                if names:
                    _fill(own, "field", [names[at] for at in credit.by_field.argmax(axis=1)])
                if self.explain:
                    weighting = SCORES[blend.score]
                    _fill(
                        own,
                        "matches",
                        matches_of(texts[query], own, credit, snapshot.analyser, weighting),
                    )
        return hits

    def _best(
        self, queries: Queries, allowed: list[BoolArray]
    ) -> tuple[Float32Array, Int64Array, Int64Array]:
        """The scores and places of the hits in order, and where those of each query start."""
        score, segments, weights = self.blend.score, self.snapshot.segments, queries.weights
        weighting, shares = SCORES[score], weights.shares
        codes, own = self.snapshot.analyser.weighted(weighting), queries.found.bags(weighting)
        floors = np.full(len(shares), _LEAST_SCORE, np.float32)
        if score == "euclidean":  # The nearest text has the highest 2 q·d − ‖d‖².
            squares, shares = bags.squared_lengths(own, codes, 1), 2 * shares
            floors[:] = np.where(squares > 0, -np.inf, np.inf)
        order = weights.live.take(queries.found.terms.keys.take(weights.live).argsort())
        cosine = weighting != "binary"
        norm = self.blend.intercept, self.blend.slope
        asked = rank.Queries(order, weights.queries, weights.terms, own, shares, cosine, *norm)
        large = self.snapshot.size > _MANY_TEXTS
        singly = len(shares) < _FEW_QUERIES and not (large and len(shares) > 1)
        kernel, width = (rank.rank_singly, 1) if singly else (rank.rank_many, rank.LANES)

        def run(numbers: Sequence[int]) -> heaps.Heaps:
            best, memo = heaps.empty_heaps(floors, self.k), _NO_MEMO
            if large and self.blend.share:  # Then the queries are one group.
                n_rows = len(codes.weights)
                memo = rank.Memo(aligned_zeros(n_rows * width), np.zeros(n_rows, bool))
            for number in numbers:
                texts, slots = segments[number].for_ranking(score, weighting), queries.slots[number]
                shared = memo if texts.codes is codes else _NO_MEMO
                kernel(
                    asked, slots, texts, allowed[number], number * MOST_TEXTS, codes, shared, best
                )
            return best

        if self.snapshot.size < 2 * MOST_TEXTS:
            best = run(range(len(segments)))
        else:  # Where there are too few queries to go round, threads share out the segments.
            shards = min(thread_count(self.n_jobs), len(segments))
            jobs = [range(shard, len(segments), shards) for shard in range(shards)]
            best, *others = map_threads(run, jobs, shards)
            for other in others:
                heaps.merge(best, other)
        scores, places, starts = heaps.drain(best)
        if score == "euclidean":
            scores = 0 - np.sqrt(np.maximum(squares.repeat(np.diff(starts)) - scores, 0))
        return scores, places, starts


def _hits_at(snapshot: Snapshot, scores: Float32Array, places: Int64Array) -> list[Hit]:
    if len(snapshot.segments) == 1 and len(places) <= 100:
        ids, texts, fields = snapshot.segments[0].records(places)
        return list(map(_hit, ids, scores.tolist(), texts, fields))
    distinct, which = np.unique(places, return_inverse=True)  # Each text is decoded once.
    ids, texts, fields = snapshot.records(distinct)
    found = zip(which.tolist(), scores.tolist(), strict=True)
    return [_hit(ids[at], score, texts[at], fields[at].copy()) for at, score in found]


class _Draft:
    """A ``Hit`` that is not yet frozen. A frozen class's __init__ would outlast the search."""

    __slots__ = Hit.__slots__


def _hit(id: Any, score: float, text: str, fields: dict[str, Any]) -> Hit:
    hit: Any = _Draft()
    hit.id, hit.score, hit.text = id, score, text
    hit.fields, hit.field = fields, None
    hit.matches = hit.corrections = ()
    hit.__class__ = Hit
    return hit


def _fill(hits: list[Hit], name: str, values: Iterable[Any]) -> None:
    deque(map(getattr(Hit, name).__set__, hits, values), maxlen=0)
