"""Exact top-k over BM25 and concepts: up to sixteen queries against one segment of an index.

A text's concepts are never stored. Its vector is a weighted sum of its words' codes, so its
product with a query is the sum, over its words, of each word's product with the query. That is one
look-up a word where the vector would need twenty, and a word's product is worked out only once.

Each query has a lane of a vector register. Lanes never mix, so a score is the same to the last bit
whatever the other queries are, and wherever the text lies.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.lanes import lowest_bit
from sparselift._kernels.simd import load, store, zeros
from sparselift._types import Array

COSINE, INNER, EUCLIDEAN = range(3)
LANES, BLOCK = 16, 64

Space = tuple[Array, Array, Array, Array]
"""The codes in CSR form (indptr, concepts, values), and a weight for each word."""
Heaps = tuple[Array, Array, Array]
"""Scores, keys and places: a row for each query, with its worst text first."""


def _compare(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which ``left >= right``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), build


_at_least: Any = intrinsic(_compare)


@inner
def _load(array: Array, at: int) -> Any:
    return load(zeros(LANES), array, at)


@inner
def _add_codes(words: Array, start: int, stop: int, space: Space, vector: Array) -> None:
    indptr, concepts, values, weights = space
    for at in range(start, stop):
        word = words[at]
        for entry in range(np.uint64(indptr[word]), np.uint64(indptr[word + 1])):
            vector[np.uint32(concepts[entry])] += weights[word] * values[entry]


@kernel
def squared_lengths(words: Array, starts: Array, space: Space, n_concepts: int) -> Array:
    """The squared length of each text's vector."""
    squares = np.empty(len(starts) - 1, np.float32)
    vector = np.zeros(n_concepts, np.float32)
    for text in range(len(squares)):
        _add_codes(words, starts[text], starts[text + 1], space, vector)
        total = 0.0
        for concept in range(n_concepts):
            total += np.float64(vector[concept]) * vector[concept]
            vector[concept] = 0
        squares[text] = total
    return squares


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
    slot: int, weight: float, postings: tuple[Array, Array, Array], damping: Array, totals: Array
) -> None:
    offsets, texts, counts = postings
    for at in range(np.uint64(offsets[slot]), np.uint64(offsets[slot + 1])):
        text, count = texts[at], np.float32(counts[at])
        totals[text] += weight * count / (count + damping[text])


@inner
def _word_products(word: int, space: Space, vectors: Array) -> Any:
    indptr, concepts, values, weights = space
    total = zeros(LANES)
    for entry in range(np.uint64(indptr[word]), np.uint64(indptr[word + 1])):
        total += values[entry] * _load(vectors, np.int64(concepts[entry]) * LANES)
    return weights[word] * total


@kernel
def rank(
    first: int,
    count: int,
    query_terms: tuple[Array, Array, Array, Array],
    query_words: tuple[Array, Array, Array, Array],
    postings: tuple[Array, Array, Array],
    damping: Array,
    texts: tuple[Array, Array, Array, Array, Array],
    base: int,
    space: Space,
    measure: int,
    scratch: tuple[Array, Array, Array, Array],
    n_known: int,
    best: Heaps,
) -> int:
    """Offer a segment's texts to the heaps of ``count`` queries, from query ``first`` on.

    A text's score is BM25 plus gain × q·d, with the second part divided by ‖d‖ for ``COSINE``, and
    less ‖d‖² for ``EUCLIDEAN``. It is worked out only if BM25 plus reach would enter some heap.

    Parameters
    ----------
    query_terms : where each query starts, its terms, their weights, and each term's place in
        ``postings`` or -1
    query_words : where each query starts, its words' rows in the codes, its gain, and its reach:
        the most that the concepts can add
    postings : where each term starts, the texts that hold it, and how often
    damping : BM25's k1·(1 − b + b·length / mean length) for each text
    texts : where each text starts, its words' rows, ‖d‖², its key, and whether it may be a hit
    base : added to a text's number to give the place that a heap records
    scratch : zeros for each query and text; room for the queries' vectors; for each word 0 or its
        row in the last; and the words' products with the queries
    n_known : the words whose products earlier segments have left in ``scratch``. The new number is
        returned.
    """
    term_starts, terms, term_weights, slots = query_terms
    word_starts, word_rows, query_gains, query_reaches = query_words
    starts, words, squares, keys, allowed = texts
    lexical, vectors, known, products = scratch

    gains, reaches = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    bars, scores = np.full(LANES, np.inf, np.float32), np.zeros(LANES, np.float32)
    lifted, ones = False, np.ones(LANES, np.float32)
    for concept in range(len(vectors)):
        store(vectors, concept * LANES, zeros(LANES))
    for lane in range(count):
        query = first + lane
        gains[lane], reaches[lane] = query_gains[query], query_reaches[query]
        bars[lane] = best[0][query, 0]
        lifted |= gains[lane] > 0
        _add_codes(word_rows, word_starts[query], word_starts[query + 1], space, vectors[:, lane])
        for at in range(term_starts[query], term_starts[query + 1]):
            if slots[terms[at]] >= 0:
                _add_bm25(slots[terms[at]], term_weights[at], postings, damping, lexical[lane])

    tile = np.zeros((BLOCK, LANES), np.float32)
    for block in range(0, len(keys), BLOCK):
        for lane in range(count):
            for at in range(BLOCK):
                tile[at, lane] = lexical[lane, np.uint64(block + at)]
            for at in range(BLOCK):
                lexical[lane, np.uint64(block + at)] = 0
        for text in range(block, min(block + BLOCK, len(keys))):
            total = _load(tile, (text - block) * LANES)
            if not (_at_least(total + _load(reaches, 0), _load(bars, 0)) and allowed[text]):
                continue
            if lifted:
                product = zeros(LANES)
                for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
                    word = np.uint32(words[at])
                    if known[word] == 0:
                        n_known += 1
                        known[word] = n_known
                        store(products, n_known * LANES, _word_products(word, space, vectors))
                    product += _load(products, np.int64(known[word]) * LANES)
                if measure == COSINE and squares[text] > 0:
                    product = np.float32(1) / np.sqrt(squares[text]) * product
                total += product * _load(gains, 0)
                if measure == EUCLIDEAN:
                    total += -squares[text] * _load(ones, 0)
            lanes = _at_least(total, _load(bars, 0))
            store(scores, 0, total)
            while lanes:
                lane = lowest_bit(lanes)
                _offer(scores[lane], keys[text], base + text, best, first + lane)
                bars[lane] = best[0][first + lane, 0]
                lanes &= lanes - 1
    return n_known
