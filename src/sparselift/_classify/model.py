"""A trained classifier as tables, and its scores and probabilities. No scikit-learn is needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sparselift._classify.feature_map import FeatureMap
from sparselift._classify.labels import Labels
from sparselift._classify.results import Prediction
from sparselift._kernels import attribution, score
from sparselift._text.tokens import batches, pack
from sparselift._threads import map_threads, spans
from sparselift._types import Array, Float32Array, Float64Array, Int8Array, Int64Array

_FEW_TEXTS = 16
_BATCH_CHARS = 1 << 16  # Small, so that no thread waits long for the last batch.
_SCORES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Model:
    """A score is ``bias`` plus, over a text's features, value × ``scales[row]`` × ``table[row]``.

    ``outlier_score`` is that of "none of these", whose probability the classes share evenly.
    """

    features: FeatureMap
    labels: Labels
    table: Int8Array
    scales: Float32Array
    bias: Float32Array
    outlier_score: float
    text_column: str | list[str] | None = None  # Where the command found the training texts.
    min_confidence: float | None = None  # The default of ``classify``.
    # The sorted ``text_keys`` of the training texts.
    fingerprints: Int64Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def _each_batch(
        self, job: Callable[[Array, Array], Array], texts: list[str], n_jobs: int
    ) -> Array:
        if len(texts) <= _FEW_TEXTS:
            return job(*pack(texts))
        none = job(*pack([]))
        answers = np.empty((len(texts), *none.shape[1:]), none.dtype)

        def fill(batch: slice) -> None:
            answers[batch] = job(*pack(texts[batch]))

        map_threads(fill, batches(texts, _BATCH_CHARS), n_jobs)
        return answers

    def _score(self, chars: Array, offsets: Array) -> Array:
        return score.score(self.features.arrays, self.table, self.scales, self.bias, chars, offsets)

    def scores(self, texts: list[str], n_jobs: int) -> Float32Array:
        """An array of shape (n_texts, n_columns)."""
        return self._each_batch(self._score, texts, n_jobs)

    def predict(self, texts: list[str], n_jobs: int) -> Array:
        return self._each_batch(
            lambda *text: self.labels.of_scores(self._score(*text)), texts, n_jobs
        )

    def probabilities(self, scores: Float32Array) -> Float64Array:
        """An array of shape (n_texts, n_classes)."""
        logits = scores.astype(np.float64)
        if self.labels.several:
            return np.exp(-np.logaddexp(0, -logits))
        if self.labels.n_columns == 1:
            return np.exp(-np.logaddexp(0, np.hstack([logits, -logits])))
        top = np.maximum(logits.max(axis=1, keepdims=True), self.outlier_score)
        powers = np.exp(logits - top) + np.exp(self.outlier_score - top) / scores.shape[1]
        return powers / powers.sum(axis=1, keepdims=True)

    def coverage(self, texts: list[str], n_jobs: int) -> Array:
        return self._each_batch(
            lambda *text: attribution.coverage(self.features.arrays, *text), texts, n_jobs
        )

    def classify(
        self, texts: list[str], min_confidence: float | None, k: int, n_jobs: int
    ) -> list[Prediction]:
        """A prediction for each text, with its ``k`` likeliest labels."""
        min_confidence = self.min_confidence if min_confidence is None else min_confidence
        return [
            p
            for part in spans(len(texts), max(1, _SCORES_AT_ONCE // len(self.bias)))
            for p in self._classify(texts[part], min_confidence, k, n_jobs)
        ]

    def _classify(
        self, texts: list[str], min_confidence: float | None, k: int, n_jobs: int
    ) -> list[Prediction]:
        chances = self.probabilities(self.scores(texts, n_jobs))
        coverage, values = self.coverage(texts, n_jobs), self._values
        if not self.labels.several:
            counts = chances.max(axis=1) >= (min_confidence or 0)
        elif min_confidence is None:
            counts = (chances > 0.5).sum(axis=1)
        else:
            counts = (chances >= min_confidence).sum(axis=1)
        counts = counts * (coverage > 0)
        order = _ranked(chances, max(k, int(counts.max(initial=0))))
        rows = zip(
            values[order].tolist(),
            np.take_along_axis(chances, order, axis=1).tolist(),
            counts.tolist(),
            coverage.tolist(),
            strict=True,
        )
        return [
            Prediction(
                ranked[0] if count else None,
                odds[0],
                tuple(ranked[:count]),
                tuple(zip(ranked[:k], odds[:k], strict=True)),
                known,
            )
            for ranked, odds, count, known in rows
        ]

    @cached_property
    def _values(self) -> Array:
        return np.fromiter(self.labels.values, object)


def padded(weights: Array) -> Int8Array:
    """Whole-number weights as a table that the kernels can read in full steps."""
    width = -(-weights.shape[1] // score.COLUMN_STEP) * score.COLUMN_STEP
    table = np.zeros((len(weights), width), np.int8)
    table[:, : weights.shape[1]] = weights
    return table


def _ranked(chances: Array, k: int) -> Array:
    """The columns of each row's ``k`` largest entries, in falling order. Ties keep theirs."""
    if k > 8:
        return np.argsort(-chances, axis=1, kind="stable")[:, :k]
    left, rows, picks = chances.copy(), np.arange(len(chances)), []
    for _ in range(min(k, chances.shape[1])):
        picks.append(left.argmax(axis=1))
        left[rows, picks[-1]] = -1
    return np.stack(picks, axis=1)
