"""Read one text for the classifier: each token's word, code, scopes and amount.

A token's amount is its word's weight, less for a repeated word or one before "but", over the norm
of the text's vector of those.
"""

import numpy as np

from sparselift._kernels import workspace as w
from sparselift._kernels.jit import inner
from sparselift._kernels.keys import expect, find
from sparselift._kernels.match import match_text
from sparselift._kernels.scan import KEY, scan_text
from sparselift._kernels.workspace import MapArrays, Workspace
from sparselift._types import UInt32Array


@inner
def _count_repeats(work: Workspace, n: int) -> None:
    """A word that occurs t times counts as 1 + log t, in equal shares. ``amounts`` gets t."""
    tokens, slots, firsts, counts = work.tokens, work.slots, work.codes, work.amounts
    size = 2
    while size < 2 * n:
        size *= 2
    slots[:size] = -1
    for i in range(n):
        slot = tokens[i, KEY] & (size - 1)
        while slots[slot] >= 0 and tokens[slots[slot], KEY] != tokens[i, KEY]:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], counts[i] = i, 0
        firsts[i] = slots[slot]
        counts[firsts[i]] += 1
    for i in range(n):
        count = counts[i] = counts[firsts[i]]
        work.shares[i] = 1 if count == 1 else (np.float32(1) + np.log(count)) / count


@inner
def read_text(
    features: MapArrays, chars: UInt32Array, start: int, stop: int, work: Workspace
) -> int:
    """Fill the workspace with the tokens of ``chars[start:stop]``; count them."""
    n, scopes = scan_text(chars, start, stop, features.characters, work.tokens, 0), features.scopes
    for i in range(np.uint64(min(n, w.WINDOW))):
        expect(features.codes.table, work.tokens[i, KEY])
        expect(features.words, work.tokens[i, KEY])
    _count_repeats(work, n)
    match_text(work.tokens, 0, n, features.codes.table, work.codes)
    square, reach, contrast = 0.0, 0, 0
    for i in range(n):
        word = work.words[i] = max(find(features.words, work.tokens[i, KEY]), 0)
        amount, role = work.shares[i] * features.weights[word], features.roles[word]
        square += amount * amount * work.amounts[i]
        work.amounts[i] = amount
        negated = role == w.PLAIN and reach > 0
        work.scopes[i] = w.ALL | w.NEGATED * negated | w.OPENING * (i < scopes.opening)
        reach = reach - 1 if role == w.PLAIN else scopes.negation if role == w.NEGATION else 0
        contrast = i if role == w.CONTRAST else contrast
    scale = np.float32(1 / np.sqrt(square))
    for i in range(n):
        before = contrast - scopes.contrast <= i < contrast
        factor = scale * np.float32(scopes.contrast_weight if before else 1)
        work.amounts[i] *= factor
        work.shares[i] *= factor
    return n
