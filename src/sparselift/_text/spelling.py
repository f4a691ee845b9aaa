"""Read a mistyped word as the likeliest word of a list that is one slip away."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sparselift._deferred import keys, scan, typos
from sparselift._text.tokens import Tokens, character_table, tokenise
from sparselift._types import Array, Int32Array, Int64Array, IntArray

_SAMPLE = 5000
_RAREST_LETTER = 2e-4


def letters_of(words: Sequence[str]) -> str:
    """The letters that a slip may have lost: the commonest in these folded words."""
    counts = Counter(unicodedata.normalize("NFD", "".join(words[:: 1 + len(words) // _SAMPLE])))
    least, table = _RAREST_LETTER * counts.total(), character_table()
    letters = (
        letter
        for letter, count in counts.most_common()
        if count >= least and unicodedata.category(letter)[0] in "LM" and ord(letter) < scan.LISTED
        if scan.LETTER <= table[ord(letter)] & 7 <= scan.ACCENT
    )
    return "".join(letters)[: typos.MOST_LETTERS]


def alphabet_of(letters: str) -> Int64Array:
    """Letters as the kernels take them."""
    return character_table()[[*map(ord, letters)]].astype(np.int64)


class Speller:
    """A list of folded one-token words, with how often each occurs."""

    def __init__(self, words: Sequence[str], counts: Array) -> None:
        tokens = tokenise(words)
        firsts = np.append(tokens.keys, 0)[tokens.indptr[:-1]]
        self._table = keys.make_table(np.where(np.diff(tokens.indptr) == 1, firsts, 0))
        self._counts = np.asarray(counts, np.float32)
        self._alphabet = alphabet_of(letters_of(words))

    def correct(self, tokens: Tokens, positions: IntArray) -> Int32Array:
        """For the tokens at these positions: a word's place in the list, or -1.

        Short tokens and those with digits get none, and nor does a word with a count of 0.
        """
        rows, table = tokens.rows[positions], character_table()
        return typos.correct(tokens.chars, rows, table, self._alphabet, self._table, self._counts)
