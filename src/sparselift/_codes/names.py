"""Short names for concepts, and the mask on obscene ones."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from sparselift._deferred import sp
from sparselift._types import Float64Array, IntArray

_WORDS_A_NAME = 3
_LONGEST_WORD = 14
_CANDIDATES = 24
_COMMON_WORDS = 3000
_MASKED, _UNUSED, UNCLEAR = "(masked)", "(unused)", "(no clear meaning)"

# Web-crawled vectors have concepts for pornography, swearing and slurs. Moderation needs those
# concepts, so they stay, and only their display is masked. The list is English and model-written.
_OBSCENE = re.compile(
    r"fuck|shit(?!ake)|porn|bitch|whore|slut|blowjob|handjob|cumshot|gangbang|dildo|masturbat"
    r"|hentai|creampie|bukkake|nigg(?:er|a$|a[sz])|fagg|asshole|orgasm|deepthroat|shemale"
    r"|^(?:cunt|cock|dick|puss(?:y|ie)|tit|titt(?:y|ie)|boob|boobie|twat|wank|wanker|milf|cum|anal"
    r"|xxx|horny|fag|dyke|trann(?:y|ie)|kike|spic|chink|wetback|gook|raghead|paki|retard|nude"
    r"|org(?:y|ie)|jizz|bdsm|incest|threesome|clit|skank|bastard|asse?|arse|dumbass)s?$",
    re.IGNORECASE,
)


def is_obscene(word: str) -> bool:
    return _OBSCENE.search(word) is not None


def is_masked(name: str) -> bool:
    """Whether this is the name of an obscene concept."""
    return name.startswith(_MASKED)


def is_meaningless(name: str) -> bool:
    """Whether this is the name of a concept that explanations leave out."""
    return name.startswith((UNCLEAR, _UNUSED))


def typical_words(columns: sp.csc_matrix, ranks: Float64Array, concept: int, n: int) -> IntArray:
    """The ids of words that are strong in a concept, discounted by their rank in frequency."""
    span = slice(columns.indptr[concept], columns.indptr[concept + 1])
    ids = columns.indices[span]
    scores = columns.data[span] * (ranks[ids] + _COMMON_WORDS) ** -0.25
    best = np.argpartition(-scores, n)[:n] if len(ids) > n else np.arange(len(ids))
    return ids[best[np.lexsort((ids[best], -scores[best]))]]


def name_concepts(
    words: Sequence[str], columns: sp.csc_matrix, ranks: Float64Array
) -> tuple[str, ...]:
    """A different name for each concept, such as ``red/blue/yellow``."""
    names: dict[str, None] = {}
    for concept in range(columns.shape[1]):
        name = _name([words[i] for i in typical_words(columns, ranks, concept, _CANDIDATES)])
        while name in names or name in (_MASKED, _UNUSED):
            name = f"{name} #{concept}"
        names[name] = None
    return tuple(names)


def _name(candidates: list[str]) -> str:
    clean = [word for word in candidates if not is_obscene(word)]
    if 8 * (len(candidates) - len(clean)) >= len(candidates) > 0:
        return _MASKED
    chosen: list[str] = []
    for word in sorted(clean, key=lambda word: len(word) > _LONGEST_WORD):
        if len(chosen) < _WORDS_A_NAME and not any(_same_stem(word, other) for other in chosen):
            chosen.append(word[: 2 * _LONGEST_WORD])
    return "/".join(chosen) or _UNUSED


def _same_stem(a: str, b: str) -> bool:
    length = max(3, min(len(a), len(b), 6) - 1)
    return a[:length].casefold() == b[:length].casefold()
