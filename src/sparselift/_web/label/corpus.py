"""The different texts of a file, in a random order that edits to the file do not disturb."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

_SAMPLE_SHARE, _MOST_SAMPLED = 0.2, 2000


def _key(text: str) -> bytes:
    words = " ".join(text.casefold().split())
    return hashlib.blake2b(words.encode(errors="surrogatepass"), digest_size=12).digest()


def _as_tuple(labels: str | tuple[str, ...]) -> tuple[str, ...]:
    return (labels,) if labels and isinstance(labels, str) else tuple(labels)


class Corpus:
    """Rows that differ only in case and spacing are one text, and empty rows are none.

    A text is known by its position in ``texts``, which is sorted by hash. So the first texts are a
    random sample, and the first ``n_reserved`` are kept for measuring accuracy.

    Attributes
    ----------
    positions : list of int or None
        The position of each row's text.
    copies : Counter
        How many rows have each text.
    row_labels : list of tuple of str
        The labels that each row has in the file.
    """

    def __init__(self, rows: Sequence[str], labels: Sequence[Any] | None = None) -> None:
        """``rows`` and ``labels`` are a ``Dataset``'s texts and labels."""
        row_labels = [_as_tuple(cell) for cell in labels or [""] * len(rows)]
        self.uses_labels = labels is not None
        keys = [_key(text) if text.strip() else None for text in rows]
        spellings = {key: text for key, text in zip(keys[::-1], rows[::-1], strict=True) if key}
        self._positions = {key: at for at, key in enumerate(sorted(spellings))}
        self.texts = [spellings[key] for key in self._positions]
        self.positions = [self._positions[key] if key else None for key in keys]
        self.copies = Counter(self.positions)
        self.row_labels = row_labels
        self.n_reserved = min(int(_SAMPLE_SHARE * len(self.texts)), _MOST_SAMPLED)
        self.checksum = hashlib.sha256(json.dumps([rows, row_labels]).encode()).hexdigest()

    def __len__(self) -> int:
        return len(self.texts)

    def find(self, text: str) -> int | None:
        """The position of a text."""
        return self._positions.get(_key(text))

    def file_labels(self) -> dict[int, tuple[str, ...]]:
        """The labels that texts came with: the commonest, where copies disagree."""
        votes = Counter(zip(self.positions, self.row_labels, strict=True)).most_common()
        return {at: labels for (at, labels), _ in reversed(votes) if labels and at is not None}
