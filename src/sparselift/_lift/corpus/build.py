"""``lift_corpus``: check the options, ask the teacher, and run the stages of training."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from sparselift._checks import as_seed, as_texts, whole_number
from sparselift._codes.basis import Basis
from sparselift._codes.bundled import CodesSource, resolve_codes
from sparselift._codes.codes import Codes
from sparselift._codes.phrases import Phrases
from sparselift._errors import InputError
from sparselift._lift.corpus import concepts, dense, loss, sparse
from sparselift._lift.corpus.entries import Corpus, read_corpus
from sparselift._lift.teacher import Teacher, ask
from sparselift._store.progress import Report, progress_line
from sparselift._threads import single_threaded_blas, thread_count
from sparselift._types import Float32Array, FloatArray, Int64Array

MOST_NEW_CONCEPTS = 4096
_WORDS_ASKED, _COMMON_WORDS, _TYPICAL_WORDS = 50_000, 20_000, 5000
_EXTRA_CONCEPTS = 16
_FAINTEST_PHRASE = 0.02  # Of a typical word's length.
# A teacher leans on a text's rarest words. Classifiers do better if the weights are more even.
_EVENNESS = 0.7


def lift_corpus(
    texts: Iterable[str],
    teacher: Teacher,
    *,
    codes: CodesSource = "en",
    n_concepts: int | None = None,
    random_state: int = 0,
    n_jobs: int = -1,
    progress: bool | None = None,
) -> Codes:
    """Adapt codes to a domain, so that their sum over a text follows a sentence transformer.

    Words and pairs of words that occur four times get codes if they had none. Only training needs
    the teacher, and nearly all of the time is the teacher's.

    Parameters
    ----------
    texts : list of str
        At least 200 different texts of the domain, and better thousands. They need no labels.
    teacher : str, path or function
        A sentence-transformers model, which needs the extra ``distil``; or a function from a list
        of texts to an array with a row for each.
    codes : "en", path or Codes, default="en"
        The codes to start from. All of their words and phrases are kept.
    n_concepts : int, optional
        Find this many new concepts, which takes some 100,000 texts to do well. By default the
        concepts and their names stay, and only the words and phrases of the texts change.
    random_state : int, default=0
    n_jobs : int, default=-1
        Threads for lifting; -1 is all cores.
    progress : bool, optional
        Show progress on standard error. By default, only if that is a terminal.

    Examples
    --------
    >>> codes = lift_corpus(tickets, "all-MiniLM-L6-v2")  # doctest: +SKIP
    >>> Classifier(codes).fit(texts, labels)  # doctest: +SKIP
    """
    if n_concepts is not None:
        n_concepts = whole_number("n_concepts", n_concepts, least=1, most=MOST_NEW_CONCEPTS)
    seed, base = as_seed(random_state), resolve_codes(codes)
    thread_count(n_jobs)
    with progress_line("Learning", progress) as report:
        report("counting words and phrases")
        corpus = read_corpus(as_texts(texts), base)
        targets = _targets(ask(teacher, corpus.texts, report))
        run = _Run(corpus, base, targets, np.random.default_rng(seed), report)
        if n_concepts is None:
            with single_threaded_blas():
                return run.adapt()
        asked = np.argsort(-run.frequencies(), kind="stable")
        asked = asked[(np.arange(len(asked)) < _WORDS_ASKED) | (asked >= len(base))]
        alone = ask(teacher, [corpus.words[word] for word in asked], report)
        with single_threaded_blas():
            return run.lift_anew(asked, alone, n_concepts, seed, n_jobs)


def _targets(vectors: Float32Array) -> Float32Array:
    """The teacher's vectors, centred and of length 1. It works in place."""
    for _ in range(2):
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-20)[:, None]
        if not np.ptp(vectors, axis=0).max() > 1e-5:
            raise InputError("The teacher gives every text the same vector, which teaches nothing.")
        vectors -= vectors.mean(axis=0, dtype=np.float64)
    return vectors


