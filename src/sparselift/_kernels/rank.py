"""Exact top-k over BM25 and concepts: queries against one segment of an index.

A text's concepts are never stored. Its vector is a weighted sum of rows of the codes, so its
product with a query is the sum of those rows' products, and each is computed once, when first
needed. That is done only for a text whose upper bound reaches the k-th best score so far.

For a query alone, the bound comes from a sketch: the text's unit vector d on a few principal axes,
in int8, and the length of the residual. By Cauchy and Schwarz, q·d is at most q's product with the
sketch + ‖q⊥‖ ‖d⊥‖. In a batch it would spare little, since most texts are near some query.

In a batch, each query has a lane of a vector register. Lanes never mix, so a score does not depend
on the other queries, or on where the text lies.
"""

from typing import Any, NamedTuple

import numpy as np

from sparselift._kernels.bags import Bags, WeightedCodes, add_bag, expect_code, take_square
from sparselift._kernels.heaps import EMPTY, Heaps, empty_heaps, offer
from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.lanes import at_least, lane, load, lowest_bit, store, width_of, zeros
from sparselift._kernels.prefetch import prefetch_at
from sparselift._kernels.terms import Postings
from sparselift._types import (
    BoolArray,
    Float32Array,
    Int8Array,
    Int32Array,
    Int64Array,
)

LANES = 32
AXES = 64
BLOCK = 1024  # The BM25 scores of so many texts, in every lane, stay in a core's cache.
_ROUNDING = 1e-3  # How far float32 may take a long text's cosine above its bound.
_AHEAD = 8
_ROWS_A_TEXT = 6  # About what listing a candidate's rows costs, in products of rows.


class Sketch(NamedTuple):
    """``axes`` has no rows in a segment too small to need a sketch."""

    axes: Float32Array
    """Orthonormal, of shape (n_concepts, AXES)."""
    steps: Float32Array
    """What 1 stands for in each axis."""
    values: Int8Array
    """Of shape (n_texts / LANES, AXES, LANES), rounded up."""
    residuals: Float32Array


class Texts(NamedTuple):
    """A segment. A text has a bag for each of its fields."""

    postings: Postings
    lengths: Float32Array
    keys: Int64Array
    bags: Bags
    """Their rows are places in ``vocabulary``."""
    vocabulary: Int32Array
    codes: WeightedCodes
    """Those that ``vocabulary`` points into."""
    scales: Float32Array
    """What each bag's product with a query is multiplied by."""
    biases: Float32Array
    """What is added to each text's score; empty for nothing."""
    sketch: Sketch


class Queries(NamedTuple):
    order: Int32Array
    """The terms that have a weight, by key."""
    owners: Int32Array
    weights: Float32Array
    bags: Bags
    shares: Float32Array
    cosine: bool
    """Whether a query's vector is scaled to length 1 before it is scaled by its share."""
    intercept: float
    slope: float
    """BM25 divides a count by itself + intercept + slope × the text's length."""


class Memo(NamedTuple):
    """The products of one group of queries with rows of the codes, kept from segment to segment."""

    products: Float32Array
    known: BoolArray
    """Empty if nothing is kept."""


class _Workspace(NamedTuple):
    """The last axis of the flat arrays is the lanes."""

    vectors: Float32Array
    """The queries', by concept."""
    scales: Float32Array
    thresholds: Float32Array
    """The worst score in each heap; infinite in a lane with no query."""
    projected: Float32Array
    """The scaled queries on each axis, times its step; then their residuals; then a margin."""
    term_weights: Float32Array
    cursors: Int64Array
    """What is left of each term's postings."""
    scores: Float32Array
    candidates: Int32Array
    products: Float32Array
    """Of each row of the vocabulary with the queries."""
    computed: BoolArray
    pending: Int32Array


@kernel
def _aligned(size: int) -> Float32Array:
    memory = np.empty(size + 16, np.float32)
    start = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[start : start + size]


@kernel
def _workspace(width: int, n_concepts: int, n_terms: int, n_texts: int, n_rows: int) -> _Workspace:
    return _Workspace(
        _aligned(n_concepts * width),
        _aligned(width),
        _aligned(width),
        _aligned((AXES + 2) * width),
        _aligned(n_terms * width),
        np.empty((n_terms, 2), np.int64),
        _aligned(n_texts * width),
        np.empty(n_texts + 1, np.int32),
        _aligned(n_rows * width),
        np.empty(n_rows, np.bool_),
        np.empty(n_rows + 1, np.int32),
    )


