"""Coordinate descent on rows of the factor Y, and upkeep of G = YᵀY and M = YᵀX.

With the other rows fixed, row y of word x minimises ‖Xx − Yh‖² + α‖h − y‖² over h ≥ 0. That
needs only G and the target b = Mx. Sparse rows travel as (indptr, concepts, weights).
"""

import numpy as np

from sparselift._kernels.jit import inner, kernel
from sparselift._types import Array

Rows = tuple[Array, Array, Array]


@inner
def _subtract(out: Array, scale: float, row: Array, start: int, stop: int) -> None:
    # Unsigned indices spare numba its test for negative ones, which would stop vectorisation.
    for j in range(np.uint64(start), np.uint64(stop)):
        out[j] -= scale * row[j]


@kernel
def sweep(targets: Array, gram: Array, rows: Rows, alphas: Array, steps: Array) -> Rows:
    """Gauss-Seidel sweeps of each row in concept order, one for each step length in ``steps``.

    Coordinate j needs the new weights before it and the old weights after it. So an old weight
    is applied to the coordinates on its left, a new one to those on its right, and a whole sweep
    reads one row of G for each non-zero. A word's later sweeps find those rows in the cache.
    """
    indptr, concepts, weights = rows
    n, k = targets.shape
    new_indptr = np.zeros(n + 1, np.int64)
    new_concepts = np.empty(n * k, np.uint16)
    new_weights = np.empty(n * k, np.float32)
    target, slack = np.empty(k, np.float32), np.empty(k, np.float32)
    old, inverse = np.zeros(k, np.float32), np.empty(k, np.float32)
    diagonal = np.empty(k, np.float32)
    for j in range(k):
        diagonal[j] = gram[j, j]
    for i in range(n):
        alpha, first = alphas[i], new_indptr[i]
        for j in range(k):
            target[j] = targets[i, j]
            inverse[j] = np.float32(1) / (diagonal[j] + alpha)
        count = first
        for at in range(indptr[i], indptr[i + 1]):
            target[concepts[at]] += alpha * weights[at]
            new_concepts[count], new_weights[count] = concepts[at], weights[at]
            count += 1
        for step in steps:
            for j in range(k):
                slack[j] = target[j]
            for at in range(first, count):
                j = np.int64(new_concepts[at])
                old[j] = new_weights[at]
                slack[j] -= alpha * old[j]
                _subtract(slack, old[j], gram[j], 0, j + 1)
            count = first
            for j in range(k):
                weight = old[j] + step * slack[j] * inverse[j]
                old[j] = 0
                if weight > 0:
                    new_concepts[count], new_weights[count] = j, weight
                    count += 1
                    _subtract(slack, weight, gram[j], j + 1, k)
        new_indptr[i + 1] = count
    count = new_indptr[n]
    return new_indptr, new_concepts[:count].copy(), new_weights[:count].copy()


@kernel
def changes(old: Rows, new: Rows, n_concepts: int) -> tuple[Array, Array, Array, Array, Array]:
    """Merge the old and new rows, and index the result by concept.

    Returns row starts, concepts and (old, new) weights; then, for each concept, where its
    (row, entry) pairs start, and those pairs.
    """
    n, most = len(old[0]) - 1, len(old[1]) + len(new[1])
    indptr = np.zeros(n + 1, np.int64)
    concepts = np.empty(most, np.uint16)
    weights = np.zeros((most, 2), np.float32)
    starts = np.zeros(n_concepts + 2, np.int64)
    count = 0
    for i in range(n):
        a, b = old[0][i], new[0][i]
        while a < old[0][i + 1] or b < new[0][i + 1]:
            left = np.int64(old[1][a]) if a < old[0][i + 1] else n_concepts
            right = np.int64(new[1][b]) if b < new[0][i + 1] else n_concepts
            if left <= right:
                weights[count, 0] = old[2][a]
                a += 1
            if right <= left:
                weights[count, 1] = new[2][b]
                b += 1
            concepts[count] = min(left, right)
            starts[min(left, right) + 2] += 1
            count += 1
        indptr[i + 1] = count
    for j in range(n_concepts):
        starts[j + 2] += starts[j + 1]
    members = np.empty((count, 2), np.uint32)
    for i in range(n):
        for at in range(indptr[i], indptr[i + 1]):
            slot = starts[concepts[at] + 1]
            members[slot, 0], members[slot, 1] = i, at
            starts[concepts[at] + 1] += 1
    return indptr, concepts, weights, starts, members


@kernel
def apply_changes(
    merged: tuple[Array, Array, Array, Array, Array],
    x: Array,
    first: int,
    last: int,
    gram: Array,
    cross: Array,
) -> None:
    """Update rows ``first:last`` of G and M.

    Threads own different concepts and add words in one order, so the sums do not depend on how
    many threads there are.
    """
    indptr, concepts, weights, starts, members = merged
    for j in range(first, last):
        gram_row, cross_row = gram[j], cross[j]
        for slot in range(starts[j], starts[j + 1]):
            i, entry = members[slot, 0], members[slot, 1]
            before, after = weights[entry, 0], weights[entry, 1]
            for at in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
                gram_row[concepts[at]] += after * weights[at, 1] - before * weights[at, 0]
            for column in range(x.shape[1]):
                cross_row[column] += (after - before) * x[i, column]
