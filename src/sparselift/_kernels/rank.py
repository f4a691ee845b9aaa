"""Exact top-k over BM25 and concepts: a group of queries against one segment of an index.

A text's concepts are never stored. Its vector is a weighted sum of its words' codes, so its
product with a query is the sum, over its words, of each word's product with the query. That is one
look-up a word where the vector would need twenty, and a word's product is worked out only once.

Each query of a group has a lane of a vector register. Lanes never mix, so a score does not depend
on the other queries, or on where the text lies.
"""

from typing import Any, NamedTuple

import numpy as np

from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.lanes import at_least, load, lowest_bit, store, width_of, zeros
from sparselift._types import (
    Array,
    BoolArray,
    Float32Array,
    Int32Array,
    Int64Array,
    IntArray,
    UInt16Array,
    UInt32Array,
)

COSINE, INNER, EUCLIDEAN = range(3)
LANES = 32
BLOCK_VALUES = 4096  # The BM25 scores of a block of texts stay in the nearest cache.

WeightedCodes = tuple[IntArray, IntArray, Float32Array, Float32Array]
"""The codes in CSR form (indptr, concepts, values), and a weight for each word."""
Bags = tuple[IntArray, Int64Array, Int64Array]
"""Rows of the codes, and where those of each text start and stop."""
Heaps = tuple[Float32Array, Int64Array, Int64Array]
"""Scores, keys and places: a row for each query, with its worst text first."""


class QueryGroup(NamedTuple):
    """Queries side by side. The last axis of each array is the lanes."""

    term_weights: Float32Array
    """A row for each stem in any of the queries."""
    vectors: Float32Array
    """A row for each concept."""
    scales: Float32Array
    """What a query's product with a text is multiplied by."""
    upper_bounds: Float32Array
    """The most that the concepts can add to a score."""
    thresholds: Float32Array
    """The worst score in each heap; infinite in a lane with no query."""
    products: Float32Array
    """Each word's product with the queries."""
    computed: BoolArray
    """Which words have their product so far; empty if all do."""


class SegmentArrays(NamedTuple):
    """A segment."""

    postings: tuple[Int64Array, UInt16Array, UInt16Array]
    """Where each stem starts, the texts that hold it in order, and how often."""
    lengths: Float32Array
    length_norm: tuple[float, float]
    """BM25's k1·(1 − b) and k1·b / mean length."""
    bags: Bags
    vocabulary: UInt32Array
    """The different words of ``bags``, in order."""
    squares: Float32Array
    """‖d‖² of each text's vector d."""
    keys: Int64Array
    allowed: BoolArray
    base: int
    """Added to a text's number to give the place that a heap records."""


@inner
def _add_codes(
    words: Int32Array, start: int, stop: int, codes: WeightedCodes, vector: Float32Array
) -> None:
    indptr, concepts, values, weights = codes
    for at in range(start, stop):
        word = words[at]
        for entry in range(np.uint64(indptr[word]), np.uint64(indptr[word + 1])):
            vector[np.uint32(concepts[entry])] += weights[word] * values[entry]


@kernel
def repeats_last(words: Int32Array, starts: Int64Array, n_words: int) -> Array:
    """Move each text's repeats of a word to its end, and return where they begin."""
    stops, seen = starts[:-1].copy(), np.zeros(n_words, np.bool_)
    for text in range(len(stops)):
        for at in range(starts[text], starts[text + 1]):
            if not seen[words[at]]:
                seen[words[at]] = True
                words[at], words[stops[text]] = words[stops[text]], words[at]
                stops[text] += 1
        for at in range(starts[text], stops[text]):
            seen[words[at]] = False
    return stops


