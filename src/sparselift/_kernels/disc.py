"""Sum the element-wise products of the vectors of each text's n-grams."""

import numpy as np

from sparselift._kernels.jit import kernel
from sparselift._types import Array

# Sums are taken in two levels, so that a book is rounded no worse than a paragraph.
_TOKENS_A_PIECE = 256


@kernel
def add_ngrams(
    ids: Array, indptr: Array, table: Array, gains: Array, weights: Array, out: Array
) -> None:
    """Add ``weights[k]`` times the sum over (k + 1)-grams to ``out[text, k]``.

    A word's vector is ``gains[id] * table[id]``, real or complex, and an id below 0 is a gap that
    no n-gram spans. If ``out`` has one block a text, every length is added to it.
    """
    longest, dim = len(weights), table.shape[1]
    sums = np.zeros((longest, dim), table.dtype)
    products = np.zeros((longest, dim), table.dtype)  # Row k: the last k + 1 words multiplied.
    for text in range(len(indptr) - 1):
        run = 0
        for start in range(indptr[text], indptr[text + 1], _TOKENS_A_PIECE):
            for token in range(start, min(start + _TOKENS_A_PIECE, indptr[text + 1])):
                word = ids[token]
                if word < 0:
                    run = 0
                    continue
                run = min(run + 1, longest)
                vector, gain = table[word], gains[word]
                for k in range(run - 1, 0, -1):
                    product, shorter, total = products[k], products[k - 1], sums[k]
                    for i in range(dim):
                        value = shorter[i] * (gain * vector[i])
                        product[i] = value
                        total[i] += value
                product, total = products[0], sums[0]
                for i in range(dim):
                    value = gain * vector[i]
                    product[i] = value
                    total[i] += value
            for k in range(longest):
                block, total, weight = out[text, k % out.shape[1]], sums[k], weights[k]
                for i in range(dim):
                    block[i] += weight * total[i]
                for i in range(dim):
                    total[i] = 0
