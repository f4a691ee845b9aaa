"""How the library refuses input, reports what it skipped, and asks for an extra."""

import logging
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import FrameType
from typing import Any


class InputError(ValueError):
    """Bad input. The message says where it is, what is wrong and what to do about it."""

    __module__ = "sparselift"


class OptionError(InputError):
    """An impossible option, which the command reports as bad usage rather than bad data."""


def warn(message: str) -> None:
    """Report something skipped or merged, against the line of the caller's own code."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("sparselift."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def notice(message: str) -> None:
    """Log a choice that is most likely right. Commands print it."""
    logging.getLogger("sparselift").info(message)


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items for a message, as in ``'a', 'b' and 7 more``."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def require(module: str, *, extra: str) -> Any:
    """Import an optional module, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f'This needs {module}. Install it with: pip install "sparselift[{extra}]"'
        ) from error
