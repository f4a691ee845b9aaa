"""Turn cells into labels: split, trimmed, and merged where only the spelling differs."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from sparselift._errors import warn
from sparselift._read.datasets.grid import ListCell

_ITEM = r"""(?:'[^'\\\n]*+'|"(?:[^"\\\n]|\\u[0-9a-f]{4})*+")"""
_WRITTEN_LIST = re.compile(rf"\[\s*(?:{_ITEM}\s*(?:,\s*|(?=\])))*+\]")
_INVISIBLE = "\ufeff\u200b"


def labels_in(name: str, cells: Sequence[str], separator: str | None) -> list[tuple[str, ...]]:
    """The labels in each cell, each under the most common of its spellings."""
    counts = Counter(cells)
    # pandas writes a column of lists to CSV as ['a', 'b'].
    written = all(_WRITTEN_LIST.fullmatch(cell.strip()) for cell in counts if cell.strip())
    parts = {cell: _parts(cell, separator, written) for cell in counts}
    spellings: dict[str, Counter[str]] = {}
    for cell, count in counts.items():
        for part in parts[cell]:
            if key := _key(part):
                spellings.setdefault(key, Counter())[part] += count
    chosen = {key: _usual(variants) for key, variants in spellings.items()}
    merged = [
        f"{', '.join(repr(v) for v in variants if v != chosen[key])} into {chosen[key]!r}"
        for key, variants in spellings.items()
        if len(variants) > 1
    ]
    if merged:
        more = f"; and {len(merged) - 5:,} more" if len(merged) > 5 else ""
        warn(f"{name}: merged labels differing in case or spaces: {'; '.join(merged[:5])}{more}.")
    labels = {
        cell: tuple(dict.fromkeys(chosen[key] for key in map(_key, items) if key))
        for cell, items in parts.items()
    }
    return [labels[cell] for cell in cells]


def _parts(cell: str, separator: str | None, written: bool) -> Sequence[str]:
    if isinstance(cell, ListCell):
        return cell.items
    if written and cell.strip() and "\0" not in cell and "\r" not in cell:
        return ast.literal_eval(cell.strip())
    return [part.strip() for part in cell.split(separator)] if separator else [cell]


def _trimmed(label: str) -> str:
    return label.strip().strip(_INVISIBLE).strip()


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _trimmed(label)).lower().split())


def _usual(variants: Counter[str]) -> str:
    trimmed: Counter[str] = Counter()
    for spelling, count in variants.items():
        trimmed[_trimmed(spelling)] += count
    return trimmed.most_common(1)[0][0]
