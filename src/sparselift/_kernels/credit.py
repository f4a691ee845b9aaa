"""Share a text's score among its tokens and concepts, and say how much of it the model knows."""

import numpy as np

from sparselift._kernels import features
from sparselift._kernels.features import MAXIMUM, SUM, WINDOW, Lexicon
from sparselift._kernels.jit import kernel
from sparselift._kernels.keys import find
from sparselift._kernels.scan import END, PUNCTUATION, START, entry_of
from sparselift._types import Array


@kernel
def credit(
    lexicon: Lexicon, table: Array, column: int, scales: Array, chars: Array
) -> tuple[Array, Array, tuple[Array, Array, Array]]:
    """Explain one text by one column of a table.

    Returns each token's start, end and word id; its weight; and the token, concept and weight of
    every entry of the tokens' codes.
    """
    text = features.make_room(lexicon, np.array([0, len(chars)]))
    n = features.read_text(lexicon, chars, 0, len(chars), text)
    weights = np.zeros(n)
    for first in range(0, n, WINDOW):
        for at in range(features.list_window(lexicon, chars, text, first, min(first + WINDOW, n))):
            half = text.values[at] * scales[text.rows[at]] * table[text.rows[at], column] / 2
            weights[text.owners[at]] += half
            weights[text.partners[at]] += half

    facts, size = np.empty((n, 3), np.int64), 0
    for i in range(n):
        facts[i, 0], facts[i, 1] = text.tokens[i, START], text.tokens[i, END]
        facts[i, 2] = text.words[i]
        if text.codes[i] >= 0:
            size += lexicon.indptr[text.codes[i] + 1] - lexicon.indptr[text.codes[i]]
    owners, concepts, gifts = np.empty(size, np.int64), np.empty(size, np.int64), np.zeros(size)
    peaks, holders = np.zeros(lexicon.n_concepts), np.zeros(lexicon.n_concepts, np.int64)
    at = 0
    for i in range(n):
        code = text.codes[i]
        if code < 0:
            continue
        for j in range(lexicon.indptr[code], lexicon.indptr[code + 1]):
            concept, strength = lexicon.concepts[j], lexicon.strengths[j]
            owners[at], concepts[at] = i, concept
            value = text.amounts[i] * lexicon.inverse_lengths[code] * strength
            for block in range(SUM, MAXIMUM):
                if features.gives_to(text, i, block):
                    row = features.concept_row(lexicon, block) + concept
                    gifts[at] += value * scales[row] * table[row, column]
            peak = features.peak_scale(lexicon, text, i) * strength
            if peak > peaks[concept]:
                peaks[concept], holders[concept] = peak, at
            at += 1
    for at in range(features.list_maxima(lexicon, text, n)):
        row = text.rows[at]
        holder = holders[row - features.concept_row(lexicon, MAXIMUM)]
        gift = text.values[at] * scales[row] * table[row, column]
        gifts[holder] += gift
        weights[owners[holder]] += gift
    return facts, weights, (owners, concepts, gifts)


@kernel
def coverage(lexicon: Lexicon, chars: Array, offsets: Array) -> Array:
    """The share of each text's words that are known; of its punctuation, if it has no words.

    A token is known if it was seen in training, has a code, or most of its n-grams were seen.
    """
    text = features.make_room(lexicon, offsets)
    shares = np.zeros(len(offsets) - 1)
    for t in range(len(shares)):
        words = known_words = known_marks = 0
        n = features.read_text(lexicon, chars, offsets[t], offsets[t + 1], text)
        for i in range(n):
            known = text.words[i] > 0 or text.codes[i] != -1
            if not known:
                count, found = features.list_spelling(lexicon, chars, text, i, 0), 0
                for at in range(count):
                    found += find(lexicon.keyed, text.rows[at]) >= 0
                known = 2 * found > count
            if entry_of(lexicon.characters, chars[text.tokens[i, START]]) & 7 == PUNCTUATION:
                known_marks += known
            else:
                words += 1
                known_words += known
        shares[t] = known_words / words if words else known_marks / max(n, 1)
    return shares
