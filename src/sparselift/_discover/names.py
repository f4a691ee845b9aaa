"""Name each topic by the phrases that are common in it and rare elsewhere."""

import re
from itertools import count

import numpy as np
import scipy.sparse as sp

from sparselift._text.tokens import Tokens, tokenise
from sparselift._types import Array, Int64Array

_MOST_WORDS, _LONGEST = 3, 40  # The words of a phrase, and its characters.
LONGEST_TEXT = 600
_N_PHRASES = 8
_CANDIDATES = 60
# A phrase that starts or ends with one of these reads badly. In other languages, the contrast
# between topics has to do alone.
_FUNCTION_WORDS = """
    a an the this that these those some any i me my we us our you your he him his she her it its
    they them their there am is are was were be been being do does did have has had can ca could
    will wo would shall should may might must n't 's 'm 'd 've 'll 're to of for with at by from
    about as into on in and or but if so than then what which who when where why how please just
    also very too still again after before
""".split()  # noqa: SIM905


def phrases_of_topics(texts: list[str], topics: Int64Array, k: int) -> list[list[str]]:
    """Each topic's most telling phrases, best first. No two share a word."""
    texts = [text[:LONGEST_TEXT] for text in texts]
    tokens = tokenise(texts)
    owners = np.repeat(np.arange(len(texts)), np.diff(tokens.indptr))
    firsts, lasts, n_words, keys, plain = _phrases(tokens, owners)
    _, examples, ids = np.unique(keys, return_index=True, return_inverse=True)
    present = sp.csr_matrix((np.ones(len(ids)), (owners[firsts], ids)), (len(texts), len(examples)))
    present = present.sign()
    members = sp.csr_matrix((np.ones(len(texts)), (topics, np.arange(len(texts)))), (k, len(texts)))
    overall = np.ravel(present.sum(axis=0))
    firsts, lasts, n_words, plain = (each[examples] for each in (firsts, lasts, n_words, plain))

    def spell(phrase: int) -> str:
        text = owners[firsts[phrase]]
        spans = tokens.spans(text)[np.array([firsts[phrase], lasts[phrase]]) - tokens.indptr[text]]
        return " ".join(texts[text][spans[0, 0] : spans[1, 1]].lower().split())

    found = []
    for row in sp.csr_matrix(members @ present):
        counts, phrases = row.data, row.indices
        # Recall times the root of precision; less a little, or one-offs would look precise.
        scores = counts * np.sqrt((counts - 0.9) / overall[phrases])
        scores *= (
            np.where(plain[phrases], 1, 0.15) * np.where(counts > 1, n_words[phrases], 1) ** 0.8
        )
        # In a broad topic "the" outscores any one subject, so those that recur go first.
        recurs = plain[phrases] & (counts > 1)
        kept: list[str] = []
        seen: set[str] = set()
        for phrase in phrases[np.lexsort((phrases, -scores, ~recurs))[:_CANDIDATES]]:
            words = re.split("[ -]", spelt := spell(phrase))
            stems = {w.rstrip("s")[:5] for w in words if w not in _FUNCTION_WORDS}
            if len(spelt) <= _LONGEST and not stems & seen and (plain[phrase] or not kept):
                kept.append(spelt)
                seen |= stems
        found.append(kept[:_N_PHRASES])
    return found


def _phrases(tokens: Tokens, owners: Int64Array) -> tuple[Array, ...]:
    """Each single word, and each run of them that starts and ends with a content word.

    Returns their first and last tokens, lengths and keys, and whether they have a content word.
    Only a hyphen may stand in a run, and it does not change the key.
    """
    places = np.flatnonzero(tokens.keys != tokenise(["-"]).keys[0])
    own, is_word, owners = tokens.keys[places], tokens.are_words()[places], owners[places]
    listed = np.isin(own, tokenise(_FUNCTION_WORDS).keys)
    content, marks = is_word & ~listed, np.cumsum(~is_word & ~listed)
    parts, keys = [], np.zeros(len(own), np.int64)
    for length in range(1, _MOST_WORDS + 1):
        first = np.arange(max(len(own) - length + 1, 0))
        last = first + length - 1
        keys = keys[: len(first)] * 0x5851F42D4C957F2D + own[last]  # It wraps around, as a hash.
        plain = content[first] & content[last]
        kept = (owners[first] == owners[last]) & (marks[first] == marks[last])
        kept &= plain | (is_word[first] & (length == 1))
        columns = places[first], places[last], np.full(len(first), length), keys, plain
        parts.append([column[kept] for column in columns])
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def name_topics(phrases: list[list[str]]) -> list[str]:
    """A different name for each topic: its first two phrases, and more where that is taken."""
    names: dict[str, None] = {}
    for own in phrases:
        longer = (" / ".join(own[:n]) or "topic" for n in (2, 3, 4))
        numbered = (f"{' / '.join(own[:2]) or 'topic'} {number}" for number in count(2))
        names[next(name for way in (longer, numbered) for name in way if name not in names)] = None
    return list(names)
