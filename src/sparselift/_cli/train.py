"""``sparselift train``: a classifier from a file of labelled texts."""

from pathlib import Path
from typing import Annotated

import typer

import sparselift as sl
from sparselift._checks import whole_number
from sparselift._cli.inputs import LabelledReading, reads
from sparselift._cli.terminal import (
    AsJson,
    Jobs,
    Seed,
    announce_compiling,
    say,
    show_json,
)
from sparselift._errors import InputError, OptionError
from sparselift._store.output import check_output


@reads
def train(
    data: Annotated[str, typer.Argument(help="Labelled texts, or - for standard input.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    report: Annotated[
        Path | None, typer.Option("--report", help="Also write an HTML page about the model.")
    ] = None,
    codes: Annotated[
        str,
        typer.Option("--codes", help="A file from `sparselift lift`, en (bundled) or none."),
    ] = "en",
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Make every class count the same, however small.")
    ] = False,
    as_json: AsJson = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    *,
    reading: LabelledReading,
) -> None:
    """Train a classifier, and show how well it does on held-out texts."""
    check_output(output, data, codes)
    check_output(report, data, codes, output)
    seed = whole_number("--seed", seed, least=0)
    announce_compiling()
    model = sl.Classifier(
        None if codes == "none" else sl.load(codes) if Path(codes).is_file() else codes,
        class_weight="balanced" if balanced else None,
        random_state=seed,
        n_jobs=jobs,
        progress=None,
    )
    dataset = reading.read(data)
    try:
        model.fit(dataset.texts, dataset.labels)
    except OptionError:
        raise
    except InputError as error:
        raise InputError(f"{data}: {error}") from None
    model.save(output, text_column=dataset.text_column)
    assessment = model.assessment_
    assert assessment is not None
    if report is not None:
        title = f"Classifier trained on {'standard input' if data == '-' else Path(data).name}"
        assessment.to_html(report, title=title, rows=dataset.rows)
    if as_json:
        show_json(assessment.to_dict(rows=dataset.rows))
    else:
        print(assessment)
    say(f"Wrote {output} and {report}." if report else f"Wrote {output}.")