@dataclass(frozen=True)
class _Run:
    """One training. Its matrices have a row for each entry of the corpus: words, then phrases."""

    corpus: Corpus
    base: Codes
    targets: Float32Array
    rng: np.random.Generator
    report: Report

    @property
    def passes(self) -> int:
        return int(np.clip(200_000 // len(self.targets), 1, 8))

    def frequencies(self) -> Float32Array:
        """The mean of each word's share of the corpus and its old share."""
        counts = self.corpus.counts[: len(self.corpus.words)]
        old = np.pad(self.base.frequencies, (0, len(counts) - len(self.base)))
        return ((counts / counts.sum() + old) / 2).astype(np.float32)

    def adapt(self) -> Codes:
        base, n = self.base, len(self.corpus.words)
        words, phrases = base.matrix.copy(), base._entries[len(base) :]
        words.resize(n, words.shape[1])
        phrases.resize(len(self.corpus.pairs), words.shape[1])
        lengths = sparse.row_lengths(matrix := sp.vstack([words, phrases], format="csr"))
        unit = self._unit(lengths)
        matrix = sparse.with_lengths(matrix, self._powered(lengths / unit, 1 / _EVENNESS))
        matrix = self._tuned(matrix, np.maximum(np.diff(matrix.indptr), self._sizes()))
        return self._codes(matrix, unit, base.error, base._basis, base.names)

    def lift_anew(
        self, asked: Int64Array, alone: Float32Array, n_concepts: int, seed: int, n_jobs: int
    ) -> Codes:
        corpus, base, report = self.corpus, self.base, self.report
        passes, starts = max(3, self.passes), _targets(alone.copy())
        units = dense.train_vectors(
            corpus, base, self.targets, asked, starts, passes, self.rng, report
        )
        lengths = np.ravel(loss.lengths(units))
        lengths /= self._unit(lengths)
        units = concepts.with_old_codes(units, base)
        units /= loss.lengths(units)
        # Half of a word's importance comes from the world outside the corpus.
        uses = corpus.counts.astype(np.float32)
        uses[: len(corpus.words)] = self.frequencies() * uses[: len(corpus.words)].sum()
        importance = uses * self._powered(lengths, _EVENNESS) ** 2
        matrix, basis, error = concepts.lift_entries(
            units, importance, n_concepts, seed, n_jobs, report
        )
        basis = concepts.extendable(basis, units, asked, alone, base)
        del units
        matrix = sparse.with_lengths(sparse.pruned(matrix, self._sizes()), lengths)
        matrix = self._tuned(matrix, self._sizes())
        rare = np.median(sparse.row_lengths(matrix[asked[-256:]]))
        return self._codes(matrix, 1.0, error, concepts.at_length(basis, alone, float(rare)), None)

    def _sizes(self) -> Int64Array:
        """How many concepts each entry may have. Common ones get more."""
        n = len(self.corpus.words)
        word_counts, phrase_counts = np.split(self.corpus.counts, [n])
        common = word_counts >= 3
        common[: len(self.base)] |= self.base._ranks < _COMMON_WORDS
        return np.r_[np.where(common, 48, 20), np.where(phrase_counts >= 20, 32, 16)]

    def _unit(self, lengths: FloatArray) -> float:
        """The length of a typical word."""
        known = self.corpus.counts[: len(self.base)]
        typical = np.argsort(-known, kind="stable")[: min(_TYPICAL_WORDS, np.count_nonzero(known))]
        return float(np.median(lengths[typical] if len(typical) else lengths[: len(known)]))

    def _powered(self, lengths: FloatArray, power: float) -> FloatArray:
        n = len(self.corpus.words)
        return np.r_[lengths[:n] ** power, lengths[n:]]

    def _tuned(self, matrix: sp.csr_matrix, sizes: Int64Array) -> sp.csr_matrix:
        """The codes after tuning those of the corpus, with the words' weights evened out."""
        seen, unseen = np.flatnonzero(self.corpus.counts), np.flatnonzero(self.corpus.counts == 0)
        data = self.corpus.bags[:, seen], self.targets
        codes = matrix[seen]
        for _ in range(1 + (self.passes > 1)):
            codes = sparse.widened(codes, *data, _EXTRA_CONCEPTS, self.rng, self.report)
            trace = codes * np.float32(1e-3)  # So that no word ends without a code.
            sparse.tune(codes, *data, self.passes, self.rng, self.report)
            codes = sparse.pruned(codes + trace, sizes[seen])
        matrix = sp.vstack([codes, matrix[unseen]], format="csr")[np.argsort(np.r_[seen, unseen])]
        return sparse.with_lengths(matrix, self._powered(sparse.row_lengths(matrix), _EVENNESS))

    def _codes(
        self,
        matrix: sp.csr_matrix,
        unit: float,
        error: float,
        basis: Basis | None,
        names: tuple[str, ...] | None,
    ) -> Codes:
        corpus, n = self.corpus, len(self.corpus.words)
        kept = np.flatnonzero(sparse.row_lengths(matrix[n:]) > _FAINTEST_PHRASE)
        matrix = matrix * np.float32(unit)
        phrases = (
            Phrases(corpus.pairs[kept], sparse.snapped(matrix[n + kept])) if len(kept) else None
        )
        rest = names, self.base.language, self.frequencies(), phrases
        return Codes(corpus.words, sparse.snapped(matrix[:n]), error, basis, *rest)
