"""The feature, scoring and explaining kernels against plain Python."""

from collections import Counter, defaultdict
from math import log, sqrt
from unicodedata import normalize

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import sparselift as sl
from sparselift._classify.blocks import PRIORS, Block, Prior
from sparselift._classify.calibrate import Calibration
from sparselift._classify.counting import find_features
from sparselift._classify.explain import explain
from sparselift._classify.labels import Labels
from sparselift._classify.tables import make_model
from sparselift._kernels import design
from sparselift._text.tokens import pack, split, tokenise

WORDS = [
    "good",
    "Bad",
    "BAD",
    "not",
    "but",
    "film",
    "zzq9",
    "é",
    "字",
    ",",
    "!",
    "isn't",
    "ab" * 20,
]
NEGATIONS, PAUSES = {"not", "n't"}, {",", "!"}
PHRASES = {phrase: at for at, phrase in enumerate(sl.load("en").phrases)}
texts = st.lists(st.sampled_from(WORDS), max_size=80).map(" ".join)


def plain_features(text, features):
    """Each feature by name, from the rules in the kernels' docstrings."""
    tokens, codes = split([text])[0], features.codes
    cased = [text[start:end] for start, end in tokenise([text]).spans(0)]
    weight = defaultdict(
        lambda: features.weights[0], zip(features.words, features.weights[1:], strict=True)
    )
    counts, found, peaks = Counter(tokens), Counter({"bias": 1.0}), Counter()
    length = sqrt(sum(((1 + log(n)) * weight[word]) ** 2 for word, n in counts.items()))
    but = max((i for i, word in enumerate(tokens) if word == "but"), default=0)
    shares = [
        (1 + log(counts[word])) / counts[word] / length * (0.4 if but - 40 <= i < but else 1)
        for i, word in enumerate(tokens)
    ]
    tops, scope, parts = [], 0, []
    for i, word in enumerate(tokens):
        amount, padded = shares[i] * weight[word], f" {normalize('NFD', word)[:24]} "
        found["word", word] += amount
        grams = [padded[a : a + n] for n in range(2, 6) for a in range(len(padded) - n + 1)]
        for gram in grams:
            found["gram", gram] += amount / sqrt(len(grams))
        if any(map(str.isupper, cased[i][1:])) or (i and cased[i][0].isupper()):
            found["style", any(map(str.isupper, cased[i][1:]))] += amount
        before = max(shares[i], shares[max(i - 1, 0)])
        found["pair", tokens[i - 1] if i else None, word] += before
        for j in range(max(i - 3, 0), i - 1):
            found["skip", frozenset((tokens[j], word))] += max(shares[i], shares[j])
        plain = word not in NEGATIONS | PAUSES | {"but"}
        sums = ["sum"] + ["negated"] * (plain and scope > 0) + ["opening"] * (i < 3)
        scope = scope - 1 if plain else 4 * (word in NEGATIONS)
        code = codes.matrix[codes._rows[word]] if word in codes._rows else None
        tops.append(None if code is None else code.indices[code.data.argmax()])
        if code is None:
            continue
        parts.append(shares[i] * code)
        if i and (pair := f"{tokens[i - 1]} {word}") in PHRASES:
            parts.append(shares[i] * codes._phrases.matrix[PHRASES[pair]])
        if i and tops[i - 1] is not None:
            found["tops", tops[i - 1], tops[i]] += before
        for concept, value in zip(code.indices, code.data / np.linalg.norm(code.data), strict=True):
            peaks[concept] = max(peaks[concept], weight[word] * value)
            for name in sums:
                found[name, concept] += amount * value
    size = sqrt(sum(value**2 for value in peaks.values()))
    found.update({("max", concept): value / size for concept, value in peaks.items()})
    norms = [np.linalg.norm(part.data) for part in parts]
    norm = sqrt(0.9 * sum(x**2 for x in norms) + 0.1 * sum(norms) ** 2)
    for part in parts:
        for concept, value in zip(part.indices, part.data / norm, strict=True):
            found["sentence", concept] += value
    return found


def matrix(batch, features):
    lengths, rows, values = design.feature_rows(features.arrays, *pack(batch), features.n_rows)
    return sp.csr_matrix(
        (values, rows, np.append(0, lengths.cumsum())), (len(batch), features.n_rows)
    )


@settings(max_examples=30)
@given(st.lists(texts, min_size=1, max_size=4))
def test_features_equal_the_plain_ones_up_to_their_order(batch):
    features, _ = find_features(batch, sl.load("en"), tuple(PRIORS), 10_000, 1)
    plain = [plain_features(text, features) for text in batch]
    names = list({name for row in plain for name in row})
    expected = np.array([[row[name] for name in names] for row in plain])
    found = matrix(batch, features)
    np.testing.assert_allclose((found @ found.T).toarray(), expected @ expected.T, rtol=1e-4)
    assert np.diff(found.indptr).tolist() == [len(row) for row in plain]


@pytest.mark.parametrize("n_classes", [3, 17, 33, 49, 77, 100])
@settings(max_examples=5)
@given(batch=st.lists(texts, min_size=1, max_size=4))
def test_folded_tables_give_the_product_and_explanations_add_up(n_classes, batch):
    features, _ = find_features(
        ["not a good film, but BAD", "zzq ab 字"], sl.load("en"), tuple(PRIORS), 10_000, 1
    )
    rng = np.random.default_rng(n_classes)
    weights = rng.normal(size=(features.n_rows, n_classes)).astype(np.float32)
    offsets = rng.normal(size=n_classes)
    expected = 2 * matrix(batch, features) @ weights + offsets
    labels = Labels(np.arange(n_classes), "single")
    model = make_model(
        features, ["not a good film"], labels, weights, Calibration(2.0, offsets, 0.0)
    )
    scores = model.scores(batch, 1)
    np.testing.assert_allclose(scores, expected, atol=0.03 * np.abs(expected).max())
    for row, explanation in zip(scores, explain(model, batch, n_classes - 1, 1), strict=True):
        total = explanation.bias + sum(word.weight for word in explanation.words)
        assert total == pytest.approx(row[-1], abs=1e-3)


def test_only_the_commonest_features_are_kept():
    features, _ = find_features(["one two two", "two three", "two one"], None, tuple(PRIORS), 8, 1)
    assert [word for word, seen in zip(features.words, features.seen[1:], strict=True) if seen] == [
        "two",
        "one",
    ]
    assert len(features.keys) == 8


def test_a_block_that_is_added_in_one_place_is_trained_saved_and_explained(monkeypatch, tmp_path):
    """Only the two words six apart tell the class, and no usual block reaches that far."""
    monkeypatch.setitem(PRIORS, Block("skip pairs", low=6, high=6), Prior((20, 20, 20, 20)))
    ends = [(a, b) for a in ("red", "blue") for b in ("cat", "dog")]
    rows = [f"{a} 1 2 3 4 5 {b}" for a, b in ends]
    sl.Classifier(None).fit(rows, [0, 1, 1, 0]).save(tmp_path / "model")
    monkeypatch.undo()
    model = sl.load(tmp_path / "model")
    assert model.predict(rows).tolist() == [0, 1, 1, 0]
    assert {word.text for word in model.explain(rows, top=2)[0].words} == {"red", "cat"}
