"""The classifier's features of one text. Training, prediction and explanation all come here.

Each token has an amount x: its word's weight, less for a repeated word or one before "but", over
the length of the text's vector of those. It gives x to its word, spreads x over its character
n-grams, and gives x times its unit code to the concept sum. Tokens at the start of the text and
after a negation give to a sum of their own as well. Pairs of tokens, pairs of their top concepts,
and the unit vector of each concept's maximum complete the list.

Saved models depend on every rule here: a change needs a new format number.
"""

from typing import NamedTuple

import numpy as np

from sparselift._kernels.jit import inner, kernel
from sparselift._kernels.keys import chain, expect, find, mix
from sparselift._kernels.match import match_text
from sparselift._kernels.pool import SLACK, drain
from sparselift._kernels.scan import CASE, END, KEY, MAX_FOLD, START, fold, scan_text
from sparselift._types import Array

# Blocks of features. The first four are found by key, and the key's top bits name the block.
SPELLING, PAIR, SKIP, CONCEPT_PAIR, WORD, SUM, NEGATED, OPENING, MAXIMUM, STYLE, BIAS = range(11)
BLOCK_SHIFT = 61

# What a word does to those around it.
PLAIN, NEGATION, PAUSE, CONTRAST = range(4)

# The first rows of a table. Four blocks of concepts follow, then the words.
BIAS_ROW, CAPITALISED_ROW, CAPITALS_ROW, FIRST_CONCEPT_ROW = range(4)

WINDOW = 32  # Tokens whose features are listed at a time.
_SCOPE, _OPENING, _SKIP = 4, 3, 3
_BEFORE_CONTRAST, _CONTRAST_REACH = 0.4, 40
_LONGEST_SPELT, _SHORTEST_GRAM, _LONGEST_GRAM = 24, 2, 5
MOST_GRAMS = 4 * _LONGEST_SPELT


class Lexicon(NamedTuple):
    """What leads from tokens to the rows of a table."""

    characters: Array
    words: Array  # A key table to word ids. Id 0 stands for every unseen word.
    weights: Array
    roles: Array
    keyed: Array  # A key table to rows.
    vocabulary: Array  # The codes' key table; then their CSR arrays, and facts about each.
    indptr: Array
    concepts: Array
    strengths: Array
    inverse_lengths: Array
    tops: Array
    folded: Array  # For each code, the first of three rows that hold its sums; or 0.
    n_concepts: int
    longest_code: int
    spell_seen: bool  # False once the words' rows include their n-grams.


class Text(NamedTuple):
    """Room for the tokens of one text, and for the features of a window of them."""

    tokens: Array
    words: Array
    codes: Array
    shares: Array
    amounts: Array
    negated: Array
    slots: Array
    letters: Array
    maxima: Array
    rows: Array
    values: Array
    owners: Array
    partners: Array


@kernel
def make_room(lexicon: Lexicon, offsets: Array) -> Text:
    """Room for any one of these texts. Pages that a text does not reach are never touched."""
    longest = 1
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    a_token = MOST_GRAMS + 8 + 3 * lexicon.longest_code
    most = max(min(longest, WINDOW) * a_token, lexicon.n_concepts + 2)
    return Text(
        np.empty((longest, 4), np.int64),
        np.empty(longest, np.int32),
        np.empty(longest, np.int32),
        np.empty(longest, np.float32),
        np.empty(longest, np.float32),
        np.empty(longest, np.bool_),
        np.empty(4 * longest, np.int32),
        np.empty(MAX_FOLD * _LONGEST_SPELT + 2, np.int64),
        np.zeros(lexicon.n_concepts + SLACK, np.float32),
        np.empty(most, np.int64),
        np.empty(most, np.float32),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
    )


@inner
def _share_repeats(text: Text, n: int) -> None:
    """A word that occurs t times counts as 1 + log t, in equal shares."""
    tokens, slots, firsts, counts = text.tokens, text.slots, text.codes, text.amounts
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
        count = counts[firsts[i]]
        text.shares[i] = 1 if count == 1 else (np.float32(1) + np.log(count)) / count
    for i in range(n - 1, -1, -1):  # Backwards, because a first token holds its word's count.
        text.amounts[i] = counts[firsts[i]]


@inner
def read_text(lexicon: Lexicon, chars: Array, start: int, stop: int, text: Text) -> int:
    """Find the tokens of ``chars[start:stop]`` with their words, codes and amounts; count them."""
    n = scan_text(chars, start, stop, lexicon.characters, text.tokens, 0)
    for i in range(np.uint64(min(n, WINDOW))):
        expect(lexicon.vocabulary, text.tokens[i, KEY])
        expect(lexicon.words, text.tokens[i, KEY])
    _share_repeats(text, n)
    match_text(text.tokens, 0, n, lexicon.vocabulary, text.codes)
    square, scope, contrast = 0.0, 0, 0
    for i in range(n):
        word = text.words[i] = max(find(lexicon.words, text.tokens[i, KEY]), 0)
        amount = text.shares[i] * lexicon.weights[word]
        square += amount * amount * text.amounts[i]
        role = lexicon.roles[word]
        text.amounts[i], text.negated[i] = amount, role == PLAIN and scope > 0
        scope = scope - 1 if role == PLAIN else _SCOPE if role == NEGATION else 0
        contrast = i if role == CONTRAST else contrast
    scale = np.float32(1 / np.sqrt(square))
    for i in range(n):
        before = contrast - _CONTRAST_REACH <= i < contrast
        factor = scale * np.float32(_BEFORE_CONTRAST if before else 1)
        text.amounts[i] *= factor
        text.shares[i] *= factor
    return n


