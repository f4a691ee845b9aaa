"""Work that is done again, on a thread of its own, whenever what it reads has changed."""

import threading
import time
from collections.abc import Callable


class Job:
    """Changes that come during a run are all served by one more run.

    ``rest`` is the pause after a run, as a multiple of its length. ``problem`` says why the last
    run failed, if it did.
    """

    def __init__(self, work: Callable[[], None], *, rest: float = 0) -> None:
        self._work, self._rest = work, rest
        self._state = threading.Condition()
        self._wanted = self.running = self._stopped = False
        self.problem: str | None = None
        threading.Thread(target=self._loop, daemon=True).start()

    def request(self) -> None:
        with self._state:
            self._wanted = True
            self._state.notify_all()

    def wait(self) -> None:
        """Return once every request so far is served."""
        with self._state:
            self._state.wait_for(lambda: self._stopped or not (self._wanted or self.running))

    def stop(self) -> None:
        """Start no more runs. This does not wait for the one in hand."""
        with self._state:
            self._stopped = True
            self._state.notify_all()

    def _loop(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(lambda: self._wanted or self._stopped)
                if self._stopped:
                    return
                self._wanted, self.running = False, True
            start = time.monotonic()
            try:
                self._work()
                self.problem = None
            except Exception as error:  # Labelling goes on without it, and the page says why.
                self.problem = str(error) or type(error).__name__
            with self._state:
                self.running = False
                self._state.notify_all()
                self._state.wait_for(lambda: self._stopped, self._rest * (time.monotonic() - start))
