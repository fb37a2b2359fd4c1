"""A Numba type for a short row of floats that stays in vector registers.

Numba vectorises loops over arrays, but keeps their running values in memory.
Holding a running sum or maximum in registers is several times faster.
"""

from math import prod
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Six running rows and one operand must fit the register file.
LANES = 64 if binding.get_host_cpu_features().get("avx512f") else 16

# Numba drops the first argument of an intrinsic, which type checkers do not follow.
intrinsic: Any = extending.intrinsic

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


def empty_lanes(*shape: int) -> np.ndarray:
    """Rows of lanes that start on a cache line, so that no vector load straddles two.

    NumPy, unlike Numba, asks for huge pages, which make scattered reads much faster.
    """
    size = prod(shape) * LANES
    padded = np.empty(size + 16, np.float32)
    start = -padded.ctypes.data % 64 // 4
    return padded[start : start + size].reshape(*shape, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes that start `offset` items past the start of an array. Not bounds-checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _lanes(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write lanes `offset` items past the start of an array. Not bounds-checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, value), generate


@intrinsic
def repeat(_: Any, scalar: Any) -> Any:
    """The 32 bits of a float32 or an int32, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.FloatType())
        first = builder.insert_element(_VECTOR(ir.Undefined), bits, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _lanes(scalar), generate


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """`left + right`."""
    return _lanes(left, right), lambda context, builder, signature, values: builder.fadd(*values)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)

    return _lanes(left, right, total), generate


@intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `left > right`, and `otherwise` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _lanes(left, right, then, otherwise), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start bringing into the CPU's cache the lanes that `load` would read. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte = ir.IntType(8).as_pointer()
        shape = ir.FunctionType(ir.VoidType(), [byte, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        start = builder.bitcast(_address(context, builder, signature, arguments), byte)
        for line in range(0, LANES * 4, 64):
            builder.call(fetch, [builder.gep(start, [_INDEX(line)]), *map(_INDEX, (0, 2, 1))])

    return types.void(array, types.intp), generate
