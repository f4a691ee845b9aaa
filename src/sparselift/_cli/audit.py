"""``sparselift audit``: what stored vectors give away, and what each defence costs."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from sparselift._cli.inputs import Reading, reads
from sparselift._cli.terminal import (
    AsJson,
    Jobs,
    Seed,
    announce_compiling,
    show,
    show_json,
    show_table,
)
from sparselift._errors import OptionError

if TYPE_CHECKING:
    from sparselift._recover.audit import Audit


@reads
def audit(
    texts: Annotated[str, typer.Argument(help="A file of texts, or - for standard input.")],
    vectors: Annotated[
        str, typer.Option("--vectors", help="Word vectors: a file, or a spaCy or model2vec model.")
    ],
    rows: Annotated[
        str | None,
        typer.Option(
            "--rows",
            help="The vectors that you store, one for each text, as .npy or .npz.  "
            "[default: the mean of each text's word vectors]",
        ),
    ] = None,
    sample: Annotated[int, typer.Option("--sample", min=1, help="How many texts to attack.")] = 200,
    seed: Seed = 0,
    as_json: AsJson = False,
    jobs: Jobs = -1,
    *,
    reading: Reading,
) -> None:
    """Measure how much of your texts comes back from their vectors, with and without defences.

    This covers sums and means of word vectors, and not transformers.
    """
    from sparselift._checks import whole_number
    from sparselift._read.arrays import read_rows
    from sparselift._recover.audit import audit as run_audit
    from sparselift._recover.pieces import read_with_pieces
    from sparselift._store.progress import progress_line

    if [texts, vectors, rows].count("-") > 1:
        raise OptionError("Only one input can be standard input. Give the others as files.")
    seed = whole_number("--seed", seed, least=0)
    with reading.open_texts(texts) as table:
        all_texts = [each for batch in table.batches(8192) for each in batch.texts]
    stored, words = None if rows is None else read_rows(rows), read_with_pieces(vectors)
    announce_compiling()
    with progress_line("Attacking", True) as report:
        result = run_audit(
            all_texts,
            words,
            rows=stored,
            sample=sample,
            random_state=seed,
            n_jobs=jobs,
            report=report,
        )
    if as_json:
        show_json(asdict(result))
    else:
        _print(result)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def _print(result: "Audit") -> None:
    show(
        f"Attacked {result.n_attacked:,} of {result.n_texts:,} texts. "
        f"The table knows {result.coverage:.0%} of their tokens; others leave no trace.\n"
    )
    rows = []
    for trial in result.trials:
        leak = trial.overall
        shares = leak.texts, leak.words, leak.precision, leak.certain, trial.neighbours
        rows.append([trial.defence, *map(_share, shares)])
    header = ["defence", "texts back", "words back", "precision", "certain", "neighbours kept"]
    show_table(header, rows, "<>>>>>")
    show("\nTexts / words back, by the number of known tokens:\n")
    bands = result.trials[0].by_length
    rows = [["(texts)", *(f"{leak.n_texts:,}" for leak in bands.values())]]
    for trial in result.trials:
        cells = (f"{leak.texts:.0%} / {leak.words:>4.0%}" for leak in trial.by_length.values())
        rows.append([trial.defence, *cells])
    show_table(["defence", *bands], rows, "<" + ">" * len(bands))
    show("\nThese are lower bounds: a better attack may get more.")
