"""All pairs of sparse unit rows whose product reaches a cutoff, by prefix filtering.

Columns go from the rarest to the commonest. An entry's *suffix norm* is the length of its row from
that entry on. Two rows' product is at most the product of their suffix norms at the first column
that they share, so only entries whose norm reaches the cutoff need to be listed by column. Those
are the rare words, whose lists are short.
"""

import numpy as np

from sparselift._kernels.jit import kernel
from sparselift._types import Array, Float32Array, Int64Array


@kernel
def suffix_norms(indptr: Int64Array, values: Float32Array) -> Array:
    """The suffix norm of every entry."""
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
    cutoff: float,
) -> list[tuple[int, int, float]]:
    """(earlier row, row, product) for the rows from ``start`` to ``stop``.

    ``rows`` is CSR with the suffix norms; ``prefixes`` is those that reach the cutoff, as CSC.
    """
    indptr, columns, values, norms = rows
    offsets, others, other_norms = prefixes
    dense = np.zeros(len(offsets) - 1, np.float32)
    met = np.full(stop, -1, np.int32)
    found = []
    for row in range(start, stop):
        for at in range(indptr[row], indptr[row + 1]):
            dense[columns[at]] = values[at]
        for at in range(indptr[row], indptr[row + 1]):
            if norms[at] < cutoff:
                break
            for entry in range(offsets[columns[at]], offsets[columns[at] + 1]):
                other = np.int64(others[entry])
                if other >= row:
                    break
                if norms[at] * other_norms[entry] < cutoff or met[other] == row:
                    continue
                met[other] = row
                product = 0.0
                for its in range(np.uint64(indptr[other]), np.uint64(indptr[other + 1])):
                    product += np.float64(values[its]) * dense[np.uint32(columns[its])]
                if product >= cutoff:
                    found.append((other, row, product))
        for at in range(indptr[row], indptr[row + 1]):
            dense[columns[at]] = 0
    return found
