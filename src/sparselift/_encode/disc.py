"""Distributed co-occurrence (DisC) vectors of texts."""

from collections.abc import Iterable

import numpy as np

from sparselift._checks import as_texts
from sparselift._encode.base import TextEncoder
from sparselift._errors import InputError
from sparselift._io.vectors.table import Vectors
from sparselift._recover.cache import once_per_table
from sparselift._recover.scheme import Scheme, inverse_lengths
from sparselift._text.tokens import batches
from sparselift._text.vocabulary import Vocabulary
from sparselift._threads import map_threads
from sparselift._types import Array


@once_per_table
def _vocabulary(vectors: Vectors) -> Vocabulary:
    return Vocabulary(vectors.words)


@once_per_table
def _gains(vectors: Vectors) -> Array:
    return inverse_lengths(vectors.matrix)


class DiscEncoder(TextEncoder):
    """Dense text vectors that hold the n-grams as well as the words.

    Word vectors are scaled to unit length. Block k of a row is d^((k-1)/2) / k times the sum, over
    the text's k-grams, of the element-wise product of their vectors (Arora, Khodak, Saunshi and
    Vodrahalli, 2018). A k-gram with an unknown word adds nothing.

    Parameters
    ----------
    vectors : Vectors
        Pretrained, or from ``Vectors.random``.
    ngrams : int
        The longest n-gram.
    composition : {"product", "convolution"}
        Circular convolution keeps the norm, so its blocks are scaled by 1 / k alone.
    combine : {"concat", "sum"}
        The blocks side by side (``ngrams * dim`` columns), or added up (``dim`` columns).
    n_jobs : int
        Threads; -1 for all cores.

    Examples
    --------
    >>> vectors = Vectors.random(["the", "dog", "bit", "man"], 64)
    >>> DiscEncoder(vectors, ngrams=3).transform(["The dog bit the man"]).shape
    (1, 192)
    """

    def __init__(
        self,
        vectors: Vectors,
        *,
        ngrams: int = 2,
        composition: str = "product",
        combine: str = "concat",
        n_jobs: int | None = -1,
    ) -> None:
        self.vectors = vectors
        self.ngrams = ngrams
        self.composition = composition
        self.combine = combine
        self.n_jobs = n_jobs

    def transform(self, texts: Iterable[str]) -> Array:
        """A float32 row for each text; all zeros for a text with no known word."""
        scheme, rows = self._scheme(), as_texts(texts)
        vocabulary = _vocabulary(self.vectors)
        out = np.zeros((len(rows), scheme.width), np.float32)

        def encode(batch: slice) -> None:
            scheme.encode(*vocabulary.ids(rows[batch]), out[batch])

        map_threads(encode, batches(rows), self.n_jobs)
        return out

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The columns' names: ``disc2_17`` is entry 17 of the bigram block."""
        scheme = self._scheme()
        blocks = range(1, scheme.blocks + 1) if scheme.combine == "concat" else [""]
        return np.array([f"disc{k}_{i}" for k in blocks for i in range(scheme.dim)], object)

    def _scheme(self) -> Scheme:
        if not isinstance(self.vectors, Vectors):
            raise InputError(
                f"vectors must be a Vectors; got {type(self.vectors).__name__}. "
                "Make one with Vectors.read(path) or Vectors.random(words, dim)."
            )
        gains = _gains(self.vectors)
        return Scheme(self.vectors.matrix, gains, self.ngrams, self.composition, self.combine)
