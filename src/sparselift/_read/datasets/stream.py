"""Read the rows of a table a batch at a time, for work that needs no labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sparselift._errors import InputError
from sparselift._read.datasets import columns
from sparselift._read.datasets.formats import open_grid
from sparselift._read.datasets.grid import Column, Columns, Grid, no_rows, peek_rows
from sparselift._types import StrPath

_BATCH_CHARACTERS = 1 << 24


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table."""

    rows: list[list[str]]
    """A cell for each of the table's columns."""
    numbers: list[int]
    """Where each row is in the input, from 1: as in ``Dataset.rows``."""
    texts: list[str]
    """The cells of the text column, or those of several joined."""


class Table:
    """An open table, whose rows can be read once."""

    def __init__(self, grid: Grid, text_indices: list[int]) -> None:
        self._grid = grid
        self.name, self.columns = grid.name, list(grid.columns)
        self.text_indices = text_indices
        if not grid.named and len(text_indices) == 1:
            self.columns[text_indices[0]] = "text"
        self.text_column = columns.titles(self.columns, text_indices)
        """The name of the text column, or a list of several, for ``open_table`` to ``prefer``."""

    def index_of(self, column: Column, role: str) -> int:
        """The position of another column, which the user named with the option ``role``."""
        first, *others = columns.find(self._grid, column, role)
        if others:
            raise InputError(
                f"{self.name} has {len(others) + 1} columns called {column!r}. Choose one by its "
                f"position, as in --{role} {first + 1}."
            )
        return first

    def batches(self, size: int) -> Iterator[Batch]:
        """Every row, ``size`` at a time; fewer where the texts are very long."""
        batch, characters = Batch([], [], []), 0
        for number, cells in self._grid.rows:
            batch.rows.append(cells)
            batch.numbers.append(number)
            batch.texts.append(text := columns.joined(cells, self.text_indices))
            characters += len(text)
            if len(batch.rows) >= size or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters = Batch([], [], []), 0
        if batch.rows:
            yield batch


@contextmanager
def open_table(
    path: StrPath, *, text: Columns = None, prefer: Columns = None, **layout: Any
) -> Iterator[Table]:
    """Open anything that `read_dataset` reads, with its options. ``-`` is standard input.

    ``prefer`` names the text columns if the table has any of them and ``text`` is not given.
    """
    prefer = None if text is not None else prefer or None
    with open_grid(path, columns.wanted_for(text, prefer, **layout)) as grid:
        sample, grid.rows = peek_rows(grid.rows)
        if not sample:
            raise no_rows(grid.name)
        found = columns.find(grid, text, "text") or columns.preferred(grid, prefer)
        labels = columns.labels_by_name(grid, ()) if len(grid.columns) > 1 else []
        yield Table(grid, found or [columns.choose_text(grid, sample, labels)])
