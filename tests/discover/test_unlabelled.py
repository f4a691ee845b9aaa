import csv
import warnings
from itertools import combinations

import numpy as np
import pytest

import sparselift as sl

WORDS = {
    "post": ["parcel", "delivery", "tracking", "shipping", "courier", "warehouse", "postman"],
    "food": ["oven", "recipe", "baking", "sugar", "flour", "butter", "yeast"],
}
FEW = [" ".join(some) for words in WORDS.values() for some in combinations(words[:4], 2)]
LABELS = ["post"] * 6 + ["food"] * 6
UNSEEN = ["courier warehouse", "postman courier", "flour butter", "yeast flour"]


@pytest.fixture
def pool():
    """Only these show what the words of ``UNSEEN`` go with, since the models here have no codes."""
    return [" ".join(some) for words in WORDS.values() for some in combinations(words, 3)]


@pytest.mark.parametrize("form", [str, lambda label: (label, "any")])
def test_words_that_only_unlabelled_texts_have_are_learnt(pool, form, tmp_path):
    labels = list(map(form, LABELS))
    model = sl.Classifier(None).fit(FEW, labels, unlabelled=pool)
    model.save(tmp_path / "m.model")
    answers = sl.load(tmp_path / "m.model").classify(UNSEEN)
    assert [set(a.labels) - {"any"} for a in answers] == [{"post"}] * 2 + [{"food"}] * 2
    assert model.assessment_.texts == len(FEW)
    alone = sl.Classifier(None, n_jobs=1).fit(FEW, labels, unlabelled=iter(pool[::-1]))
    np.testing.assert_allclose(alone.predict_proba(UNSEEN), model.predict_proba(UNSEEN), atol=1e-6)


def test_guesses_do_not_carry_held_out_labels_into_the_estimate():
    """The labels are random, and each text has near-copies that would be given its label."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(10**6, size=4)) + " alike" for _ in range(120)]
    copies = [f"{text} {extra}" for text in texts for extra in "abc"]
    with warnings.catch_warnings(action="ignore"):
        model = sl.Classifier(None).fit(texts, rng.integers(4, size=120), unlabelled=copies)
    assert model.assessment_.accuracy < 0.4


def test_a_teacher_decides_what_the_words_cannot():
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("bdgkmprsaeiou"), 4)) for _ in range(40)]
    texts, labels = [f"all about {name}" for name in names], np.arange(40) % 2

    def teacher(some):
        kinds = [names.index(text.split()[-1]) % 2 for text in some]
        return np.eye(8)[kinds] + rng.normal(size=(len(some), 8)) / 10

    pool = [f"{start} {name}" for name in names[10:] for start in names[:10]]
    model = sl.Classifier(None).fit(texts[:10], labels[:10], unlabelled=pool, teacher=teacher)
    assert model.score(texts[10:], labels[10:]) > 0.9


@pytest.mark.parametrize(
    "others", [[], ["", " "], [text.upper() for text in FEW], ["ᚠᚢᚦ ᛗᛚᛜ", "ᚠᚢᚦ"]]
)
def test_texts_that_teach_nothing_change_nothing_and_say_so(others):
    with pytest.warns(UserWarning, match="none was used"):
        model = sl.Classifier(None).fit(FEW, LABELS, unlabelled=others)
    expected = sl.Classifier(None).fit(FEW, LABELS).predict_proba(UNSEEN)
    np.testing.assert_array_equal(model.predict_proba(UNSEEN), expected)


def test_one_label_a_class_is_enough(pool):
    model = sl.Classifier().fit(["parcel delivery", "oven recipe"], [0, 1], unlabelled=pool)
    assert model.predict(UNSEEN).tolist() == [0, 0, 1, 1]


def test_what_is_ignored_is_not_learnt_from_unlabelled_texts(pool):
    model = sl.Classifier(None, ignore=["courier"]).fit(FEW, LABELS, unlabelled=pool)
    assert "courier" not in model.describe("post", n=50).words
    assert "postman" in model.describe("post", n=50).words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher": len}, "Give some as well"),
        ({"unlabelled": "text"}, "not one string"),
        ({"unlabelled": ["a", None]}, "Row 1 of unlabelled"),
        ({"unlabelled": ["parcel delivery tracking"], "teacher": len}, "row of numbers"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(sl.InputError, match=message):
        sl.Classifier(None).fit(FEW, LABELS, **options)


@pytest.mark.parametrize("same_file", [True, False])
def test_the_command_takes_another_file_or_the_same_files_blank_rows(
    cli, pool, tmp_path, same_file
):
    data, other, model = (tmp_path / name for name in ("data.csv", "other.csv", "m.model"))
    with data.open("w", newline="") as file:
        blank = [(text, "") for text in pool] if same_file else []
        csv.writer(file).writerows([("text", "label"), *blank, *zip(FEW, LABELS, strict=True)])
    other.write_text("\n".join(["text", *pool]))
    done = cli(
        "train", data, "-o", model, "--codes", "none", "--unlabelled", data if same_file else other
    )
    assert "of 70 unlabelled texts" in done.err
    assert "warning" not in done.err
    assert sl.load(model).predict(UNSEEN).tolist() == ["post", "post", "food", "food"]
    assert cli("train", data, "-o", model, "--teacher", "x").code == 2
