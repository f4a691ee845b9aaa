"""The dense word table."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sparselift._checks import as_texts, whole_number
from sparselift._errors import InputError, listing, warn
from sparselift._threads import spans
from sparselift._types import Array

_ROWS_AT_ONCE = 16_384


class Vectors:
    """A dense vector for each word.

    Parameters
    ----------
    words : list of str
        A repeated word keeps its first vector, with a warning.
    matrix : array of shape (n_words, dim)
        Held as float32. A float32 array is not copied, so a memory-mapped one stays on disk.

    Examples
    --------
    >>> Vectors(["river", "stone"], [[0.5, -1.0], [2.0, 0.25]])
    Vectors(2 words, dim=2)
    """

    def __init__(self, words: Iterable[str], matrix: ArrayLike) -> None:
        names = as_texts(words, "words")
        table = _as_table(matrix, names)
        if len(set(names)) < len(names):
            names, table = _without_repeats(names, table)
        self._words = tuple(names)
        self._matrix = table

    @property
    def words(self) -> tuple[str, ...]:
        """The words, in the order of the rows."""
        return self._words

    @property
    def matrix(self) -> Array:
        """The vectors: float32, of shape (n_words, dim)."""
        return self._matrix

    @classmethod
    def random(cls, words: Iterable[str], dim: int, *, random_state: int = 0) -> Self:
        """Rademacher vectors: each entry is 1/√dim or -1/√dim, with equal chance."""
        names, dim = as_texts(words, "words"), whole_number("dim", dim, least=1)
        rng = np.random.default_rng(whole_number("random_state", random_state, least=0))
        size = np.float32(dim**-0.5)
        return cls(names, np.where(rng.integers(0, 2, (len(names), dim), dtype=bool), size, -size))

    def __len__(self) -> int:
        return len(self._words)

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, dim={self._matrix.shape[1]})"

    def __sklearn_clone__(self) -> Self:
        """Share the table among the clones of an estimator; nothing changes it."""
        return self


def _as_table(matrix: ArrayLike, words: list[str]) -> Array:
    try:
        with np.errstate(over="ignore"):
            table = np.ascontiguousarray(matrix, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"matrix must be rows of numbers, all of one length: {error}") from None
    if table.ndim != 2 or len(table) != len(words) or table.size == 0:
        raise InputError(
            f"matrix must have a row of numbers for each of the {len(words):,} words, "
            f"and at least one; got shape {table.shape}."
        )
    for rows in spans(len(table), _ROWS_AT_ONCE):
        finite = np.isfinite(table[rows]).all(axis=1)
        if not finite.all():
            row = rows.start + int(finite.argmin())
            raise InputError(
                f"The vector of {words[row]!r} (row {row}) holds NaN or infinity. "
                "Remove that word or repair its vector."
            )
    return table


def _without_repeats(words: list[str], table: Array) -> tuple[list[str], Array]:
    first: dict[str, int] = {}
    repeated = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    warn(f"Kept only the first vector of each repeated word: {listing(repeated)}.")
    return list(first), table[list(first.values())]
