"""A code matrix as saved arrays: about a byte for each position, and one or four for a weight."""

import numpy as np
import scipy.sparse as sp

from sparselift._store.store import Saved
from sparselift._types import Array

_MORE = 255  # A gap of this much that ends on no entry.


def pack_matrix(matrix: sp.csr_matrix, name: str) -> dict[str, Array]:
    """The gaps between entries in row-major order, and the weights, without loss."""
    n, k = matrix.shape
    positions = np.repeat(np.arange(n) * k, np.diff(matrix.indptr)) + matrix.indices
    whole, rest = np.divmod(np.diff(positions, prepend=0), _MORE)
    ends = np.cumsum(whole + 1)
    gaps = np.full(ends[-1], _MORE, np.uint8)
    gaps[ends - 1] = rest
    levels = np.unique(matrix.data)
    if len(levels) > 256:
        return {f"{name}.gaps": gaps, f"{name}.weights": matrix.data}
    steps = np.searchsorted(levels, matrix.data).astype(np.uint8)
    return {f"{name}.gaps": gaps, f"{name}.levels": levels, f"{name}.steps": steps}


def unpack_matrix(saved: Saved, n: int, k: int, name: str) -> sp.csr_matrix:
    gaps = saved.array(f"{name}.gaps", np.uint8, None)
    positions = np.cumsum(gaps, dtype=np.int64)[gaps != _MORE]
    valid = len(positions) and positions[-1] < n * k and (positions[1:] > positions[:-1]).all()
    saved.require(valid, "the codes' positions are out of range")
    if f"{name}.levels" in saved.arrays:
        levels = saved.array(f"{name}.levels", np.float32, None)
        weights = levels[saved.indices(f"{name}.steps", len(positions), below=len(levels))]
    else:
        weights = saved.array(f"{name}.weights", np.float32, len(positions))
    saved.require(weights.min() > 0, "a weight is not positive")
    starts = np.arange(n + 1) * k
    indptr = np.searchsorted(positions, starts)
    positions -= np.repeat(starts[:-1], np.diff(indptr))
    return sp.csr_matrix((weights, positions.astype(np.int32), indptr), shape=(n, k))
