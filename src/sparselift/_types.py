"""Type names shared by every layer."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:  # So that ``--help`` does not import NumPy.
    Array = Any

StrPath: TypeAlias = str | os.PathLike[str]
