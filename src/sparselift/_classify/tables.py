"""From trained weights to the small, fast tables of a ``Model``."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from sparselift._classify.calibrate import Calibration
from sparselift._classify.feature_map import FeatureMap
from sparselift._classify.labels import Labels
from sparselift._classify.model import Model, padded
from sparselift._kernels import design
from sparselift._text.tokens import pack, tokenise
from sparselift._types import Float32Array, Int64Array

_FAINT = 0.03  # A hashed feature is pruned if its weights are this small beside the typical one's.


def make_model(
    features: FeatureMap, labels: Labels, weights: Float32Array, calibration: Calibration
) -> Model:
    """Add up ahead of time what a known word always brings, and quantise the weights to 8 bits.

    A word's row takes in its character n-grams, and its code gets a row for each concept sum.
    ``weights`` is used up.
    """
    weights *= np.float32(calibration.slope)
    bias = (weights[0] + calibration.offsets).astype(np.float32)
    weights[features.word_rows] += _ngrams_of_words(features) @ weights
    folded_codes, sums = _concept_sums(features, weights)

    hashed = features.hashed_rows
    peaks = np.abs(weights[hashed]).max(axis=1)
    kept = peaks > _FAINT * np.sqrt(np.square(peaks).sum() / max(len(peaks), 1))
    weights = np.vstack([weights[: hashed.start], weights[hashed][kept], *sums])
    scales = np.abs(weights).max(axis=1) / np.float32(127)
    weights /= np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    table = padded(np.rint(weights, out=weights))
    features = replace(features, keys=features.keys[kept], folded_codes=folded_codes)
    return Model(features, labels, table, scales, bias, calibration.outlier_score)


def _ngrams_of_words(features: FeatureMap) -> sp.csr_matrix:
    """The n-gram features of each word as a text of its own, in which its amount is 1."""
    blocks = features.block_table([block for block in features.blocks if block.kind == "ngrams"])
    arrays, shape = features.arrays._replace(blocks=blocks), (len(features.words), features.n_rows)
    lengths, rows, values = design.feature_rows(arrays, *pack(features.words), shape[1])
    return sp.csr_matrix((values * (rows > 0), rows, np.append(0, lengths.cumsum())), shape)


def _concept_sums(
    features: FeatureMap, weights: Float32Array
) -> tuple[Int64Array, list[Float32Array]]:
    """The codes of the training words, and their rows in each concept sum."""
    if features.codes is None:
        return np.zeros(0, np.int64), []
    ids = np.unique(features.codes._vocabulary.match(tokenise(features.words))).astype(np.int64)
    ids = ids[ids >= 0]
    codes, scales = features.codes.matrix[ids], features.arrays.codes.inverse_norms[ids, None]
    sums = (rows for block, rows in features.rows.items() if block.kind == "concept sum")
    return ids, [scales * (codes @ weights[rows]) for rows in sums]
