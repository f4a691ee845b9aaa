"""The blocks, the solver and the first setting that suit a problem."""

from dataclasses import dataclass

import numpy as np

from sparselift._classify.blocks import PRIORS, Block, Regime
from sparselift._classify.one_vs_rest import OneVsRest
from sparselift._classify.problem import Setting
from sparselift._classify.softmax import Softmax
from sparselift._codes.codes import Codes
from sparselift._types import BoolArray

BAYES = 0.8
_MANY_CLASSES, _SMALL_CLASS = 12, 30


@dataclass(frozen=True)
class Recipe:
    """``slope`` is the one that calibration expects for this solver's scores."""

    blocks: tuple[Block, ...]
    solver: type[OneVsRest] | type[Softmax]
    setting: Setting
    slope: float


def recipe_for(targets: BoolArray, exclusive: bool, codes: Codes | None) -> Recipe:
    """``targets`` has a row for each score. ``exclusive``: a text has just one of several.

    Given few texts a class, an SVM against the rest hides most of what sentence codes know, and
    multinomial logistic regression does not. With a few large classes, the SVM is better, because
    it can lean on naive Bayes.
    """
    n_columns, n_texts = targets.shape
    many, small = n_columns >= _MANY_CLASSES, n_texts <= _SMALL_CLASS * max(n_columns, 2)
    if codes is None or codes._phrases is None:
        regime = Regime.MANY if many else Regime.FEW
    else:
        regime = Regime.SMALL if many or small else Regime.FEW_LARGE
    variances = {block: p.variances[regime] for block, p in PRIORS.items() if p.variances[regime]}
    blocks, start = tuple(variances), np.array([*variances.values()])
    if regime == Regime.SMALL and exclusive:
        return Recipe(blocks, Softmax, Setting(tuple(30 * start), 0), 1.3)
    if regime == Regime.SMALL:
        return Recipe(blocks, OneVsRest, Setting(tuple(2 * start), 0), 3.5)
    strength = 0.55 if many else 0.2 if n_columns == 1 else 0.25
    return Recipe(blocks, OneVsRest, Setting(tuple(strength * start), 0 if many else BAYES), 3.5)
