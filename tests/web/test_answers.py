import random
from collections import Counter

import numpy as np
import pytest

from sparselift._web.label.answers import Answers
from sparselift._web.label.corpus import Corpus
from sparselift._web.label.estimate import trend
from sparselift._web.label.journal import Event

TEXTS = [f"text {i}" for i in range(30)]


def played(corpus, *events):
    answers = Answers(corpus)
    for event in events:
        answers.play(event)
    return answers


def plain_reference(own, events):
    """Each text's labels, from the events that were not undone."""
    kept, labels = [], {text: {label} - {""} for text, label in zip(TEXTS, own, strict=True)}
    for event in events:
        kept = kept[:-1] if event.action == "undo" else [*kept, event]
    for event in kept:
        if event.action in ("ask", "bulk", "review"):
            labels |= dict.fromkeys(event.texts, frozenset(event.labels))
        elif event.action == "delete":
            labels = {text: names - set(event.labels) for text, names in labels.items()}
        elif event.action == "rename":
            old, new = event.labels
            labels = {t: {new if n == old else n for n in names} for t, names in labels.items()}
    return [labels[text] for text in TEXTS]


@pytest.mark.parametrize("seed", range(25))
def test_any_events_give_the_references_labels(seed):
    rng = random.Random(seed)
    own = rng.choices(["", "", "a", "b"], k=len(TEXTS))
    actions = ["ask", "ask", "bulk", "review", "skip", "create", "rename", "delete", "undo", "undo"]
    events = []
    for action in rng.choices(actions, k=60):
        labels = rng.sample("abcde", 2 if action == "rename" else rng.randint(1, 2))
        texts = rng.sample(TEXTS, {"bulk": 6, "ask": 1, "review": 1, "skip": 1}.get(action, 0))
        events.append(Event(action, tuple(labels), tuple(texts)))
    corpus = Corpus(TEXTS, own)
    answers = played(corpus, *events)
    assert [set(labels) for labels, _ in answers.by_row()] == plain_reference(own, events)
    assert +answers.tally == Counter(answers[at] for at in range(len(corpus)))
    assert all(answers.sample(corpus.n_reserved).values())

    fresh, undone = Answers(corpus), played(corpus, *events, *[Event("undo")] * len(events))
    assert (undone.by_row(), undone.pending) == (fresh.by_row(), fresh.pending)
    assert undone.classes() == fresh.classes()


def test_copies_are_one_text_and_keep_their_own_labels_until_it_is_answered():
    corpus = Corpus(
        ["Hi there", "hi  there ", " ", "HI THERE", "hi there"], ["a", "b", "c", "b", ""]
    )
    assert (corpus.texts, corpus.copies[0]) == (["Hi there"], 4)
    assert [labels for labels, _ in played(corpus).by_row()] == [(x,) for x in "abcbb"]
    answers = played(corpus, Event("rename", ("c", "d")), Event("review", ("e",), ("hi there",)))
    assert [labels for labels, _ in answers.by_row()] == [(x,) for x in "eedee"]


def test_names_that_a_reader_would_merge_are_one_class():
    events = Event("ask", ("Top up",), ("text 1",)), Event("ask", ("top UP",), ("text 2",))
    answers = played(
        Corpus(TEXTS), *events, Event("create", ("x",)), Event("rename", ("x", "TOP up"))
    )
    assert list(answers.classes()) == ["Top up"]
    answers.play(Event("rename", ("Top up", "top up")))
    assert set(answers.given().values()) == {("top up",)}


def test_the_order_of_texts_ignores_the_order_of_rows():
    assert Corpus(TEXTS).texts == Corpus(TEXTS[::-1]).texts != TEXTS


def test_the_sample_has_only_texts_that_chance_chose_and_that_were_judged_alone():
    corpus = Corpus(TEXTS)
    first, second, third, fourth, *_ = ((text,) for text in corpus.texts)
    answers = played(corpus, Event("bulk", ("a",), tuple(TEXTS)), Event("ask", ("b",), fourth))
    assert answers.sample(corpus.n_reserved) == {}
    assert answers.pending.find(1) == 0

    for event in (Event("ask", ("b",), first), Event("skip", (), second)):
        answers.play(event)
    assert answers.sample(corpus.n_reserved) == {0: ("b",)}

    for event in (Event("ask", ("a",), third), Event("review", ("a",), first)):
        answers.play(event)
    assert answers.sample(corpus.n_reserved) == {0: ("b",), 2: ("a",), 3: ("b",)}
    assert answers.given()[0] == answers.given()[1] == ("a",)


@pytest.mark.parametrize(
    ("n", "fixed", "broken", "expected"),
    [(12, 1, 0, "unclear"), (12, 0, 0, "unclear"), (100, 12, 3, "rising"), (400, 8, 7, "level")],
)
def test_the_trend_needs_evidence(n, fixed, broken, expected):
    before, after = np.ones((2, n), bool)
    before[:fixed] = after[n - broken :] = False
    assert trend(before, after) == expected
