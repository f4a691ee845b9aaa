"""``sparselift index``: create a search index, change it, and look into it."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sparselift as sl
from sparselift._cli.ids import IdColumn, IdReader
from sparselift._cli.inputs import Reading, column, reads
from sparselift._cli.search import IndexFile, clip, open_index
from sparselift._cli.terminal import (
    AsJson,
    CodesSource,
    Jobs,
    announce_compiling,
    say,
    show,
    show_json,
    show_table,
)
from sparselift._cli.where import Where, parse_where
from sparselift._errors import InputError, OptionError, listing
from sparselift._store.escape import one_line
from sparselift._store.lock import locked
from sparselift._store.output import check_output
from sparselift._store.progress import progress_line

if TYPE_CHECKING:
    from sparselift._read.datasets.stream import Table
    from sparselift._search.index import Index
    from sparselift._search.results import Id

index_app = typer.Typer(
    help="Create a search index, change it, or find its duplicates.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Texts = Annotated[str, typer.Argument(help="A file of texts, or - for standard input.")]
FieldColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--field", help="A column to store with each text. May be repeated.  [default: all others]"
    ),
]

_BATCH = 1 << 16
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


@index_app.command()
@reads
def create(
    texts: Texts,
    output: Annotated[Path, typer.Option("--output", "-o", help="The index to write.")],
    id_column: IdColumn = None,
    fields: FieldColumns = None,
    codes: CodesSource = "en",
    language: Annotated[
        str, typer.Option("--language", help="The stemmer, such as german, or none.")
    ] = "english",
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """Make an index of a file's texts. Without --id, they are numbered from 0."""
    check_output(output, texts, codes)
    announce_compiling()
    stemmer = None if language.lower() == "none" else language.lower()
    index = sl.Index(codes, language=stemmer, n_jobs=jobs)
    with reading.open_texts(texts) as table:
        _take(index, table, id_column, fields, replace=False)
        index.metadata["text"] = table.text_column
    with locked(output, _say_waiting):
        index.save(output)
    say(f"Wrote {output}: {_count(len(index))}.")


@index_app.command()
@reads
def add(
    path: IndexFile,
    texts: Texts,
    id_column: IdColumn = None,
    fields: FieldColumns = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="A row whose id is in the index replaces that text.")
    ] = False,
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """Add a file's texts to an index. The columns default to those that it was created from."""
    announce_compiling()
    with sl.Index.edit(path, n_jobs=jobs, on_wait=_say_waiting) as index:
        before, earlier = len(index), index.metadata
        id_column = earlier.get("id") if id_column is None else id_column
        if id_column is None and (replace or _has_names(index)):
            needs = "--replace needs ids" if replace else f"The texts of {path} have names"
            raise OptionError(f"{needs}. Choose their column with --id.")
        with reading.open_texts(texts, prefer=earlier.get("text")) as table:
            if fields is None and "fields" in earlier:
                fields = [name for name in earlier["fields"] if name in table.columns]
            read = _take(index, table, id_column, fields, replace)
    added = len(index) - before
    replaced = f" and replaced {read - added:,}" if replace else ""
    say(f"Added {_count(added)}{replaced}. {path} now has {len(index):,}.")


@index_app.command()
def remove(
    path: IndexFile,
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="Ids, or - to read one a line from standard input."),
    ],
    jobs: Jobs = -1,
) -> None:
    """Remove texts from an index. Nothing of them stays in the file."""
    if ids == ["-"]:
        lines = sys.stdin.buffer.read().decode("utf-8-sig", "replace").split("\n")
        ids = [line.strip() for line in lines if line.strip()]
    announce_compiling()
    with sl.Index.edit(path, n_jobs=jobs, on_wait=_say_waiting) as index:
        found = _held(index, ids)
        if missing := [id for id, held in zip(ids, found, strict=True) if held is None]:
            raise InputError(f"These ids are not in {path}: {listing(missing)}. Check them.")
        index.remove([id for id in found if id is not None])
    say(f"Removed {_count(len(ids))}. {path} now has {len(index):,}.")