@kernel
def _in_use(vocabulary: Int32Array, codes: WeightedCodes) -> Int32Array:
    """The places in the vocabulary of the rows that have a weight."""
    places, count = np.empty(len(vocabulary), np.int32), 0
    for place, row in enumerate(vocabulary):
        places[count] = place
        count += codes.weights[row] > 0
    return places[:count]


@kernel
def _prepare(
    queries: Queries,
    first: int,
    slots: Int32Array,
    offsets: Int32Array,
    sketch: Sketch,
    codes: WeightedCodes,
    floors: Float32Array,
    work: _Workspace,
) -> tuple[int, bool]:
    """Give a lane to each query from ``first`` on. Returns their terms, and if concepts count."""
    width, n_terms, lifted = len(work.scales), 0, False
    for term in queries.order:
        own, slot = queries.owners[term] - first, slots[term]
        if 0 <= own < width and slot >= 0:
            if n_terms == 0 or work.cursors[n_terms - 1, 0] != offsets[slot]:
                work.cursors[n_terms, 0], work.cursors[n_terms, 1] = (
                    offsets[slot],
                    offsets[slot + 1],
                )
                work.term_weights[n_terms * width : (n_terms + 1) * width] = 0
                n_terms += 1
            work.term_weights[(n_terms - 1) * width + own] += queries.weights[term]

    vector, zero = np.zeros(codes.n_concepts, np.float32), zeros(AXES)
    work.scales[:], work.projected[:], work.thresholds[:] = 0, 0, np.inf
    for own in range(min(width, len(queries.shares) - first)):
        work.thresholds[own] = floors[first + own]
        if queries.shares[first + own] == 0:
            continue
        if not lifted:
            work.vectors[:], work.computed[:], lifted = 0, False, True
        add_bag(queries.bags, first + own, codes, vector, 0, 1)
        along = zero
        for concept in range(codes.n_concepts):
            work.vectors[concept * width + own] = vector[concept]
        for concept in range(len(sketch.axes)):
            if vector[concept]:
                along += vector[concept] * load(zero, sketch.axes, concept * AXES)
        square = take_square(vector)
        if square == 0:
            continue
        share = queries.shares[first + own]
        scale = work.scales[own] = share / np.sqrt(square) if queries.cosine else share
        margin = share * _ROUNDING if queries.cosine else np.inf
        for axis in range(len(sketch.steps)):
            step = scale * lane(along, axis) * sketch.steps[axis]
            work.projected[axis * width + own] = step
            margin, square = margin + abs(step) / 2, square - lane(along, axis) ** 2
        work.projected[AXES * width + own] = scale * np.sqrt(max(square, 0))
        work.projected[(AXES + 1) * width + own] = margin
    return n_terms, lifted