@inner
def _add(text: Text, at: int, row: int, value: float, owner: int, partner: int) -> int:
    place = np.uint64(at)
    text.rows[place], text.values[place] = row, value
    text.owners[place], text.partners[place] = owner, partner
    return at + 1


@inner
def _key(block: int, key: int) -> int:
    return block << BLOCK_SHIFT | key & ((1 << BLOCK_SHIFT) - 1)


@inner
def list_spelling(lexicon: Lexicon, chars: Array, text: Text, i: int, at: int) -> int:
    """List the keys of a token's character n-grams, its two ends included."""
    start, letters, first = text.tokens[i, START], text.letters, at
    end = min(text.tokens[i, END], start + _LONGEST_SPELT)
    length = min(fold(chars, start, end, lexicon.characters, letters, 1), _LONGEST_SPELT + 1) + 1
    letters[0] = letters[length - 1] = 32
    for left in range(length - 1):
        key = mix(letters[left])
        for right in range(left + _SHORTEST_GRAM - 1, min(left + _LONGEST_GRAM, length)):
            key = chain(key, letters[right])
            at = _add(text, at, _key(SPELLING, key), 0, i, i)
    text.values[first:at] = text.amounts[i] / np.sqrt(np.float32(at - first))
    return at


@inner
def list_keys(lexicon: Lexicon, chars: Array, text: Text, first: int, stop: int) -> int:
    """List the keyed features of the tokens from ``first`` to ``stop``; count them."""
    tokens, shares, codes, at = text.tokens, text.shares, text.codes, 0
    for i in range(first, stop):
        key, last = tokens[i, KEY], max(i - 1, 0)
        if lexicon.spell_seen or text.words[i] == 0:
            at = list_spelling(lexicon, chars, text, i, at)
        share = max(shares[i], shares[last])
        at = _add(text, at, _key(PAIR, chain(tokens[last, KEY] if i else 0, key)), share, i, last)
        if i and codes[i] >= 0 and codes[last] >= 0:
            tops = np.int64(lexicon.tops[codes[last]]) << 32 | lexicon.tops[codes[i]]
            at = _add(text, at, _key(CONCEPT_PAIR, mix(tops)), share, i, last)
        for j in range(max(i - _SKIP, 0), i - 1):
            either_order = mix(np.uint64(tokens[j, KEY]) + np.uint64(key))
            at = _add(text, at, _key(SKIP, either_order), max(shares[i], shares[j]), i, j)
    return at


@inner
def concept_row(lexicon: Lexicon, block: int) -> int:
    """The first row of a block of concepts; for ``MAXIMUM + 1``, of the words."""
    return FIRST_CONCEPT_ROW + (block - SUM) * lexicon.n_concepts


@inner
def gives_to(text: Text, i: int, block: int) -> bool:
    """Whether a token's code goes into this sum."""
    return block == SUM or (text.negated[i] if block == NEGATED else i < _OPENING)


@inner
def list_window(lexicon: Lexicon, chars: Array, text: Text, first: int, stop: int) -> int:
    """List the rows and values that some tokens give, all but their maxima; count them."""
    at, n_keys = 0, np.uint64(list_keys(lexicon, chars, text, first, stop))
    for listed in range(n_keys):
        expect(lexicon.keyed, text.rows[listed])
    for listed in range(n_keys):
        row = find(lexicon.keyed, text.rows[listed])
        _add(text, at, row, text.values[listed], text.owners[listed], text.partners[listed])
        at += row >= 0
    for i in range(first, stop):
        amount, code, case = text.amounts[i], text.codes[i], text.tokens[i, CASE]
        if text.words[i]:
            at = _add(text, at, concept_row(lexicon, MAXIMUM + 1) + text.words[i], amount, i, i)
        if case > 1 or (case and i):
            at = _add(text, at, CAPITALS_ROW if case > 1 else CAPITALISED_ROW, amount, i, i)
        for block in range(SUM, MAXIMUM if code >= 0 else SUM):
            if not gives_to(text, i, block):
                continue
            if lexicon.folded[code]:
                at = _add(text, at, lexicon.folded[code] + block - SUM, amount, i, i)
                continue
            row, scale = concept_row(lexicon, block), amount * lexicon.inverse_lengths[code]
            for j in range(lexicon.indptr[code], lexicon.indptr[code + 1]):
                at = _add(text, at, row + lexicon.concepts[j], scale * lexicon.strengths[j], i, i)
    return at


@inner
def peak_scale(lexicon: Lexicon, text: Text, i: int) -> float:
    """What a token's code is multiplied by before the maximum is taken."""
    return lexicon.weights[text.words[i]] * lexicon.inverse_lengths[text.codes[i]]


@inner
def list_maxima(lexicon: Lexicon, text: Text, n: int) -> int:
    """List the rows and values of the text's concept maxima, with no owners; count them."""
    maxima, rows, values = text.maxima, text.rows, text.values
    for i in range(n):
        code = text.codes[i]
        if code < 0:
            continue
        scale = peak_scale(lexicon, text, i)
        for j in range(np.uint64(lexicon.indptr[code]), np.uint64(lexicon.indptr[code + 1])):
            concept = np.uint32(lexicon.concepts[j])
            maxima[concept] = max(maxima[concept], scale * lexicon.strengths[j])
    count = drain(maxima, rows, values)
    square, first = np.float32(0), concept_row(lexicon, MAXIMUM)
    for at in range(count):
        square += values[at] * values[at]
    scale = np.float32(1) / np.sqrt(square)
    for at in range(count):
        rows[at] += first
        values[at] *= scale
    return np.int64(count)
