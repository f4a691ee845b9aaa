"""What a file holds, opened again whenever the file is replaced."""

import logging
import os
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sparselift._errors import InputError

SECONDS_BETWEEN_LOOKS = 0.5

_log = logging.getLogger("sparselift.serve")


class Watched:
    """A request reads ``current`` once, so one version gives its whole answer.

    Attributes
    ----------
    current
        What ``load`` last gave, or None before ``start``.
    loaded_at : str or None
    stale : bool
        Whether the file has since changed to something that cannot be served.
    """

    def __init__(self, path: Path, load: Callable[[Path], Any]) -> None:
        self._path, self._load = path, load
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self.current: Any = None
        self.loaded_at: str | None = None
        self.stale = False

    def start(self) -> None:
        """Load the file, and from then on watch it from another thread."""
        self._tried = self._signature()
        self._replace()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _signature(self) -> tuple[int, ...] | None:
        """Polled, since change events miss network mounts and a swapped link to a folder."""
        try:
            found = os.stat(self._path)
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def _replace(self) -> None:
        new = self._load(self._path)
        if self.current is not None and type(new) is not type(self.current):
            raise InputError(f"{self._path} now holds another kind of file. Restart to serve it.")
        self.loaded_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.current, self.stale = new, False

    def _watch(self) -> None:
        last = self._tried
        while not self._stopping.wait(SECONDS_BETWEEN_LOOKS):
            before, last = last, self._signature()
            if last == self._tried or last != before:  # A file that is still changing is not whole.
                continue
            self._tried = last
            try:
                self._replace()
            except Exception as error:  # Whatever went wrong, the earlier version still works.
                self.stale = True
                cause = error if isinstance(error, InputError) else type(error).__name__
                _log.warning("Still serving the version loaded at %s: %s", self.loaded_at, cause)
            else:
                _log.info("Loaded the new %s.", self._path)
