from itertools import combinations

import numpy as np
import pytest
import scipy.sparse as sp

import sparselift as sl
from sparselift._kernels.near_pairs import near_pairs, suffix_norms
from tests.search import reference


@pytest.mark.parametrize("cutoff", [0.1, 0.6, 0.95])
def test_prefix_filtering_misses_no_pair(cutoff):
    rng = np.random.default_rng(0)
    dense = rng.random((150, 12)) * (rng.random((150, 12)) < np.linspace(0.05, 0.6, 12))
    dense /= np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-9)
    rows = sp.csr_matrix(dense, dtype=np.float32)
    indptr = rows.indptr.astype(np.int64)
    lengths = suffix_norms(indptr, rows.data)
    expected = np.sqrt(np.cumsum(dense[:, ::-1] ** 2, axis=1))[:, ::-1]
    np.testing.assert_allclose(lengths, expected[dense > 0], rtol=1e-5)

    heads = sp.csc_matrix(expected * (dense > 0) * (expected >= cutoff), dtype=np.float32)
    prefixes = heads.indptr.astype(np.int64), heads.indices, heads.data
    found = near_pairs(0, 150, (indptr, rows.indices, rows.data, lengths), prefixes, cutoff)
    products = np.triu(dense @ dense.T, 1)
    assert sorted([a, b] for a, b, _ in found) == np.argwhere(products >= cutoff).tolist()
    assert [p for _, _, p in found] == pytest.approx([products[a, b] for a, b, _ in found])


@pytest.mark.parametrize("threshold", [0.55, 0.8, 0.95])
def test_pairs_are_those_of_comparing_all(codes, make_texts, small_segments, threshold):
    texts = list({" ".join(sorted(set(t.split()) - {"?"})): 0 for t in make_texts(250, 0, 6)})
    index = sl.Index(codes)
    index.add(texts)
    similarity = reference.similarities(codes, texts)
    pairs = combinations(range(len(texts)), 2)
    expected = {pair: similarity[pair] for pair in pairs if similarity[pair] >= threshold}
    found = index.duplicates(threshold=threshold)
    assert len(found) > 1
    assert {(p.first, p.second): p.score for p in found} == pytest.approx(expected, abs=1e-4)
    assert [p.score for p in found] == sorted((p.score for p in found), reverse=True)


def test_copies_are_paired_with_their_lowest_id_only(codes):
    index = sl.Index(codes)
    index.add(["", "", "?", "?", *["walk the park", "The park WALK"] * 5000], range(10_003, -1, -1))
    assert index.duplicates() == [sl.Duplicate(0, id, 1.0) for id in range(1, 10_000)]


def test_only_texts_that_pass_the_filter_are_paired(codes):
    index = sl.Index(codes)
    assert index.duplicates() == []
    index.add(["walk"] * 3, fields=[{"team": team} for team in "abb"])
    assert index.duplicates(where={"team": "b"}) == [sl.Duplicate(1, 2, 1.0)]
    assert index.duplicates(where={"team": "c"}) == []
