"""Read one text for the classifier: each token's word, code, phrase, scopes and amount.

A token's amount is its word's weight, less for a repeated word or one before "but", over the norm
of the text's vector of those.
"""

import numpy as np

from sparselift._kernels import workspace as w
from sparselift._kernels.constants import RARE, SLIP
from sparselift._kernels.jit import allocator, inner
from sparselift._kernels.keys import MISSING, chain, expect, find
from sparselift._kernels.match import JOINED, match_text
from sparselift._kernels.pool import SLACK
from sparselift._kernels.scan import (
    CASE,
    END,
    KEY,
    MAX_FOLD,
    PUNCTUATION,
    START,
    entry_of,
    scan_text,
)
from sparselift._kernels.typos import MOST_EDITS, likeliest, list_edits
from sparselift._kernels.workspace import MapArrays, Workspace
from sparselift._types import Int64Array, UInt32Array


@allocator
def make_workspace(features: MapArrays, offsets: Int64Array) -> Workspace:
    """Room for any one of these texts. Pages that a text does not reach are never touched."""
    longest = 1
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    most = (
        min(longest, w.WINDOW) * features.most_entries + len(features.blocks) * features.n_concepts
    )
    most = max(most, MOST_EDITS * (len(features.alphabet) > 0))
    return Workspace(
        np.empty((longest, 4), np.int64),
        np.empty(longest, np.int32),
        np.empty(longest, np.int32),
        np.empty(longest, np.int32),
        np.empty(longest, np.uint8),
        np.empty(longest, np.float32),
        np.empty(longest, np.float32),
        np.empty(4 * longest, np.int32),
        np.empty(MAX_FOLD * w.LONGEST_SPELT + 2, np.int64),
        np.empty(1, np.float32),
        np.zeros(features.n_concepts + SLACK, np.float32),
        np.empty(features.n_concepts, np.int32),
        np.empty(most, np.int64),
        np.empty(most, np.float32),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
    )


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
def _in_identifier(
    features: MapArrays, chars: UInt32Array, work: Workspace, n: int, i: int
) -> bool:
    """Whether one mark joins the token to another word, as in an address or a part number."""
    tokens = work.tokens
    for other in (i - 2, i + 2):
        if 0 <= other < n and tokens[min(i, other), END] + 1 == tokens[max(i, other), START]:
            mark = chars[tokens[(i + other) // 2, START]]
            if (
                mark != 44
                and entry_of(features.characters, chars[tokens[other, START]]) & 7 != PUNCTUATION
            ):
                return True
    return False


@inner
def _correct(features: MapArrays, chars: UInt32Array, work: Workspace, n: int, i: int) -> bool:
    """Give an unseen token the key of a word one edit away, if a slip is likelier than the token.

    The training words are tried first, and then those of the codes.
    """
    token, codes, keys, odds = work.tokens[i], features.codes, work.rows, work.values
    code = find(codes.table, token[KEY])
    own = codes.frequencies[code] if code >= 0 else 0.0
    if own > RARE or token[CASE] > 1 or _in_identifier(features, chars, work, n, i):
        return False
    count = list_edits(
        chars, token, features.characters, features.alphabet, work.letters, keys, odds
    )
    best, merit = likeliest(keys, odds, count, features.words, features.frequencies)
    if best == MISSING:
        best, merit = likeliest(keys, odds, count, codes.table, codes.frequencies)
    if merit * SLIP > own:
        token[KEY] = keys[best]
    return merit * SLIP > own


@inner
def _find_phrases(features: MapArrays, work: Workspace, n: int) -> None:
    """Look up each word with the one before it. Their keys wait in ``rows``, a window at a time."""
    table, last = features.codes.phrases, MISSING
    for first in range(0, n, w.WINDOW):
        for i in range(first, min(first + w.WINDOW, n)):
            code = work.codes[i]
            work.rows[i - first] = chain(last, code)
            expect(table, work.rows[i - first])
            last = last if code == JOINED else code
        for i in range(first, min(first + w.WINDOW, n)):
            work.phrases[i] = find(table, work.rows[i - first])


@inner
def read_text(
    features: MapArrays, chars: UInt32Array, start: int, stop: int, work: Workspace
) -> int:
    """Fill the workspace with the tokens of ``chars[start:stop]``; count them."""
    n, scopes = scan_text(chars, start, stop, features.characters, work.tokens, 0), features.scopes
    for i in range(np.uint64(min(n, w.WINDOW))):
        expect(features.codes.table, work.tokens[i, KEY])
        expect(features.words, work.tokens[i, KEY])
    for i in range(n):
        word = find(features.words, work.tokens[i, KEY])
        corrected = (
            word < 0 and len(features.alphabet) > 0 and _correct(features, chars, work, n, i)
        )
        work.words[i] = max(find(features.words, work.tokens[i, KEY]) if corrected else word, 0)
        work.scopes[i] = w.ALL | w.CORRECTED * corrected
    _count_repeats(work, n)
    match_text(work.tokens, 0, n, features.codes.table, work.codes)
    _find_phrases(features, work, n)
    square, reach, contrast = 0.0, 0, 0
    for i in range(n):
        word = work.words[i]
        amount, role = work.shares[i] * features.weights[word], features.roles[word]
        square += amount * amount * work.amounts[i]
        work.amounts[i] = amount
        negated = role == w.PLAIN and reach > 0
        work.scopes[i] |= w.NEGATED * negated | w.OPENING * (i < scopes.opening)
        reach = reach - 1 if role == w.PLAIN else scopes.negation if role == w.NEGATION else 0
        contrast = i if role == w.CONTRAST else contrast
    scale = np.float32(1 / np.sqrt(square))
    for i in range(n):
        before = contrast - scopes.contrast <= i < contrast
        factor = scale * np.float32(scopes.contrast_weight if before else 1)
        work.amounts[i] *= factor
        work.shares[i] *= factor
    return n
