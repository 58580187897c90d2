"""`Lanes`: four floats that a kernel treats as one number, so that it fits four stars at a time.

A fit's sums are too short, and its matrix too small, for the compiler to vectorise them well. With
a star in each lane, every operation is one vector instruction, and the code reads as it would for
one star. Lanes never mix and sums keep their order, so no star's result depends on the others.

A plain number counts as the same in every lane. A comparison gives 1 or 0 in each lane.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cpu import CPUContext
from numba.core.typeconv import Conversion
from numba.core.typing import Context, Signature
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

LANES = 4
# In single precision, twice as many fit.
FLOAT32_LANES = 8
# Such values exist only inside kernels, so Python has no class for them.
Lanes: TypeAlias = Any

_INDEX = ir.IntType(32)
# Products may be fused with sums, and a constant divisor inverted. Nothing is reordered.
_FLAGS = ("contract", "arcp")
_NUMBERS = (types.Float, types.Integer)

_Emitter = Callable[..., ir.Value]


class _LanesType(types.Type):
    def __init__(self, number: types.Float, vector: ir.VectorType) -> None:
        super().__init__(f"lanes of {number}")
        self.number = number
        self.vector = vector

    def can_convert_from(self, _: Context, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, _NUMBERS) else None

    def unify(self, _: Context, other: types.Type) -> types.Type | None:
        return self if isinstance(other, _NUMBERS) else None


_LANES = _LanesType(types.float64, ir.VectorType(ir.DoubleType(), LANES))
_FLOAT32_LANES = _LanesType(types.float32, ir.VectorType(ir.FloatType(), FLOAT32_LANES))


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


@lower_cast(types.Number, _LanesType)
def _in_every_lane(
    context: CPUContext,
    builder: ir.IRBuilder,
    kind: types.Type,
    lanes: _LanesType,
    number: ir.Value,
) -> ir.Value:
    return repeated(builder, context.cast(builder, number, kind, lanes.number), lanes.vector)


def repeated(builder: ir.IRBuilder, value: ir.Value, kind: ir.VectorType) -> ir.Value:
    """Emit a vector that has this value in every place."""
    in_first_place = builder.insert_element(ir.Constant(kind, None), value, _INDEX(0))
    return _shuffled(builder, in_first_place, in_first_place, [0] * kind.count)


def _shuffled(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, places: list[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INDEX, len(places)), places))


def _teach(function: Callable[..., object], arguments: int, emit: _Emitter) -> None:
    """Let kernels call a function with lanes for any of its arguments, and numbers for the rest."""

    def of_one(a: types.Type) -> Signature | None:
        return a(a) if isinstance(a, _LanesType) else None

    def of_two(a: types.Type, b: types.Type) -> Signature | None:
        lanes, other = (a, b) if isinstance(a, _LanesType) else (b, a)
        fits = isinstance(lanes, _LanesType) and (other == lanes or isinstance(other, _NUMBERS))
        return lanes(lanes, lanes) if fits else None

    def lower(_: CPUContext, builder: ir.IRBuilder, __: Signature, values: list) -> ir.Value:
        return emit(builder, *values)

    type_callable(function)(lambda _: of_one if arguments == 1 else of_two)
    lower_builtin(function, *[_LanesType] * arguments)(lower)


def _arithmetic(name: str) -> _Emitter:
    return lambda builder, *values: getattr(builder, name)(*values, flags=_FLAGS)


def _llvm_function(name: str) -> _Emitter:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        kind = ir.FunctionType(value.type, [value.type])
        full_name = f"llvm.{name}.v{value.type.count}{value.type.element.intrinsic_name}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [value]
        )

    return emit


def _comparison(sign: str) -> _Emitter:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), a.type)


def _second_if(sign: str) -> _Emitter:
    """As Python's `min` and `max`, which keep the first value unless the second beats it."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


