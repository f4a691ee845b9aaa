"""Type names shared by every layer."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]  # for where the caller chooses the dtype
    BoolArray: TypeAlias = NDArray[np.bool_]
    FloatArray: TypeAlias = NDArray[np.floating[Any]]  # of either width
    Float32Array: TypeAlias = NDArray[np.float32]
    Float64Array: TypeAlias = NDArray[np.float64]
    IntArray: TypeAlias = NDArray[np.integer[Any]]  # of any width, such as SciPy's indices
    Int8Array: TypeAlias = NDArray[np.int8]
    Int32Array: TypeAlias = NDArray[np.int32]
    Int64Array: TypeAlias = NDArray[np.int64]
    UInt8Array: TypeAlias = NDArray[np.uint8]
    UInt16Array: TypeAlias = NDArray[np.uint16]
    UInt32Array: TypeAlias = NDArray[np.uint32]
    UInt64Array: TypeAlias = NDArray[np.uint64]
else:  # So that ``--help`` does not import NumPy.
    Array = BoolArray = FloatArray = Float32Array = Float64Array = Any
    IntArray = Int8Array = Int32Array = Int64Array = Any
    UInt8Array = UInt16Array = UInt32Array = UInt64Array = Any

StrPath: TypeAlias = str | os.PathLike[str]
