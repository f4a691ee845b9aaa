"""Rows as CSV that a spreadsheet shows as text."""

import csv
import io
from collections.abc import Sequence
from itertools import chain

from sparselift._store.escape import spreadsheet_cell


def as_csv(rows: Sequence[Sequence[str]]) -> str:
    """The writer quotes a lone carriage return only if its own lines end in one."""
    text = io.StringIO()
    ending = "\r\n" if "\r" in "".join(chain.from_iterable(rows)) else "\n"
    csv.writer(text, lineterminator=ending).writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue()
