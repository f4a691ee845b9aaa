"""How commands read their data, and say which columns they chose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from sparselift._cli.terminal import say

if TYPE_CHECKING:
    from sparselift._read.datasets.read import Dataset
    from sparselift._read.datasets.stream import Table
    from sparselift._types import StrPath

LabelSeparator = Annotated[
    str | None,
    typer.Option("--label-separator", help="What stands between several labels in one cell."),
]


def column(flag: str | None) -> str | None:
    """The library's argument for a flag that is a column's name, or else its number from 1."""
    from sparselift._read.datasets.grid import NameOrNumber

    return None if flag is None else NameOrNumber(flag)


def read_labelled(
    path: "StrPath",
    text: str | None = None,
    label: str | None = None,
    *,
    label_separator: str | None = None,
    require_labels: bool = True,
) -> "Dataset":
    """A whole data set, given the values of ``--text`` and ``--label``."""
    from sparselift._read.datasets.read import read_dataset

    data = read_dataset(
        str(path),
        text=column(text),
        label=column(label),
        require_labels=require_labels,
        label_separator=label_separator,
    )
    labels = "" if data.label_column is None else f", labels from {data.label_column!r}"
    say(f"Read {len(data):,} rows: texts from {data.text_column!r}{labels}.")
    return data


@contextmanager
def open_texts(
    path: "StrPath", text: str | None = None, *, prefer: str | None = None
) -> Iterator["Table"]:
    """A table to stream, given the value of ``--text``."""
    from sparselift._read.datasets.stream import open_table

    with open_table(str(path), text=column(text), prefer=prefer) as table:
        at = table.text_index
        if text is None and len(table.columns) > 1:
            say(f"Reading texts from column {at + 1}, {table.columns[at]!r}.")
        yield table
