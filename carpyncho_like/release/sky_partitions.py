"""Divides stars among HEALPix pixels, as HATS does, and finds the stars just outside each pixel.

A star's place is given as its spatial index: the number of its nested pixel at order 29.
"""

import numpy as np
from hats.pixel_math import HealpixPixel, get_margin
from hats.pixel_math.healpix_shim import margin2order
from hats.pixel_math.spatial_index import healpix_to_spatial_index, spatial_index_to_healpix

# With curves of a few hundred points, such a partition takes about 100 MB in memory.
MAX_PARTITION_STARS = 10_000
# Pixels of 3.4', which must be larger than those of which the margin is made.
MAX_ORDER = 10
# The largest radius of a cross-match that misses no star across the edge of a partition.
MARGIN_ARCSEC = 30.0
BASE_PIXELS = 12

# The rows of the stars in each pixel.
RowsByPixel = dict[HealpixPixel, np.ndarray]


def divide_sky(sorted_index: np.ndarray) -> RowsByPixel:
    """Cover the whole sky with pixels, of which those with any stars are the partitions.

    A pixel is split while it has too many stars, or has them all in one of its quarters.
    """
    found = {}
    waiting = [HealpixPixel(0, number) for number in range(BASE_PIXELS)]
    while waiting:
        pixel = waiting.pop()
        rows = _rows_inside(sorted_index, pixel)
        quarters = pixel.convert_to_higher_order(1)
        fills_one_quarter = any(len(_rows_inside(sorted_index, q)) == len(rows) for q in quarters)
        can_split = len(rows) > 0 and pixel.order < MAX_ORDER
        if can_split and (len(rows) > MAX_PARTITION_STARS or fills_one_quarter):
            waiting.extend(quarters)
        else:
            found[pixel] = rows
    return found


def margins(sorted_index: np.ndarray, pixels: list[HealpixPixel]) -> RowsByPixel:
    """Return the stars in a thin frame around each of these pixels."""
    frame_order = int(margin2order(np.array(MARGIN_ARCSEC / 60)))
    frame_pixel_of_star = spatial_index_to_healpix(sorted_index, frame_order)
    found = {}
    for pixel in pixels:
        frame = get_margin(pixel.order, pixel.pixel, frame_order - pixel.order)
        rows = np.flatnonzero(np.isin(frame_pixel_of_star, frame))
        if len(rows) > 0:
            found[pixel] = rows
    return found


def _rows_inside(sorted_index: np.ndarray, pixel: HealpixPixel) -> np.ndarray:
    first_index = healpix_to_spatial_index(pixel.order, pixel.pixel)
    stop_index = healpix_to_spatial_index(pixel.order, pixel.pixel + 1)
    first_row, stop_row = np.searchsorted(sorted_index, [first_index, stop_index])
    return np.arange(first_row, stop_row)
