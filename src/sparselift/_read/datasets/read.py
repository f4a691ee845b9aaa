"""Read a whole labelled data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from sparselift._errors import InputError, OptionError, listing, warn
from sparselift._read.datasets import columns
from sparselift._read.datasets.formats import open_grid
from sparselift._read.datasets.grid import SAMPLE_ROWS, Column, Grid, no_rows, peek_rows
from sparselift._read.datasets.labels import labels_in
from sparselift._types import StrPath


@dataclass(frozen=True, repr=False)
class Dataset:
    """Texts and their labels, as `read_dataset` gives them.

    Attributes
    ----------
    texts : list of str
    labels : list of str, or list of tuple of str
        Tuples if any text has several labels. A missing label is ``""``, or ``()`` among tuples.
    rows : list of int, or list of str
        Where each text came from: its line in a text file, its row in a sheet or its place in a
        JSON list, all counted from 1; or its file's name in a folder.
    text_column, label_column : str
        The columns that were read. ``label_column`` is None if there is none.
    """

    texts: list[str]
    labels: list[Any]
    rows: list[Any]
    text_column: str
    label_column: str | None

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self):,} texts, text={self.text_column!r}, label={self.label_column!r})"
        )


def read_dataset(
    path: StrPath,
    *,
    text: str | int | None = None,
    label: str | int | None = None,
    require_labels: bool = True,
    label_separator: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read texts and labels from a file, a folder or an archive.

    The format, encoding, separator and header are told from the content: CSV, TSV, JSON, JSON
    Lines, xlsx, Parquet, fastText's lines, a label before each text, plain lines, or a folder for
    each class. Labels are trimmed, and those that differ only in case are merged with a warning.

    Parameters
    ----------
    path : str or path
        ``"-"`` is standard input.
    text, label : str or int, optional
        A column's name, or its position from 0. By default it is found by its name or content.
    require_labels : bool, default True
        Skip the rows without a label, with a warning. If False they are kept.
    label_separator : str, optional
        What stands between several labels in one cell, such as ``"|"``.
    encoding : str, optional
        Any that Python knows, such as ``"cp1252"``.

    Raises
    ------
    InputError
        If the file is malformed, or more than one column could be the text or the label.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "tickets.csv")
    ...     _ = path.write_text("Topic;Message\\ndelivery;Where is it?\\nbilling;Charged twice\\n")
    ...     data = read_dataset(path)
    >>> data.texts, data.labels, data.rows
    (['Where is it?', 'Charged twice'], ['delivery', 'billing'], [2, 3])
    """
    if label_separator is not None and not (label_separator and isinstance(label_separator, str)):
        raise OptionError(f"label_separator must be a string such as '|'; got {label_separator!r}.")
    needed = require_labels or label is not None
    wanted = columns.wanted_for(text, label, labels=needed, whole=True, encoding=encoding)
    with open_grid(path, wanted) as grid:
        text_at, label_at = _choose(grid, text, label, require_labels)
        rows, texts, cells = _collect(grid, text_at, label_at)
    found = labels_in(grid.name, cells, label_separator)
    several = label_separator is not None or any(len(labels) > 1 for labels in found)
    labels: list[Any] = found if several else [labels[0] if labels else "" for labels in found]
    if require_labels and not all(found):
        _report_unlabelled(
            grid, [row for row, has in zip(rows, found, strict=True) if not has], len(rows)
        )
        texts, labels, rows = (list(compress(items, found)) for items in (texts, labels, rows))
    chosen = None if label_at is None else grid.columns[label_at]
    return Dataset(texts, labels, rows, grid.columns[text_at], chosen)


def _choose(grid: Grid, text: Column, label: Column, required: bool) -> tuple[int, int | None]:
    sample, grid.rows = peek_rows(grid.rows)
    if not sample:
        raise no_rows(grid.name)
    text_at = None if text is None else columns.find(grid, text, "text")
    label_at = (
        columns.label_by_name(grid, text_at)
        if label is None
        else columns.find(grid, label, "label")
    )
    if text_at is not None and text_at == label_at:
        raise OptionError(
            f"The text and the label are both {grid.columns[text_at]!r}. Choose two columns."
        )
    if label_at is None and len(grid.columns) > 2:
        every = list(grid.rows)  # Files are often sorted by label, so the start shows only one.
        sample, grid.rows = every[:: 1 + len(every) // (2 * SAMPLE_ROWS) | 1], iter(every)
    if text_at is None:
        text_at = columns.choose_text(grid, sample, label_at)
    if label_at is None:
        label_at = columns.choose_label(grid, sample, text_at, required=required)
    return text_at, label_at


def _collect(
    grid: Grid, text_at: int, label_at: int | None
) -> tuple[list[Any], list[str], list[str]]:
    rows: list[Any] = []
    texts, labels, headers = [], [], []
    shared: dict[str, str] = {}
    header = grid.columns if grid.named and len(grid.columns) > 1 else None
    for number, cells in grid.rows:
        if cells == header:
            headers.append(number)
            continue
        rows.append(cells[-1] if grid.unit == "file" else number)
        texts.append(str(cells[text_at]))
        cell = "" if label_at is None else cells[label_at]
        labels.append(shared.setdefault(cell, cell))
    if headers:
        warn(f"{grid.name}: skipped the header where it is repeated, at {_places(grid, headers)}.")
    if not rows:
        raise no_rows(grid.name)
    return rows, texts, labels


def _report_unlabelled(grid: Grid, rows: Sequence[Any], n_rows: int) -> None:
    if len(rows) == n_rows:
        raise InputError(
            f"{grid.name}: no row has a label. Fill them in, or choose another column "
            "with --label or label=."
        )
    count = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
    warn(f"{grid.name}: skipped {count} without a label, at {_places(grid, rows)}.")


def _places(grid: Grid, rows: Sequence[Any]) -> str:
    return f"{grid.unit}{'s' if len(rows) > 1 else ''} {listing(rows, 10)}"
