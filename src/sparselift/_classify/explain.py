"""Why a model gave a text its score, and what speaks for each class."""

import numpy as np

from sparselift._classify.model import Model
from sparselift._classify.results import Explanation, Profile
from sparselift._classify.word import Word
from sparselift._codes.codes import Concept
from sparselift._kernels.attribution import attribute
from sparselift._text.tokens import pack, tokenise
from sparselift._types import Array, BoolArray, Float64Array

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
    chars, none = pack([text])[0], np.zeros(0, bool)
    tokens, weights, *_ = attribute(
        model.features.arrays, model.table, model.scales, column, chars, none, 0
    )
    behind, totals = _by_concept(model, column, sign, chars, sign * weights, weights != 0)
    seen = model.features.seen[tokens[:, 2]]
    facts = zip(tokens.tolist(), (sign * weights).tolist(), seen.tolist(), behind, strict=True)
    return Explanation(
        text,
        model.labels.values[at],
        confidence,
        sign * float(scores[column]),
        sign * float(model.bias[column]),
        tuple(Word(text[a:b], a, b, weight, known, why) for (a, b, _), weight, known, why in facts),
        _concepts(model, totals, np.abs(totals), _CONCEPTS_A_TEXT),
    )


def _by_concept(
    model: Model, column: int, sign: int, chars: Array, weights: Float64Array, listed: BoolArray
) -> tuple[list[tuple[Concept, ...]], Float64Array]:
    """The concepts that gave each token most of its weight, and what each gave the whole text."""
    features = model.features
    behind: list[tuple[Concept, ...]] = [()] * len(weights)
    if features.codes is None:
        return behind, np.zeros(0)
    concept_of, k = features.concept_of_row, features.n_concepts
    _, _, totals, (owners, rows, shares) = attribute(
        features.unfolded, model.table, model.scales, column, chars, listed, len(concept_of)
    )
    cells, merged = np.unique(owners * k + concept_of[rows], return_inverse=True)
    (owners, concepts), shares = (
        np.divmod(cells, k),
        sign * np.bincount(merged, shares).astype(float),
    )
    support = shares * np.sign(weights)[owners]
    order = np.lexsort((-support, owners))
    place = np.arange(len(owners)) - np.searchsorted(owners, owners)
    best = order[(place < _CONCEPTS_A_WORD) & (support[order] > 0)]
    for owner, at, share in zip(
        *(a[best].tolist() for a in (owners, concepts, shares)), strict=True
    ):
        behind[owner] += (Concept(at, features.codes.names[at], share),)
    return behind, sign * np.bincount(concept_of, totals).astype(float)


def _concepts(model: Model, weights: Array, merits: Array, n: int) -> tuple[Concept, ...]:
    names = () if model.features.codes is None else model.features.codes.names
    return tuple(Concept(i, names[i], float(weights[i])) for i in _best(merits, n))


def _best(merits: Array, n: int) -> list[int]:
    order = np.argsort(-merits, kind="stable")[:n]
    return order[merits[order] > 0].tolist()


def profiles(model: Model, positions: list[int], n: int) -> list[Profile]:
    """The ``n`` words and concepts with most weight for each of these classes.

    A word's weight includes its spelling and its code. It is divided by its IDF weight, so that
    a usual word comes before a rare synonym.
    """
    features, tokens = model.features, tokenise(model.features.words)
    firsts = np.minimum(tokens.indptr[:-1], len(tokens.rows) - 1)
    folded = np.full(len(features.words), -1)
    if features.codes is not None:
        ids = features.codes._vocabulary.match(tokens)[firsts]
        folded[ids >= 0] = features.arrays.folded[ids[ids >= 0]]
    eligible = tokens.are_words()[firsts] & features.seen[1:]
    whole = [block for block in features.blocks if block.by_concept and block.scope == "all"]

    def profile(at: int) -> Profile:
        column, sign = _column(model, at)
        weights = sign * model.scales * model.table[:, column]
        by_word = weights[features.word_rows].copy()
        for rows in filter(None, map(features.folded_rows.get, whole)):
            by_word[folded >= 0] += weights[rows][folded[folded >= 0]]
        by_concept = np.sum([weights[features.rows[block]] for block in whole], axis=0)
        words = tuple(
            features.words[i] for i in _best(by_word * eligible / features.weights[1:], n)
        )
        return Profile(model.labels.values[at], words, _concepts(model, by_concept, by_concept, n))

    return [profile(at) for at in positions]
