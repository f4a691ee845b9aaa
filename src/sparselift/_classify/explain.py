"""Why a model gave a text its score, and what speaks for each class."""

import numpy as np

from sparselift._classify.model import Model
from sparselift._classify.results import Explanation, Profile, Word
from sparselift._codes.codes import Concept
from sparselift._kernels import credit, features
from sparselift._text.tokens import pack, tokenise
from sparselift._types import Array

_CONCEPTS_A_WORD, _CONCEPTS_A_TEXT = 3, 10


def explain(model: Model, texts: list[str], label: int | None, n_jobs: int) -> list[Explanation]:
    """Explain the class at position ``label``, or else the likeliest of each text."""
    scores = model.scores(texts, n_jobs)
    chances = model.probabilities(scores)
    chosen = chances.argmax(axis=1).tolist() if label is None else [label] * len(texts)
    return [
        _explain(model, text, at, scores[i], float(chances[i, at]))
        for i, (text, at) in enumerate(zip(texts, chosen, strict=True))
    ]


def _column(model: Model, at: int) -> tuple[int, int]:
    """The column that scores a class, and its sign."""
    return (0, 2 * at - 1) if model.labels.n_columns < len(model.labels.classes) else (at, 1)


def _explain(model: Model, text: str, at: int, scores: Array, confidence: float) -> Explanation:
    column, sign = _column(model, at)
    facts, weights, (owners, concepts, gifts) = credit.credit(
        model.terms.lexicon, model.table, column, model.scales, pack([text])[0]
    )
    weights, gifts = sign * weights, sign * gifts
    names = () if model.terms.codes is None else model.terms.codes.names

    support = gifts * np.sign(weights)[owners]
    order = np.lexsort((-support, owners))
    place = np.arange(len(owners)) - np.searchsorted(owners, owners)
    best = order[(place < _CONCEPTS_A_WORD) & (support[order] > 0)]
    behind: list[list[Concept]] = [[] for _ in weights]
    for owner, concept, gift in zip(
        *(a[best].tolist() for a in (owners, concepts, gifts)), strict=True
    ):
        behind[owner].append(Concept(concept, names[concept], gift))
    words = tuple(
        Word(text[start:end], start, end, weight, bool(model.terms.seen[word]), tuple(reasons))
        for (start, end, word), weight, reasons in zip(
            facts.tolist(), weights.tolist(), behind, strict=True
        )
    )
    totals = np.bincount(concepts, gifts)
    return Explanation(
        text,
        model.labels.values[at],
        confidence,
        sign * float(scores[column]),
        sign * float(model.bias[column]),
        words,
        _concepts(model, totals, np.abs(totals), _CONCEPTS_A_TEXT),
    )


def _concepts(model: Model, weights: Array, merits: Array, n: int) -> tuple[Concept, ...]:
    names = () if model.terms.codes is None else model.terms.codes.names
    return tuple(Concept(i, names[i], float(weights[i])) for i in _best(merits, n))


def _best(merits: Array, n: int) -> list[int]:
    order = np.argsort(-merits, kind="stable")[:n]
    return order[merits[order] > 0].tolist()


def profiles(model: Model, positions: list[int], n: int) -> list[Profile]:
    """The ``n`` words and concepts with most weight for each of these classes.

    A word's weight includes its spelling and its code. It is divided by the word's rarity, so that
    a usual word comes before a rare synonym.
    """
    terms = model.terms
    tokens = tokenise(terms.words)
    firsts = np.minimum(tokens.indptr[:-1], len(tokens.rows) - 1)
    sum_rows = np.zeros(len(terms.words), np.int64)
    if terms.codes is not None:
        ids = terms.codes._vocabulary.match(tokens)[firsts]
        sum_rows[ids >= 0] = terms.lexicon.folded[ids[ids >= 0]]
    eligible = tokens.are_words()[firsts] & terms.seen[1:]

    def profile(at: int) -> Profile:
        column, sign = _column(model, at)
        weights = sign * model.scales * model.table[:, column]
        by_word = (weights[terms.word_rows] + weights[sum_rows] * (sum_rows > 0)) * eligible
        by_concept = weights[terms.concept_rows(features.SUM)]
        by_concept = by_concept + weights[terms.concept_rows(features.MAXIMUM)]
        words = tuple(terms.words[i] for i in _best(by_word / terms.weights[1:], n))
        return Profile(model.labels.values[at], words, _concepts(model, by_concept, by_concept, n))

    return [profile(at) for at in positions]
