"""The training texts as a sparse matrix, and many linear SVMs fitted to it at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from sparselift._classify.blocks import BLOCKS
from sparselift._classify.counting import BATCHES_AT_ONCE, idf
from sparselift._classify.feature_map import FeatureMap
from sparselift._kernels import design, svm
from sparselift._kernels.lanes import aligned_zeros
from sparselift._kernels.svm import LANES
from sparselift._text.tokens import batches, pack
from sparselift._threads import map_threads, spans
from sparselift._types import Array, BoolArray, Float32Array, Int64Array, UInt8Array

Tick = Callable[[], None]  # Called often, from any thread. It shows progress, or raises to stop.

ALL_ROWS = -2  # In place of a fold: hold nothing out.
_ENTRIES_AT_ONCE = 1 << 24  # Keeps a kernel call short enough for Ctrl-C.
_FOLD_TOLERANCE, _TOLERANCE = 0.1, 0.05  # Of the root mean square gradient.
_MOST_PASSES = 40
_SMOOTHING = 1.0
_SHRINK_BEYOND = 0.2  # A row this far outside every margin sits out some passes.
_CHECK_EVERY = 4
_SAMPLE = 256


@dataclass(frozen=True)
class Setting:
    """The prior: a variance for each block, and how far naive Bayes sets those of its features."""

    variances: tuple[float, ...]
    bayes: float


@dataclass(frozen=True)
class Lane:
    """One SVM: this column of the targets against the rest, without this fold."""

    setting: Setting
    fold: int
    column: int


@dataclass(frozen=True)
class Problem:
    """``targets`` has the shape (n_columns, n_texts).

    ``blocks`` has each feature's block, and ``scales`` multiplies that block's variance for it.
    """

    rows: svm.Design
    blocks: UInt8Array
    scales: Float32Array
    first_word: int
    targets: BoolArray
    costs: Float32Array
    folds: Int64Array

    @classmethod
    def of(
        cls,
        texts: list[str],
        features: FeatureMap,
        blocks: UInt8Array,
        targets: BoolArray,
        costs: Float32Array,
        folds: Int64Array,
        n_jobs: int,
    ) -> "Problem":
        rows, counts = _matrix(texts, features, n_jobs)
        scales, most = np.ones(features.n_rows, np.float32), 1.0
        for at, prior in enumerate(BLOCKS.values()):
            own = blocks == at
            if prior.idf_power and own.any():
                squares = idf(counts[own], len(texts)) ** prior.idf_power
                scales[own] = squares / np.average(squares, weights=counts[own])
            if prior.usual_square:
                growth = max(1, _mean_square(rows, own) / prior.usual_square)
                scales[own] /= growth
                most = max(most, growth)
        scales *= most
        return cls(rows, blocks, scales, features.word_rows.start, targets, costs, folds)

    def part(self, columns: Array, texts: Array) -> "Problem":
        """Only these columns and texts, and the features that those texts have."""
        indptr, rows, values = self.rows
        lengths = np.diff(indptr)
        entries = np.repeat(np.isin(np.arange(len(lengths)), texts), lengths)
        rows, used = rows[entries], np.zeros(len(self.blocks), bool)
        used[rows] = True
        numbers = (np.cumsum(used) - 1).astype(np.uint32)
        return Problem(
            svm.Design(
                np.concatenate([[0], lengths[texts].cumsum()]), numbers[rows], values[entries]
            ),
            self.blocks[used],
            self.scales[used],
            int(used[: self.first_word].sum()),
            self.targets[columns][:, texts],
            self.costs[texts],
            self.folds[texts],
        )

    def held_out(
        self, settings: Sequence[Setting], folds: Sequence[int], tick: Tick, n_jobs: int
    ) -> Array:
        """The scores of each fold's texts from SVMs that never saw them; zero for other texts.

        The shape is (n_settings, n_texts, n_columns).
        """
        scores = np.zeros((len(settings), len(self.costs), len(self.targets)), np.float32)
        jobs = list(product(folds, range(len(settings)), range(len(self.targets))))

        def run(group: slice) -> None:
            lanes = [Lane(settings[which], fold, column) for fold, which, column in jobs[group]]
            texts = np.flatnonzero(np.isin(self.folds, [lane.fold for lane in lanes]))
            found = svm.multiply(self.rows, texts, self.solve(lanes, _FOLD_TOLERANCE, tick))
            for at, (fold, which, column) in enumerate(jobs[group]):
                own = self.folds[texts] == fold
                scores[which, texts[own], column] = found[own, at]

        map_threads(run, spans(len(jobs), LANES), n_jobs)
        return scores

    def weights(self, setting: Setting, fold: int, tick: Tick, n_jobs: int) -> Array:
        """The weights learnt without one fold, of shape (n_features, n_columns)."""
        weights = np.empty((len(self.blocks), len(self.targets)), np.float32)

        def run(group: slice) -> None:
            lanes = [Lane(setting, fold, column) for column in range(group.start, group.stop)]
            weights[:, group] = self.solve(lanes, _TOLERANCE, tick)[:, : len(lanes)]

        map_threads(run, spans(len(self.targets), LANES), n_jobs)
        return weights

    def solve(self, lanes: Sequence[Lane], tolerance: float, tick: Tick) -> Array:
        """The weights of up to sixteen lanes, of shape (n_features, 16)."""
        n = len(self.costs)
        signed_costs = np.zeros((n, LANES), np.float32)
        for at, lane in enumerate(lanes):
            signed = np.where(self.targets[lane.column], self.costs, -self.costs)
            signed_costs[:, at] = signed * (self.folds != lane.fold)
        variances = self._variances(lanes, signed_costs)
        used = np.flatnonzero(signed_costs.any(axis=1))
        curvature, duals = np.zeros((2, n, LANES), np.float32)
        weights, slack = aligned_zeros(len(variances), LANES), np.zeros(n, np.float32)
        at_once = max(1, _ENTRIES_AT_ONCE * n // len(self.rows.features))
        for part in spans(len(used), at_once):
            svm.curvatures(self.rows, used[part], variances, curvature)
        state = signed_costs, variances, curvature, duals, weights, slack
        rng = np.random.default_rng(0)
        for done in range(_MOST_PASSES):
            order = rng.permutation(
                used if done % _CHECK_EVERY == 1 else used[slack[used] < _SHRINK_BEYOND]
            )
            for part in spans(len(order), at_once):
                svm.descend(self.rows, order[part], *state)
                tick()
            active = slack[slack < 0]
            if done and np.square(active).sum() <= tolerance**2 * len(active):
                break
        return weights

    def _variances(self, lanes: Sequence[Lane], signed_costs: Array) -> Array:
        """Each feature's prior variance in each lane.

        Naive Bayes lends more to a term that is far commoner on one side (Wang and Manning, 2012).
        """
        by_block, bayes = (
            np.zeros((len(BLOCKS), LANES), np.float32),
            np.zeros(LANES, np.float32),
        )
        for at, lane in enumerate(lanes):
            by_block[:, at], bayes[at] = lane.setting.variances, lane.setting.bayes
        variances = aligned_zeros(len(self.blocks), LANES)
        np.take(by_block, self.blocks, axis=0, out=variances, mode="clip")
        variances *= self.scales[:, None]
        if bayes.any():
            sides = []
            for side in (signed_costs > 0, signed_costs < 0):
                counts = aligned_zeros(*variances.shape)
                svm.count_features(self.rows, side.astype(np.float32), counts)
                counts = counts[self.first_word :]
                counts += _SMOOTHING
                counts /= counts.sum(axis=0, dtype=np.float64).astype(np.float32)
                sides.append(counts)
            ratios = np.divide(sides[0], sides[1], out=sides[0])
            np.square(np.log(ratios, out=ratios), out=ratios)
            ratios *= bayes
            ratios += 1 - bayes
            variances[self.first_word :] *= ratios
        return variances


def _mean_square(rows: svm.Design, own: Array) -> float:
    """The mean squared length of some features, over a sample of the texts."""
    indptr, columns, values = rows
    texts = range(0, len(indptr) - 1, 1 + len(indptr) // _SAMPLE)
    entries = (slice(indptr[i], indptr[i + 1]) for i in texts)
    return float(np.mean([np.square(values[at][own[columns[at]]]).sum() for at in entries]))


def _matrix(texts: list[str], features: FeatureMap, n_jobs: int) -> tuple[svm.Design, Array]:
    """The features of all texts, and how many texts have each."""
    arrays, n_rows, parts = features.arrays, features.n_rows, batches(texts)

    def features_of(batch: slice) -> tuple[Array, Array, Array]:
        return design.feature_rows(arrays, *pack(texts[batch]), n_rows)

    rows, values = np.empty(0, np.uint32), np.empty(0, np.float32)
    lengths, counts = [np.zeros(1, np.int64)], np.zeros(n_rows, np.int64)
    for group in spans(len(parts), BATCHES_AT_ONCE):
        some_lengths, *pieces = zip(*map_threads(features_of, parts[group], n_jobs), strict=True)
        lengths += some_lengths
        for whole, some in zip((rows, values), pieces, strict=True):
            # Growing in place means that the matrix is never held twice.
            start = len(whole)
            whole.resize(start + sum(map(len, some)), refcheck=False)
            np.concatenate(some, out=whole[start:])
        for some_rows in pieces[0]:
            counts += np.bincount(some_rows, minlength=n_rows)
    return svm.Design(np.concatenate(lengths).cumsum(), rows, values), counts
