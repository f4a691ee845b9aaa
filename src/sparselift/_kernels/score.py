"""From characters to scores in one pass, over a table of 8-bit weights with a scale a row."""

from typing import Any

import numpy as np

from sparselift._kernels import features
from sparselift._kernels.features import WINDOW, Lexicon, Text
from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.lanes import load, store, width_of, zeros
from sparselift._kernels.prefetch import prefetch_at
from sparselift._types import Array

COLUMN_STEP = 16  # A table's width is a multiple of this.


@inner
def _add_columns(
    left: Any, right: Any, table: Array, text: Text, count: int, column: int, out: Array
) -> None:
    """Add up as many columns as ``left`` and ``right`` have lanes together."""
    middle, width = column + width_of(left), table.shape[1]
    left, right = load(left, out, column), load(right, out, middle)
    for at in range(np.uint64(count)):
        value, start = text.values[at], text.rows[at] * width
        left += value * load(left, table, start + column)
        right += value * load(right, table, start + middle)
    store(out, column, left)
    store(out, middle, right)


@inner
def _add_rows(table: Array, scales: Array, text: Text, count: int, out: Array) -> None:
    """Add the listed rows to ``out``, taking as many columns at once as registers allow."""
    for at in range(np.uint64(count)):
        prefetch_at(table, text.rows[at] * len(out))
        prefetch_at(table, (text.rows[at] + 1) * len(out) - 1)
        text.values[at] *= scales[np.uint64(text.rows[at])]
    for column in range(0, len(out), 80):
        left = len(out) - column
        if left >= 80:
            _add_columns(zeros(64), zeros(16), table, text, count, column, out)
        elif left == 64:
            _add_columns(zeros(32), zeros(32), table, text, count, column, out)
        elif left == 48:
            _add_columns(zeros(32), zeros(16), table, text, count, column, out)
        elif left == 32:
            _add_columns(zeros(16), zeros(16), table, text, count, column, out)
        else:
            _add_columns(zeros(8), zeros(8), table, text, count, column, out)


@kernel
def score(
    lexicon: Lexicon, table: Array, scales: Array, bias: Array, chars: Array, offsets: Array
) -> Array:
    """Each text's score for each entry of ``bias``."""
    text = features.make_room(lexicon, offsets)
    scores = np.empty((len(offsets) - 1, len(bias)), np.float32)
    total = np.empty(table.shape[1], np.float32)
    for i in range(len(scores)):
        total[:] = 0
        n = features.read_text(lexicon, chars, offsets[i], offsets[i + 1], text)
        for first in range(0, n + WINDOW, WINDOW):
            if first < n:
                count = features.list_window(lexicon, chars, text, first, min(first + WINDOW, n))
            else:
                count = features.list_maxima(lexicon, text, n)
            _add_rows(table, scales, text, count, total)
        for column in range(len(bias)):
            scores[i, column] = total[column] + bias[column]
    return scores
