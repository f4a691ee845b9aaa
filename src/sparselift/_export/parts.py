"""A folder of Parquet files as parts that can be extended by some columns, each on its own."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparselift._errors import InputError, listing, require
from sparselift._read.source import damaged

_ROWS_A_PART = 100_000
_ROWS_AT_ONCE = 8192

# Takes a model and some texts; returns new columns by name, as Arrow arrays.
Columns = Callable[[Any, list[str]], dict[str, Any]]


@dataclass(frozen=True)
class Part:
    """Some row groups of a file, and the name of their output within its folder."""

    file: Path
    groups: tuple[int, ...]
    output: Path


def parquet_files(path: str) -> list[Path]:
    """The file or the folder's files, in order, if they are all Parquet; otherwise none.

    Names that start with ``.`` or ``_`` are passed over, as Spark and Arrow do.
    """
    root = Path(path)
    files = [
        file
        for file in (sorted(root.rglob("*")) if root.is_dir() else [root])
        if file.is_file()
        and not any(n.startswith((".", "_")) for n in file.relative_to(root).parts)
    ]
    return files if all(map(_is_parquet, files)) else []


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as opened:
        return file.suffix == ".parquet" or opened.read(5) == b"PAR1\x15"


def plan(root: Path, files: list[Path], column: str, added: list[str]) -> list[Part]:
    """Cut the files into parts, once each is known to have the text column and no added one."""
    parts = []
    for file in files:
        with _open(file) as table:
            names = table.schema_arrow.names
            sizes = [table.metadata.row_group(i).num_rows for i in range(table.num_row_groups)]
        if names.count(column) != 1:
            raise InputError(
                f"{file} needs one column {column!r}, but has {listing(names)}. "
                "Name the text column with --text."
            )
        if taken := [name for name in added if name in names]:
            raise InputError(f"{file} already has {listing(taken)}. Rename or drop those columns.")
        runs: list[list[int]] = [[]]
        for group in range(len(sizes)):
            if sum(sizes[i] for i in runs[-1]) >= _ROWS_A_PART:
                runs.append([])
            runs[-1].append(group)
        name = file.relative_to(root) if root.is_dir() else Path(file.name)
        stem = str(name).removesuffix(".parquet")
        parts += [
            Part(file.resolve(), tuple(run), Path(f"{stem}-{i:05}.parquet"))
            for i, run in enumerate(runs)
        ]
    return parts


def extend(part: Part, folder: Path, column: str, make: Columns, model: Any) -> int:
    """Write the part with the new columns into the folder, and count its rows."""
    arrow, parquet = (require(name, extra="parquet") for name in ("pyarrow", "pyarrow.parquet"))
    if not folder.is_dir() or not part.file.is_file():
        raise InputError(
            f"A worker cannot see {part.file} or {folder.parent}. "
            "Keep the input and the output on a file system that all workers share."
        )

    def extended(rows: Any) -> Any:
        texts = rows[column].cast(arrow.large_string()).fill_null("").to_pylist()
        for name, values in make(model, texts).items():
            rows = rows.append_column(name, values)
        return rows

    target, count = folder / part.output, 0
    target.parent.mkdir(parents=True, exist_ok=True)
    with _open(part.file) as table:
        schema = extended(table.schema_arrow.empty_table()).schema
        with parquet.ParquetWriter(target, schema) as writer:
            for batch in table.iter_batches(_ROWS_AT_ONCE, part.groups) if part.groups else ():
                writer.write_table(extended(arrow.Table.from_batches([batch])))
                count += len(batch)
    return count


def row_columns(encoder: Any, texts: list[str]) -> dict[str, Any]:
    """An encoder's rows as lists: ``concepts`` and ``weights``, or a dense ``vector``."""
    arrow, rows = require("pyarrow", extra="parquet"), encoder.transform(texts)
    if not hasattr(rows, "indptr"):
        return {"vector": arrow.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])}
    lists = {"concepts": rows.indices.astype("int32"), "weights": rows.data}
    return {name: arrow.ListArray.from_arrays(rows.indptr, flat) for name, flat in lists.items()}


@contextmanager
def _open(file: Path) -> Iterator[Any]:
    arrow, parquet = (require(name, extra="parquet") for name in ("pyarrow", "pyarrow.parquet"))
    try:
        with parquet.ParquetFile(os.fspath(file)) as table:
            yield table
    except arrow.ArrowException as error:
        raise damaged(str(file), error) from None
