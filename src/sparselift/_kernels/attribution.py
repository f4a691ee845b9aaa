"""Share a text's score among its tokens and features, and say how much of it the model knows."""

import numpy as np

from sparselift._kernels.context import read_text
from sparselift._kernels.design import with_room
from sparselift._kernels.features import list_ngrams, list_window
from sparselift._kernels.jit import kernel
from sparselift._kernels.keys import find
from sparselift._kernels.scan import END, PUNCTUATION, START, entry_of
from sparselift._kernels.workspace import KIND, NGRAMS, WINDOW, MapArrays, make_workspace
from sparselift._types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int8Array,
    Int64Array,
    UInt32Array,
)


@kernel
def attribute(
    features: MapArrays,
    table: Int8Array,
    scales: Float32Array,
    column: int,
    chars: UInt32Array,
    listed: BoolArray,
    n_totals: int,
) -> tuple[Int64Array, Float64Array, Float64Array, tuple[Int64Array, Int64Array, Float64Array]]:
    """Explain one text by one column of a table.

    Returns each token's start, end and word id; each token's share of the score; the shares of the
    first ``n_totals`` rows; and the token, row and share of each entry of the ``listed`` tokens.
    """
    work = make_workspace(features, np.array([0, len(chars)]))
    n = read_text(features, chars, 0, len(chars), work)
    tokens, weights, totals = np.empty((n, 3), np.int64), np.zeros(n), np.zeros(n_totals)
    owners, rows, shares, size = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), 0
    for first in range(0, n, WINDOW):
        count = list_window(features, chars, work, n, first, True)
        room = size + count
        owners, rows, shares = (
            with_room(owners, room),
            with_room(rows, room),
            with_room(shares, room),
        )
        for at in range(count):
            row, owner = work.rows[at], work.owners[at]
            share = work.values[at] * scales[row] * table[row, column]
            weights[owner] += share / 2
            weights[work.partners[at]] += share / 2
            if row < n_totals:
                totals[row] += share
            if owner < len(listed) and listed[owner]:
                owners[size], rows[size], shares[size] = owner, row, share
                size += 1
    for i in range(n):
        tokens[i, 0], tokens[i, 1] = work.tokens[i, START], work.tokens[i, END]
        tokens[i, 2] = work.words[i]
    return tokens, weights, totals, (owners[:size], rows[:size], shares[:size])


@kernel
def coverage(features: MapArrays, chars: UInt32Array, offsets: Int64Array) -> Float64Array:
    """The share of each text's words that are known; of its punctuation, if it has no words.

    A token is known if it was seen in training, has a code, or most of its n-grams were seen.
    """
    work = make_workspace(features, offsets)
    shares = np.zeros(len(offsets) - 1)
    for t in range(len(shares)):
        words = known_words = known_marks = 0
        n = read_text(features, chars, offsets[t], offsets[t + 1], work)
        for i in range(n):
            known = work.words[i] > 0 or work.codes[i] != -1
            for block in features.blocks:
                if not known and block[KIND] == NGRAMS:
                    count, found = list_ngrams(features, block, chars, work, i, 0), 0
                    for at in range(count):
                        found += find(features.hashed, work.rows[at]) >= 0
                    known = 2 * found > count
            if entry_of(features.characters, chars[work.tokens[i, START]]) & 7 == PUNCTUATION:
                known_marks += known
            else:
                words += 1
                known_words += known
        shares[t] = known_words / words if words else known_marks / max(n, 1)
    return shares
