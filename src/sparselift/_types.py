"""Type names shared by every layer."""

import os
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
StrPath: TypeAlias = str | os.PathLike[str]
