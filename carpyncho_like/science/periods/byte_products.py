"""The innermost loop of the screen: periodogram powers from one-byte factors.

Numba widens small integers before it multiplies them, so this loop is written as LLVM's vector
operations. They are whole-number arithmetic, and give the same powers on every processor.

A star's signal s and a wave w are rounded so that s.w fits in 16 bits. The wave is stored as
w + 128, which is never negative, and the sum starts from -128 sum(s). It may wrap around on the
way, but ends on s.w. The power is ((s.sin)^2 + (s.cos)^2) / 2^16.
"""

from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cpu import CPUContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from carpyncho_like.science.core.lanes import repeated

# One call takes so many stars and frequencies, whose sums fill half the vector registers.
STARS = 4
FREQUENCIES = 16
WAVE_OFFSET = 128
# Two products of a signal and a stored wave must not pass 2^15.
MAX_SIGNAL = 63

_BYTES = ir.VectorType(ir.IntType(8), 2 * FREQUENCIES)
_SHORTS = ir.VectorType(ir.IntType(16), FREQUENCIES)
_INTS = ir.VectorType(ir.IntType(32), FREQUENCIES)
_WORDS = ir.VectorType(ir.IntType(32), FREQUENCIES // 2)


def _tile_powers(
    _: object,
    signal: types.Array,
    start: types.Array,
    lowest: types.Array,
    star: types.Integer,
    waves: types.Array,
    column: types.Integer,
    power: types.Array,
) -> tuple[Signature, Callable[..., ir.Value]]:
    """Fill `power[:STARS, column:column + FREQUENCIES]`, for the stars from `star` on.

    `signal[star, pair]` is a uint32 with the bytes of two visits, twice over. `waves[pair, 0 or 1,
    frequency]` is a uint16 with those of the sine or the cosine. `start` and `lowest` are int16.
    Returns a bit for each star and frequency, which is set where the power is above `lowest`.
    """
    return types.uint64(signal, start, lowest, star, waves, column, power), _emit_tile


# Numba gives an intrinsic its first argument, which the checker of types does not know.
tile_powers: Callable[..., int] = intrinsic(_tile_powers)


def _emit_tile(
    context: CPUContext, builder: ir.IRBuilder, signature: Signature, values: list[ir.Value]
) -> ir.Value:
    def address(argument: int, *index: ir.Value | int) -> ir.Value:
        kind = signature.args[argument]
        array = context.make_array(kind)(context, builder, values[argument])
        places = [cgutils.intp_t(place) if isinstance(place, int) else place for place in index]
        return cgutils.get_item_pointer(context, builder, kind, array, places)

    signal, start, lowest, star, waves, column, power = range(len(values))
    rows = [builder.add(values[star], cgutils.intp_t(row)) for row in range(STARS)]
    sums = []
    for row in rows:
        first = repeated(builder, builder.load(address(start, row)), _SHORTS)
        sums.append([cgutils.alloca_once_value(builder, first) for _ in ("sin", "cos")])

    wave_array = context.make_array(signature.args[waves])(context, builder, values[waves])
    with cgutils.for_range(builder, builder.extract_value(wave_array.shape, 0)) as pair:
        places = [address(waves, pair.index, wave, values[column]) for wave in (0, 1)]
        sin_and_cos = [builder.load(_as_vector(builder, at, _BYTES), align=1) for at in places]
        for row, its_sums in zip(rows, sums, strict=True):
            two_visits = builder.load(address(signal, row, pair.index))
            factors = builder.bitcast(repeated(builder, two_visits, _WORDS), _BYTES)
            for wave, total in zip(sin_and_cos, its_sums, strict=True):
                products = _pair_products(context, builder, wave, factors)
                builder.store(builder.add(builder.load(total), products), total)

    bits = ir.IntType(64)
    above = bits(0)
    for place, (row, its_sums) in enumerate(zip(rows, sums, strict=True)):
        of_sin, of_cos = (_scaled_square(builder, builder.load(total)) for total in its_sums)
        powers = builder.add(of_sin, of_cos)
        target = _as_vector(builder, address(power, place, values[column]), _SHORTS)
        builder.store(powers, target, align=1)
        limit = repeated(builder, builder.load(address(lowest, row)), _SHORTS)
        flags = builder.bitcast(builder.icmp_signed(">", powers, limit), ir.IntType(FREQUENCIES))
        above = builder.or_(
            above, builder.shl(builder.zext(flags, bits), bits(place * FREQUENCIES))
        )
    return above


def _pair_products(
    context: CPUContext, builder: ir.IRBuilder, unsigned: ir.Value, signed: ir.Value
) -> ir.Value:
    """u[0] s[0] + u[1] s[1], u[2] s[2] + u[3] s[3], and so on. AVX2 has one instruction for it."""
    _, _, cpu_features = context.codegen().magic_tuple()
    if "+avx2" in cpu_features.split(","):
        kind = ir.FunctionType(_SHORTS, [_BYTES, _BYTES])
        name = "llvm.x86.avx2.pmadd.ub.sw"
        instruction = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(instruction, [unsigned, signed])

    byte = ir.Constant(_SHORTS, [8] * FREQUENCIES)
    u, s = builder.bitcast(unsigned, _SHORTS), builder.bitcast(signed, _SHORTS)
    of_high = builder.mul(builder.lshr(u, byte), builder.ashr(s, byte))
    u, s = builder.shl(u, byte), builder.shl(s, byte)
    of_low = builder.mul(builder.lshr(u, byte), builder.ashr(s, byte))
    return builder.add(of_low, of_high)


def _scaled_square(builder: ir.IRBuilder, shorts: ir.Value) -> ir.Value:
    wide = builder.sext(shorts, _INTS)
    upper_half = builder.lshr(builder.mul(wide, wide), ir.Constant(_INTS, [16] * FREQUENCIES))
    return builder.trunc(upper_half, _SHORTS)


def _as_vector(builder: ir.IRBuilder, address: ir.Value, kind: ir.VectorType) -> ir.Value:
    return builder.bitcast(address, kind.as_pointer())