@kernel
def squared_lengths(bags: Bags, codes: WeightedCodes, n_concepts: int) -> Array:
    """The squared length of each text's vector."""
    words, starts, stops = bags
    squares = np.empty(len(starts), np.float32)
    vector = np.zeros(n_concepts, np.float32)
    for text in range(len(squares)):
        _add_codes(words, starts[text], stops[text], codes, vector)
        total = 0.0
        for concept in range(n_concepts):
            total += np.float64(vector[concept]) * vector[concept]
            vector[concept] = 0
        squares[text] = total
    return squares


@kernel
def fill_vectors(bags: Bags, codes: WeightedCodes, vectors: Float32Array) -> None:
    """Add each text's vector to its column of ``vectors``."""
    words, starts, stops = bags
    for text in range(len(starts)):
        _add_codes(words, starts[text], stops[text], codes, vectors[:, text])


@kernel
def fill_products(vector: Float32Array, columns: WeightedCodes, products: Float32Array) -> None:
    """Every word's product with one query, from the codes in CSC form.

    This reads only the query's concepts, so it beats going word by word through a large
    vocabulary. The sums have the same order.
    """
    indptr, words, values, weights = columns
    zero = zeros(1)
    products[:] = 0
    for concept in range(len(vector)):
        if vector[concept, 0] != 0:
            asked = load(zero, vector, concept)
            for entry in range(np.uint64(indptr[concept]), np.uint64(indptr[concept + 1])):
                word = np.uint32(words[entry])
                store(products, word, load(zero, products, word) + values[entry] * asked)
    for word in range(len(weights)):
        products[word, 0] *= weights[word]


@inner
def _worse(score: float, key: int, other_score: float, other_key: int) -> bool:
    return score < other_score or (score == other_score and key > other_key)


@inner
def _offer(score: float, key: int, place: int, best: Heaps, query: int) -> None:
    """Keep a text if it beats the worst of a query's heap. Of equals, the lower key wins."""
    scores, keys, places = best[0][query], best[1][query], best[2][query]
    if not _worse(scores[0], keys[0], score, key):
        return
    at, child = 0, 1
    while child < len(scores):
        right = min(child + 1, len(scores) - 1)
        if _worse(scores[right], keys[right], scores[child], keys[child]):
            child = right
        if _worse(score, key, scores[child], keys[child]):
            break
        scores[at], keys[at], places[at] = scores[child], keys[child], places[child]
        at, child = child, 2 * child + 1
    scores[at], keys[at], places[at] = score, key, place


@inner
def _add_bm25(
    zero: Any,
    group: QueryGroup,
    texts: SegmentArrays,
    cursors: Int64Array,
    start: int,
    stop: int,
    scores: Float32Array,
) -> None:
    """Add to the scores of texts ``start`` to ``stop``, and move each stem's cursor past them."""
    _, posted, counts = texts.postings
    width, (intercept, slope) = width_of(zero), texts.length_norm
    for term in range(len(cursors)):
        weights = load(zero, group.term_weights, term * width)
        at, end = np.uint64(cursors[term, 0]), np.uint64(cursors[term, 1])
        while at < end and posted[at] < stop:
            text, count = posted[at], np.float32(counts[at])
            saturated = count / (count + intercept + slope * texts.lengths[text])
            row = (np.int64(text) - start) * width
            store(scores, row, load(zero, scores, row) + saturated * weights)
            at += np.uint64(1)
        cursors[term, 0] = at


@inner
def _compute_products(
    zero: Any, group: QueryGroup, words: Int32Array, codes: WeightedCodes
) -> None:
    """Compute the products that earlier segments have not. In order, the codes stream in."""
    indptr, concepts, values, weights = codes
    width = width_of(zero)
    for word in words:
        if not group.computed[word]:
            product = zero
            for entry in range(np.uint64(indptr[word]), np.uint64(indptr[word + 1])):
                product += values[entry] * load(zero, group.vectors, concepts[entry] * width)
            store(group.products, word * width, weights[word] * product)
            group.computed[word] = True


