"""Parquet files, a few thousand rows at a time."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from sparselift._errors import require
from sparselift._read.datasets.grid import Grid, Row, cell_of, check_width
from sparselift._read.source import Source, damaged


def read_parquet(source: Source, stack: ExitStack) -> Grid:
    arrow = require("pyarrow", extra="parquet")
    parquet = require("pyarrow.parquet", extra="parquet")
    faults = (arrow.ArrowException, OSError, ValueError, OverflowError)

    def flat(batch: Any) -> Any:
        return arrow.Table.from_batches([batch]).flatten()

    def rows() -> Iterator[Row]:
        number = 0
        try:
            for batch in file.iter_batches(4096):
                cells = [map(cell_of, column.to_pylist()) for column in flat(batch).columns]
                for row in zip(*cells, strict=True):
                    number += 1
                    yield number, list(row)
        except faults as error:
            raise damaged(source.name, error) from None

    handle = stack.enter_context(source.seekable())
    size = handle.seek(0, os.SEEK_END)
    try:
        file = parquet.ParquetFile(handle)
        columns = file.schema_arrow.empty_table().flatten().column_names
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        stored = sum(group.total_byte_size for group in groups)
    except faults as error:
        raise damaged(source.name, error) from None
    check_width(source.name, len(columns))
    source.check_unpacked(max(stored, 16 * file.metadata.num_rows), size)
    return Grid(source.name, columns, rows(), unit="row")
