"""A simulated VIRCAM: 16 chips, pointed six ways to cover a tile."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from carpyncho_like.science.core.sky import light_time_vector, sky_positions
from carpyncho_like.science.detections.calibration import APERTURES, Calibration, Projection
from carpyncho_like.science.simulate.field import (
    PAWPRINT_DAYS,
    Stars,
    Visits,
    observe,
    photon_error,
)

CHIP_PIXELS = 2048
DEG_PER_PIXEL = np.array([[0, -1], [1, 0]]) * 0.3412 / 3600
# In widths of a chip: the spacing of the chips, the six pointings, and half the tile.
CHIP_SPACING = np.array([1.9, 1.425])
POINTINGS = np.array([(x, y) for x in (-0.475, 0.475) for y in (-0.475, 0, 0.475)])
HALF_TILE = np.array([3.8, 3.05])
POSITION_NOISE_PIXELS = 0.15
FALSE_SHARE = 0.01
# How the noise and the neighbours' light change with the aperture.
APERTURE_NOISE = np.array([1.25, 1.05, 1, 1.2, 1.6])[:, None]
APERTURE_BLEND = np.array([0.3, 0.6, 1, 1.6, 2.5])[:, None]
APERTURE_CORRECTIONS = np.array([1.08, 0.62, 0.35, 0.2, 0.11])
BAND_DELAY_DAYS = {"H": -0.003, "J": 0.003, "Ks": 0.0}
AMPLITUDE_RATIO = {"Ks": 1.0, "H": 1.0, "J": 1.35}


@dataclass(frozen=True)
class ChipImage:
    """What CASU lists of one chip. Fluxes have a row for each aperture."""

    projection: Projection
    calibration: Calibration
    pixels: np.ndarray
    flux: np.ndarray
    flux_err: np.ndarray


def _projection(
    centre_deg: tuple[float, float], reference_pixel: tuple[float, float]
) -> Projection:
    return Projection(centre_deg, reference_pixel, DEG_PER_PIXEL, 44, -10_300)


def scatter_stars(rng: Generator, centre_deg: tuple[float, float], count: int) -> np.ndarray:
    """Unit vectors, a column each, spread evenly over the tile."""
    x, y = (rng.uniform(-HALF_TILE, HALF_TILE, (count, 2)) * CHIP_PIXELS).T
    return _projection(centre_deg, (0, 0)).to_sky(x, y)[0]


class Camera:
    def __init__(
        self, centre_deg: tuple[float, float], stars: Stars, directions: np.ndarray
    ) -> None:
        self.stars, self.directions = stars, directions
        centres = _projection(centre_deg, (0, 0)).to_sky(*(POINTINGS * CHIP_PIXELS).T)[0]
        self._views = [
            list(self._chips((ra, dec))) for ra, dec in zip(*sky_positions(centres), strict=True)
        ]

    def expose(
        self,
        rng: Generator,
        visits: Visits,
        visit: int,
        pointing: int,
        band: str,
        mean_mag: np.ndarray,
    ) -> tuple[float, list[ChipImage]]:
        """The MJD and the chips of one pawprint."""
        mjd = float(visits.mjd[visit]) + pointing * PAWPRINT_DAYS + BAND_DELAY_DAYS[band]
        images = []
        for projection, star, pixels in self._views[pointing]:
            depth = photon_error(self.stars.ks[star]) * visits.noise[visit]
            seen = rng.random(len(star)) > 0.02 + np.minimum((depth / 0.4) ** 2, 0.9)
            star, pixels = star[seen], pixels[:, seen]
            true = mean_mag[star] + self.variation(star, mjd, band)
            mag, err = observe(rng, self.stars, star, visits, np.full(len(star), visit), true)
            blend = self.stars.blend_mag[star] * visits.seeing[visit]
            mag = true + (mag - true - blend) * APERTURE_NOISE + blend * APERTURE_BLEND
            mag += rng.normal(0, 0.008)  # This chip's own drift.
            false = rng.poisson(FALSE_SHARE * len(star))
            mag = np.c_[mag, np.tile(rng.uniform(17, 17.5, false), (APERTURES, 1))]
            err = np.r_[err, np.full(false, 0.3)] * APERTURE_NOISE
            moved = pixels + rng.normal(0, POSITION_NOISE_PIXELS, pixels.shape)
            pixels = np.c_[moved, rng.uniform(1, CHIP_PIXELS, (2, false))]
            images.append(_image(projection, rng.normal(24.5, 0.03), pixels, mag, err))
        return mjd, images

    def variation(self, star: np.ndarray, mjd: float, band: str) -> np.ndarray:
        """The stars' true distance from their mean magnitudes, when seen at this time."""
        hmjd = mjd + light_time_vector(mjd) @ self.directions[:, star]
        return AMPLITUDE_RATIO[band] * self.stars.variation(star, hmjd)

    def _chips(
        self, centre: tuple[float, float]
    ) -> Iterator[tuple[Projection, np.ndarray, np.ndarray]]:
        """Each chip's projection, with the stars that fall on it and their pixels."""
        in_plane = _projection(centre, (0, 0)).to_pixels(self.directions)
        for row, column in np.ndindex(4, 4):
            reference = CHIP_PIXELS * (0.5 - CHIP_SPACING * (np.array([column, row]) - 1.5))
            pixels = in_plane + reference[:, None]
            star = np.flatnonzero(np.all((pixels > 1) & (pixels < CHIP_PIXELS), axis=0))
            yield _projection(centre, tuple(reference)), star, pixels[:, star]


def _image(
    projection: Projection, zero_point: float, pixels: np.ndarray, mag: np.ndarray, err: np.ndarray
) -> ChipImage:
    order = np.argsort(pixels[1])
    pixels, mag, err = pixels[:, order], mag[:, order], err[:, order]
    calibration = Calibration(round(zero_point, 2), APERTURE_CORRECTIONS, 33_000)
    dimmed = mag + APERTURE_CORRECTIONS[:, None] - calibration.zero_point
    flux = projection.to_sky(*pixels)[1] * 10 ** (-0.4 * dimmed)
    return ChipImage(projection, calibration, pixels, flux, flux * (10 ** (0.4 * err) - 1))
