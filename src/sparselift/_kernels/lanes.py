"""Sixty-four floats as one value, which stays in vector registers across a loop.

numba vectorises a loop over an array, but keeps the array in memory. These few operations use
LLVM's own vector type instead, which it maps to AVX-512, AVX2 or NEON as the machine allows.
They work only inside a kernel, and check no bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model
from numpy.typing import DTypeLike

from sparselift._types import Array

WIDTH = 64
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
# Callers leave out the first argument, which numba's own annotations do not say.
intrinsic: Any = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


_LANES = _Lanes()


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, dtype)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    if array_type.dtype not in (types.float32, types.int16) or array_type.layout != "C":
        raise TypeError(f"Lanes need a contiguous float32 or int16 array; got {array_type}.")
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """``array.reshape(-1, WIDTH)[row]``, as floats."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, array, *args), align=2)
        return values if array.dtype == types.float32 else builder.sitofp(values, _VECTOR)

    return _LANES(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """``array.reshape(-1, WIDTH)[row] = lanes``."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, _LANES), build


@intrinsic
def zeros(_: Any) -> Any:
    """Zero in every lane."""
    return _LANES(), lambda *_: _VECTOR(None)


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """``total + scale * lanes``."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(_VECTOR(None), args[1], index(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))
        product = builder.fmul(scales, args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return _LANES(_LANES, types.float32, _LANES), build


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    """``lanes[index]``."""
    return types.float32(_LANES, types.intp), lambda _, b, __, args: b.extract_element(*args)


@intrinsic
def positive(_: Any, lanes: Any) -> Any:
    """An int64 with a bit set for each lane above zero."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered(">", args[0], _VECTOR(None)), ir.IntType(WIDTH))

    return types.int64(_LANES), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit. ``bits`` may not be zero."""
    return types.int64(types.int64), lambda _, b, __, args: b.cttz(args[0], ir.IntType(1)(1))
