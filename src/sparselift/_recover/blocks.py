"""Take DisC rows apart into words and n-grams, whether their blocks are side by side or added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparselift._recover.fit import Fit, fit_counts
from sparselift._recover.ngrams import Candidates, Ngrams, candidates
from sparselift._recover.pursuit import run_searches
from sparselift._recover.rows import Target
from sparselift._recover.scheme import Scheme
from sparselift._recover.search import CountSearch, solve
from sparselift._recover.table import WordTable
from sparselift._threads import map_threads
from sparselift._types import FloatArray

_WORST_RESIDUAL = 0.5  # The residual of a block beyond which the next is not looked at.
_PASSES = 5


@dataclass(frozen=True)
class Decoding:
    """What is known of one row: its bag, what that was fitted to, and its n-grams by length."""

    target: Target
    bag: Fit
    grams: Sequence[Ngrams] = ()
    verified: bool = False  # Whether the n-grams of every length reproduce the row.


@dataclass(frozen=True)
class BlockDecoder:
    """The inverse of a scheme, as far as n-grams."""

    scheme: Scheme
    table: WordTable
    max_iter: int
    n_jobs: int | None

    def read(self, rows: FloatArray) -> list[Decoding]:
        blocks = rows.reshape(len(rows), self.scheme.blocks, -1)
        targets = [Target.of(row[0], scaled=False) for row in blocks]
        decodings = list(map(Decoding, targets, self._bags(targets)))
        if self.scheme.blocks < self.scheme.ngrams:
            return self._unmix(targets, decodings)
        return self._each(
            lambda i: self._later_blocks(decodings[i], blocks[i, 1:]), range(len(rows))
        )

    def _each(self, job: Callable[[int], Decoding], rows: Sequence[int]) -> list[Decoding]:
        return map_threads(job, rows, self.n_jobs)

    def _bags(self, targets: Sequence[Target]) -> list[Fit]:
        dictionary = self.table.dictionary(unit=True)
        searches = (CountSearch(dictionary, target, self.max_iter) for target in targets)
        return run_searches(dictionary.atoms, searches, self.n_jobs)

    def _later_blocks(self, decoding: Decoding, blocks: FloatArray) -> Decoding:
        bag, verified = decoding.bag, True
        grams: list[Ngrams] = []
        for block in blocks if bag.residual < _WORST_RESIDUAL else ():
            possible = candidates(self.scheme, self.table.rows[bag.ids], bag.counts, grams)
            if possible is None:
                break
            fit = solve(
                possible.terms, possible.nats, Target.of(block, scaled=False), self.max_iter
            )
            if fit.residual > _WORST_RESIDUAL:
                break
            grams.append(possible.found(fit.ids, fit.counts))
            verified &= fit.tol is not None
        return replace(decoding, grams=grams, verified=verified and len(grams) == len(blocks))

    def _unmix(self, targets: Sequence[Target], decodings: list[Decoding]) -> list[Decoding]:
        """With every length in one sum, the n-grams are noise to the words until both are known.

        Each pass fits the words so far together with their possible n-grams, takes the n-grams
        off the row, and looks for words again.
        """
        rows = list(range(len(targets)))
        for passes_left in reversed(range(_PASSES + self.scheme.ngrams)):
            joint = self._each(lambda i: self._fit_all(targets[i], decodings[i]), rows)
            moving = []
            for i, decoding in zip(rows, joint, strict=True):
                same = np.array_equal(decoding.target.values, decodings[i].target.values)
                moving += [i] if passes_left and not (same or decoding.verified) else []
                decodings[i] = decoding
            rows = moving
            for i, bag in zip(rows, self._bags([decodings[i].target for i in rows]), strict=True):
                decodings[i] = _with_bag(decodings[i], bag)
        return decodings

    def _fit_all(self, target: Target, decoding: Decoding) -> Decoding:
        """Fit a bag's words, and n-grams up to one word longer than those known, to a whole row."""
        bag, rows = decoding.bag, self.table.rows[decoding.bag.ids]
        lengths: list[Candidates] = []
        for known in range(min(len(decoding.grams) + 1, self.scheme.ngrams - 1)):
            possible = candidates(self.scheme, rows, bag.counts, decoding.grams[:known])
            if possible is None:
                return decoding
            lengths.append(possible)
        terms = np.vstack([bag.terms, *(each.terms for each in lengths)])
        nats = np.concatenate([np.ones(len(rows)), *(each.nats for each in lengths)])
        fit, counts = solve(terms, nats, target, self.max_iter), np.zeros(len(terms))
        counts[fit.ids] = fit.counts
        words, others = np.split(counts, [len(rows)])
        parts = np.split(others, np.cumsum([len(each.terms) for each in lengths])[:-1])
        grams = [e.found(np.arange(len(p)), p) for e, p in zip(lengths, parts, strict=True)]
        rest = replace(target, values=target.values - others @ terms[len(rows) :])
        verified = fit.tol is not None
        return _with_bag(
            Decoding(rest, bag, grams, verified), fit_counts(rest, bag.ids, bag.terms, words)
        )


def _with_bag(decoding: Decoding, bag: Fit) -> Decoding:
    """The decoding with another bag, and without the n-grams whose words that lacks."""
    places = {candidate: i for i, candidate in enumerate(bag.ids.tolist())}
    moves = np.array([places.get(candidate, -1) for candidate in decoding.bag.ids.tolist()], int)
    grams = []
    for each in decoding.grams:
        members = np.sort(moves[each.members], axis=1)
        kept = members[:, 0] >= 0
        grams.append(Ngrams(members[kept], each.kinds[kept], each.counts))
    return replace(decoding, bag=bag, grams=grams)