_teach(operator.add, 2, _arithmetic("fadd"))
_teach(operator.iadd, 2, _arithmetic("fadd"))
_teach(operator.sub, 2, _arithmetic("fsub"))
_teach(operator.isub, 2, _arithmetic("fsub"))
_teach(operator.mul, 2, _arithmetic("fmul"))
_teach(operator.imul, 2, _arithmetic("fmul"))
_teach(operator.truediv, 2, _arithmetic("fdiv"))
_teach(operator.neg, 1, _arithmetic("fneg"))
_teach(operator.gt, 2, _comparison(">"))
_teach(operator.le, 2, _comparison("<="))
_teach(operator.eq, 2, _comparison("=="))
_teach(min, 2, _second_if("<"))
_teach(max, 2, _second_if(">"))
_teach(abs, 1, _llvm_function("fabs"))
_teach(math.sqrt, 1, _llvm_function("sqrt"))
_teach(math.log, 1, _llvm_function("log"))
_teach(math.exp, 1, _llvm_function("exp"))
_teach(np.floor, 1, _llvm_function("floor"))
_teach(np.rint, 1, _llvm_function("rint"))


def _as_lanes(_: object, array: types.Array) -> tuple[Signature, _Emitter]:
    """A view of a contiguous array whose last axis has a float for each lane, less that axis."""
    lanes = _FLOAT32_LANES if array.dtype == types.float32 else _LANES
    viewed = types.Array(lanes, array.ndim - 1, "C", aligned=False)

    def emit(context: CPUContext, builder: ir.IRBuilder, _: Signature, values: list) -> ir.Value:
        floats = context.make_array(array)(context, builder, values[0])
        view = context.make_array(viewed)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(floats.data, lanes.vector.as_pointer()),
            shape=cgutils.unpack_tuple(builder, floats.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, floats.strides)[:-1],
            itemsize=context.get_abi_sizeof(lanes.vector),
            meminfo=floats.meminfo,
        )
        if context.enable_nrt:
            context.nrt.incref(builder, viewed, view._getvalue())
        return view._getvalue()

    return viewed(array), emit


def _where(_: object, mask: Lanes, a: Lanes, b: Lanes) -> tuple[Signature, _Emitter]:
    """`a` in the lanes where the mask is not zero, and `b` in the others."""

    def emit(_: CPUContext, builder: ir.IRBuilder, __: Signature, values: list) -> ir.Value:
        return builder.select(_is_set(builder, values[0]), values[1], values[2])

    return _LANES(_LANES, _LANES, _LANES), emit


def _any_lane(_: object, mask: Lanes) -> tuple[Signature, _Emitter]:
    """Whether the mask is not zero in some lane."""

    def emit(_: CPUContext, builder: ir.IRBuilder, __: Signature, values: list) -> ir.Value:
        bits = builder.bitcast(_is_set(builder, values[0]), ir.IntType(LANES))
        return cgutils.is_not_null(builder, bits)

    return types.boolean(_LANES), emit


def _is_set(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.fcmp_ordered("!=", mask, ir.Constant(mask.type, None))


def _look_up(_: object, table: types.Array, row: Lanes, offset: int) -> tuple[Signature, _Emitter]:
    """The four columns of a contiguous table, each lane from its own row: `row + offset`."""
    columns = types.UniTuple(_LANES, LANES)

    def emit(context: CPUContext, builder: ir.IRBuilder, _: Signature, values: list) -> ir.Value:
        floats = context.make_array(table)(context, builder, values[0]).data
        from_offset = builder.gep(builder.bitcast(floats, _LANES.vector.as_pointer()), [values[2]])
        whole = builder.fptosi(values[1], ir.VectorType(_INDEX, LANES))
        places = [builder.extract_element(whole, _INDEX(lane)) for lane in range(LANES)]
        a, b, c, d = (builder.load(builder.gep(from_offset, [at]), align=1) for at in places)
        # The rows become columns by two rounds of swaps.
        transposed = []
        for half, pair in product(([0, 1, 4, 5], [2, 3, 6, 7]), ([0, 4, 2, 6], [1, 5, 3, 7])):
            a_and_c, b_and_d = _shuffled(builder, a, c, half), _shuffled(builder, b, d, half)
            transposed.append(_shuffled(builder, a_and_c, b_and_d, pair))
        return context.make_tuple(builder, columns, transposed)

    return columns(table, _LANES, types.intp), emit


# Numba gives an intrinsic its first argument, which the checker of types does not know.
as_lanes: Callable[..., np.ndarray] = intrinsic(_as_lanes)
where: Callable[..., Lanes] = intrinsic(_where)
any_lane: Callable[..., bool] = intrinsic(_any_lane)
look_up: Callable[..., tuple[Lanes, ...]] = intrinsic(_look_up)
