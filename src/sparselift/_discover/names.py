"""Name each topic by the phrases that are common in it and rare elsewhere."""

from itertools import count

import numpy as np
import scipy.sparse as sp

from sparselift._text.tokens import Tokens, tokenise
from sparselift._types import BoolArray, Int64Array

_LONGEST_PHRASE, _LONGEST_TEXT, _LONGEST_WORD = 3, 1000, 30
_N_PHRASES = 8
_CANDIDATES = 60
# A phrase that starts or ends with one of these reads badly. In other languages, the contrast
# between topics has to do alone.
_FUNCTION_WORDS = """
    a an the this that these those some any i me my we us our you your he him his she her it its
    they them their there am is are was were be been being do does did have has had can ca could
    will wo would shall should may might must n't 's 'm 'd 've 'll 're to of for with at by from
    about as into on in and or but if so than then what which who when where why how please just
    also very
"""


def phrases_of_topics(texts: list[str], topics: Int64Array, k: int) -> list[list[str]]:
    """Each topic's most telling phrases, best first. None is contained in a better one."""
    texts = [text[:_LONGEST_TEXT] for text in texts]
    tokens = tokenise(texts)
    owners = np.repeat(np.arange(len(texts)), np.diff(tokens.indptr))
    starts, lengths, keys, plain = _phrases(tokens, owners)
    _, firsts, ids = np.unique(keys, return_index=True, return_inverse=True)
    shape = len(texts), len(firsts)
    present = sp.csr_matrix((np.ones(len(ids)), (owners[starts], ids)), shape).sign()
    members = sp.csr_matrix((np.ones(len(texts)), (topics, np.arange(len(texts)))), (k, len(texts)))
    inside, overall = sp.csr_matrix(members @ present), np.ravel(present.sum(axis=0))
    style = np.where(plain, 1, 0.15)[firsts] * (1 + 0.3 * (lengths[firsts] - 1))

    def spell(phrase: int) -> str:
        start = starts[firsts[phrase]]
        text = owners[start]
        spans = tokens.spans(text)[start - tokens.indptr[text] :][: lengths[firsts[phrase]]]
        return " ".join(texts[text][spans[0, 0] : spans[-1, 1]].lower().split())

    found = []
    for row in inside:
        # Recall times the root of precision; less a little, or one-offs would look precise.
        scores = row.data * np.sqrt((row.data - 0.9) / overall[row.indices]) * style[row.indices]
        kept: list[str] = []
        seen: set[int] = set()
        for phrase in row.indices[np.lexsort((row.indices, -scores))[:_CANDIDATES]]:
            start = starts[firsts[phrase]]
            words = set(keys[start : start + lengths[firsts[phrase]]].tolist())
            short = len(spelt := spell(phrase)) <= _LONGEST_WORD * len(words)
            if short and not words & seen and (plain[firsts[phrase]] or not kept):
                kept.append(spelt)
                seen |= words
        found.append(kept[:_N_PHRASES])
    return found


def _phrases(
    tokens: Tokens, owners: Int64Array
) -> tuple[Int64Array, Int64Array, Int64Array, BoolArray]:
    """The start, length and key of each run of tokens, and whether its ends are content words.

    The single tokens come first, so the first keys are the tokens' own.
    """
    own = tokens.keys
    content = tokens.are_words() & ~np.isin(own, tokenise([_FUNCTION_WORDS]).keys)
    parts, keys = [], np.zeros(len(own), np.int64)
    for length in range(1, _LONGEST_PHRASE + 1):
        starts = np.arange(max(len(own) - length + 1, 0))
        ends = starts + length - 1
        keys = keys[: len(starts)] * 0x5851F42D4C957F2D + own[ends]  # It wraps around, as a hash.
        plain = content[starts] & content[ends]
        kept = (owners[starts] == owners[ends]) & (plain | (length == 1))
        parts.append((starts[kept], np.full(kept.sum(), length), keys[kept], plain[kept]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))  # type: ignore[return-value]


def name_topics(phrases: list[list[str]]) -> list[str]:
    """A different name for each topic: its first two phrases, and more where that is taken."""
    names: dict[str, None] = {}
    for own in phrases:
        longer = (" / ".join(own[:n]) or "topic" for n in (2, 3, 4))
        numbered = (f"{' / '.join(own[:2]) or 'topic'} {number}" for number in count(2))
        names[next(name for way in (longer, numbered) for name in way if name not in names)] = None
    return list(names)
