"""All pairs of sparse unit rows whose product reaches a bar, by prefix filtering.

Columns go from the rarest to the commonest. The *tail* of an entry is the length of its row from
that entry on. Two rows' product is at most the product of their tails at the first column that
they share, so only entries with a tail above the bar need to be listed by column. Those are the
rare words, whose lists are short.
"""

import numpy as np

from sparselift._kernels.jit import kernel
from sparselift._types import Array


@kernel
def tails(indptr: Array, values: Array) -> Array:
    """The tail of every entry."""
    lengths = np.empty(len(values), np.float32)
    for row in range(len(indptr) - 1):
        total = 0.0
        for at in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            total += np.float64(values[at]) * values[at]
            lengths[at] = np.sqrt(total)
    return lengths


@kernel
def near_pairs(
    start: int,
    stop: int,
    rows: tuple[Array, Array, Array, Array],
    prefixes: tuple[Array, Array, Array],
    bar: float,
) -> list[tuple[int, int, float]]:
    """(earlier row, row, product) for the rows from ``start`` to ``stop``.

    ``rows`` is CSR with the tails; ``prefixes`` is the tails that reach the bar, as sorted CSC.
    """
    indptr, columns, values, own_tails = rows
    offsets, others, other_tails = prefixes
    dense = np.zeros(len(offsets) - 1, np.float32)
    met = np.full(stop, -1, np.int32)
    found = []
    for row in range(start, stop):
        for at in range(indptr[row], indptr[row + 1]):
            dense[columns[at]] = values[at]
        for at in range(indptr[row], indptr[row + 1]):
            if own_tails[at] < bar:
                break
            for entry in range(offsets[columns[at]], offsets[columns[at] + 1]):
                other = np.int64(others[entry])
                if other >= row:
                    break
                if own_tails[at] * other_tails[entry] < bar or met[other] == row:
                    continue
                met[other] = row
                product = 0.0
                for its in range(np.uint64(indptr[other]), np.uint64(indptr[other + 1])):
                    product += np.float64(values[its]) * dense[np.uint32(columns[its])]
                if product >= bar:
                    found.append((other, row, product))
        for at in range(indptr[row], indptr[row + 1]):
            dense[columns[at]] = 0
    return found
