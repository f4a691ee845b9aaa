"""A folder or archive that has a folder for each class and a file for each text."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from sparselift._errors import InputError, listing, warn
from sparselift._io.archives import Member, Members
from sparselift._io.datasets.grid import Grid, no_rows
from sparselift._io.decoding import decode, is_binary
from sparselift._io.source import DAMAGE, damaged

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods"}
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}


@dataclass(frozen=True)
class Packed:
    """The one table that an archive holds."""

    name: str
    content: bytes


def read_members(name: str, members: Members) -> Grid | Packed:
    """The texts, labelled by their folders; or the only file, if there is just one."""
    files = {member.path: _content(name, member) for member in members if not member.is_note}
    if not files:
        raise no_rows(name)
    tables = [path for path in files if _TABLES.intersection(path.suffixes)]
    if len(files) == 1 or (
        len(tables) == 1 and len(files) <= 3 and len({p.parent for p in files}) == 1
    ):
        path = (tables or list(files))[0]
        return Packed(f"{name}/{path}", files[path])
    if 2 * len(tables) >= len(files):
        raise InputError(
            f"{name} holds several tables: {listing(sorted(map(str, tables)))}. Give one of them."
        )
    texts = sorted(path for path in files if not is_binary(files[path]))
    level = _level_of_classes(texts)
    kept = [path for path in texts if level is None or len(path.parts) > level + 1]
    if not kept:
        raise no_rows(name)
    if len(kept) < len(files):
        skipped = sorted(map(str, files.keys() - set(kept)))
        warn(f"{name}: skipped files that are not texts in a class's folder: {listing(skipped)}.")
    rows = (
        (
            number,
            [_text(files.pop(path)), *([] if level is None else [path.parts[level]]), str(path)],
        )
        for number, path in enumerate(kept, 1)
    )
    columns = ["text", "file"] if level is None else ["text", "label", "file"]
    return Grid(name, columns, rows, unit="file")


def _content(name: str, member: Member) -> bytes:
    try:
        with member.open() as file:
            return file.read()
    except DAMAGE as error:
        raise damaged(name, error) from None


def _text(content: bytes) -> str:
    return decode(content).rstrip("\r\n")


def _level_of_classes(paths: list[PurePosixPath]) -> int | None:
    """How deep the folders of the classes lie: under any wrapping folder, and train and test."""
    level, only = 0, None
    while folders := Counter(path.parts[level] for path in paths if len(path.parts) > level + 1):
        if len(folders) == 1 and level == 0 and 2 * folders.total() <= len(paths):
            break
        if len(folders) > 1 and not _SPLITS.issuperset(map(str.lower, folders)):
            return level
        only = level if len(folders) > 1 else only
        level += 1
    return only
