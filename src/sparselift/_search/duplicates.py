"""Near-duplicate pairs: texts that agree in their words and in their concepts.

The similarity is the mean of two cosines, of TF-IDF over stems and of concepts. Concepts alone
would pair "fly to Boston" with "fly to Denver". To reach t, the first must reach 2t − 1, which
prefix filtering finds without comparing every pair.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from sparselift._kernels.near_pairs import near_pairs, suffix_norms
from sparselift._search.analysis import Analyser, owners
from sparselift._search.ids import in_order
from sparselift._search.results import Duplicate, Id
from sparselift._search.scoring import idf
from sparselift._search.segment import Segment
from sparselift._threads import map_threads, spans
from sparselift._types import Array, BoolArray, IntArray

_ROWS_A_JOB = 2048
_PAIRS_AT_ONCE = 8192
_DIGITS = 5  # Scores are rounded to what float32 can vouch for.


def find_duplicates(
    segments: Sequence[Segment],
    allowed: Sequence[BoolArray],
    analyser: Analyser,
    threshold: float,
    n_jobs: int | None,
) -> list[Duplicate]:
    rows = [np.flatnonzero(mask) for mask in allowed]
    ids = [id for segment, own in zip(segments, rows, strict=True) for id in segment.ids(own)]
    stems, words = _stem_rows(segments, rows), _word_rows(segments, rows, analyser)
    originals, copies = _copies(ids, stems, words)
    ids, stems, words = [ids[row] for row in originals], stems[originals], words[originals]
    cutoff = max(2 * threshold - 1 - 2 * 10.0**-_DIGITS, 1e-9)
    indptr, columns = stems.indptr.astype(np.int64), stems.indices.astype(np.int32)
    lengths = suffix_norms(indptr, stems.data)
    heads = sp.csr_matrix((lengths * (lengths >= cutoff), columns, indptr), stems.shape).tocsc()
    heads.eliminate_zeros()
    prefixes = heads.indptr.astype(np.int64), heads.indices.astype(np.int32), heads.data

    def run(batch: slice) -> list[Duplicate]:
        near = near_pairs(
            batch.start, batch.stop, (indptr, columns, stems.data, lengths), prefixes, cutoff
        )
        found = []
        for part in spans(len(near), _PAIRS_AT_ONCE):
            left, right, lexical = map(np.array, zip(*near[part], strict=True))
            lifted = _cosines(words, analyser.codes.matrix, left, right)
            scores = ((lexical + np.where(np.isnan(lifted), lexical, lifted)) / 2).round(_DIGITS)
            for at in np.flatnonzero(scores >= threshold).tolist():
                first, second = sorted([ids[left[at]], ids[right[at]]], key=in_order)
                found.append(Duplicate(first, second, float(scores[at])))
        return found

    pairs = [
        pair for part in map_threads(run, spans(len(ids), _ROWS_A_JOB), n_jobs) for pair in part
    ]
    return sorted(
        copies + pairs, key=lambda pair: (-pair.score, in_order(pair.first), in_order(pair.second))
    )


def _copies(
    ids: list[Id], stems: sp.csr_matrix, words: sp.csr_matrix
) -> tuple[list[int], list[Duplicate]]:
    """One row for each different bag of words, and its pairs with the others of that bag.

    All pairs among ten thousand replies of "thanks" would not fit in memory.
    """
    rng, hashes = np.random.default_rng(0), np.zeros(len(ids), np.uint64)
    for rows in (stems, words):
        of_column = rng.integers(1 << 64, size=rows.shape[1], dtype=np.uint64)
        entries = of_column[rows.indices] * (rows.data.view(np.uint32) * np.uint64(2) + 1)
        hashes += np.diff(np.append(np.uint64(0), entries.cumsum())[rows.indptr])
    worded, bags = np.flatnonzero(np.diff(stems.indptr)).tolist(), hashes.tolist()
    originals: dict[int, int] = {}
    copies = []
    for row in sorted(worded, key=lambda row: in_order(ids[row])):
        if (first := originals.setdefault(bags[row], row)) != row:
            copies.append(Duplicate(ids[first], ids[row], 1.0))
    return list(originals.values()), copies


def _stem_rows(segments: Sequence[Segment], rows: Sequence[Array]) -> sp.csr_matrix:
    """Unit TF-IDF rows, with the rarest stem in the first column."""
    vocabulary = np.unique(np.concatenate([segment.terms for segment in segments]))
    places = [vocabulary.searchsorted(segment.terms) for segment in segments]
    frequencies = np.zeros(len(vocabulary), np.int64)
    for segment, at in zip(segments, places, strict=True):
        frequencies[at] += segment.frequencies[:-1]
    columns = np.argsort(np.argsort(frequencies, kind="stable"))
    weights = idf(frequencies, sum(segment.size for segment in segments)).astype(np.float32)
    blocks = []
    for segment, at, own in zip(segments, places, rows, strict=True):
        offsets, texts, counts = segment.postings
        terms, shape = at[owners(offsets)], (len(segment.keys), len(vocabulary))
        blocks.append(sp.csr_matrix((counts * weights[terms], (texts, columns[terms])), shape)[own])
    stems = sp.vstack(blocks, format="csr")
    stems.sort_indices()
    owner = owners(stems.indptr)
    stems.data /= np.sqrt(np.bincount(owner, stems.data**2))[owner]
    return stems


def _word_rows(
    segments: Sequence[Segment], rows: Sequence[Array], analyser: Analyser
) -> sp.csr_matrix:
    """Each text's weights for the rows of the codes."""
    weights, blocks = analyser.space("concepts")[3], []
    for segment, own in zip(segments, rows, strict=True):
        words, starts, repeats = segment.words
        first = np.arange(len(words)) < repeats[owners(starts)]
        entries = weights[words] * first, words, starts
        blocks.append(sp.csr_matrix(entries, (len(segment.keys), len(weights)))[own])
    return sp.vstack(blocks, format="csr")


def _cosines(words: sp.csr_matrix, codes: sp.csr_matrix, left: IntArray, right: IntArray) -> Array:
    """The cosine of each pair's concepts, or NaN where a text has none."""
    texts, which = np.unique([left, right], return_inverse=True)
    vectors = (words[texts] @ codes).astype(np.float64)
    vectors.sort_indices()
    lengths = np.sqrt(np.ravel(vectors.multiply(vectors).sum(axis=1)))
    lengths[lengths == 0] = np.nan
    a, b = which.reshape(2, -1)
    return np.ravel(vectors[a].multiply(vectors[b]).sum(axis=1)) / (lengths[a] * lengths[b])
