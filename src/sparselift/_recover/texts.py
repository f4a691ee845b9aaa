"""From DisC rows to texts: the bag, then its n-grams, then their order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparselift._recover.blocks import BlockDecoder, Decoding
from sparselift._recover.certainty import verify
from sparselift._recover.ngrams import Ngrams
from sparselift._recover.order import GAP, best_order
from sparselift._recover.result import Recovery
from sparselift._threads import map_threads
from sparselift._types import FloatArray

_LONGEST_TEXT = 100_000


def recover_texts(decoder: BlockDecoder, rows: FloatArray) -> list[Recovery]:
    decodings = decoder.read(rows)
    answers = [(decoding.target, replace(decoding.bag, unit=True)) for decoding in decodings]
    bags = verify(decoder.table, answers, decoder.n_jobs)
    if decoder.scheme.ngrams == 1:
        return bags
    return map_threads(
        lambda i: _in_order(decoder, decodings[i], bags[i]), range(len(bags)), decoder.n_jobs
    )


def _in_order(decoder: BlockDecoder, decoding: Decoding, result: Recovery) -> Recovery:
    bag, grams = decoding.bag, decoding.grams
    words = [decoder.table.word(candidate) for candidate in bag.ids]
    order: list[int] | None = None
    found = 0
    if not words and decoding.verified and result.fits:
        order, found = [], 1
    elif words and grams and bag.counts.sum() <= _LONGEST_TEXT:
        order, found = best_order(words, bag.counts, grams)
    if decoder.scheme.blocks == 1 and not (found and decoding.verified):
        # In a single sum, the words are only as sure as the n-grams that were taken off it.
        result = replace(result, exact=False, fits=False)
    return replace(
        result,
        ngrams=_named(words, order, grams),
        tokens=None if order is None else tuple(words[i] for i in order if i != GAP),
        n_orders=found if decoding.verified and result.fits else 0,
    )


def _named(
    words: Sequence[str], order: list[int] | None, grams: Sequence[Ngrams]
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