@inner
def _add_concepts(
    zero: Any, group: QueryGroup, texts: SegmentArrays, text: int, total: Any, measure: int
) -> Any:
    """``total`` with the concepts' part of a text's score."""
    words, starts, stops = texts.bags
    product, square = zero, texts.squares[text]
    for at in range(np.uint64(starts[text]), np.uint64(stops[text])):
        product += load(zero, group.products, np.uint32(words[at]) * width_of(zero))
    if measure == COSINE and square > 0:
        product = np.float32(1) / np.sqrt(square) * product
    return total + product * load(zero, group.scales, 0)


@inner
def _scan(
    zero: Any,
    group: QueryGroup,
    texts: SegmentArrays,
    codes: WeightedCodes,
    measure: int,
    best: Heaps,
    workspace: tuple[Array, Array, Array],
) -> None:
    (cursors, scores, candidates), width, count = workspace, width_of(zero), len(texts.keys)
    upper_bounds, thresholds = load(zero, group.upper_bounds, 0), load(zero, group.thresholds, 0)
    lifted = at_least(zero, upper_bounds) != (1 << width) - 1
    if lifted and len(group.computed):
        _compute_products(zero, group, texts.vocabulary, codes)
    for start in range(0, count, BLOCK_VALUES // width):
        size, n_candidates = min(BLOCK_VALUES // width, count - start), 0
        for at in range(size * width):
            scores[at] = 0
        if measure == EUCLIDEAN:
            for at in range(size * width):
                scores[at] = -texts.squares[start + at // width]
        _add_bm25(zero, group, texts, cursors, start, start + size, scores)
        for row in range(size):  # No branch, since it could not be predicted.
            candidates[np.uint64(n_candidates)] = row
            competitive = at_least(load(zero, scores, row * width) + upper_bounds, thresholds) != 0
            n_candidates += competitive & texts.allowed[np.uint64(start + row)]
        for at in range(n_candidates):
            text, first = np.uint64(start + candidates[at]), candidates[at] * width
            total = load(zero, scores, first)
            if lifted:
                total = _add_concepts(zero, group, texts, text, total, measure)
            entering = at_least(total, thresholds)
            while entering:
                store(scores, first, total)
                lane = lowest_bit(entering)
                _offer(
                    scores[first + lane], texts.keys[text], texts.base + np.int64(text), best, lane
                )
                group.thresholds[lane] = best[0][lane, 0]
                thresholds, entering = load(zero, group.thresholds, 0), entering & (entering - 1)


@kernel
def rank_many(
    group: QueryGroup,
    texts: SegmentArrays,
    slots: Int64Array,
    codes: WeightedCodes,
    measure: int,
    best: Heaps,
) -> None:
    """Offer a segment's texts to the heaps of a group of up to ``LANES`` queries.

    A text's score is BM25 plus scale × q·d, with the second part divided by ‖d‖ for ``COSINE``, and
    less ‖d‖² for ``EUCLIDEAN``. The product is computed only if its upper bound could take the text
    into some heap. ``slots`` has the place in the postings of each of the group's stems, or -1.
    """
    _scan(zeros(LANES), group, texts, codes, measure, best, _workspace(texts.postings[0], slots))


@kernel
def rank_one(
    group: QueryGroup,
    texts: SegmentArrays,
    slots: Int64Array,
    codes: WeightedCodes,
    measure: int,
    best: Heaps,
) -> None:
    """``rank_many`` for a group of one lane, whose products fit the nearest cache."""
    _scan(zeros(1), group, texts, codes, measure, best, _workspace(texts.postings[0], slots))


@kernel
def _workspace(offsets: Int64Array, slots: Int64Array) -> tuple[Array, Array, Array]:
    """The span of each stem's postings, and room for a block's scores and rows."""
    cursors = np.empty((len(slots), 2), np.int64)
    for term, slot in enumerate(slots):
        cursors[term, 0], cursors[term, 1] = offsets[max(slot, 0)], offsets[slot + 1]
    return cursors, np.empty(BLOCK_VALUES, np.float32), np.empty(BLOCK_VALUES, np.uint16)
