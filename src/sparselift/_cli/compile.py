"""``sparselift compile``: compile every kernel ahead, as for a container image."""

import sparselift as sl
from sparselift._cli.terminal import say


def precompile() -> None:
    """Compile everything now, so that no later run has to. It takes a minute or two."""
    say(f"The compiled code is in {sl.precompile(progress=None)}.")
