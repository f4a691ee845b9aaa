"""A run of float32 values that a kernel keeps in vector registers across a loop.

numba vectorises a loop over an array, but keeps the array in memory. These few operations use
LLVM's own vector type instead, which it maps to AVX-512, AVX2 or NEON as the machine allows.
They work only inside a kernel, and check no bounds. Lanes can be added and multiplied.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, width: int) -> Any:
    if array_type.dtype not in (types.float32, types.int8) or array_type.layout != "C":
        raise TypeError(f"Lanes need a contiguous float32 or int8 array; got {array_type}.")
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), width)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _zeros(_: Any, width: Any) -> Any:
    """Zero in each of ``width`` lanes. The width must be a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = _Lanes(width.literal_value)
    return lanes(width), lambda context, *_: context.get_value_type(lanes)(None)


def _load(_: Any, like: Any, array: Any, at: Any) -> Any:
    """As many values as ``like`` has lanes, from ``array.flat[at:]``."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, array, *args[1:], like.width), align=1)
        return builder.sitofp(values, args[0].type) if array.dtype == types.int8 else values

    return like(like, array, types.intp), build


def _store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes to ``array.flat[at:]``."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2], lanes.width), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), build


def _scaled(_: Any, value: Any, lanes: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(args[1].type(None), args[0], index(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(index, lanes.width)(None))
        return builder.fmul(spread, args[1], flags=["contract"])

    return lanes(types.float32, lanes), build


def _sum(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda _, builder, __, args: builder.fadd(*args, flags=["contract"])


def _product(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda _, builder, __, args: builder.fmul(*args, flags=["contract"])


zeros: Any = intrinsic(prefer_literal=True)(_zeros)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
_scale: Any = intrinsic(_scaled)
_add: Any = intrinsic(_sum)
_multiply: Any = intrinsic(_product)


# numba compares these signatures with those of the functions returned, so they have no types.
@overload(operator.add, jit_options={"forceinline": True})
@overload(operator.iadd, jit_options={"forceinline": True})
def _plus(a, b):  # type: ignore[no-untyped-def]
    return (lambda a, b: _add(a, b)) if isinstance(a, _Lanes) and a == b else None


@overload(operator.mul, jit_options={"forceinline": True})
def _times(a, b):  # type: ignore[no-untyped-def]
    if not isinstance(b, _Lanes):
        return None
    return (lambda a, b: _multiply(a, b)) if a == b else lambda a, b: _scale(a, b)
