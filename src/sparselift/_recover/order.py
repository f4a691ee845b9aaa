"""From a bag and its n-grams to the order of the words.

Words are vertices and bigrams are edges, so a text is a walk along every edge. One more vertex
stands for the two ends and for unknown words; each word is joined to it as often as it lacks a
neighbour.
"""

from collections.abc import Sequence

import numpy as np

from sparselift._kernels.keys import make_table
from sparselift._kernels.walks import best_walk
from sparselift._recover.grammar import step_scores
from sparselift._recover.ngrams import Grams
from sparselift._types import Array

GAP = -1
_STEPS = 1_000_000


def best_order(
    words: Sequence[str], counts: Array, grams: Sequence[Grams]
) -> tuple[list[int] | None, int]:
    """The likeliest order, as positions in the bag or ``GAP``, and how many orders there are.

    ``grams`` holds the bigrams, then the trigrams, and so on.
    """
    gap, scores = len(words), step_scores(words)
    pairs, times, lacking = _edges(counts, grams[0])
    if (lacking < 0).any() or not lacking.any():
        return None, 0
    ends = np.flatnonzero(lacking)
    pairs = np.vstack([pairs, np.column_stack([ends, np.full(len(ends), gap)])])
    times = np.concatenate([times, lacking[ends]])
    both_ways = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    tails, heads = np.vstack([pairs, pairs[both_ways, ::-1]]).T
    edges = np.concatenate([np.arange(len(pairs)), both_ways])
    order = np.lexsort((-scores[tails, heads], tails))  # Likely walks first, in case time runs out.
    graph = np.searchsorted(tails[order], np.arange(gap + 2)), heads[order], edges[order]
    walk, found = best_walk(graph, times, _stock(gap, grams[1:]), len(grams) + 1, scores, _STEPS)
    return (np.where(walk == gap, GAP, walk)[1:-1].tolist() if found else None), found


def _edges(counts: Array, bigrams: Grams) -> tuple[Array, Array, Array]:
    """The pairs, how often each occurs, and how many neighbours each word still lacks."""
    pairs, kinds = bigrams.members, bigrams.kinds
    alone = np.bincount(kinds)[kinds] == 1
    times = np.where(alone, bigrams.counts[kinds], 0)
    lacking = 2 * counts.astype(np.int64)
    np.subtract.at(lacking, pairs, times[:, None])
    for kind in np.unique(kinds[~alone]):  # Share a kind among the pairs that have most room.
        alike = np.flatnonzero(kinds == kind)
        for _ in range(min(bigrams.counts[kind], lacking.sum() + 1)):
            chosen = alike[lacking[pairs[alike]].min(axis=1).argmax()]
            times[chosen] += 1
            np.subtract.at(lacking, pairs[chosen], 1)
    return pairs[times > 0], times[times > 0], lacking


def _stock(size: int, grams: Sequence[Grams]) -> tuple[Array, Array, Array]:
    """The longer n-grams as ``best_walk`` takes them."""
    marks = np.random.default_rng(0).integers(1, 1 << 50, size + 1)
    keys, slots, stock = ([np.zeros(0, np.int64)] for _ in range(3))
    for each in grams:
        keys.append(marks[each.members].sum(axis=1))
        slots.append(each.kinds + sum(map(len, stock)))
        stock.append(each.counts)
    table = make_table(np.concatenate(keys))
    used = table[:, 1] >= 0
    table[used, 1] = np.concatenate(slots)[table[used, 1]]
    return marks, table, np.concatenate(stock)
