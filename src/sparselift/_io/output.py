"""Write a file whole or not at all, and never over one of its own inputs."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sparselift._errors import OptionError
from sparselift._types import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` once it is completely on disk."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A pipe or device cannot be renamed over.
        with target.open("wb") as file:
            yield file
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_output(output: StrPath | None, *others: StrPath | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of ``others``."""
    if output is None:
        return
    target = Path(output)
    if target.is_dir():
        raise OptionError(f"{target} is a folder. Give the output a file name.")
    if not target.parent.is_dir():
        raise OptionError(f"Cannot write {target}: create the folder {target.parent} first.")
    for other in (Path(other) for other in others if other is not None):
        linked = target.exists() and other.exists() and target.samefile(other)
        if linked or target.resolve() == other.resolve():
            raise OptionError(f"Writing {target} would overwrite {other}. Choose another name.")
