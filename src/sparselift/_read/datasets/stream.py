"""Read the rows of a table a batch at a time, for work that needs no labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sparselift._read.datasets import columns
from sparselift._read.datasets.formats import open_grid
from sparselift._read.datasets.grid import Column, Grid, no_rows, peek_rows
from sparselift._types import StrPath

_BATCH_CHARACTERS = 1 << 24


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table."""

    rows: list[list[str]]
    """A cell for each of the table's columns."""
    numbers: list[int]
    """Where each row is in the input, from 1: its line, or its row in a sheet."""
    texts: list[str]
    """The cells of the text column."""


class Table:
    """An open table, whose rows can be read once."""

    def __init__(self, grid: Grid, text_index: int) -> None:
        self._grid = grid
        self.name = grid.name
        self.columns = columns.column_names(grid, text_index)
        self.text_index, self.text_indices = text_index, [text_index]
        self.text_column = self.columns[text_index]

    def index_of(self, column: str | int, role: str) -> int:
        """The position of another column, which the user named with the option ``role``."""
        return columns.find(self._grid, column, role)

    def batches(self, size: int) -> Iterator[Batch]:
        """Every row, ``size`` at a time; fewer where the texts are very long."""
        at, batch, characters = self.text_index, Batch([], [], []), 0
        for number, cells in self._grid.rows:
            batch.rows.append(cells)
            batch.numbers.append(number)
            batch.texts.append(cells[at])
            characters += len(cells[at])
            if len(batch.rows) >= size or characters > _BATCH_CHARACTERS:
                yield batch
                batch, characters = Batch([], [], []), 0
        if batch.rows:
            yield batch


@contextmanager
def open_table(
    path: StrPath, *, text: Column = None, prefer: str | None = None, **layout: Any
) -> Iterator[Table]:
    """Open anything that `read_dataset` reads. ``-`` is standard input.

    ``prefer`` names the text column if the table has such a column and ``text`` is not given.
    """
    with open_grid(path, columns.wanted_for(text, prefer, **layout)) as grid:
        sample, grid.rows = peek_rows(grid.rows)
        if not sample:
            raise no_rows(grid.name)
        preferred = columns.named(grid, prefer) if prefer and grid.named else []
        if text is not None:
            yield Table(grid, columns.find(grid, text, "text"))
        elif len(preferred) == 1:
            yield Table(grid, preferred[0])
        else:
            yield Table(grid, columns.choose_text(grid, sample, _label_beside_text(grid)))


def _label_beside_text(grid: Grid) -> int | None:
    return columns.label_by_name(grid, None) if len(grid.columns) > 1 else None
