"""The ``sparselift`` command: its list of commands, and how faults become exit codes.

A command imports the library inside its function, so that ``--help`` loads none of it.
"""

import gc
import io
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer

import sparselift
from sparselift._cli.interrupt import INTERRUPTED, stop_promptly
from sparselift._cli.repeats import WarnsOfRepeats
from sparselift._cli.terminal import Notices, say
from sparselift._errors import InputError, OptionError
from sparselift._threads import plain_interrupts

BAD_DATA, BAD_USAGE = 1, 2

# Each command's module and function, in the order of the help.
_COMMANDS = {
    "topics": "topics.topics",
    "label": "label.label",
    "train": "train.train",
    "test": "test.assess",
    "predict": "predict.predict",
    "serve": "serve.serve",
    "compile": "compile.precompile",
    "lift": "lift.lift",
    "add-language": "add_language.add_language",
    "inspect": "inspect.inspect",
    "rename": "rename.rename",
    "encode": "encode.encode",
    "index": "index.index_app",
    "search": "search.search",
    "recover": "recover.recover",
    "audit": "audit.audit",
    "evaluate": "evaluate.evaluate",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sparselift {sparselift.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Text vectors that you can read, explain and turn back into words."""


def application(only: str = "") -> typer.Typer:
    """All commands; or, to start sooner, ``only`` one, if that is the name of one."""
    app = typer.Typer(
        cls=WarnsOfRepeats,
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module, _, attribute = _COMMANDS[name].partition(".")
        command = getattr(import_module(f"sparselift._cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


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
                application(*arguments[:1])(arguments, prog_name="sparselift")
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
