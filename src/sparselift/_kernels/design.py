"""What training needs of the features: their keys, and the matrix of all texts."""

import numpy as np

from sparselift._kernels import features
from sparselift._kernels.features import BIAS_ROW, WINDOW, Lexicon
from sparselift._kernels.jit import kernel
from sparselift._kernels.keys import find
from sparselift._kernels.scan import END, MAX_FOLD, START
from sparselift._types import Array


@kernel
def _with_room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@kernel
def summarise_codes(indptr: Array, concepts: Array, strengths: Array) -> tuple[Array, Array]:
    """One over the length of each code, and its strongest concept."""
    inverse_lengths = np.zeros(len(indptr) - 1, np.float32)
    tops = np.zeros(len(indptr) - 1, np.int32)
    for code in range(len(tops)):
        square, best = 0.0, np.float32(0)
        for at in range(np.uint64(indptr[code]), np.uint64(indptr[code + 1])):
            square += np.float64(strengths[at]) ** 2
            if strengths[at] > best:
                best, tops[code] = strengths[at], concepts[at]
        inverse_lengths[code] = 1 / np.sqrt(square) if square else 0
    return inverse_lengths, tops


@kernel
def list_all_keys(lexicon: Lexicon, chars: Array, offsets: Array) -> Array:
    """The key of each keyed feature of these texts, as often as it occurs."""
    text = features.make_room(lexicon, offsets)
    keys, total = np.empty(2 * len(chars), np.int64), 0
    for i in range(len(offsets) - 1):
        n = features.read_text(lexicon, chars, offsets[i], offsets[i + 1], text)
        for first in range(0, n, WINDOW):
            count = features.list_keys(lexicon, chars, text, first, min(first + WINDOW, n))
            keys = _with_room(keys, total + count)
            for at in range(count):
                keys[total + at] = text.rows[at]
            total += count
    return keys[:total]


@kernel
def feature_rows(
    lexicon: Lexicon, chars: Array, offsets: Array, n_rows: int
) -> tuple[Array, Array, Array]:
    """How many features each text has; then their rows, each once but unsorted, and values."""
    text = features.make_room(lexicon, offsets)
    lengths = np.empty(len(offsets) - 1, np.int64)
    rows, values = np.empty(len(chars), np.uint32), np.empty(len(chars), np.float32)
    places, total = np.zeros(n_rows, np.int64), 0  # One more than where a row was last put.
    for i in range(len(lengths)):
        n, start = features.read_text(lexicon, chars, offsets[i], offsets[i + 1], text), total
        for first in range(0, n + WINDOW, WINDOW):
            if first < n:
                count = features.list_window(lexicon, chars, text, first, min(first + WINDOW, n))
            else:
                count = features.list_maxima(lexicon, text, n) + 1
                text.rows[count - 1], text.values[count - 1] = BIAS_ROW, 1
            rows, values = _with_room(rows, total + count), _with_room(values, total + count)
            for at in range(count):
                row = text.rows[at]
                if places[row] > start:
                    values[places[row] - 1] += text.values[at]
                else:
                    rows[total], values[total] = row, text.values[at]
                    total += 1
                    places[row] = total
        lengths[i] = total - start
    return lengths, rows[:total].copy(), values[:total].copy()


@kernel
def spelling_rows(lexicon: Lexicon, chars: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """A CSR matrix's indptr, rows and values: the known n-grams of each of these words."""
    text = features.make_room(lexicon, offsets)
    indptr = np.zeros(len(offsets), np.int64)
    most = 4 * (MAX_FOLD * len(chars) + len(offsets))
    rows, values, total = np.empty(most, np.int64), np.empty(most, np.float32), 0
    for i in range(len(offsets) - 1):
        if offsets[i] < offsets[i + 1]:
            text.tokens[0, START], text.tokens[0, END] = offsets[i], offsets[i + 1]
            text.amounts[0] = 1
            for at in range(features.list_spelling(lexicon, chars, text, 0, 0)):
                rows[total], values[total] = find(lexicon.keyed, text.rows[at]), text.values[at]
                total += rows[total] >= 0
        indptr[i + 1] = total
    return indptr, rows[:total], values[:total]
