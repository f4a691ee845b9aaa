"""Tell a text file's encoding from its start, and read it line by line."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from sparselift._errors import InputError
from sparselift._read.source import MOST_LINE, Source

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# What Windows does: the five bytes that cp1252 leaves out stand for themselves.
_WINDOWS = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]
_FALLBACK = "sparselift.cp1252"
_WESTERN = (
    "àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áâãàçéêíóôõú", "àèéìíòóùú", "åäöé", "æøåé",
    "áðéíóúýþæö", "àçéèíïòóúü", "äöõüšž", "áéèëíïóöúü",
)  # fmt: skip
_ALPHABETS = {
    "cp1252": _WESTERN,
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžäĺľôŕ", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("çğıİöşüâî",),
}
_OTHER_SCRIPTS = [
    "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "euc_jp", "gb18030",
    "cp950", "cp949",
]  # fmt: skip
_PUNCTUATION = "\xa0‘’“”„–—…€£°«»¡¿•©®™§·´"
_CHARACTERS_AT_ONCE = 1 << 16


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(_WINDOWS[byte] for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_FALLBACK, _as_windows)


def wide_encoding(head: bytes) -> str | None:
    """The name of the UTF-16 or UTF-32 encoding of a file, if it has one."""
    for mark, encoding in _MARKS[:-1]:
        if head.startswith(mark):
            return encoding
    even, odd = head[:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(min(len(head), 4096) // 20, 1, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def encoding_of(head: bytes) -> str:
    """The encoding of the text that starts with ``head``."""
    if wide := wide_encoding(head):
        return wide
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(head)
    valid = len(text.encode(errors="ignore").decode())
    invalid, beyond_ascii = len(text) - valid, valid - len(text.encode("ascii", "ignore"))
    # A few stray bytes do not make a UTF-8 file anything else; they are read as cp1252.
    if invalid <= beyond_ascii or head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    return _legacy_encoding(head)


def decode(data: bytes) -> str:
    """A whole file as text."""
    encoding = encoding_of(data[: 1 << 18])
    return data.decode(encoding, _errors(encoding))


def is_binary(head: bytes) -> bool:
    """Whether a file is dense with control characters, as no text is."""
    start = head[:4096]
    text = start.decode(wide_encoding(start) or "latin-1", "replace")
    return len(re.findall("[\0-\x08\x0e-\x19\ufffd]", text)) > 8 + len(text) // 20


def text_of(source: Source) -> io.TextIOWrapper:
    """The source as a stream of text, with its line endings as they are."""
    encoding = encoding_of(source.head)
    return io.TextIOWrapper(source.file, encoding, _errors(encoding), newline="")


def lines_of(source: Source) -> Iterator[str]:
    """The lines, each with its ending. Form feeds and Unicode's separators end no line."""
    return chain.from_iterable(_blocks_of_lines(source))


def _blocks_of_lines(source: Source) -> Iterator[list[str]]:
    file, count, newline = text_of(source), 0, None
    while block := file.read(_CHARACTERS_AT_ONCE):
        if newline is None:
            # Where line feeds end the lines, a rare carriage return is a part of some text.
            returns = len(re.findall("\r(?![\r\n])", block))
            newline = "\n" if block.count("\n") > 3 * returns else ""
        parts, size = [block], 0
        while size <= MOST_LINE and (rest := file.readline(MOST_LINE + 1 - size)):
            parts.append(rest)
            size += len(rest)
            if not newline or rest[-1] == "\n" or size > _CHARACTERS_AT_ONCE:
                break
        if size > MOST_LINE:
            raise InputError(
                f"{source.name}, line {count + block.count(chr(10)) + 1}: the line has over "
                f"{MOST_LINE:,} characters, which is past the limit. Split it."
            )
        text = "".join(parts).removesuffix("\x1a")
        if size > _CHARACTERS_AT_ONCE:  # StringIO would take four bytes a character.
            lines = re.findall(r"[^\n]*\n|[^\n]+" if newline else r"[^\r\n]*\r?\n?", text)
            lines = [line for line in lines if line]
        else:
            lines = io.StringIO(text, newline).readlines()
        if "\ufeff" in text:  # Files joined end to end keep their marks.
            lines = [line.lstrip("\ufeff") for line in lines]
        count += len(lines)
        yield lines


def _errors(encoding: str) -> str:
    return "replace" if encoding.startswith(("utf-16", "utf-32")) else _FALLBACK


def _legacy_encoding(head: bytes) -> str:
    """cp1252, unless the letters make sense only in another code page."""
    sample = b" ".join(re.findall(rb"[^\r\n]*", head[: 1 << 16]))
    high = len(sample) - len(sample.decode("ascii", "ignore"))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if high >= 12 and in_runs > high // 3:  # Accented Latin letters seldom come three in a row.
        from charset_normalizer import from_bytes

        whole_lines = head[: head.rfind(b"\n") + 1] or head
        if best := from_bytes(whole_lines, cp_isolation=_OTHER_SCRIPTS).best():
            return best.encoding
    words = b" ".join([word for word in head.split() if not word.isascii()][:2000])
    misfits = {name: _misfits(words.decode(name, "replace"), name) for name in _ALPHABETS}
    best_fit = min(misfits, key=misfits.__getitem__)
    return best_fit if 4 * misfits[best_fit] < misfits["cp1252"] else "cp1252"


def _misfits(text: str, encoding: str) -> int:
    """How many characters are out of place in the language of that code page that fits best."""
    rare = [c for c in text if not c.isascii() and c not in _PUNCTUATION]
    strangers = min(
        sum(c not in letters and c.lower() not in letters for c in rare)
        for letters in _ALPHABETS[encoding]
    )
    return strangers + sum(map(str.isupper, re.findall(r"(?<=[a-z])[^\0-\x7f]", text)))
