"""The options of the commands that can run on a Dask cluster."""

from typing import Annotated

import typer

Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", min=1, help="Run on a Dask cluster of so many local processes."),
]
