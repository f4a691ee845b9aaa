import pickle
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import sparselift as sl

WORDS = ["good", "bad", "not", "film", "very", "void"]


def table(dim):
    matrix = np.random.default_rng(dim).normal(size=(len(WORDS), dim)) * 3
    matrix[-1] = 0
    return sl.Vectors(WORDS, matrix)


def convolve(a, b):
    return np.array([sum(a[j] * b[(i - j) % len(a)] for j in range(len(a))) for i in range(len(a))])


def reference(vectors, text, ngrams, composition, combine):
    dim = vectors.matrix.shape[1]
    unit = {
        w: v / (np.linalg.norm(v) or 1)
        for w, v in zip(vectors.words, vectors.matrix.astype(float), strict=True)
    }
    tokens = [unit.get(word, np.zeros(dim)) for word in text.split()]
    blocks = np.zeros((ngrams, dim))
    for k in range(1, ngrams + 1):
        join, scale = (convolve, 1 / k)
        if composition == "product":
            join, scale = np.multiply, dim ** ((k - 1) / 2) / k
        for start in range(len(tokens) - k + 1):
            blocks[k - 1] += scale * reduce(join, tokens[start : start + k])
    return blocks.ravel() if combine == "concat" else blocks.sum(axis=0)


@given(
    texts=st.lists(st.lists(st.sampled_from([*WORDS, "unknown"]), max_size=9).map(" ".join)),
    dim=st.sampled_from([1, 4, 7]),
    ngrams=st.integers(1, 5),
    composition=st.sampled_from(["product", "convolution"]),
    combine=st.sampled_from(["concat", "sum"]),
)
def test_rows_follow_the_definition(texts, dim, ngrams, composition, combine):
    vectors = table(dim)
    encoder = sl.DiscEncoder(vectors, ngrams=ngrams, composition=composition, combine=combine)
    rows = encoder.transform(texts)
    assert rows.dtype == np.float32
    assert rows.shape == (len(texts), len(encoder.get_feature_names_out()))
    for row, text in zip(rows, texts, strict=True):
        wanted = reference(vectors, text, ngrams, composition, combine)
        np.testing.assert_allclose(row, wanted, rtol=1e-4, atol=1e-4)


def test_a_long_text_keeps_its_precision():
    vectors, times = table(8), 100_000
    encoder = sl.DiscEncoder(vectors, ngrams=2)
    once, twice = (
        reference(vectors, "very good film " * n, 2, "product", "concat") for n in (1, 2)
    )
    row = encoder.transform(["very good film " * times])[0]
    np.testing.assert_allclose(row, once + (times - 1) * (twice - once), rtol=5e-5)


def test_threads_do_not_change_the_rows():
    texts = [" ".join(words) for words in np.random.default_rng(0).choice(WORDS, (9000, 12))]
    one, many = (sl.DiscEncoder(table(5), n_jobs=n).transform(texts) for n in (1, 3))
    np.testing.assert_array_equal(one, many)


def test_bigrams_let_a_pipeline_learn_negation():
    texts, labels = ["good", "bad", "not good", "not bad"], [1, 0, 0, 1]
    model = make_pipeline(sl.DiscEncoder(sl.Vectors.random(WORDS, 64)), LogisticRegression(C=1e3))
    model = pickle.loads(pickle.dumps(clone(model).fit(texts, labels)))
    assert model.predict(texts).tolist() == labels


@pytest.mark.parametrize(
    "options", [{"ngrams": 0}, {"ngrams": 1.5}, {"composition": "sum"}, {"combine": "mean"}]
)
def test_impossible_options_are_named(options):
    with pytest.raises(sl.InputError, match=next(iter(options))):
        sl.DiscEncoder(table(4), **options).transform(["good"])


def test_a_bare_string_and_a_path_are_refused():
    with pytest.raises(sl.InputError, match="not one string"):
        sl.DiscEncoder(table(4)).transform("good film")
    with pytest.raises(sl.InputError, match=r"Vectors\.read"):
        sl.DiscEncoder("glove.txt").transform(["good"])
