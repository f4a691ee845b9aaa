"""The fast solver: block coordinate descent on a sample that grows to the whole table.

G and M are updated after each small block of words. That damps the oscillation of Algorithm 1
without a large α. The concepts settle on few words, where passes are cheap, so the whole table
needs only a few passes.
"""

import numpy as np

from sparselift._io.progress import Report
from sparselift._kernels import sweep
from sparselift._kernels.sweep import Rows
from sparselift._lift.factor import Factor, Piece
from sparselift._lift.start import revive
from sparselift._threads import spans
from sparselift._types import Array

MOST_PASSES = 300
_BLOCKS_A_PASS = 32
_MOST_PIECES_A_BLOCK = 64

# A full step from zero hands a word's whole weight to the first concepts in order.
FIRST_STEPS = np.array([0.3, 0.5, 0.8, 1, 1], np.float32)
_STEPS = np.array([1, 1], np.float32)


def descend(factor: Factor, report: Report) -> None:
    """Solve from a seeded factor."""
    _converge(factor, report)
    while factor.n_admitted < len(factor.pieces):
        earlier, left = factor.admitted, len(factor.pieces) - factor.n_admitted
        new = factor.admit(left if left < 2 * len(earlier) else len(earlier))
        _visit(factor, new, FIRST_STEPS, len(earlier), report)
        _visit(factor, earlier, _STEPS, factor.n_admitted, report)
        if factor.n_admitted == len(factor.pieces):
            _converge(factor, report)


def tolerance(n_words: int) -> float:
    """Stop when a pass removes less than this share of the error; cheap passes must earn less."""
    return float(np.clip(2e-7 * n_words, 1e-4, 1e-2))


def _converge(factor: Factor, report: Report) -> None:
    error, damping = np.inf, 1.0
    for _ in range(MOST_PASSES):
        revive(factor)
        _visit(factor, factor.admitted, _STEPS, factor.n_admitted, report, damping)
        before, error = error, factor.error()
        slack = tolerance(factor.n_words) * error + 1e-7
        if error > before + slack:
            damping *= 4
        elif error > before - slack:
            return


def _visit(
    factor: Factor,
    pieces: list[Piece],
    steps: Array,
    n_solved: int,
    report: Report,
    damping: float = 1.0,
) -> None:
    """Solve the rows of these pieces, in blocks that are small beside the ``n_solved`` pieces."""

    def solve(piece: Piece, x: Array) -> Rows:
        alphas = damping * own_curvature(x)
        return sweep.sweep(x @ factor.cross.T, factor.gram, piece.rows, alphas, steps)

    size = int(np.clip(2 * round(n_solved / _BLOCKS_A_PASS / 2), 2, _MOST_PIECES_A_BLOCK))
    stage = f"{factor.n_words:,} of {len(factor.x):,} words, error {factor.error():.4f}"
    for block in spans(len(pieces), size):
        factor.update(pieces[block], solve)
        report(f"{stage}, pass {block.stop / len(pieces):.0%} done")


def own_curvature(x: Array) -> Array:
    """An α for each word. It covers the word's product with itself, which G leaves out."""
    return 2 * np.einsum("ij,ij->i", x, x) + np.float32(1e-6)
