"""What training minimises, and the batches on which it is measured.

Each text has a softmax over its cosines with the other texts of its batch. The loss is the
cross-entropy from the teacher's softmax to the student's, so the two need no common space.
"""

from collections.abc import Iterator

import numpy as np

from sparselift._threads import spans
from sparselift._types import Float32Array, Int64Array

BATCH = 256
TEMPERATURE = 0.15
_GROUP, _CLUSTERS, _TEXTS_A_CLUSTER = 64, 300, 1000
_SHORTEST = np.float32(1e-3)


def lengths(rows: Float32Array) -> Float32Array:
    """The rows' lengths as a column, never quite 0."""
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + _SHORTEST


def similarity_gradient(student: Float32Array, teacher: Float32Array) -> Float32Array:
    """The gradient of the loss times ``TEMPERATURE``, for one batch of unit rows."""
    excess = _neighbours(student) - _neighbours(teacher)
    return (excess + excess.T) @ student


def before_scaling(gradient: Float32Array, units: Float32Array, length: Float32Array) -> None:
    """Turn a gradient for unit rows into that for the rows of this length that they came from."""
    gradient -= units * np.einsum("ij,ij->i", gradient, units)[:, None]
    gradient /= length


def _neighbours(units: Float32Array) -> Float32Array:
    shares = np.exp(units @ units.T / np.float32(TEMPERATURE))
    np.fill_diagonal(shares, 0)
    return shares / shares.sum(axis=1, keepdims=True)


def schedule(
    teacher: Float32Array, size: int, passes: int, rng: np.random.Generator
) -> Iterator[tuple[Int64Array, float]]:
    """Batches of texts, each with the share of the work that is done before it.

    A batch is made of groups of similar texts, since telling those apart is what classes need.
    """
    n, size = len(teacher), min(size, len(teacher))
    for done in range(passes):
        centres = teacher[rng.choice(n, min(_CLUSTERS, 1 + n // _TEXTS_A_CLUSTER))]
        cluster = np.concatenate([(teacher[s] @ centres.T).argmax(1) for s in spans(n, 10_000)])
        groups = np.array_split(np.lexsort((rng.random(n), cluster)), -(-n // _GROUP))
        order = np.concatenate([groups[i] for i in rng.permutation(len(groups))])
        for start in range(0, n - size + 1, size):
            yield order[start : start + size], (done + start / n) / passes


def decay(progress: float) -> float:
    """The share of the step size to use: all for half of the training, then less and less."""
    return min(1.0, 2 * (1 - progress))
