"""The paper's Algorithm 1: alternating non-negative least squares, with α rising.

Each round sets W ← H and then H ← argmin ‖XXᵀ − WHᵀ‖² + α‖W − H‖² over H ≥ 0, for all words at
once. With too small an α that oscillates, so a round that raises the error is taken back and α
is doubled. The error therefore never rises.
"""

import numpy as np

from sparselift._io.progress import Report
from sparselift._kernels import sweep
from sparselift._kernels.sweep import Rows
from sparselift._lift.descent import FIRST_STEPS, MOST_PASSES, own_curvature
from sparselift._lift.factor import Factor, Piece
from sparselift._lift.start import revive
from sparselift._threads import spans
from sparselift._types import Array

_GROWTH = 1.01
_TOLERANCE = 2e-4
_PIECES_AT_ONCE = 16
_STEPS = np.ones(6, np.float32)


def alternate(factor: Factor, report: Report) -> None:
    """Solve from a seeded factor."""
    _round(factor, factor.admit(len(factor.pieces)), 0.0, FIRST_STEPS)
    alpha = float(factor.gram.trace()) / factor.n_concepts
    small_gains = 0
    for number in range(1, MOST_PASSES + 1):
        revive(factor)
        before = factor.error()
        saved = [piece.rows for piece in factor.pieces], factor.gram.copy(), factor.cross.copy()
        _round(factor, factor.pieces, alpha, _STEPS)
        gain = before - factor.error()
        if gain < 0:
            rows, factor.gram, factor.cross = saved
            for piece, earlier in zip(factor.pieces, rows, strict=True):
                piece.rows = earlier
        alpha *= 2 if gain < 0 else _GROWTH
        report(f"round {number}, error {factor.error():.4f}")
        # One small gain may be a swing of the oscillation rather than convergence.
        small_gains = small_gains + 1 if abs(gain) < _TOLERANCE * before + 1e-7 else 0
        if small_gains == 2:
            return


def _round(factor: Factor, pieces: list[Piece], alpha: float, steps: Array) -> None:
    gram, cross = factor.gram.copy(), factor.cross.copy()  # Those of W.

    def solve(piece: Piece, x: Array) -> Rows:
        return sweep.sweep(x @ cross.T, gram, piece.rows, alpha + own_curvature(x), steps)

    for block in spans(len(pieces), _PIECES_AT_ONCE):
        factor.update(pieces[block], solve)
