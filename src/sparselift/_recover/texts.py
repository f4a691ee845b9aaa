"""From DisC rows to texts: the bag, then its n-grams, then their order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparselift._recover.blocks import BlockReader, Reading
from sparselift._recover.certainty import judge
from sparselift._recover.ngrams import Grams
from sparselift._recover.order import GAP, best_order
from sparselift._recover.result import Recovery
from sparselift._threads import map_threads
from sparselift._types import Array

_LONGEST_TEXT = 100_000


def recover_texts(reader: BlockReader, rows: Array) -> list[Recovery]:
    readings = reader.read(rows)
    answers = [(reading.target, replace(reading.bag, unit=True)) for reading in readings]
    bags = judge(reader.table, answers, reader.n_jobs)
    if reader.scheme.ngrams == 1:
        return bags
    return map_threads(
        lambda i: _in_order(reader, readings[i], bags[i]), range(len(bags)), reader.n_jobs
    )


def _in_order(reader: BlockReader, reading: Reading, result: Recovery) -> Recovery:
    bag, grams = reading.bag, reading.grams
    words = [reader.table.word(candidate) for candidate in bag.ids]
    order: list[int] | None = None
    found = 0
    if not words and reading.verified and result.fits:
        order, found = [], 1
    elif words and grams and bag.counts.sum() <= _LONGEST_TEXT:
        order, found = best_order(words, bag.counts, grams)
    if reader.scheme.blocks == 1 and not (found and reading.verified):
        # In a single sum, the words are only as sure as the n-grams that were taken off it.
        result = replace(result, exact=False, fits=False)
    return replace(
        result,
        ngrams=_named(words, order, grams),
        tokens=None if order is None else tuple(words[i] for i in order if i != GAP),
        n_orders=found if reading.verified and result.fits else 0,
    )


def _named(
    words: Sequence[str], order: list[int] | None, grams: Sequence[Grams]
) -> dict[tuple[str, ...], int]:
    """The n-grams as words: those of the order if there is one, else the first of each kind."""
    named: Counter[tuple[str, ...]] = Counter()
    for length, each in enumerate(grams, 2):
        if order is None:
            kinds, first = np.unique(each.kinds, return_index=True)
            members, counts = each.members[first].tolist(), each.counts[kinds].tolist()
        else:
            members = [order[i : i + length] for i in range(len(order) - length + 1)]
            counts = [1] * len(members)
        for gram, count in zip(members, counts, strict=True):
            if GAP not in gram:
                named[tuple(sorted(words[i] for i in gram))] += count
    return dict(named)
