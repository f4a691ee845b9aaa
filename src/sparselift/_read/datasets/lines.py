"""Formats with a text on each line: fastText's, a label before the text, and plain lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sparselift._read.datasets.grid import Grid, ListCell, Row, Wanted

_MARKED = re.compile(r"(?<!\S)__label__(\S*)\s*")
_CODE = re.compile(
    r"[-+]?\d{1,4}(\.\d)?|[A-Z]+:[a-z]+|[^\W_]+(_[^\W_]+)+"
    r"|(?i:pos|neg|neu|positive|negative|neutral|spam|ham|true|false)"
)
_NAME = re.compile(r"\w([\w.:/&+-]*\w)?")
_OPENERS = """a an the i i'm i've my we our you your he she it it's its they this that these there
what what's who where when why how which is are was were do does did can could will would should
have has please hi hello hey dear thanks thank not no yes in on to for if so very tell show set play
find ich der die das wie wo je le la les el yo rt"""


def is_fasttext(sample: Sequence[str]) -> bool:
    filled = [line for line in sample if line.strip()]
    marked = [found[1] for line in filled if (found := _MARKED.search(line))]
    in_cells = all(re.search(r"[,;]\S", label) for label in marked)
    return 2 * len(marked) >= len(filled) and not in_cells


def read_fasttext(name: str, lines: Iterable[str]) -> Grid:
    """Lines in which each word that starts with ``__label__`` is a label."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if line := line.strip(" \t\r\n"):
                labels = _MARKED.findall(line)
                text = _MARKED.sub("", line).rstrip(" \t")
                yield number, [labels[0] if len(labels) == 1 else ListCell(labels), text]

    return Grid(name, ["label", "text"], rows())


def starts_with_labels(sample: Sequence[str], wanted: Wanted) -> bool:
    """Whether the first word of each line is a label, rather than the start of a sentence."""
    split = [words for line in sample if (words := line[:500].split(None, 1))]
    firsts, count = Counter(words[0] for words in split), len(split)
    expected = wanted.labels or wanted.several_columns
    if count < 2 or sum(len(words) == 2 for words in split) < 0.7 * count:
        return False
    if all(map(_CODE.fullmatch, firsts)):  # Numbers that never repeat only count the lines.
        if expected:
            return len(firsts) <= 0.9 * count or count < 4
        return count >= 4 and len(firsts) <= count / 2
    openers = set(_OPENERS.split())
    unlikely = sum(
        n for word, n in firsts.items() if word.casefold() in openers or not _NAME.fullmatch(word)
    )
    once = sum(n == 1 for n in firsts.values())
    if not expected:
        return not unlikely and not once and count >= 50 and 1 < len(firsts) <= count / 10
    before_capital = sum(words[0].islower() and words[-1][0].isupper() for words in split)
    return unlikely <= 0.1 * count and (once <= 0.35 * count or before_capital >= 0.7 * count)


def read_labelled_lines(name: str, lines: Iterable[str]) -> Grid:
    """Lines of a label, a space and a text."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if line := line.rstrip("\r\n").lstrip(" \t"):
                label, *text = re.split("[ \t]+", line, maxsplit=1)
                yield number, [label, text[0] if text else ""]

    return Grid(name, ["label", "text"], rows())


def read_plain_lines(name: str, lines: Iterable[str]) -> Grid:
    """Each line is a text."""
    rows = ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))
    return Grid(name, ["text"], rows, named=False)


def without_blank_end(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows of one column. A blank one is an empty text, unless only blank ones follow it."""
    first_blank, n_blank = 0, 0
    for row in rows:
        if not row[1][0].strip():
            first_blank, n_blank = first_blank if n_blank else row[0], n_blank + 1
            continue
        if n_blank:
            yield from ((first_blank + at, [""]) for at in range(n_blank))
            n_blank = 0
        yield row
