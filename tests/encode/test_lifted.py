"""``LiftEncoder`` and its kernel, against dense NumPy."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sparselift as sl

WORDS = [f"w{i}" for i in range(12)]
texts = st.lists(st.lists(st.sampled_from([*WORDS, "unknown"]), max_size=9).map(" ".join))


def random_codes(k=70):
    rng = np.random.default_rng(k)
    weights = rng.uniform(0.1, 2, (len(WORDS), k)) * (rng.random((len(WORDS), k)) < 0.3)
    weights[0, -1] = 1
    return sl.Codes(WORDS, sp.csr_matrix(weights, dtype=np.float32), 0.5, None)


def plain_row(table, text, pooling, norm):
    codes = table[[WORDS.index(word) for word in text.split() if word in WORDS]]
    if not codes.any():
        return np.zeros(table.shape[1])
    row = getattr(np, pooling)(codes, axis=0)
    return row / np.linalg.norm(row, int(norm[1])) if norm else row


@given(
    texts,
    st.sampled_from([1, 63, 64, 65, 200]),
    st.booleans(),
    st.sampled_from(["sum", "mean", "max"]),
    st.sampled_from([None, "l1", "l2"]),
)
def test_rows_follow_the_definition(batch, k, weighted, pooling, norm):
    codes = random_codes(k)
    rows = sl.LiftEncoder(codes, weighted=weighted, pooling=pooling, norm=norm).transform(batch)
    table = (codes.matrix if weighted else codes.binary).toarray()
    expected = np.reshape([plain_row(table, text, pooling, norm) for text in batch], (-1, k))
    np.testing.assert_allclose(rows.toarray(), expected, rtol=1e-5)
    assert (type(rows), rows.dtype) == (sp.csr_matrix, np.float32)
    np.testing.assert_array_equal(rows.indices, expected.nonzero()[1])


def test_unweighted_rows_are_exactly_the_papers_sum():
    codes = sl.load("en-1")
    rows = [codes.words.index(word) for word in ["the", "dog", "did", "n't", "bite", "the", "dog"]]
    row = sl.LiftEncoder(weighted=False).transform(["The dog didn’t bite the DOG"])
    np.testing.assert_array_equal(row.toarray(), (codes.matrix[rows] > 0).sum(axis=0))


@pytest.mark.parametrize("pooling", ["sum", "mean", "max"])
def test_texts_without_a_known_word_are_rows_of_zeros(pooling):
    encoder = sl.LiftEncoder(random_codes(), pooling=pooling, norm="l2")
    rows = encoder.transform(["", "w0", " \0\ud800", "unknown"])
    assert (np.diff(rows.indptr) > 0).tolist() == [False, True, False, False]


def test_a_long_text_keeps_its_precision():
    codes = random_codes()
    row = sl.LiftEncoder(codes, pooling="mean").transform(["w0 " * 500_000])
    np.testing.assert_allclose(row.toarray(), codes.matrix[0].toarray(), rtol=1e-5)


@pytest.mark.parametrize("column", [tuple, iter, np.array, pd.Series, pl.Series])
def test_any_column_of_texts_will_do(column):
    encoder, batch = sl.LiftEncoder(random_codes()), ["w1 w2", "w3"]
    assert (encoder.transform(column(batch)) != encoder.transform(batch)).nnz == 0


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ("w1 w2", "not one string"),
        (pd.DataFrame({"text": ["w1"]}), "one column"),
        (["w1", float("nan")], "Row 1 of texts is nan"),
        ({"w1"}, "in order"),
        (None, "must be a list"),
    ],
)
def test_what_is_not_a_column_of_texts(batch, message):
    with pytest.raises(sl.InputError, match=message):
        sl.LiftEncoder(random_codes()).transform(batch)


@pytest.mark.parametrize(
    ("option", "value"),
    [("pooling", "min"), ("norm", "l3"), ("weighted", "no"), ("n_jobs", 0), ("codes", "de")],
)
def test_impossible_options_are_named(option, value):
    with pytest.raises(sl.InputError, match=f"{option}.*{value}"):
        sl.LiftEncoder(**{option: value}).transform(["tea"])


def test_clones_share_the_codes_and_pickles_give_the_same_rows():
    encoder = sl.LiftEncoder(random_codes(), pooling="max", norm="l1")
    rows = encoder.fit_transform(WORDS)
    assert clone(encoder).get_params() == encoder.get_params()
    assert (pickle.loads(pickle.dumps(encoder)).transform(WORDS) != rows).nnz == 0


def test_a_pickle_keeps_the_codes_of_a_file_and_set_params_changes_them(tmp_path):
    random_codes(5).save(tmp_path / "five.codes")
    encoder = sl.LiftEncoder(tmp_path / "five.codes")
    encoder.transform(WORDS)
    (tmp_path / "five.codes").unlink()
    copy = pickle.loads(pickle.dumps(encoder))
    assert copy.transform(WORDS).shape == (12, 5)
    assert copy.set_params(codes=random_codes(9)).transform(WORDS).shape == (12, 9)


def test_a_pipeline_knows_synonyms_and_names_its_features():
    pipeline = make_pipeline(sl.LiftEncoder(norm="l2"), LinearSVC())
    pipeline.fit(["dog cat horse", "piano guitar drum"], ["animal", "music"])
    assert pipeline.predict(["violin", "puppy"]).tolist() == ["music", "animal"]
    assert tuple(pipeline[:-1].get_feature_names_out()) == sl.load("en-1").names


@pytest.mark.parametrize("dense", [False, True])
def test_encoders_follow_scikit_learns_conventions(dense):
    vectors = sl.Vectors.random(["dog", "piano"], 4, random_state=np.random.RandomState(1))
    encoder, texts = sl.DiscEncoder(vectors) if dense else sl.LiftEncoder(), ["dog", "piano"]
    expected = encoder.transform(texts)
    for named in ({"texts": texts}, {"X": texts}):
        for rows in (encoder.fit(**named).transform(**named), encoder.fit_transform(**named)):
            assert (rows != expected).sum() == 0
    with config_context(transform_output="pandas"):
        assert make_pipeline(encoder, LinearSVC()).fit(texts, [0, 1]).predict(["piano"]) == [1]
        assert hasattr(encoder.fit_transform(texts), "columns") == dense
    framed = make_pipeline(encoder).set_output(transform="pandas")
    assert hasattr(framed.fit_transform(texts), "columns") == dense