@inner
def _fill_bm25(
    zero: Any, queries: Queries, texts: Texts, n_terms: int, start: int, stop: int, work: _Workspace
) -> None:
    """The scores of texts ``start`` to ``stop``. Each term's cursor moves past them."""
    (_, posted, counts), scores, width = texts.postings, work.scores, width_of(zero)
    intercept, slope = np.float32(queries.intercept), np.float32(queries.slope)
    for at in range(np.uint64((stop - start) * width)):
        scores[at] = 0
    if len(texts.biases):
        for at in range((stop - start) * width):
            scores[at] = texts.biases[start + at // width]
    for term in range(n_terms):
        weights = load(zero, work.term_weights, term * width)
        at, end = np.uint64(work.cursors[term, 0]), np.uint64(work.cursors[term, 1])
        while at < end and posted[at] < stop:
            text, count = posted[at], np.float32(counts[at])
            saturated = count / (count + intercept + slope * texts.lengths[text])
            row = (np.int64(text) - start) * width
            store(scores, row, load(zero, scores, row) + saturated * weights)
            at += np.uint64(1)
        work.cursors[term, 0] = at


@inner
def _compute_products(
    zero: Any,
    rows: Int32Array,
    vocabulary: Int32Array,
    codes: WeightedCodes,
    vectors: Float32Array,
    products: Float32Array,
    memo: Memo,
) -> None:
    width, remember = width_of(zero), len(memo.known) > 0
    for at in range(len(rows)):
        row, ahead = vocabulary[rows[at]], vocabulary[rows[min(at + _AHEAD, len(rows) - 1)]]
        if remember and memo.known[ahead]:
            prefetch_at(memo.products, ahead * width)
        else:
            expect_code(codes, ahead)
        if remember and memo.known[row]:
            store(products, rows[at] * width, load(zero, memo.products, row * width))
            continue
        product = other = zero
        start, stop = np.uint64(codes.indptr[row]), np.uint64(codes.indptr[row + 1])
        for entry in range(start, stop):  # Two sums take turns, so that neither waits on itself.
            cell = np.int64(np.uint32(codes.concepts[entry])) * width
            product, other = other + codes.values[entry] * load(zero, vectors, cell), product
        product = codes.weights[row] * (product + other)
        store(products, rows[at] * width, product)
        if remember:
            store(memo.products, row * width, product)
            memo.known[row] = True


@inner
def _sum_products(
    zero: Any, bags: Bags, scales: Float32Array, text: int, n_fields: int, products: Float32Array
) -> Any:
    total = zero
    for bag in range(np.uint64(text * n_fields), np.uint64((text + 1) * n_fields)):
        product = zero
        for at in range(np.uint64(bags.starts[bag]), np.uint64(bags.stops[bag])):
            product += load(zero, products, bags.rows[at] * width_of(zero))
        total += scales[bag] * product
    return total


@inner
def _list_pending(n_candidates: int, texts: Texts, work: _Workspace) -> int:
    """The candidates' rows that have no product yet."""
    bags, n_fields, count = texts.bags, len(texts.scales) // len(texts.keys), np.uint64(0)
    for text in work.candidates[:n_candidates]:
        for bag in range(np.uint64(text * n_fields), np.uint64((text + 1) * n_fields)):
            for at in range(np.uint64(bags.starts[bag]), np.uint64(bags.stops[bag])):
                row = work.pending[count] = bags.rows[at]  # No branch to mispredict.
                count += np.uint64(not work.computed[np.uint32(row)])
                work.computed[np.uint32(row)] = True
    return np.int64(count)


@inner
def _score_candidates(
    zero: Any,
    n_candidates: int,
    start: int,
    lifted: bool,
    texts: Texts,
    base: int,
    best: Heaps,
    first: int,
    work: _Workspace,
) -> None:
    """Add the concepts' part to some scores of ``_fill_bm25``, and offer them to the heaps."""
    bags, width, n_fields = texts.bags, width_of(zero), len(texts.scales) // len(texts.keys)
    for text in work.candidates[:n_candidates]:
        at = (text - start) * width
        total = load(zero, work.scores, at)
        if lifted:
            product = _sum_products(zero, bags, texts.scales, text, n_fields, work.products)
            total += product * load(zero, work.scales, 0)
        entering = at_least(total, load(zero, work.thresholds, 0))
        if entering:
            store(work.scores, at, total)
        while entering:
            own = lowest_bit(entering)
            offer(best, first + own, work.scores[at + own], texts.keys[text], base + text)
            work.thresholds[own] = best.scores[first + own, 0]
            entering &= entering - 1


@kernel
def rank_many(
    queries: Queries,
    slots: Int32Array,
    texts: Texts,
    allowed: BoolArray,
    base: int,
    codes: WeightedCodes,
    memo: Memo,
    best: Heaps,
) -> None:
    """Offer a segment's texts to the queries' heaps, as the places ``base`` + their numbers.

    ``slots`` has the place in the postings of each of the queries' terms, or -1.
    """
    zero, count, (axes, steps, values, residuals) = zeros(LANES), len(texts.keys), texts.sketch
    sketch = Sketch(axes[:0], steps[:0], values, residuals)
    n_terms = min(len(slots), len(texts.postings.offsets))
    work = _workspace(LANES, codes.n_concepts, n_terms, BLOCK, len(texts.vocabulary))
    in_use = _in_use(texts.vocabulary, texts.codes)
    for first in range(0, len(queries.shares), LANES):
        floors, offsets = best.scores[:, 0].copy(), texts.postings.offsets
        n_terms, lifted = _prepare(queries, first, slots, offsets, sketch, codes, floors, work)
        most = load(zero, work.projected, AXES * LANES)
        most += load(zero, work.projected, (AXES + 1) * LANES)
        if lifted:
            own, vectors = texts.codes, work.vectors
            _compute_products(zero, in_use, texts.vocabulary, own, vectors, work.products, memo)
        for start in range(0, count, BLOCK):
            stop, n_candidates = min(start + BLOCK, count), 0
            _fill_bm25(zero, queries, texts, n_terms, start, stop, work)
            thresholds = load(zero, work.thresholds, 0)
            for text in range(start, stop):
                work.candidates[np.uint64(n_candidates)] = text
                bound = load(zero, work.scores, (text - start) * LANES) + most
                n_candidates += (at_least(bound, thresholds) != 0) & allowed[np.uint64(text)]
            _score_candidates(zero, n_candidates, start, lifted, texts, base, best, first, work)


@kernel
def rank_singly(
    queries: Queries,
    slots: Int32Array,
    texts: Texts,
    allowed: BoolArray,
    base: int,
    codes: WeightedCodes,
    memo: Memo,
    best: Heaps,
) -> None:
    """``rank_many`` for a few queries. Here the lanes of the bounds are texts.

    The texts with the highest bounds are scored first, so that the threshold rises early.
    """
    one, zero, count, sketch = zeros(1), zeros(LANES), len(texts.keys), texts.sketch
    padded = -(-count // LANES) * LANES
    work = _workspace(1, codes.n_concepts, len(slots), padded, len(texts.vocabulary))
    bounds, limit = _aligned(padded), _aligned(LANES)
    for query in range(len(queries.shares)):
        floors, offsets = best.scores[:, 0].copy(), texts.postings.offsets
        n_terms, lifted = _prepare(queries, query, slots, offsets, sketch, codes, floors, work)
        _fill_bm25(one, queries, texts, n_terms, 0, count, work)
        work.scores[count:] = 0
        residual, margin = work.projected[AXES], work.projected[AXES + 1]
        sketched = lifted and len(sketch.axes) > 0
        limit[:] = margin if sketched else margin + residual
        for start in range(0, padded, LANES):
            bound = load(zero, work.scores, start) + load(zero, limit, 0)
            if sketched:
                other = residual * load(zero, sketch.residuals, start)
                for axis in range(0, AXES, 2):
                    at = start * AXES + axis * LANES
                    bound += work.projected[axis] * load(zero, sketch.values, at)
                    other += work.projected[axis + 1] * load(zero, sketch.values, at + LANES)
                bound += other
            store(bounds, start, bound)

        likeliest = empty_heaps(floors[query : query + 1], best.scores.shape[1])
        for final in (False, True):
            n_candidates = 0
            limit[:] = work.thresholds[0]
            for start in range(0, padded, LANES):
                reaching = at_least(load(zero, bounds, start), load(zero, limit, 0))
                while reaching:
                    text = start + lowest_bit(reaching)
                    reaching &= reaching - 1
                    if text < count and allowed[text]:
                        work.candidates[n_candidates] = text
                        n_candidates += 1
                        if not final:
                            offer(likeliest, 0, bounds[text], text, text)
                            limit[:] = likeliest.scores[0, 0]
            if not final:
                n_candidates = 0
                for text in likeliest.places[0]:
                    if text != EMPTY:
                        work.candidates[n_candidates], bounds[text] = text, np.nan
                        n_candidates += 1
            if final and n_candidates * _ROWS_A_TEXT > len(texts.vocabulary):
                # With so many, it is quicker to take all rows, in order.
                rows = _in_use(texts.vocabulary, texts.codes) if lifted else work.pending[:0]
            else:
                rows = work.pending[: _list_pending(n_candidates * lifted, texts, work)]
            own, vectors = texts.codes, work.vectors
            _compute_products(one, rows, texts.vocabulary, own, vectors, work.products, memo)
            _score_candidates(one, n_candidates, 0, lifted, texts, base, best, query, work)


@kernel
def project(
    bags: Bags,
    vocabulary: Int32Array,
    scales: Float32Array,
    n_fields: int,
    codes: WeightedCodes,
    axes: Float32Array,
) -> Float32Array:
    """Each text's scaled vector on the axes."""
    zero, products = zeros(AXES), _aligned(len(vocabulary) * AXES)
    memo = Memo(products, np.empty(0, np.bool_))
    _compute_products(zero, _in_use(vocabulary, codes), vocabulary, codes, axes, products, memo)
    projected = np.empty((len(scales) // n_fields, AXES), np.float32)
    for text in range(len(projected)):
        store(projected, text * AXES, _sum_products(zero, bags, scales, text, n_fields, products))
    return projected
