"""What every solver promises, in every place where it can run."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import sparselift as sl
from sparselift._lift.anls import Anls
from tests.lift.tables import blurred, error_of, planted, table

solvers = pytest.mark.parametrize("solver", ["auto", "anls", "admm"])


@cache
def reference_error():
    return sl.lift(blurred(), n_concepts=24).error


@solvers
def test_planted_topics_become_concepts(place, solver):
    codes = sl.lift(planted(), n_concepts=36, n_active=1, solver=solver, **place)
    concepts = np.ravel(codes.matrix.argmax(axis=1))
    topics_of_concepts = {(concept, word % 12) for word, concept in enumerate(concepts)}
    assert len(topics_of_concepts) == len(set(concepts))


@pytest.mark.parametrize("solver", ["auto", "admm"])
def test_a_growing_sample_ends_at_the_error_that_it_reports(place, solver):
    vectors = blurred()
    codes = sl.lift(vectors, n_concepts=24, n_active=None, solver=solver, **place)
    assert codes.matrix.dtype == np.float32
    assert codes.matrix.has_canonical_format
    assert codes.matrix.data.min() > 0
    assert codes.error == pytest.approx(error_of(vectors, codes.matrix), abs=1e-4)
    assert codes.error < reference_error() + 0.005


def test_algorithm_1_takes_back_a_round_that_raises_the_error(place, monkeypatch):
    errors, alphas, advance = [], [], Anls.advance

    def watched(self, factor, report):
        if self.rounds == 1:
            self.alpha /= 100
        advance(self, factor, report)
        errors.append(factor.error())
        alphas.append(self.alpha)
        self.done = self.rounds == 10

    monkeypatch.setattr(Anls, "advance", watched)
    vectors = planted()
    codes = sl.lift(vectors, n_concepts=24, n_active=None, solver="anls", **place)
    assert any(after == 2 * before for before, after in pairwise(alphas))
    assert np.diff(errors).max() < 1e-5
    assert error_of(vectors, codes.matrix) == pytest.approx(errors[-1], abs=1e-4)


def test_the_same_seed_gives_the_same_codes(place):
    first, second = (sl.lift(planted(), n_concepts=4, solver="admm", **place) for _ in range(2))
    assert (first.matrix != second.matrix).nnz == 0


@pytest.mark.parametrize(("n", "k"), [(2, 1), (3, 40)])
def test_tiny_tables(place, n, k):
    vectors = table(np.random.default_rng(n).standard_normal((n, 3)))
    codes = sl.lift(vectors, n_concepts=k, **place)
    assert codes.matrix.shape == (n, k)
    assert np.diff(codes.matrix.indptr).all()
    assert 0 <= codes.error < 0.8


def test_words_that_are_added_later_relate_to_others_as_their_twins_do(place):
    vectors = planted()
    codes = sl.lift(vectors, n_concepts=12, n_active=None, **place)
    twins = sl.Vectors([f"twin{i}" for i in range(50)], vectors.matrix[:50])
    matrix = codes.extend(twins).matrix.toarray()
    # Two concepts may share a topic, so it is the products with other words that must agree.
    added, lifted = matrix[-50:] @ matrix.T, matrix[:50] @ matrix.T
    assert np.linalg.norm(added - lifted) < 0.1 * np.linalg.norm(lifted)
