"""Pool the codes of a text's words into one sparse row."""

import numpy as np

from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.lanes import lowest_bit
from sparselift._types import Array

SUM, MEAN, MAX = range(3)


@inner
def _mark(present: Array, concept: int) -> None:
    present[concept >> np.uint32(6)] |= np.uint64(1) << (concept & np.uint32(63))


@kernel
def pool(
    ids: Array,
    starts: Array,
    codes: tuple[Array, Array, Array],
    n_concepts: int,
    pooling: int,
    norm: int,
) -> tuple[Array, Array, Array]:
    """The length of each text's row, then its sorted concepts and their values.

    Negative ids are skipped. ``norm`` is 0 (none), 1 or 2. A bitmap of the concepts present
    gives them in order without a sort or a scan of all concepts.
    """
    indptr, concepts, weights = codes
    most = 0
    for word in ids:
        if word >= 0:
            most += indptr[word + 1] - indptr[word]
    most = min(most, n_concepts * (len(starts) - 1))
    lengths = np.empty(len(starts) - 1, np.int32)
    indices, values = np.empty(most, np.int32), np.empty(most, np.float32)
    total = np.zeros(n_concepts)  # float32 would drift over a long text.
    present = np.zeros((n_concepts + 63) // 64, np.uint64)
    count, one = np.uint64(0), np.uint64(1)
    for text in range(len(lengths)):
        first, known = count, 0
        for word in ids[starts[text] : starts[text + 1]]:
            if word < 0:
                continue
            known += 1
            for at in range(np.uint64(indptr[word]), np.uint64(indptr[word + 1])):
                concept = np.uint32(concepts[at])
                if pooling == MAX:
                    total[concept] = max(total[concept], weights[at])
                else:
                    total[concept] += weights[at]
                _mark(present, concept)
        for block in range(len(present)):
            bits, present[block] = present[block], 0
            while bits:
                concept = np.uint32(64 * block) + np.uint32(lowest_bit(np.int64(bits)))
                indices[count], values[count] = concept, total[concept]
                total[concept] = 0
                count += one
                bits &= bits - one
        lengths[text] = count - first
        if norm or pooling == MEAN:
            _scale(values[first:count], norm, known)
    return lengths, indices[:count], values[:count]


@inner
def _scale(row: Array, norm: int, known: int) -> None:
    size = 0.0
    for value in row:
        size += np.float64(value) * value if norm == 2 else value
    size = known if norm == 0 else np.sqrt(size) if norm == 2 else size
    for at in range(len(row)):
        row[at] /= size
