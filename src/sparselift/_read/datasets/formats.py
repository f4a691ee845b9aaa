"""Tell a data set's format from its content, and open it as a grid."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from sparselift._errors import InputError
from sparselift._read.archives import (
    Member,
    archive_members,
    folder_members,
    is_archive,
    open_input,
)
from sparselift._read.datasets import delimited, folders, lines, records
from sparselift._read.datasets.grid import Grid, Wanted, no_rows, peek
from sparselift._read.datasets.parquet import read_parquet
from sparselift._read.datasets.sheets import is_workbook, read_workbook
from sparselift._read.decoding import is_binary, lines_of
from sparselift._read.source import Source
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
            yield _read_members(parent, list(folder_members(path)), wanted, stack)
        else:
            yield _read(stack.enter_context(open_input(path)), wanted, stack)


def _read(source: Source, wanted: Wanted, stack: ExitStack) -> Grid:
    source.encoding = wanted.encoding
    if source.head.startswith(b"PAR1\x15"):
        return read_parquet(source, stack)
    if is_workbook(source):
        return read_workbook(source, wanted)
    if is_archive(source):
        members = [member.in_memory() for member in archive_members(source)]
        return _read_members(source, members, wanted, stack)
    source.refuse_foreign(_WANTED)
    if is_binary(source.head, source.encoding):
        raise InputError(f"{source.name} is a binary file, not text. Give {_WANTED}.")
    return (
        records.read_json(source, wanted)
        if records.is_json(source)
        else _read_lines(source, wanted)
    )


def _read_members(parent: Source, members: list[Member], wanted: Wanted, stack: ExitStack) -> Grid:
    table = folders.only_table(parent.name, members)
    if table is None:
        return folders.read_folders(parent.name, members, wanted.encoding)
    return _read(stack.enter_context(table.source(parent)), wanted, stack)


def _read_lines(source: Source, wanted: Wanted) -> Grid:
    name, is_csv = source.name, source.suffix in (".csv", ".tsv")
    sample, every = peek(lines_of(source))
    if not sample:
        raise no_rows(name)
    if lines.is_fasttext(sample):
        return lines.read_fasttext(name, every)
    guess = delimited.guess_table(sample, wanted)
    column = delimited.read_column(name, sample, every, wanted, csv=is_csv)
    lone_header = column is not None and column.named and not wanted.labels
    if guess and (guess.named or (guess.sure and not lone_header)):
        return delimited.read_table(name, every, guess.dialect, wanted)
    if not lone_header and lines.starts_with_labels(sample, wanted):
        return lines.read_labelled_lines(name, every)
    if guess and _is_expected(guess, wanted, is_csv=is_csv):
        return delimited.read_table(name, every, guess.dialect, wanted)
    grid = column or lines.read_plain_lines(name, every)
    return replace(grid, rows=lines.without_blank_end(grid.rows))


def _is_expected(guess: delimited.Guess, wanted: Wanted, *, is_csv: bool) -> bool:
    """Whether lines that could as well be sentences with commas are meant as a table."""
    if wanted.several_columns:
        return True
    if not wanted.labels:
        return is_csv and guess.repeats and guess.even == 1
    return guess.tight == guess.even == 1 or (
        guess.repeats and guess.even >= (0.5 if is_csv else 0.9)
    )
