"""The ``sparselift`` command: its list of commands, and how faults become exit codes.

A command imports the library inside its function, so that ``--help`` loads none of it.
"""

import gc
import io
import logging
import os
import sys
import warnings
from typing import Annotated, Any

import typer

import sparselift
from sparselift._cli.add_language import add_language
from sparselift._cli.audit import audit
from sparselift._cli.encode import encode
from sparselift._cli.evaluate import evaluate
from sparselift._cli.index import index_app
from sparselift._cli.inspect import inspect
from sparselift._cli.interrupt import INTERRUPTED, stop_promptly
from sparselift._cli.label import label
from sparselift._cli.lift import lift
from sparselift._cli.predict import predict
from sparselift._cli.recover import recover
from sparselift._cli.rename import rename
from sparselift._cli.repeats import WarnsOfRepeats
from sparselift._cli.search import search
from sparselift._cli.serve import serve
from sparselift._cli.terminal import Notices, say
from sparselift._cli.test import assess
from sparselift._cli.topics import topics
from sparselift._cli.train import train
from sparselift._errors import InputError, OptionError
from sparselift._threads import plain_interrupts

BAD_DATA, BAD_USAGE = 1, 2

app = typer.Typer(
    cls=WarnsOfRepeats,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(topics)
app.command()(label)
app.command()(train)
app.command("test")(assess)
app.command()(predict)
app.command()(serve)
app.command()(lift)
app.command()(add_language)
app.command()(inspect)
app.command()(rename)
app.command()(encode)
app.add_typer(index_app, name="index")
app.command()(search)
app.command()(recover)
app.command()(audit)
app.command()(evaluate)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sparselift {sparselift.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Text vectors that you can read, explain and turn back into words."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


def run(arguments: list[str]) -> int:
    """Run one command and return its exit code."""
    log = logging.getLogger("sparselift")
    log.handlers, log.propagate = [Notices()], False
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), plain_interrupts():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = _show_warning
            try:
                app(arguments, prog_name="sparselift")
            finally:
                sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits; give that somewhere to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BAD_DATA
    except (InputError, ImportError) as error:
        say(f"error: {error}")
        return BAD_USAGE if isinstance(error, OptionError) else BAD_DATA
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}")
        return BAD_DATA
    except MemoryError:
        say("error: There is not enough memory for this. Try a part of the input.")
        return BAD_DATA
    return 0


def main() -> None:
    """The entry point."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Loading numba makes many objects and little garbage. Spare them the collector, also at exit.
    gc.set_threshold(200_000)
    stop_promptly()
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
