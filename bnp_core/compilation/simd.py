"""SIMD vectors of 16 float32 or float64 values inside kernels, with `+`, `-`, `*` and `/`.

LLVM's auto-vectoriser leaves loops this short mostly scalar, so these functions lower directly to
its vector type. Outside a kernel they operate on NumPy arrays, as the reference implementation.
Offsets count the elements of a C-contiguous array of any shape, and are not bounds-checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from bnp_core.arrays import Floats

LANES = 16
_CACHE_LINE_BYTES = 64


def pad_to_lanes(size: int) -> int:
    """The least multiple of `LANES` that holds `size` numbers."""
    return -(-size // LANES) * LANES


def allocate_aligned(size: int, dtype: Any) -> Floats:
    """`size` zeros that start on a cache line, so that no vector load straddles two lines."""
    buffer = np.zeros(size + LANES, dtype)
    offset = -np.int64(buffer.ctypes.data) % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + size]


def allocate_aligned_zeros(*shape: int) -> Floats:
    """An aligned float32 array of this shape. For use outside kernels."""
    return allocate_aligned(math.prod(map(int, shape)), np.float32).reshape(shape)


def load_vector(array: Floats, offset: int) -> Floats:
    return array.reshape(-1)[offset : offset + LANES].copy()


def store_vector(array: Floats, offset: int, values: Floats) -> None:
    array.reshape(-1)[offset : offset + LANES] = values


def broadcast_float32(value: Any) -> Floats:
    """One number in every lane."""
    return np.full(LANES, value, np.float32)


def broadcast_float64(value: Any) -> Floats:
    """The same in float64."""
    return np.full(LANES, value, np.float64)


def sum_lanes(values: Floats) -> float:
    return float(values.sum())


def sum_weighted_rows(
    rows: Floats, first: int, stride: int, count: int, weights: Floats, first_weight: int
) -> Floats:
    """The sum of `count` loads, `stride` apart, each times the next of `weights`."""
    result = np.zeros(LANES, rows.dtype)
    for row in range(count):
        result += load_vector(rows, first + row * stride) * weights.flat[first_weight + row]
    return result


# numba typing and LLVM lowering of the functions above.
register_jitable(allocate_aligned)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


_VECTORS = {
    types.float32: ir.VectorType(ir.FloatType(), LANES),
    types.float64: ir.VectorType(ir.DoubleType(), LANES),
}
register_model(_VectorType)(
    lambda manager, vector: models.PrimitiveModel(manager, vector, _VECTORS[vector.dtype])
)


def _get_vector_type(*arrays: Any) -> Any:
    """The type of a load from any of these arrays, if they agree."""
    dtype = arrays[0].dtype
    compatible = all(array.dtype == dtype and array.layout == "C" for array in arrays)
    return _VectorType(dtype) if compatible and dtype in _VECTORS else None


type_callable(load_vector)(lambda _: lambda array, offset: _get_vector_type(array))
type_callable(store_vector)(
    lambda _: (
        lambda array, offset, values: types.none if _get_vector_type(array) == values else None
    )
)
type_callable(broadcast_float32)(lambda _: lambda value: _VectorType(types.float32))
type_callable(broadcast_float64)(lambda _: lambda value: _VectorType(types.float64))
type_callable(sum_lanes)(lambda _: lambda values: values.dtype)
type_callable(sum_weighted_rows)(
    lambda _: (
        lambda rows, first, stride, count, weights, first_weight: _get_vector_type(rows, weights)
    )
)


def _get_element_address(
    context: Any, builder: Any, signature: Any, arguments: Any, position: int = 0
) -> Any:
    """The address that the array at `position` and the offset after it stand for."""
    data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
    offset = context.cast(
        builder, arguments[position + 1], signature.args[position + 1], types.intp
    )
    return builder.gep(data, [offset])


def _emit_load(builder: Any, address: Any) -> Any:
    vector = ir.VectorType(address.type.pointee, LANES)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


def _emit_broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _lower_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _emit_load(builder, _get_element_address(context, builder, signature, arguments))


def _lower_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _get_element_address(context, builder, signature, arguments)
    builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), align=4)
    return context.get_dummy_value()


def _lower_broadcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[0], signature.args[0], signature.return_type.dtype)
    return _emit_broadcast(builder, value)


def _lower_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    scalar_type = arguments[0].type.element
    llvm_type = ir.FunctionType(scalar_type, [scalar_type, arguments[0].type])
    name = f"llvm.vector.reduce.fadd.v{LANES}f{signature.return_type.bitwidth}"
    reduce_add = cgutils.get_or_insert_function(builder.module, llvm_type, name)
    return builder.call(reduce_add, [scalar_type(-0.0), arguments[0]], fastmath=["reassoc"])


def _lower_weighted_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows, weights = (
        _get_element_address(context, builder, signature, arguments, index) for index in (0, 4)
    )
    stride, count = (
        context.cast(builder, arguments[index], signature.args[index], types.intp)
        for index in (2, 3)
    )
    # Two alternating accumulators hide the latency of the addition.
    zero = _VECTORS[signature.return_type.dtype](None)
    older, newer = (cgutils.alloca_once_value(builder, zero) for _ in range(2))
    with cgutils.for_range(builder, count) as loop:
        row = _emit_load(builder, builder.gep(rows, [builder.mul(loop.index, stride)]))
        weight = _emit_broadcast(builder, builder.load(builder.gep(weights, [loop.index])))
        term = builder.fmul(row, weight, flags=["contract"])
        updated = builder.fadd(builder.load(older), term, flags=["contract"])
        builder.store(builder.load(newer), older)
        builder.store(updated, newer)
    return builder.fadd(builder.load(older), builder.load(newer))


def _define_arithmetic(symbol: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    type_callable(symbol)(
        lambda _: (
            lambda left, right: left if isinstance(left, _VectorType) and left == right else None
        )
    )
    lower_builtin(symbol, _VectorType, _VectorType)(lower)


_ARRAY_AND_OFFSET = (types.Array, types.Integer)
lower_builtin(load_vector, *_ARRAY_AND_OFFSET)(_lower_load)
lower_builtin(store_vector, *_ARRAY_AND_OFFSET, _VectorType)(_lower_store)
lower_builtin(broadcast_float32, types.Number)(_lower_broadcast)
lower_builtin(broadcast_float64, types.Number)(_lower_broadcast)
lower_builtin(sum_lanes, _VectorType)(_lower_sum)
lower_builtin(
    sum_weighted_rows, *_ARRAY_AND_OFFSET, types.Integer, types.Integer, *_ARRAY_AND_OFFSET
)(_lower_weighted_rows)
_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.iadd, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
