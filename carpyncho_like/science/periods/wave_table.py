"""The screen's table of sines and cosines, at a group's visits and a block of frequencies.

Each pair is made orthonormal under the group's typical weights, which stands in for each star's own
Lomb-Scargle normalisation. `byte_products` gives the table's layout.
"""

import math

import numpy as np

from carpyncho_like.science.core.curves import TINY
from carpyncho_like.science.core.kernels import inner, kernel, turn
from carpyncho_like.science.core.lanes import LANES, Lanes, as_lanes
from carpyncho_like.science.periods.byte_products import WAVE_OFFSET

# Signals and waves are rounded to whole numbers, in vectors no longer than this. Their product then
# fits in 16 bits, and is exact: a star's result depends neither on its batch nor on the processor.
MAX_LENGTH = 160
# A wave has this length if all visits weigh alike. Rounding adds 2% of the noise, at 70 visits.
WAVE_LENGTH = 128
# Stands in for the second stage's prior on the amplitude, and keeps daily aliases from blowing up.
RIDGE_IN_VISITS = 0.5
SIN, COS = range(2)
# Two stored bytes that both stand for zero.
NO_WAVE = WAVE_OFFSET + 256 * WAVE_OFFSET


def offset_waves(days: np.ndarray, step: float, size: int) -> np.ndarray:
    """The SIN and COS of what each frequency of a block adds to the first one's phase.

    The axes are: a group of frequencies, SIN or COS, the visit, and the lane within that group.
    """
    added_frequency = step * np.arange(size).reshape(-1, 1, LANES)
    angle = 2 * np.pi * added_frequency * days[:, None]
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


@kernel
def fill_table(
    days: np.ndarray, weight: np.ndarray, frequency: float, offsets: np.ndarray, table: np.ndarray
) -> None:
    """Fill the table for the block that starts at this frequency."""
    pairs = len(table)
    first_sin, first_cos = np.empty(len(days)), np.empty(len(days))
    turn(days, frequency, 0.0, first_sin, first_cos)
    # With an odd number of visits, the last pair ends in a zero.
    waves = as_lanes(np.zeros((2, 2 * pairs, LANES)))
    packed = np.empty((2, pairs, LANES))
    for group in range(len(offsets)):
        _turn_by(first_sin, first_cos, as_lanes(offsets)[group], waves)
        _make_orthonormal(weight, waves[SIN], waves[COS])
        for wave in range(2):
            _pack(waves[wave], len(days), as_lanes(packed)[wave])
            for pair in range(pairs):
                for lane in range(LANES):
                    column = np.uint32(group * LANES + lane)
                    table[pair, wave, column] = np.int32(packed[wave, pair, lane])


@inner
def blank_columns(table: np.ndarray, first: int, stop: int) -> None:
    """Give no power to these frequencies, which lie beyond the grid."""
    for column in range(first, stop):
        for pair in range(len(table)):
            table[pair, SIN, column] = NO_WAVE
            table[pair, COS, column] = NO_WAVE


@inner
def _turn_by(sin: np.ndarray, cos: np.ndarray, offset: np.ndarray, waves: np.ndarray) -> None:
    for i in range(len(sin)):
        offset_sin, offset_cos = offset[SIN, i], offset[COS, i]
        waves[SIN, i] = sin[i] * offset_cos + cos[i] * offset_sin
        waves[COS, i] = cos[i] * offset_cos - sin[i] * offset_sin


@inner
def _make_orthonormal(weight: np.ndarray, sin: np.ndarray, cos: np.ndarray) -> None:
    """Centre both, and go on by Gram-Schmidt. The weights add up to 1."""
    s = c = ss = sc = 0.0
    for i in range(len(weight)):
        weighted_sin = weight[i] * sin[i]
        s += weighted_sin
        c += weight[i] * cos[i]
        ss += weighted_sin * sin[i]
        sc += weighted_sin * cos[i]
    ridge = RIDGE_IN_VISITS / len(weight)
    sin_variance = ss - s * s + ridge
    overlap = (sc - s * c) / sin_variance
    cos_variance = 1 - ss - c * c + ridge - overlap * overlap * sin_variance
    sin_scale, cos_scale = 1 / math.sqrt(sin_variance), 1 / math.sqrt(cos_variance)
    for i in range(len(weight)):
        centred_sin = sin[i] - s
        sin[i] = centred_sin * sin_scale
        cos[i] = (cos[i] - c - overlap * centred_sin) * cos_scale


@inner
def _pack(wave: np.ndarray, visits: int, packed: np.ndarray) -> None:
    """Round a wave to bytes, and put those of each two visits into one number."""
    squares = TINY
    for pair in range(len(packed)):
        squares += wave[2 * pair] * wave[2 * pair] + wave[2 * pair + 1] * wave[2 * pair + 1]
    scale = min(WAVE_LENGTH / math.sqrt(visits), MAX_LENGTH / math.sqrt(squares))
    for pair in range(len(packed)):
        packed[pair] = _as_byte(wave[2 * pair] * scale) + 256 * _as_byte(wave[2 * pair + 1] * scale)


@inner
def _as_byte(value: Lanes) -> Lanes:
    return min(max(np.rint(value) + WAVE_OFFSET, 0), 255)
