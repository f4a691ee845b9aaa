"""Take DisC rows apart into words and n-grams, whether their blocks are side by side or added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparselift._recover.fit import Fit, fit_counts
from sparselift._recover.ngrams import Candidates, Grams, candidates
from sparselift._recover.pursuit import run_searches
from sparselift._recover.rows import Target
from sparselift._recover.scheme import Scheme
from sparselift._recover.search import CountSearch, solve
from sparselift._recover.table import WordTable
from sparselift._threads import map_threads
from sparselift._types import Array

_HOPELESS = 0.5  # The residual of a block beyond which the next is not looked at.
_PASSES = 5


@dataclass(frozen=True)
class Reading:
    """What is known of one row: its bag, what that was fitted to, and its n-grams by length."""

    target: Target
    bag: Fit
    grams: Sequence[Grams] = ()
    verified: bool = False  # Whether the n-grams of every length reproduce the row.


@dataclass(frozen=True)
class BlockReader:
    """The inverse of a scheme, as far as n-grams."""

    scheme: Scheme
    table: WordTable
    max_iter: int
    n_jobs: int | None

    def read(self, rows: Array) -> list[Reading]:
        blocks = rows.reshape(len(rows), self.scheme.blocks, -1)
        targets = [Target.of(row[0], scaled=False) for row in blocks]
        readings = list(map(Reading, targets, self._bags(targets)))
        if self.scheme.blocks < self.scheme.ngrams:
            return self._unmix(targets, readings)
        return self._each(
            lambda i: self._later_blocks(readings[i], blocks[i, 1:]), range(len(rows))
        )

    def _each(self, job: Callable[[int], Reading], rows: Sequence[int]) -> list[Reading]:
        return map_threads(job, rows, self.n_jobs)

    def _bags(self, targets: Sequence[Target]) -> list[Fit]:
        dictionary = self.table.dictionary(unit=True)
        searches = (CountSearch(dictionary, target, self.max_iter) for target in targets)
        return run_searches(dictionary.atoms, searches, self.n_jobs)

    def _later_blocks(self, reading: Reading, blocks: Array) -> Reading:
        bag, verified = reading.bag, True
        grams: list[Grams] = []
        for block in blocks if bag.residual < _HOPELESS else ():
            possible = candidates(self.scheme, self.table.rows[bag.ids], bag.counts, grams)
            if possible is None:
                break
            fit = solve(
                possible.terms, possible.nats, Target.of(block, scaled=False), self.max_iter
            )
            if fit.residual > _HOPELESS:
                break
            grams.append(possible.found(fit.ids, fit.counts))
            verified &= fit.slack is not None
        return replace(reading, grams=grams, verified=verified and len(grams) == len(blocks))

    def _unmix(self, targets: Sequence[Target], readings: list[Reading]) -> list[Reading]:
        """With every length in one sum, the n-grams are noise to the words until both are known.

        Each pass fits the words so far together with their possible n-grams, takes the n-grams
        off the row, and looks for words again.
        """
        rows = list(range(len(targets)))
        for passes_left in reversed(range(_PASSES + self.scheme.ngrams)):
            joint = self._each(lambda i: self._fit_all(targets[i], readings[i]), rows)
            moving = []
            for i, reading in zip(rows, joint, strict=True):
                same = np.array_equal(reading.target.values, readings[i].target.values)
                moving += [i] if passes_left and not (same or reading.verified) else []
                readings[i] = reading
            rows = moving
            for i, bag in zip(rows, self._bags([readings[i].target for i in rows]), strict=True):
                readings[i] = _with_bag(readings[i], bag)
        return readings

    def _fit_all(self, target: Target, reading: Reading) -> Reading:
        """Fit a bag's words, and n-grams up to one word longer than those known, to a whole row."""
        bag, rows = reading.bag, self.table.rows[reading.bag.ids]
        lengths: list[Candidates] = []
        for known in range(min(len(reading.grams) + 1, self.scheme.ngrams - 1)):
            possible = candidates(self.scheme, rows, bag.counts, reading.grams[:known])
            if possible is None:
                return reading
            lengths.append(possible)
        terms = np.vstack([bag.terms, *(each.terms for each in lengths)])
        nats = np.concatenate([np.ones(len(rows)), *(each.nats for each in lengths)])
        fit, counts = solve(terms, nats, target, self.max_iter), np.zeros(len(terms))
        counts[fit.ids] = fit.counts
        words, others = np.split(counts, [len(rows)])
        parts = np.split(others, np.cumsum([len(each.terms) for each in lengths])[:-1])
        grams = [e.found(np.arange(len(p)), p) for e, p in zip(lengths, parts, strict=True)]
        rest = replace(target, values=target.values - others @ terms[len(rows) :])
        verified = fit.slack is not None
        return _with_bag(
            Reading(rest, bag, grams, verified), fit_counts(rest, bag.ids, bag.terms, words)
        )


def _with_bag(reading: Reading, bag: Fit) -> Reading:
    """The reading with another bag, and without the n-grams whose words that lacks."""
    places = {candidate: i for i, candidate in enumerate(bag.ids.tolist())}
    moves = np.array([places.get(candidate, -1) for candidate in reading.bag.ids.tolist()], int)
    grams = []
    for each in reading.grams:
        members = np.sort(moves[each.members], axis=1)
        kept = members[:, 0] >= 0
        grams.append(Grams(members[kept], each.kinds[kept], each.counts))
    return replace(reading, bag=bag, grams=grams)
