"""``sparselift train``: a classifier from a file of labelled texts."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sparselift._cli.inputs import LabelSeparator, read_labelled
from sparselift._cli.terminal import (
    AsJson,
    Jobs,
    LabelColumn,
    Seed,
    TextColumn,
    announce_compiling,
    say,
    show,
    show_json,
    show_table,
)
from sparselift._errors import InputError, OptionError, listing
from sparselift._store.output import check_output

if TYPE_CHECKING:
    from sparselift._classify.assess import Assessment

_WEAKEST = 5
_THRESHOLDS_SHOWN = (0.3, 0.5, 0.7, 0.9, 0.95)


def train(
    data: Annotated[str, typer.Argument(help="Labelled texts, or - for standard input.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    report: Annotated[
        Path | None, typer.Option("--report", help="Also write an HTML page about the model.")
    ] = None,
    text: TextColumn = None,
    label: LabelColumn = None,
    label_separator: LabelSeparator = None,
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
) -> None:
    """Train a classifier, and show how well it does on held-out texts."""
    from sparselift._checks import whole_number
    from sparselift._classify import train as training
    from sparselift._classify.assess import assess
    from sparselift._classify.labels import read_labels
    from sparselift._classify.model_file import write_model
    from sparselift._classify.weights import row_costs
    from sparselift._codes.bundled import resolve_codes
    from sparselift._store.progress import progress_line
    from sparselift._threads import thread_count

    check_output(output, data, codes)
    check_output(report, data, codes, output)
    seed, jobs = whole_number("--seed", seed, least=0), thread_count(jobs)
    announce_compiling()
    concepts = None if codes == "none" else resolve_codes(codes)
    dataset = read_labelled(data, text, label, label_separator=label_separator)
    class_weight = "balanced" if balanced else None
    try:
        labels, members = read_labels(dataset.labels, len(dataset))
        costs = row_costs(labels, members, None, class_weight)
        with progress_line("Training", None) as progress:
            done = training.train(
                dataset.texts,
                labels,
                members,
                costs,
                concepts,
                seed=seed,
                n_jobs=jobs,
                report=progress,
            )
    except OptionError:
        raise
    except InputError as error:
        raise InputError(f"{data}: {error}") from None
    write_model(output, replace(done.model, text_column=dataset.text_column), class_weight, seed)
    assessment = assess(done, members)
    if as_json:
        show_json(_record(assessment, dataset.rows))
    else:
        _show(assessment, labels.values, labels.several)
    if report is not None:
        from sparselift._report.training import write_training_report

        write_training_report(report, data, dataset, done, assessment, jobs)
    say(f"Wrote {output}." if report is None else f"Wrote {output} and {report}.")


def _record(assessment: "Assessment | None", rows: list[Any]) -> dict[str, Any]:
    if assessment is None:
        return {"texts": 0}
    record = asdict(replace(assessment, mistakes=[]))
    del record["mistakes"]
    for suspect in record["suspects"]:
        suspect["row"] = rows[suspect.pop("position")]
    return record


def _show(assessment: "Assessment | None", labels: list[Any], several: bool) -> None:
    if assessment is None:
        show("There is no held-out accuracy: that takes two different texts in a class.")
        return
    show(
        f"Held-out accuracy {assessment.accuracy:.1%} ± {100 * assessment.margin:.1f}, macro F1 "
        f"{assessment.macro_f1:.1%} ({assessment.texts:,} texts, {len(labels):,} classes)"
    )
    if several:
        show("A text counts as right only if all its labels are.")
    tested = {score.label for score in assessment.classes}
    if untested := [label for label in labels if label not in tested]:
        show(f"Learnt from one text each, and so not tested: {listing(untested)}.")
    show()
    weakest = [
        [s.label, f"{s.texts:,}", f"{s.precision:.1%}", f"{s.recall:.1%}", f"{s.f1:.1%}"]
        for s in assessment.classes[:_WEAKEST]
    ]
    show_table(["weakest classes", "texts", "precision", "recall", "F1"], weakest, "<>>>>")
    show()
    thresholds = [
        [f"{row.confidence:g}", f"{row.answered:.1%}", f"{row.accuracy:.1%}"]
        for row in assessment.thresholds
        if row.confidence in _THRESHOLDS_SHOWN
    ]
    measures = ["recall", "precision"] if several else ["answered", "accuracy"]
    show_table(["--min-confidence", *measures], thresholds, "<>>")
