"""The codes that ship with the package, and what a ``codes=`` option may be."""

import os
from functools import cache
from importlib.resources import as_file, files
from typing import TypeAlias

from sparselift._codes.codes import Codes
from sparselift._errors import OptionError
from sparselift._store import store
from sparselift._types import StrPath

CodesSource: TypeAlias = Codes | StrPath

# "en" is the newest English codes. A numbered name means the same codes for ever.
BUNDLED = {"en": "en-1", "en-1": "en-1"}


@cache
def _bundled(name: str) -> Codes:
    with as_file(files("sparselift._data") / f"{name}.codes") as path:
        codes = Codes._unpack(store.read(path, "codes"))
    codes.language = codes.language or "en"  # The file of en-1 does not say.
    return codes


def resolve_codes(source: CodesSource) -> Codes:
    """Codes from themselves, a bundled name or a saved file. A ``Path`` is always a file."""
    if isinstance(source, Codes):
        return source
    if isinstance(source, str) and source in BUNDLED:
        return _bundled(BUNDLED[source])
    if not isinstance(source, str | os.PathLike):
        raise OptionError(
            f'codes must be "en", a path or Codes; got {type(source).__name__}. '
            "sparselift.lift makes Codes from Vectors."
        )
    if not os.path.exists(source):
        raise OptionError(
            f"There are no codes at {os.fspath(source)!r}. "
            'Give "en", or a file from `sparselift lift`, which can lift any language.'
        )
    return Codes._unpack(store.read(source, "codes"))
