"""Work that is done again, on a thread of its own, whenever what it reads has changed."""

import atexit
import threading
import time
from collections.abc import Callable

# A change comes with a request. This lets its answer be sent and drawn before any work competes.
_SECONDS_TO_YIELD = 0.1


class Job:
    """Changes that come during a run are all served by one more run.

    ``rest`` is the pause after a run, as a multiple of its length. ``problem`` says why the last
    run failed, if it did.
    """

    def __init__(self, work: Callable[[], None], *, rest: float = 0) -> None:
        self._work, self._rest = work, rest
        self._state = threading.Condition()
        self._wanted = self._running = self._stopped = False
        self.problem: str | None = None
        self._thread = threading.Thread(target=self._loop, daemon=True)
        atexit.register(self._finish)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether a request has still to be served."""
        with self._state:
            return not self._stopped and (self._wanted or self._running)

    def request(self) -> None:
        with self._state:
            self._wanted = True
            self._state.notify_all()

    def wait(self) -> None:
        """Return once every request so far is served."""
        with self._state:
            self._state.wait_for(lambda: not self.busy)

    def stop(self) -> None:
        """Start no more runs. This does not wait for the one in hand."""
        with self._state:
            self._stopped = True
            self._state.notify_all()

    def _finish(self) -> None:
        """A thread that is cut off inside C++ as the interpreter ends would abort the process."""
        self.stop()
        self._thread.join()

    def _loop(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(lambda: self._wanted or self._stopped)
                if self._state.wait_for(lambda: self._stopped, _SECONDS_TO_YIELD):
                    atexit.unregister(self._finish)
                    return
                self._wanted, self._running = False, True
            start = time.monotonic()
            try:
                self._work()
                self.problem = None
            except Exception as error:  # Labelling goes on without it, and the page says why.
                self.problem = str(error) or type(error).__name__
            with self._state:
                self._running = False
                self._state.notify_all()
                self._state.wait_for(lambda: self._stopped, self._rest * (time.monotonic() - start))
