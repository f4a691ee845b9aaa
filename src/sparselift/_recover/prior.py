"""How likely each word of a table is to be in a text. This steers the search, never the verdict."""

from collections.abc import Sequence

import numpy as np

from sparselift._codes.bundled import resolve_codes
from sparselift._types import Float64Array, Int64Array

_FEW_WORDS = 2000  # Too few to tell an order from, or to need one.
_ZIPF_SHIFT = 5
_PUNCTUATION = dict.fromkeys(".,", 0) | dict.fromkeys([*"'\"-?!:;()", "'s", "n't"], 30)


def word_nats(words: Sequence[str]) -> Float64Array:
    """Minus the log probability of each word, by Zipf's law.

    The ranks are the table's own if it is in order of frequency, and else those of English.
    """
    if len(words) < _FEW_WORDS:
        return np.full(len(words), np.log(len(words)))
    ranks = np.arange(len(words)) if _by_frequency(words) else _english_ranks(words)
    shares = 1 / (ranks + _ZIPF_SHIFT)
    return np.log(shares.sum() / shares)


def _by_frequency(words: Sequence[str]) -> bool:
    """In any language, the commoner a word the shorter."""
    lengths = np.fromiter(map(len, words), int, len(words))
    first, second, rest = (part.mean() for part in np.split(lengths, [100, 1000]))
    return bool(first < 0.8 * second and second < 0.85 * rest)


def _english_ranks(words: Sequence[str]) -> Int64Array:
    english = resolve_codes("en-1").words
    ranks = {word: rank for rank, word in enumerate(english)} | _PUNCTUATION
    unknown = 2 * len(english)

    def rank(word: str) -> int:
        if word in ranks:
            return ranks[word]
        rarer = 5 if word.istitle() else 50
        return min(rarer * (ranks.get(word.lower(), unknown) + _ZIPF_SHIFT), unknown)

    return np.fromiter(map(rank, words), int, len(words))
