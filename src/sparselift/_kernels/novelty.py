"""How much of a text a model knows, and how near it is to the training texts of a class."""

import numpy as np

from sparselift._kernels.constants import COSINE, COVERAGE, FAMILIARITY
from sparselift._kernels.context import make_workspace, read_text
from sparselift._kernels.features import list_ngrams
from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.keys import find
from sparselift._kernels.scan import PUNCTUATION, START, entry_of
from sparselift._kernels.workspace import KIND, NGRAMS, MapArrays, Prototypes, Workspace
from sparselift._types import Float32Array, Float64Array, Int64Array, UInt32Array


@inner
def _coverage(features: MapArrays, chars: UInt32Array, work: Workspace, n: int) -> float:
    """The share of the text's words that are known; of its punctuation, if it has no words.

    A token is known if it was seen in training, has a code, or most of its n-grams were seen.
    """
    words = known_words = known_marks = 0
    for i in range(n):
        known = features.weights[work.words[i]] < features.weights[0] or work.codes[i] != -1
        for b in range(0 if known else len(features.blocks)):
            if features.blocks[b, KIND] == NGRAMS:
                count, found = list_ngrams(features, features.blocks[b], chars, work, i, 0), 0
                for at in range(count):
                    found += find(features.hashed, work.rows[at]) >= 0
                known |= 2 * found > count
        if entry_of(features.characters, chars[work.tokens[i, START]]) & 7 == PUNCTUATION:
            known_marks += known
        else:
            words += 1
            known_words += known
    return known_words / words if words else known_marks / max(n, 1)


@inner
def _pool(features: MapArrays, work: Workspace, n: int, learnt: bool) -> float:
    """Sum the text's codes in ``work.pooled``, and return the norm of that.

    Unless their lengths are ``learnt`` weights, they are scaled to the tokens' amounts.
    """
    codes, pooled, square = features.codes, work.pooled, np.float32(1e-30)
    for i in range(n):
        for code in (work.codes[i], work.phrases[i]):
            if code >= 0:
                scale = work.shares[i] if learnt else work.amounts[i] * codes.inverse_norms[code]
                for j in range(np.uint64(codes.indptr[code]), np.uint64(codes.indptr[code + 1])):
                    pooled[np.uint32(codes.concepts[j])] += scale * codes.weights[j]
    for concept in range(len(pooled)):
        square += pooled[concept] * pooled[concept]
    return np.sqrt(square)


@kernel
def compare(
    features: MapArrays,
    learnt: bool,
    prototypes: Prototypes,
    classes: Int64Array,
    least: float,
    chars: UInt32Array,
    offsets: Int64Array,
    vectors: Float32Array,
) -> Float64Array:
    """Each text's coverage, familiarity, and cosine with the nearest prototype of its class.

    Familiarity is the share of its squared amounts that is on words of a frequency above ``least``.
    If ``vectors`` has rows, it gets each text's unit sum of codes.
    """
    work = make_workspace(features, offsets)
    found = np.zeros((len(classes), 3))
    for t in range(len(classes)):
        n, familiar, whole = (
            read_text(features, chars, offsets[t], offsets[t + 1], work),
            0.0,
            1e-30,
        )
        for i in range(n):
            whole += work.amounts[i] ** 2
            familiar += work.amounts[i] ** 2 * (features.frequencies[work.words[i]] > least)
        found[t, COVERAGE], found[t, FAMILIARITY] = (
            _coverage(features, chars, work, n),
            familiar / whole,
        )
        first, stop = prototypes.starts[classes[t]], prototypes.starts[classes[t] + 1]
        if first == stop and not len(vectors):
            continue
        norm = _pool(features, work, n, learnt)
        for row in range(np.uint64(first), np.uint64(stop)):
            product = np.float32(0)
            for j in range(np.uint64(prototypes.concepts.shape[1])):
                product += prototypes.weights[row, j] * work.pooled[prototypes.concepts[row, j]]
            found[t, COSINE] = max(found[t, COSINE], product / norm)
        for concept in range(vectors.shape[1] if len(vectors) else 0):
            vectors[t, concept] = work.pooled[concept] / norm
        work.pooled[:] = 0
    return found