@index_app.command()
def duplicates(
    path: IndexFile,
    threshold: Annotated[
        float, typer.Option("--threshold", help="The least similarity: above 0.5, at most 1.")
    ] = 0.9,
    where: Where = None,
    as_json: AsJson = False,
    jobs: Jobs = -1,
) -> None:
    """List the pairs of texts that are nearly the same."""
    announce_compiling()
    index = open_index(path, jobs)
    pairs = index.duplicates(threshold=threshold, where=parse_where(where))
    ids = list({id for pair in pairs for id in (pair.first, pair.second)})
    texts = {found.id: found.text for found in index.get(ids) if found}
    if as_json:
        for pair in pairs:
            both = {"first_text": texts[pair.first], "second_text": texts[pair.second]}
            show_json(asdict(pair) | both)
    elif pairs:
        rows = (
            (score, str(id), clip(texts[id]))
            for pair in pairs
            for score, id in ((f"{pair.score:.3f}", pair.first), ("", pair.second))
        )
        show_table(("score", "id", "text"), rows, "><<")
    say(f"Pairs with a similarity of at least {threshold:g}: {len(pairs):,}.")


@index_app.command()
def info(path: IndexFile, as_json: AsJson = False) -> None:
    """Show an index's size, fields, language and mix of scores."""
    index = open_index(path)
    if as_json:
        facts = {name: getattr(index, name) for name in ("fields", "language", "concept_share")}
        show_json({"n_texts": len(index)} | facts)
    else:
        show(f"texts: {len(index):,}")
        show(one_line(f"fields: {', '.join(index.fields) or 'none'}"))
        show(f"language: {index.language or 'none'}")
        show(f"concept share: {index.concept_share:.2f}")


def _count(texts: int) -> str:
    return "1 text" if texts == 1 else f"{texts:,} texts"


def _say_waiting() -> None:
    say("Waiting for another command that is changing this index.")


def _take(
    index: "Index", table: "Table", id_column: str | None, fields: list[str] | None, replace: bool
) -> int:
    """Add a table's rows to an index, and return how many there were."""
    reader = None if id_column is None else IdReader(table, id_column)
    stored = _field_columns(table, fields, reader)
    if len(index) == 0:
        index.metadata |= {"id": table.columns[reader.position]} if reader else {}
        index.metadata |= {} if fields is None else {"fields": list(stored)}
    numbered, done = reader and len(index) > 0 and not _has_names(index), 0
    with progress_line("Indexing", None) as report:
        for batch in table.batches(_BATCH):
            values = [_fields(cells, stored) for cells in batch.rows]
            if reader:
                names = reader.read(batch)
                held = _held(index, names)
                taken = [at for at, id in enumerate(held) if id is not None]
                if taken and not replace:
                    raise InputError(
                        f"{table.name}: row {batch.numbers[taken[0]]} has the id "
                        f"{names[taken[0]]!r}, which is in the index. Use --replace to change it."
                    )
                ids = [
                    id if id is not None else _number(name) if numbered else name
                    for name, id in zip(names, held, strict=True)
                ]
                index.upsert(batch.texts, ids, fields=values)
            else:
                index.add(batch.texts, fields=values)
            done += len(batch.texts)
            report(_count(done))
    return done


def _field_columns(
    table: "Table", fields: list[str] | None, ids: IdReader | None
) -> dict[str, int]:
    """The position of each column to store, by a name of its own."""
    if fields is None:
        used = (*table.text_indices, ids.position if ids else None)
        positions = [at for at in range(len(table.columns)) if at not in used]
    else:
        positions = [table.index_of(column(name) or "", "field") for name in fields]
    stored: dict[str, int] = {}
    for at in dict.fromkeys(positions):
        name = table.columns[at]
        stored[name if name and name not in stored else f"{name or 'column'}{at + 1}"] = at
    return stored


def _fields(cells: list[str], stored: dict[str, int]) -> dict[str, Any]:
    """A row's cells that are not empty. One that held a list, as in JSON, stays a list."""
    values = ((name, getattr(cells[at], "items", cells[at].strip())) for name, at in stored.items())
    return {name: value for name, value in values if value}


def _number(name: str) -> "Id":
    whole = _WHOLE_NUMBER.fullmatch(name) and -(1 << 63) <= int(name) < 1 << 63
    return int(name) if whole else name


def _held(index: "Index", names: list[str]) -> list["Id | None"]:
    """The index's own id for each name, which a file cannot mark as a string or a number."""
    both = zip(index.get(names), index.get(map(_number, names)), strict=True)
    return [found.id if (found := named or numbered) else None for named, numbered in both]


def _has_names(index: "Index") -> bool:
    return any(isinstance(id, str) for id in index)
