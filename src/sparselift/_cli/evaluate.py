"""``sparselift evaluate``: which representation suits a labelled file."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sparselift._cli.inputs import LabelledReading, reads
from sparselift._cli.terminal import (
    AsJson,
    CodesSource,
    Jobs,
    Seed,
    announce_compiling,
    say,
    show,
    show_json,
    show_table,
)
from sparselift._errors import OptionError
from sparselift._store.output import check_output, replacing

if TYPE_CHECKING:
    from sparselift._evaluate.comparison import Comparison

_FOLDS = 5
METHODS_HELP = (
    "With commas between: bow, tfidf, bong, bonc, nbsvm, mean, concat, sif, disc, wmd, fly, nnse, "
    "forest, overcomplete-a, overcomplete-b, spine, lift, lift-binary, classifier, or st:NAME "
    "for a sentence-transformers model."
)


class Model(StrEnum):
    linear = "linear"
    knn = "knn"
    rbf = "rbf"


@reads
def evaluate(
    file: Annotated[str, typer.Argument(help="Labelled texts; - is standard input.")],
    methods: Annotated[
        str, typer.Option("--methods", "-m", help=METHODS_HELP)
    ] = "bow,tfidf,nbsvm,mean,sif,disc,lift",
    model: Annotated[
        Model, typer.Option(help="A linear SVM, nearest neighbours, or an RBF SVM.")
    ] = Model.linear,
    test: Annotated[
        str | None, typer.Option(help="Test on this file, instead of cross-validating.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help=f"Folds of cross-validation.  [default: {_FOLDS}]")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=2, help="Use at most this many random texts of each file.")
    ] = None,
    ngrams: Annotated[
        int, typer.Option(min=1, help="The longest n-gram of tfidf, bong, bonc, nbsvm and disc.")
    ] = 2,
    vectors: Annotated[
        str | None,
        typer.Option(help="Word vectors for the dense methods. By default, derived from --codes."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Read only the first words of --vectors.")
    ] = None,
    codes: CodesSource = "en",
    report: Annotated[Path | None, typer.Option(help="Write an HTML page with charts.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the results as JSON.")
    ] = None,
    as_json: AsJson = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    *,
    reading: LabelledReading,
) -> None:
    """Compare text representations on your own labelled file.

    Nothing is fitted on test rows. If the run is interrupted, the same command resumes it.
    """
    from sparselift._checks import whole_number
    from sparselift._codes.bundled import resolve_codes
    from sparselift._codes.vectors import Vectors
    from sparselift._evaluate.compare import Options, compare
    from sparselift._evaluate.methods import find_methods
    from sparselift._evaluate.plan import Plan
    from sparselift._evaluate.tables import Tables
    from sparselift._report.page import write_page

    if test is not None and folds is not None:
        raise OptionError("--folds is for cross-validation, which --test replaces. Give only one.")
    if limit is not None and vectors is None:
        raise OptionError("--limit counts the words of --vectors. Give --vectors too.")
    whole_number("--seed", seed, least=0)
    check_output(report, file, test, vectors, codes, output)
    check_output(output, file, test, vectors, codes)
    chosen = find_methods([name.strip() for name in methods.strip(", ").split(",")])
    announce_compiling()

    data = reading.read(file)
    if test is None:
        plan = Plan.cross_validation(data, folds or _FOLDS, sample, seed)
    else:
        plan = Plan.held_out(data, reading.read(test), sample, seed)
    given = None if vectors is None else Vectors.read(vectors, limit=limit)
    options = Options(model.value, ngrams, seed, jobs)
    found = compare(plan, chosen, Tables(resolve_codes(codes), given), options, say)

    sources = {"file": file, "test": test, "codes": codes, "vectors": vectors}
    record = sources | {"ngrams": ngrams, "seed": seed} | asdict(found)
    if as_json:
        show_json(record)
    else:
        _print(found)
    if output is not None:
        with replacing(output) as stream:
            stream.write(json.dumps(record, indent=1).encode() + b"\n")
        say(f"Wrote {output}.")
    if report is not None:
        names = {key: source and Path(source).name for key, source in sources.items()}
        title = f"Methods compared on {'standard input' if file == '-' else names['file']}"
        write_page(report, "comparison", title=title, found=found, sources=names)
        say(f"Wrote {report}.")


def _print(found: "Comparison") -> None:
    show(
        f"{found.n_tested:,} texts of {len(found.classes):,} classes, tested by {found.protocol}. "
        f"The largest class is {found.majority_accuracy:.1%}."
    )
    rows = [
        (
            score.method,
            score.model,
            f"{score.accuracy:.1%}{'*' if score.tied_with_best else ' '}",
            "{:.1%}–{:.1%}".format(*score.interval),
            f"{score.macro_f1:.3f}",
            f"{score.encode_seconds:.2f}",
            f"{score.fold_seconds:.2f}",
            "" if score.n_features is None else f"{score.n_features:,}",
            "" if score.bytes_a_text is None else f"{score.bytes_a_text:,.0f}",
        )
        for score in found.scores
    ]
    header = "method", "model", "accuracy", "95% interval", "macro F1"
    show_table((*header, "encode s", "fold s", "features", "bytes/text"), rows, "<<>>>>>>>")
    show("* The best, or not clearly worse than it on the same texts.")
