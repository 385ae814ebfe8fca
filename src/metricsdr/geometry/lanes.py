"""Sixteen floats as one value in compiled code.

Numba vectorises long loops only. Kernels that hop between short rows use these to keep a row in
vector registers, which makes them several times faster.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

from metricsdr.core.arrays import Floats

# Callers leave out the first argument, which Numba's annotations do not know.
intrinsic: Any = _intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def blank_blocks(count: int, n: int) -> Floats:
    """Zeros of shape (count, n, WIDTH), with each row starting on a cache line."""
    flat = np.zeros(count * n * WIDTH + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + count * n * WIDTH].reshape(count, n, WIDTH)


def as_blocks(V: Floats) -> Floats:
    """V's columns, WIDTH at a time, padded with zeros."""
    blocks = blank_blocks(-(-V.shape[1] // WIDTH), len(V))
    for index, block in enumerate(blocks):
        columns = V[:, index * WIDTH : (index + 1) * WIDTH]
        block[:, : columns.shape[1]] = columns
    return blocks


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of row args[1] in the C-ordered block args[0]."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


@intrinsic
def zeros(typing: Any) -> Any:
    return _LANES(), lambda *_: _VECTOR([0.0] * WIDTH)


@intrinsic
def load(typing: Any, block: Any, row: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANES(block, types.intp), code


@intrinsic
def add_to(typing: Any, block: Any, row: Any, lanes: Any) -> Any:
    """block[row] += lanes."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(builder.fadd(builder.load(address, align=8), args[2]), address, align=8)

    return types.void(block, types.intp, lanes), code


@intrinsic
def add_scaled(typing: Any, base: Any, factor: Any, lanes: Any) -> Any:
    """base + factor · lanes."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[1], cgutils.int32_t(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))
        return builder.fadd(args[0], builder.fmul(spread, args[2]))

    return _LANES(base, types.float64, lanes), code


@intrinsic
def prefetch(typing: Any, block: Any, row: Any) -> Any:
    """Start fetching block[row] from memory, without waiting for it."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        number = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in (start, builder.gep(start, [number(64)])):
            builder.call(function, [line, number(0), number(3), number(1)])

    return types.void(block, types.intp), code
