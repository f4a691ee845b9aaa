"""The translator in plain Python: what the kernels ``identify`` and ``gloss`` must agree with."""

import math
import re
import unicodedata
from collections import Counter, defaultdict

from sparselift._kernels import scan
from sparselift._text.tokens import character_table, tokenise


class Token:
    def __init__(self, text, row, spelling):
        self.start, self.end, self.capitals = row[scan.START], row[scan.END], row[scan.CASE] != 0
        self.written, self.folded = (
            text[self.start : self.end],
            unicodedata.normalize("NFD", spelling),
        )
        first, table = ord(self.written[0]), character_table()
        self.kind = int(table[first] & 7) if first < scan.LISTED else scan.PUNCTUATION
        symbol = first <= 57 or 0x2100 <= first < 0x2E80 or 0x1F000 <= first < 0x20000
        self.is_word = self.kind != scan.PUNCTUATION and not symbol
        self.letters = re.sub("[\u0640\u064b-\u0652]|(?<=i)\u0307", "", self.folded)


def tokens_of(text):
    tokens = tokenise([text])
    return [Token(text, *pair) for pair in zip(tokens.rows.tolist(), tokens.spell(), strict=True)]


def gains_of(profiles):
    """For each word and trigram, its gain in each language that lists it, in eighths."""
    words, trigrams = defaultdict(Counter), defaultdict(Counter)
    for language, profile in profiles.items():
        for rank, word in enumerate(unicodedata.normalize("NFD", profile.words).split(" ")):
            words[word][language] += round(8 * math.log(60_000 / (rank + 5)))
        for rank in range(len(profile.trigrams) // 3):
            gain = round(8 * 0.4 * math.log(6000 / (rank + 100)))
            trigrams[profile.trigrams[3 * rank : 3 * rank + 3]][language] += gain
    return words, trigrams


def identify(text, gains, prior):
    """``prior`` has each language's log odds in eighths, with "und" first and "en" second."""
    scores, words = dict(prior), [token for token in tokens_of(text[:300]) if token.is_word]
    shifts = [2 * (at > 0 and word.capitals) for at, word in enumerate(words)]
    for word, shift in zip(words, shifts, strict=True):
        for language, gain in gains[0].get(word.folded, {}).items():
            scores[language] += gain >> shift
        scores["und"] += 8 >> shift
        scores["en"] -= 32 * (int(character_table()[ord(word.written[0])]) >> 8 >= 0x370)
    second, first = sorted(scores.values())[-2:]
    for word, shift in zip(words, shifts, strict=True) if first - second < 64 else ():
        for at in range(len(word.folded)):
            for language, gain in gains[1].get(f" {word.folded} "[at : at + 3], {}).items():
                scores[language] += gain >> shift
    return max(scores, key=scores.get)


def tables_of(lexicon):
    """The senses of the listed words, and those of the words and their stems together."""
    lines = [line.split("\t") for line in lexicon.lines.split("\n")[:-1]]
    words, parts = dict(reversed(lines)), {}
    for lost in range(4):
        for word, sense in lines:
            if not lost or len(word) - lost >= lexicon.rules.shortest:
                parts.setdefault(word[: len(word) - lost], sense)
    return words, parts


def senses_of(letters, parts, rules):
    """The senses of the parts of an unlisted word, if they cover enough of it."""
    senses, at, covered, table = [], 0, 0, character_table()
    while at < len(letters) and (rules.compounds if covered else at <= rules.prefix):
        for end in range(len(letters), at + rules.shortest - 1, -1):
            cuts = end < len(letters) and table[ord(letters[end])] & 7 == scan.ACCENT
            if not cuts and letters[at:end] in parts:
                senses.append(parts[letters[at:end]])
                covered, at = covered + end - at, end
                break
        else:
            at += 1
    return senses if 5 * covered >= 2 * len(letters) else []


def gloss(text, lexicon, tables, is_english, own_words):
    """The gloss of a text that is not English. ``is_english`` says whether English has a token."""
    (words, parts), tokens, pieces, i = tables, tokens_of(text), [], 0
    while i < len(tokens):
        token, senses, length = tokens[i], [], 1
        if token.kind == scan.SINGLE:
            spelt = ""
            for n, later in enumerate(tokens[i : i + 8]):
                apart = n and later.start != tokens[i + n - 1].end
                if apart or later.kind != scan.SINGLE or len(later.written) > 40:
                    break
                spelt += later.folded
                senses, length = ([parts[spelt]], n + 1) if spelt in parts else (senses, length)
        elif token.kind == scan.LETTER and token.is_word and not words:
            senses = [f"_{token.written}"]
        elif token.folded == "'" and 0 < i < len(tokens) - 1:
            senses = [None] * (tokens[i - 1].end + 1 == tokens[i + 1].start)
        elif len(token.written) <= 40 and ord(token.folded[0]) > 57:
            if token.letters in words:
                senses = [words[token.letters]]
            elif not is_english(token.written):
                senses = senses_of(token.letters, parts, lexicon.rules)
        pieces += senses or [token]
        i += length
    for token in tokens if own_words and words else ():
        if token.is_word and token.kind in (scan.LETTER, scan.SINGLE):
            pieces.append("_" * (token.kind == scan.LETTER) + token.written)
    out = ""
    for before, piece in zip([None, *pieces], pieces, strict=False):
        copied = isinstance(piece, Token)
        touches = copied and isinstance(before, Token) and before.end == piece.start
        if piece is not None:
            out += " " * (bool(out) and not touches) + (piece.written if copied else piece)
    return out
