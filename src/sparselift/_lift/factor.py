"""The factor Y while it is being solved. The solvers see nothing else of where the work runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparselift._kernels.sums import Changes, changes
from sparselift._lift.centred import Centred
from sparselift._lift.rows import Piece, empty_rows
from sparselift._lift.rules import Rule
from sparselift._lift.sums import Sums
from sparselift._threads import map_threads, spans
from sparselift._types import Array

# A piece is long enough for a fast matrix product, and small enough for the cache.
_PIECE_WORDS = 256
_FEWEST_PIECES = 48
_PIECES_AT_ONCE = 64
_FEWEST_WORDS_FOR_THREADS = 64
_BLOCKS_A_PASS = 32
_LEAN = 0.4


def shuffle(n_words: int, rng: np.random.Generator) -> Array:
    """The order in which words join the problem: at random, but leaning to the first rows.

    Tables list frequent words first, and concepts that form on those serve texts best.
    """
    return np.argsort((np.arange(n_words) + 100.0) ** _LEAN * rng.random(n_words), kind="stable")


@dataclass(frozen=True)
class Outcome:
    """Pieces with new rows, and what the words that were solved for the first time add to XᵀX."""

    pieces: list[Piece]
    scatter: Array | float


def apply_rule(
    rule: Rule,
    pieces: Sequence[Piece],
    x_of: Callable[[Piece], Array],
    first_new: int,
    known: Sums,
    gains: Sums,
    n_jobs: int,
) -> Outcome:
    """Apply the rule to each piece, given the ``known`` sums, and add the changes to ``gains``."""

    def solve(piece: Piece) -> tuple[Piece, tuple[Changes, Array], Array | float]:
        x = x_of(piece)
        new = rule(piece, x, known)
        changed = changes(piece.rows, new.rows, known.tiles.shape[1])
        return new, (changed, x), x.T @ x if piece.number >= first_new else 0.0

    if known is gains and len(pieces) > _PIECES_AT_ONCE:
        known = known.copy()
    if sum(len(piece.words) for piece in pieces) < _FEWEST_WORDS_FOR_THREADS:
        n_jobs = 1
    solved: list[Piece] = []
    scatter: Array | float = 0.0
    for part in spans(len(pieces), _PIECES_AT_ONCE):
        new, changed, scatters = zip(*map_threads(solve, pieces[part], n_jobs), strict=True)
        gains.add(changed, n_jobs)
        solved += new
        scatter = sum(scatters, scatter)
    return Outcome(solved, scatter)


class Factor:
    """Y on this machine, in pieces. The first ``n_admitted`` pieces are the problem so far."""

    def __init__(self, x: Centred, n_concepts: int, order: Array, n_jobs: int) -> None:
        self.x, self.n_concepts, self.n_jobs = x, n_concepts, n_jobs
        self.piece_words = int(np.clip(len(x) // _FEWEST_PIECES, 1, _PIECE_WORDS))
        self.pieces = [
            Piece(number, np.sort(order[part]), empty_rows(part.stop - part.start))
            for number, part in enumerate(spans(len(x), self.piece_words))
        ]
        self.n_admitted = 0
        self.sums = Sums(n_concepts, x.dim)
        self.scatter = np.zeros((x.dim, x.dim))  # XᵀX

    @property
    def n_words(self) -> int:
        """How many words have been admitted."""
        return min(self.n_admitted * self.piece_words, len(self.x))

    @property
    def whole(self) -> bool:
        return self.n_admitted == len(self.pieces)

    def block_size(self) -> int:
        """How many pieces to solve between updates of the sums."""
        # An update costs in proportion to the size of G, so many concepts call for larger blocks.
        worthwhile = min(self.n_concepts / 8 / self.piece_words, self.n_admitted / 4)
        size = max(self.n_admitted / _BLOCKS_A_PASS, worthwhile)
        return int(np.clip(2 * round(size / 2), 2, _PIECES_AT_ONCE))

    def update(self, block: slice, rule: Rule) -> None:
        """Apply the rule to these pieces, all given the same sums, and then bring those up to date.

        A block that reaches past the admitted pieces admits them.
        """
        outcome = apply_rule(
            rule,
            self.pieces[block],
            lambda piece: self.x.rows(piece.words),
            self.n_admitted,
            self.sums,
            self.sums,
            self.n_jobs,
        )
        self.pieces[block] = outcome.pieces
        self.scatter += outcome.scatter
        self.n_admitted = max(self.n_admitted, block.stop)

    def masses(self) -> Array:
        """The diagonal of G."""
        return self.sums.masses()

    def error(self) -> float:
        """‖XXᵀ − YYᵀ‖² / ‖XXᵀ‖² over the admitted words."""
        total = max(float(np.square(self.scatter).sum()), 1e-30)
        return max(0.0, 1 + self._excess() / total)

    def _excess(self) -> float:
        return self.sums.excess()

    def mark(self) -> Any:
        """What ``undo`` needs to come back here, as long as no words are admitted meanwhile."""
        return list(self.pieces), self.sums.copy()

    def undo(self, mark: Any) -> None:
        self.pieces, self.sums = mark

    def fetch(self) -> None:
        """Make ``pieces`` and ``sums`` current, where the work runs elsewhere."""
