"""JSON and JSON Lines, in the shapes that people and pandas write."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from sparselift._errors import InputError, listing, warn
from sparselift._io.datasets import names
from sparselift._io.datasets.grid import Grid, Row, Wanted, cell_of, check_width, no_rows, peek
from sparselift._io.datasets.header import with_header

MOST_NESTING = 100
_FLATTENED_LEVELS = 3
_SPLIT = re.compile(r"(?i)(.*[_-])?(train(ing)?|test|val(id(ation)?)?|dev|eval)([_-].*)?")
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s,]*")
Record = tuple[int, Any]


def is_json(sample: Sequence[str], suffix: str) -> bool:
    """Whether the lines are JSON. Sentences such as "[urgent] call me" are not."""
    start = "".join(line[:200] for line in sample[:50]).lstrip()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return start.startswith(("{", "[", '"'))
    return bool(
        re.match(
            r'(\[\s*)*\{\s*"[^"\n]*"\s*:|(\[\s*)+(\d+\s*,\s*)?"([^"\\\n]|\\.)*("\s*[,\]]|$)', start
        )
    )


def read_json(name: str, sample: Sequence[str], lines: Iterable[str], wanted: Wanted) -> Grid:
    """JSON Lines are read a line at a time, and any other JSON whole."""
    filled = [line for line in sample if line.strip()]
    if len(filled) > 1 and _is_whole(filled[0]):
        numbered = ((n, line) for n, line in enumerate(lines, 1) if not line.isspace())
        records = ((n, value) for n, line in numbered for value in _values(name, line, n))
        return from_records(name, records, wanted, "line")
    values = list(_values(name, "".join(lines), 1))
    records_ = values if len(values) > 1 else _records_in(values[0])
    return from_records(name, enumerate(records_, 1), wanted, "record", whole=True)


def from_records(
    name: str, records: Iterable[Record], wanted: Wanted, unit: str, *, whole: bool = False
) -> Grid:
    """A table from objects, lists or strings."""
    sample, records = peek(records, lambda _: 1)
    if not sample:
        raise no_rows(name)
    if all(isinstance(value, list) for _, value in sample):
        rows = (
            (n, list(map(cell_of, _expect(list, value, name, unit, n)))) for n, value in records
        )
        return with_header(name, rows, wanted, unit)
    if not any(isinstance(value, dict) for _, value in sample):
        return Grid(name, ["text"], ((n, [cell_of(value)]) for n, value in records), unit=unit)
    flat = ((n, _flat(_expect(dict, v, name, unit, n))) for n, v in records if v is not None)
    start, rest = (list(flat), iter(())) if whole or wanted.whole else _start(flat)
    columns = list(dict.fromkeys(chain.from_iterable(record for _, record in start)))
    if not columns:
        raise no_rows(name)
    check_width(name, len(columns))
    return Grid(name, columns, _rows(name, chain(start, rest), columns), unit=unit)


def _start(records: Iterator[Record]) -> tuple[list[Record], Iterator[Record]]:
    return peek(records, lambda _: 1)[0], records


def _rows(name: str, records: Iterable[Record], columns: list[str]) -> Iterator[Row]:
    known = set(columns)
    for number, record in records:
        if not known.issuperset(record):
            late = [key for key in record if key not in known]
            warn(f"{name}, line {number}: left out {listing(late)}, which the first lines lack.")
            known.update(late)
            check_width(name, len(known))
        yield number, [cell_of(record.get(column)) for column in columns]


def _expect(kind: type, value: Any, name: str, unit: str, number: int) -> Any:
    if not isinstance(value, kind):
        shape = "an object" if kind is dict else "a list"
        raise InputError(
            f"{name}, {unit} {number}: this is not {shape}, as the others are. Remove it."
        )
    return value


def _flat(record: dict[str, Any], levels: int = _FLATTENED_LEVELS) -> dict[str, Any]:
    """The record with the fields of inner objects under names such as ``data.text``."""
    if not levels or dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in _flat(value, levels - 1).items()}
        else:
            flat[key] = value
    return flat


def _is_whole(line: str) -> bool:
    try:
        _DECODER.decode(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return False
    return True


def _values(name: str, text: str, first_line: int) -> Iterator[Any]:
    """The JSON values that follow one another in ``text``."""
    at = 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = _DECODER.raw_decode(text, at)
            if text.count("[", at, end) + text.count("{", at, end) > MOST_NESTING:
                _check_nesting(value)
        except RecursionError:
            raise InputError(
                f"{name}, line {first_line}: the JSON is nested over {MOST_NESTING} levels deep, "
                "which is past the limit. Give a flat record for each text."
            ) from None
        except ValueError as error:
            line = first_line + text.count(
                "\n", 0, min(getattr(error, "pos", 0), len(text.rstrip()))
            )
            cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
            raise InputError(
                f"{name}, line {line}: the JSON is invalid or cut off ({cause}). Repair that line."
            ) from None
        at = end
        yield value


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MOST_NESTING + 1):
        level = [
            inner
            for item in level
            if isinstance(item, dict | list)
            for inner in (item.values() if isinstance(item, dict) else item)
        ]
    if level:
        raise RecursionError


def _records_in(document: Any) -> list[Any]:
    """The records of a whole document."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists:  # pandas' "split".
        return [lists["columns"], *lists["data"]]
    tables = {k: v for k, v in lists.items() if v and all(isinstance(r, dict | list) for r in v)}
    texts = [key for key in document if names.rank(key, names.TEXT[:2]) is not None]
    if any(isinstance(document[key], str) for key in texts) and not any(
        len(t) > 1 for t in tables.values()
    ):
        return [document]
    if len(tables) == len(document) > 1:
        return _grouped(tables)
    if tables and not any(key in lists and key not in tables for key in texts):
        return max(tables.values(), key=len)
    if lists and len(lists) == len(document):
        columns = (texts and len(lists) == 1) or any(map(names.is_usual, lists))
        if columns and len(set(map(len, lists.values()))) == 1:
            return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        return [{"text": text, "label": key} for key, items in lists.items() for text in items]
    if document and all(isinstance(value, dict) for value in document.values()):
        if len(document) == 1 and not texts:
            (inner,) = document.values()
            if not any(isinstance(value, str) for value in inner.values()):
                return _records_in(inner)
        if (
            any(map(names.is_usual, map(str.strip, document)))
            and not any(map(names.is_usual, next(iter(document.values()))))
        ) or all(key.isdigit() for key in next(iter(document.values()))):
            index = dict.fromkeys(chain.from_iterable(document.values()))  # pandas' "columns".
            check_width("The JSON", len(document))
            return [{key: column.get(row) for key, column in document.items()} for row in index]
        return [{"id": key, **record} for key, record in document.items()]
    inner_objects = [value for value in document.values() if isinstance(value, dict)]
    if len(inner_objects) == 1 and not texts:
        return _records_in(inner_objects[0])
    if len(document) > 1 and not any(map(names.is_usual, document)):
        return [list(pair) for pair in document.items()]
    return [document]


def _grouped(tables: dict[str, list[Any]]) -> list[Any]:
    """All the records of an object of tables, each with the name of its own."""
    column = "split" if all(map(_SPLIT.fullmatch, tables)) else "group"
    rows = [(key, row) for key, table in tables.items() for row in table]
    if all(isinstance(row, list) for _, row in rows):
        width = max(len(row) for _, row in rows)
        check_width("The JSON", width)
        rows = [(key, {f"column{at}": v for at, v in enumerate(row, 1)}) for key, row in rows]
    return [{**row, column: key} if isinstance(row, dict) else row for key, row in rows]
