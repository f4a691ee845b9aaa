"""A code matrix as saved arrays: about a byte for each position, and one or four for a weight."""

import numpy as np
import scipy.sparse as sp

from sparselift._store.store import Saved
from sparselift._types import Array

_MORE = 255  # A gap of this much that ends on no entry.
_AT_ONCE = 1 << 16
_OUT_OF_RANGE = "the codes' positions are out of range"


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
    saved.require(gaps.sum(dtype=np.int64) < n * k, _OUT_OF_RANGE)
    # 32 bits where they will do, and in place: loading is bound by fresh pages of memory.
    positions = gaps.astype(np.int32 if n * k < 2**31 else np.int64)
    positions = np.cumsum(positions, out=positions, dtype=positions.dtype)[gaps != _MORE]
    saved.require(len(positions) and (positions[1:] > positions[:-1]).all(), _OUT_OF_RANGE)
    if f"{name}.levels" in saved.arrays:
        levels = saved.array(f"{name}.levels", np.float32, None)
        weights = levels[saved.indices(f"{name}.steps", len(positions), below=len(levels))]
    else:
        weights = saved.array(f"{name}.weights", np.float32, len(positions))
    saved.require(weights.min() > 0, "a weight is not positive")
    indptr = np.searchsorted(positions, np.arange(n + 1, dtype=positions.dtype) * k)
    for start in range(0, len(positions), _AT_ONCE):
        part = positions[start : start + _AT_ONCE]
        part -= part // k * k  # Several times as fast as %.
    return sp.csr_matrix((weights, positions.astype(np.int32, copy=False), indptr), shape=(n, k))
