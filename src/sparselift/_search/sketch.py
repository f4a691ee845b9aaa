"""A few numbers for each text, which bound its cosine with any query (see ``_kernels.rank``).

They decide only which texts need no scoring, so they change no result.
"""

import numpy as np

from sparselift._kernels import rank
from sparselift._kernels.bags import Bags, WeightedCodes, dense_vectors
from sparselift._kernels.rank import AXES, LANES, Sketch
from sparselift._types import Float32Array, Int32Array

FEWEST_TEXTS = 1024
_SAMPLE_VALUES = 1 << 21
_POWER_ITERATIONS = 2

NO_SKETCH = Sketch(
    np.empty((0, AXES), np.float32),
    np.empty(0, np.float32),
    np.empty((0, AXES, LANES), np.int8),
    np.empty(0, np.float32),
)


def sketch_of(
    bags: Bags, vocabulary: Int32Array, scales: Float32Array, n_fields: int, codes: WeightedCodes
) -> Sketch:
    count = len(scales) // n_fields
    if count < FEWEST_TEXTS:
        return NO_SKETCH
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(scales))[: max(_SAMPLE_VALUES // codes.n_concepts, AXES)]
    sampled = Bags(vocabulary[bags.rows], bags.starts[chosen], bags.stops[chosen])
    axes = _principal_axes(dense_vectors(sampled, codes) * scales[chosen, None], rng)

    projected = rank.project(bags, vocabulary, scales, n_fields, codes, axes)
    steps = np.maximum(np.abs(projected).max(axis=0), 1e-6) / np.float32(127)
    values = np.zeros((-(-count // LANES) * LANES, AXES), np.int8)
    values[:count] = np.rint(projected / steps)
    residuals = np.zeros(len(values), np.float32)
    residuals[:count] = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", projected, projected), 0))
    blocks = np.ascontiguousarray(values.reshape(-1, LANES, AXES).transpose(0, 2, 1))
    return Sketch(axes, steps, blocks, residuals)


def _principal_axes(sample: Float32Array, rng: np.random.Generator) -> Float32Array:
    """By subspace iteration. With fewer concepts than axes, the last axes are zero."""
    axes = rng.standard_normal((sample.shape[1], AXES), np.float32)
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    return np.ascontiguousarray(np.pad(axes, ((0, 0), (0, AXES - axes.shape[1]))), np.float32)
