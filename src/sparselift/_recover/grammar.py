"""How well one English word follows another, to choose among the orders that fit a vector.

A common word is a class of its own, and any other goes by its ending. The table of how often one
class follows another is made by ``scripts/build_word_order.py``.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from sparselift._types import Float64Array

ENDINGS = (
    "ing", "ed", "ly", "tion", "sion", "ness", "ment", "ity", "ous", "ful", "ive", "less", "ble",
    "al", "ic", "ish", "est", "er", "nce", "ize", "ate", "nt", "ss", "ies", "s", "y", "e",
)  # fmt: skip
NUMBER, OTHER, BOUNDARY = "<number>", "<other>", "<boundary>"
STEPS_A_NAT = 8
_CAPITAL_AT_START = 3.0


def class_of(word: str, classes: Mapping[str, int]) -> int:
    folded = word.lower().replace("’", "'")
    if folded in classes:
        return classes[folded]
    if folded[:1].isdigit():
        return classes[NUMBER]
    endings = (f"<{end}>" for end in ENDINGS if folded.endswith(end) and len(folded) > len(end) + 1)
    return classes[next(endings, OTHER)]


@cache
def _model() -> tuple[dict[str, int], Float64Array]:
    with files("sparselift._data").joinpath("word_order.npz").open("rb") as file:
        saved = np.load(file, allow_pickle=False)
        classes = {name: i for i, name in enumerate(saved["classes"].tolist())}
        return classes, saved["scores"] / STEPS_A_NAT


def step_scores(words: Sequence[str]) -> Float64Array:
    """The log odds of each word after each, with an unknown word and the boundary added last."""
    classes, scores = _model()
    ids = [*(class_of(word, classes) for word in words), classes[OTHER], classes[BOUNDARY]]
    steps = scores[np.ix_(ids, ids)]
    opening = [word.istitle() and word != "I" and word.lower() in classes for word in words]
    steps[-1, :-2] += _CAPITAL_AT_START * np.array(opening)
    return steps
