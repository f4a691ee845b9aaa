"""From trained weights to the small, fast tables of a ``Model``."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from sparselift._classify.calibrate import Calibration
from sparselift._classify.labels import Labels
from sparselift._classify.lexicon import Terms
from sparselift._classify.model import Model, padded
from sparselift._kernels import design, features
from sparselift._text.tokens import pack, tokenise
from sparselift._types import Array

_FAINT = 0.03  # A keyed feature is dropped if its weights are this small beside the typical one's.


def make_model(terms: Terms, labels: Labels, weights: Array, calibration: Calibration) -> Model:
    """Add up ahead of time what a known word always brings, and round the weights to 8 bits.

    A word's row takes in its character n-grams, and its code gets a row for each concept sum.
    ``weights`` is used up.
    """
    weights *= np.float32(calibration.slope)
    bias = (weights[features.BIAS_ROW] + calibration.offsets).astype(np.float32)
    indptr, rows, values = design.spelling_rows(terms.lexicon, *pack(terms.words))
    spellings = sp.csr_matrix((values, rows, indptr), (len(terms.words), len(weights)))
    weights[terms.word_rows] += spellings @ weights
    folded_codes, sums = _concept_sums(terms, weights)

    peaks = np.abs(weights[terms.keyed_rows]).max(axis=1)
    kept = peaks > _FAINT * np.sqrt(np.square(peaks).sum() / max(len(peaks), 1))
    weights = np.vstack([weights[: terms.word_rows.stop], weights[terms.keyed_rows][kept], sums])
    scales = np.abs(weights).max(axis=1) / np.float32(127)
    weights /= np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    table = padded(np.rint(weights, out=weights))
    terms = replace(terms, keys=terms.keys[kept], folded_codes=folded_codes)
    return Model(terms, labels, table, scales, bias, calibration.doubt)


def _concept_sums(terms: Terms, weights: Array) -> tuple[Array, Array]:
    """The codes of the training words, and for each its rows in the three sums."""
    if terms.codes is None:
        return np.zeros(0, np.int64), weights[:0]
    ids = np.unique(terms.codes._vocabulary.match(tokenise(terms.words))).astype(np.int64)
    ids = ids[ids >= 0]
    codes, lengths = terms.codes.matrix[ids], terms.lexicon.inverse_lengths[ids, None]
    blocks = range(features.SUM, features.MAXIMUM)
    sums = [lengths * (codes @ weights[terms.concept_rows(block)]) for block in blocks]
    return ids, np.stack(sums, axis=1).reshape(-1, weights.shape[1])
