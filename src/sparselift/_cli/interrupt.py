"""Stop within a second of Ctrl-C, even inside a long call that Python cannot break into."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

INTERRUPTED = 130
_SECONDS_TO_TIDY_UP = 0.8
_last_words: list[Callable[[], None]] = []


@contextmanager
def if_cut_short(tell: Callable[[], None]) -> Iterator[None]:
    """Call ``tell`` once if the block fails, or if the process is ended inside it."""
    _last_words.append(tell)
    try:
        yield
    except BaseException:
        _say_last_words()
        raise
    finally:
        _last_words.clear()


def _say_last_words() -> None:
    with suppress(IndexError):  # There are none, or the other thread has taken them.
        _last_words.pop()()


def stop_promptly() -> None:
    """From now on, end the process if Ctrl-C has not done so in time. Outputs survive a kill."""
    listener, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while number := listener.recv(1):
            if number[0] == signal.SIGINT:
                time.sleep(_SECONDS_TO_TIDY_UP)
                if os.isatty(2):  # A progress line hides the cursor.
                    os.write(2, b"\x1b[?25h\n")
                _say_last_words()
                os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
