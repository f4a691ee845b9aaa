"""Tell a data set's format from its content, and open it as a grid."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from sparselift._errors import InputError
from sparselift._io.archives import Members, archive_members, folder_members, is_archive, open_input
from sparselift._io.datasets import delimited, lines, records
from sparselift._io.datasets.folders import Packed, read_members
from sparselift._io.datasets.grid import Grid, Wanted, no_rows, peek
from sparselift._io.datasets.parquet import read_parquet
from sparselift._io.datasets.sheets import is_workbook, read_workbook
from sparselift._io.decoding import is_binary, lines_of
from sparselift._io.source import Source
from sparselift._types import StrPath

_WANTED = "a table or lines of text: CSV, JSON, xlsx, Parquet or plain text"


@contextmanager
def open_grid(path: StrPath, wanted: Wanted) -> Iterator[Grid]:
    """The table in a file, a folder or standard input."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file or folder; got {type(path).__name__}.")
    with ExitStack() as stack:
        if path != "-" and os.path.isdir(path):
            parent = Source(os.fspath(path), io.BytesIO())
            yield _read_members(parent, folder_members(path), wanted, stack)
        else:
            yield _read(stack.enter_context(open_input(path)), wanted, stack)


def _read(source: Source, wanted: Wanted, stack: ExitStack) -> Grid:
    if source.head.startswith(b"PAR1\x15"):
        return read_parquet(source, stack)
    if is_workbook(source):
        return read_workbook(source, wanted)
    if is_archive(source):
        return _read_members(source, archive_members(source), wanted, stack)
    source.refuse_foreign(_WANTED)
    if is_binary(source.head):
        raise InputError(f"{source.name} is a binary file, not text. Give {_WANTED}.")
    return _read_text(source, wanted)


def _read_members(parent: Source, members: Members, wanted: Wanted, stack: ExitStack) -> Grid:
    found = read_members(parent.name, stack.enter_context(closing(members)))
    if isinstance(found, Packed):
        inner = Source(found.name, io.BytesIO(found.content), depth=parent.depth + 1)
        return _read(inner.unpacked(), wanted, stack)
    return found


def _read_text(source: Source, wanted: Wanted) -> Grid:
    name, is_csv = source.name, source.suffix in (".csv", ".tsv")
    sample, every = peek(lines_of(source))
    n_filled = sum(bool(line.strip()) for line in sample)
    if not n_filled:
        raise no_rows(name)
    if records.is_json(sample, source.suffix):
        return records.read_json(name, sample, every, wanted)
    if lines.is_fasttext(sample):
        return lines.read_fasttext(name, every)
    guess = delimited.guess_table(sample, wanted)
    column = delimited.read_column(name, sample, every, wanted, csv=is_csv)
    has_header = column is not None and column.named and not wanted.labels
    if guess and (guess.named or (guess.sure and not has_header)):
        return delimited.read_table(name, every, guess.dialect, wanted)
    if not has_header and lines.starts_with_labels(sample, wanted):
        return lines.read_labelled_lines(name, every)
    if guess and (
        wanted.several_columns or (wanted.labels and guess.even >= (0.5 if is_csv else 0.9))
    ):
        return delimited.read_table(name, every, guess.dialect, wanted)
    grid = column or lines.read_plain_lines(name, every)
    return replace(grid, rows=lines.without_blank_end(grid.rows))
