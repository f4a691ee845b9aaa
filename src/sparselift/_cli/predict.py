"""``sparselift predict``: label the texts of a file, a batch at a time."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sparselift._cli.cluster import Scheduler, Workers, extend_parts, in_parts
from sparselift._cli.inputs import Reading, reads
from sparselift._cli.terminal import AsJson, Jobs, announce_compiling, say
from sparselift._errors import OptionError
from sparselift._store.escape import one_line, printable
from sparselift._store.output import check_output, replacing
from sparselift._store.spreadsheet import as_csv

if TYPE_CHECKING:
    from sparselift._classify.model import Model
    from sparselift._classify.results import Explanation, Prediction
    from sparselift._read.datasets.stream import Batch

_BATCH, _BATCH_EXPLAINED = 8192, 256
_WORDS_IN_A_CELL, _WORDS_IN_A_TABLE = 5, 12


@dataclass(frozen=True)
class _Answers:
    batch: "Batch"
    predictions: list["Prediction"]
    explanations: list["Explanation"] | None


@reads
def predict(
    model: Annotated[Path, typer.Argument(help="A file from `sparselift train`.")],
    texts: Annotated[
        str,
        typer.Argument(help="A file of texts, a folder of Parquet files, or - for standard input."),
    ] = "-",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write.  [default: standard output]"),
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option("--min-confidence", min=0, max=1, help="Give no label that is less sure."),
    ] = None,
    top: Annotated[int, typer.Option("--top", "-n", min=1, help="Rank so many labels.")] = 1,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say why: in colour on a terminal, else in a column.")
    ] = False,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
    workers: Workers = None,
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """Label texts. Writes CSV: the input's columns, then prediction and confidence."""
    from sparselift._classify.explain import explain as explain_texts
    from sparselift._classify.model_file import read_model
    from sparselift._threads import thread_count

    jobs = thread_count(jobs)
    announce_compiling()
    trained = read_model(model)
    top = min(top, len(trained.labels.classes) - (trained.other is not None))
    if in_parts(texts, scheduler, workers):
        if explain or as_json:
            raise OptionError("--explain and --json take one file, and no cluster.")
        where: dict[str, Any] = {"scheduler": scheduler, "workers": workers, "jobs": jobs}
        make = partial(_parquet_columns, min_confidence=min_confidence, top=top)
        extend_parts(
            make, trained, texts, output, reading=reading, prefer=trained.text_column, **where
        )
        return
    check_output(output, model, texts)
    on_terminal = output is None and sys.stdout.isatty()
    listed = None if as_json else _WORDS_IN_A_TABLE if on_terminal else _WORDS_IN_A_CELL
    abstained: Counter[str] = Counter()

    def answer(batch: "Batch") -> _Answers:
        predictions = trained.classify(batch.texts, min_confidence, top, jobs)
        abstained.update(p.reason for p in predictions if p.reason)
        why = explain_texts(trained, batch.texts, None, jobs, listed) if explain else None
        return _Answers(batch, predictions, why)

    with (
        reading.open_texts(texts, prefer=trained.text_column) as table,
        nullcontext(sys.stdout.buffer) if output is None else replacing(output) as file,
    ):
        answers = map(answer, table.batches(_BATCH_EXPLAINED if explain else _BATCH))
        if explain and on_terminal and not as_json:
            _show(answers)
        else:
            chunks = _json(answers) if as_json else _csv(answers, table.columns, top, explain)
            for chunk in chunks:
                file.write((printable(chunk) if on_terminal else chunk).encode(errors="replace"))
                file.flush()
    if abstained:
        causes = "; ".join(f"{reason}: {count:,}" for reason, count in abstained.most_common())
        say(f"Texts given no label: {abstained.total():,} ({causes}).")
    if output is not None:
        say(f"Wrote {output}.")


def _names(top: int) -> list[str]:
    ranks = ["", *(f"_{rank}" for rank in range(2, top + 1))]
    return [name + rank for rank in ranks for name in ("prediction", "confidence")]


def _cells(prediction: "Prediction") -> list[Any]:
    """A value for each of ``_names``. Several labels are joined by a bar."""
    runners_up = (cell for label, chance in prediction.ranking[1:] for cell in (str(label), chance))
    return ["|".join(map(str, prediction.labels)), prediction.confidence, *runners_up]


def _csv(answers: Iterator[_Answers], columns: list[str], top: int, explain: bool) -> Iterator[str]:
    added = _names(top) + ["explanation"] * explain
    while set(added) & set(columns):
        added = [f"new_{name}" for name in added]
    rows = [columns + added]
    for part in answers:
        for at, (cells, prediction) in enumerate(
            zip(part.batch.rows, part.predictions, strict=True)
        ):
            new = [c if isinstance(c, str) else f"{c:.4f}" for c in _cells(prediction)]
            rows.append(
                cells
                + new
                + ([_why(prediction, part.explanations[at])] if part.explanations else [])
            )
        yield as_csv(rows)
        rows = []


def _why(prediction: "Prediction", explanation: "Explanation") -> str:
    words = sorted(explanation.words, key=lambda word: -abs(word.weight))
    read = [f" ({w.sense or w.read_as})" if w.sense or w.read_as else "" for w in words]
    shown = [f"{w.text}{note} {w.weight:+.2f}" for w, note in zip(words, read, strict=True)]
    return "; ".join(shown + [f"no label: {prediction.reason}"] * bool(prediction.reason))


def _json(answers: Iterator[_Answers]) -> Iterator[str]:
    for part in answers:
        for at, p in enumerate(part.predictions):
            record = {"row": part.batch.numbers[at], "text": part.batch.texts[at], "label": p.label}
            record |= {"confidence": p.confidence, "labels": p.labels, "ranking": p.ranking}
            record |= {"coverage": p.coverage, "reason": p.reason}
            if part.explanations:
                record["explanation"] = asdict(part.explanations[at])
                del record["explanation"]["text"]
            yield json.dumps(record, default=str) + "\n"


def _show(answers: Iterator[_Answers]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for part in answers:
        for prediction, explanation in zip(part.predictions, part.explanations or (), strict=True):
            console.print(Text(f"> {one_line(explanation.text)}"))
            if len(prediction.labels) != 1:
                given = _cells(prediction)[0] or f"none ({prediction.reason})"
                console.print(Text(one_line(f"Labels: {given}"), "yellow"))
            console.print(explanation)
            console.print()


def _parquet_columns(
    model: "Model", texts: list[str], *, min_confidence: float | None, top: int
) -> dict[str, Any]:
    import pyarrow as pa

    rows = [_cells(prediction) for prediction in model.classify(texts, min_confidence, top, 1)]
    return {
        name: pa.array([row[at] for row in rows], pa.float64())
        if at % 2
        else pa.array([row[at] or None for row in rows], pa.string())
        for at, name in enumerate(_names(top))
    }
