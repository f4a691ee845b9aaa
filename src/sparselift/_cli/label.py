"""``sparselift label``: a page for labelling a file's texts by keyboard."""

import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import sparselift as sl
from sparselift._cli.inputs import LabelledReading, reads
from sparselift._cli.terminal import CodesSource, Jobs, announce_compiling, say, show


@reads
def label(
    data: Annotated[str, typer.Argument(help="Texts, with or without labels.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The labelled file to write: .csv or .jsonl.  [default: NAME.labelled.csv]",
        ),
    ] = None,
    model_output: Annotated[
        Path | None,
        typer.Option("--model-output", help="The model to write.  [default: NAME.labelled.model]"),
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option("--journal", help="Where answers are kept.  [default: DATA.journal]"),
    ] = None,
    no_labels: Annotated[
        bool, typer.Option("--no-labels", help="Start from nothing, whatever labels the file has.")
    ] = False,
    port: Annotated[
        int, typer.Option("--port", min=0, max=65_535, help="The port; 0 is any free one.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    codes: CodesSource = "en",
    jobs: Jobs = -1,
    *,
    reading: LabelledReading,
) -> None:
    """Label texts in a browser, by keyboard, while a model learns. Run it again to resume."""
    import webbrowser

    announce_compiling()
    with sl.label(
        data,
        output=output,
        model_output=model_output,
        journal=journal,
        use_labels=not no_labels,
        codes=codes,
        port=port,
        n_jobs=jobs,
        **reading.arguments(),
    ) as labelling:
        # Ctrl-C is how a server is ended. So the first may take its time to write the results.
        wakeup = signal.set_wakeup_fd(-1)
        on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Each model along the way would repeat the warnings that the last one gives.
        with suppress(KeyboardInterrupt), warnings.catch_warnings(action="ignore"):
            _introduce(labelling, no_labels)
            if not no_browser and sys.stderr.isatty():
                webbrowser.open(labelling.url)
            labelling.wait()
        signal.signal(signal.SIGTERM, on_terminate)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        say(f"Finishing. Your answers are in {labelling.journal}.")
        written = labelling.close()
    labels = labelling.labels
    say(f"{sum(map(bool, labels)):,} of {len(labels):,} rows have a label.")
    if written:
        why_one = " A model needs two classes." if len(written) == 1 else ""
        say(f"Wrote {' and '.join(map(str, written))}.{why_one}")


def _introduce(labelling: "sl.Labelling", no_labels: bool) -> None:
    dataset = labelling.dataset
    with_labels = any(dataset.labels) and not no_labels
    labels = f", labels from {dataset.label_column!r} (--no-labels ignores them)"
    say(f"Read {len(dataset):,} rows: texts from {dataset.text_column!r}{labels * with_labels}.")
    if done := sum(map(bool, labelling.labels)):
        say(f"Rows labelled so far: {done:,}.")
    say("Open this address. To finish, use the page or press Ctrl-C.")
    show(labelling.url)
    sys.stdout.flush()
