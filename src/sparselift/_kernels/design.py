"""What training needs of the features: their keys, and the design matrix of all texts."""

import numpy as np

from sparselift._kernels.context import make_workspace, read_text
from sparselift._kernels.features import list_keys, list_window
from sparselift._kernels.jit import allocator, kernel
from sparselift._kernels.workspace import WINDOW, MapArrays
from sparselift._types import Array, Float32Array, Int32Array, Int64Array, UInt32Array


@allocator
def with_room(array: Array, size: int) -> Array:
    """The array, or a copy that is at least so long."""
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@kernel
def summarise_codes(
    indptr: Int64Array, concepts: Int32Array, weights: Float32Array
) -> tuple[Float32Array, Int32Array]:
    """One over the norm of each code, and its strongest concept."""
    inverse_norms = np.empty(len(indptr) - 1, np.float32)
    tops = np.empty(len(indptr) - 1, np.int32)
    for code in range(len(tops)):
        square, best, tops[code] = 0.0, np.float32(0), 0
        for at in range(np.uint64(indptr[code]), np.uint64(indptr[code + 1])):
            square += np.float64(weights[at]) ** 2
            if weights[at] > best:
                best, tops[code] = weights[at], concepts[at]
        inverse_norms[code] = 1 / np.sqrt(square) if square else 0
    return inverse_norms, tops


def block_keys(
    features: MapArrays, block: Int64Array, chars: UInt32Array, offsets: Int64Array
) -> Int64Array:
    """The keys that a hashed block has in these texts, as often as each occurs."""
    return survey(features, block, chars, offsets, np.zeros(0, np.int64))


def count_codes(
    features: MapArrays, chars: UInt32Array, offsets: Int64Array, counts: Int64Array
) -> None:
    """Add one to the count of each word and phrase of these texts that has a code."""
    survey(features, np.zeros_like(features.blocks[0]), chars, offsets, counts)  # Of no scope.


@kernel
def survey(
    features: MapArrays,
    block: Int64Array,
    chars: UInt32Array,
    offsets: Int64Array,
    counts: Int64Array,
) -> Int64Array:
    """Both of the above, since each kernel that reads texts takes seconds to compile."""
    work = make_workspace(features, offsets)
    keys, total = np.empty(len(chars), np.int64), 0
    for text in range(len(offsets) - 1):
        n = read_text(features, chars, offsets[text], offsets[text + 1], work)
        for i in range(n if len(counts) else 0):
            for code in (work.codes[i], work.phrases[i]):
                if code >= 0:
                    counts[code] += 1
        for first in range(0, n, WINDOW):
            count = list_keys(features, block, chars, work, range(first, min(first + WINDOW, n)), 0)
            keys = with_room(keys, total + count)
            for at in range(count):
                keys[total + at] = work.rows[at]
            total += count
    return keys[:total]


@kernel
def feature_rows(
    features: MapArrays, chars: UInt32Array, offsets: Int64Array, n_rows: int
) -> tuple[Int64Array, UInt32Array, Float32Array]:
    """How many features each text has; then their rows, each once but unsorted, and values.

    Each text starts with the bias, which is row 0.
    """
    work = make_workspace(features, offsets)
    lengths = np.empty(len(offsets) - 1, np.int64)
    rows, values = np.empty(len(chars), np.uint32), np.empty(len(chars), np.float32)
    places, total = np.zeros(n_rows, np.int64), 0  # One more than where a row was last put.
    for i in range(len(lengths)):
        n, start = read_text(features, chars, offsets[i], offsets[i + 1], work), total
        for first in range(-WINDOW, n, WINDOW):
            work.rows[0], work.values[0] = 0, 1
            count = 1 if first < 0 else list_window(features, chars, work, n, first, False)
            rows, values = with_room(rows, total + count), with_room(values, total + count)
            for at in range(count):
                row = work.rows[at]
                if places[row] > start:
                    values[places[row] - 1] += work.values[at]
                else:
                    rows[total], values[total] = row, work.values[at]
                    total += 1
                    places[row] = total
        lengths[i] = total - start
    return lengths, rows[:total].copy(), values[:total].copy()
