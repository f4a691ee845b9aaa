"""Give each foreign word the English word whose vector is nearest, with a prior for common ones."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from sparselift._codes.vectors import unit_rows
from sparselift._text.language_id import bundled_profiles
from sparselift._text.languages import ENGLISH
from sparselift._threads import spans
from sparselift._types import Float32Array

ENGLISH_CUE = "of the and"
N_CENTRED = 10_000  # A language's mean is that of its commonest words.
_DIM, _WHITENING = 192, 0.25
_RARITY_COST = 0.05  # Of the cosine, for each factor of e in the English word's rank.
_SURELY_ENGLISH = 3000
LEAST_COSINE = 0.4


def english_candidates(words: Sequence[str], known: set[str]) -> list[int]:
    """The ranks of the words that may be senses: not "und" or "que", which English texts quote."""
    elsewhere: dict[str, int] = {}
    for language, profile in bundled_profiles().items():
        for rank, word in enumerate(profile.words.split(" ") if language != ENGLISH else ()):
            elsewhere[word] = min(rank, elsewhere.get(word, rank))
    return [
        rank
        for rank, word in enumerate(words)
        if word in known and word.isascii() and word.isalpha()
        if rank < _SURELY_ENGLISH or 10 * elsewhere.get(word, rank) >= rank
    ]


class Senses:
    """English words with their ranks and vectors, in a space that is whitened in part."""

    def __init__(self, words: Sequence[str], ranks: Sequence[int], vectors: Float32Array) -> None:
        self.words, mean = words, vectors.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(vectors, rowvar=False))
        variances = variances + 0.01 * variances.mean()
        self._axes = (axes / variances**_WHITENING)[:, -_DIM:].astype(np.float32)
        self._vectors = self.project(vectors, mean)
        self._costs = (_RARITY_COST * np.log(np.array(ranks) + 100)).astype(np.float32)

    def project(self, vectors: Float32Array, mean: Float32Array) -> Float32Array:
        """Unit vectors, from those of a language that has this mean."""
        return unit_rows((vectors - mean) @ self._axes)

    def likeness(self, rows: Float32Array, words: Sequence[str]) -> Float32Array:
        """Each projected vector's cosine with the English word of its spelling, or else 1."""
        places = {word: at for at, word in enumerate(self.words)}
        same = np.array([places.get(word, -1) for word in words])
        return np.where(same < 0, 1, np.einsum("ij,ij->i", rows, self._vectors[same]))

    def choose(self, rows: Float32Array, bonus: sp.csr_matrix | None = None) -> list[str | None]:
        """The sense of each projected vector, if any is near. ``bonus`` adds to the cosines."""
        senses: list[str | None] = []
        for span in spans(len(rows), 512):
            scores = rows[span] @ self._vectors.T
            scores -= self._costs
            if bonus is not None:
                scores += bonus[span].toarray()
            best = scores.argmax(axis=1)
            near = scores[np.arange(len(best)), best] + self._costs[best] >= LEAST_COSINE
            senses += [self.words[at] if ok else None for at, ok in zip(best, near, strict=True)]
        return senses
