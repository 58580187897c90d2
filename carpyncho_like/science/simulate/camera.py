"""A simulated VIRCAM: 16 chips, pointed six ways to cover a tile."""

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

CHIPS_PER_SIDE = 4
CHIP_PIXELS = 2048
DEG_PER_PIXEL = np.array([[0, -1], [1, 0]]) * 0.3412 / 3600
# The cubic and the quintic term of VIRCAM's radial distortion.
DISTORTION_K3 = 44
DISTORTION_K5 = -10_300
# In widths of a chip: the spacing of the chips, the six pointings, and half the tile.
CHIP_SPACING = np.array([1.9, 1.425])
POINTINGS = np.array([(x, y) for x in (-0.475, 0.475) for y in (-0.475, 0, 0.475)])
HALF_TILE = np.array([3.8, 3.05])
POSITION_NOISE_PIXELS = 0.15

ZERO_POINT_MAG = 24.5
ZERO_POINT_SCATTER_MAG = 0.03
# What a chip's zero point misses of the truth.
CHIP_DRIFT_MAG = 0.008
SATURATION_COUNTS = 33_000
# Any star may be missed; a faint one more often, by (its error / LOST_AT_ERROR_MAG)^2.
MISSED_SHARE = 0.02
LOST_AT_ERROR_MAG = 0.4
MAX_LOST_SHARE = 0.9
# Detections of noise, for each one of a star.
FALSE_SHARE = 0.01
FALSE_RANGE_MAG = (17, 17.5)
FALSE_ERROR_MAG = 0.3
# How the noise and the neighbours' light change with the aperture.
APERTURE_NOISE = np.array([1.25, 1.05, 1, 1.2, 1.6])[:, None]
APERTURE_BLEND = np.array([0.3, 0.6, 1, 1.6, 2.5])[:, None]
APERTURE_CORRECTIONS = np.array([1.08, 0.62, 0.35, 0.2, 0.11])
BAND_DELAY_DAYS = {"H": -0.003, "J": 0.003, "Ks": 0.0}
AMPLITUDE_RATIO = {"Ks": 1.0, "H": 1.0, "J": 1.35}


@dataclass(frozen=True)
class Shot:
    """One pawprint to take: its visit and pointing, counted from 0, and its band."""

    visit: int
    pointing: int
    band: str


@dataclass(frozen=True)
class ChipImage:
    """What CASU lists of one chip. Fluxes have a row for each aperture."""

    projection: Projection
    calibration: Calibration
    pixels: np.ndarray
    flux: np.ndarray
    flux_err: np.ndarray


@dataclass(frozen=True)
class _ChipView:
    """One chip at one pointing, with the stars that fall on it and their pixels."""

    projection: Projection
    star: np.ndarray
    pixels: np.ndarray


def scatter_stars(rng: Generator, centre_deg: tuple[float, float], count: int) -> np.ndarray:
    """Unit vectors, a column each, spread evenly over the tile."""
    x, y = (rng.uniform(-HALF_TILE, HALF_TILE, (count, 2)) * CHIP_PIXELS).T
    directions, _ = _projection(centre_deg).to_sky(x, y)
    return directions


class Camera:
    """Takes the pawprints of one tile, whose stars lie in these directions."""

    def __init__(
        self, centre_deg: tuple[float, float], stars: Stars, directions: np.ndarray, visits: Visits
    ) -> None:
        self.stars = stars
        self.directions = directions
        self.visits = visits
        x, y = (POINTINGS * CHIP_PIXELS).T
        pointed_at, _ = _projection(centre_deg).to_sky(x, y)
        ra, dec = sky_positions(pointed_at)
        self._views = [self._chip_views(centre) for centre in zip(ra, dec, strict=True)]

    def mjd(self, shot: Shot) -> float:
        """When a pawprint is taken."""
        start = float(self.visits.mjd[shot.visit])
        return start + shot.pointing * PAWPRINT_DAYS + BAND_DELAY_DAYS[shot.band]

    def expose(self, rng: Generator, shot: Shot, mean_mag: np.ndarray) -> list[ChipImage]:
        """The chips of one pawprint, given every star's mean magnitude in its band."""
        return [self._expose_chip(rng, shot, mean_mag, view) for view in self._views[shot.pointing]]

    def variation(self, star: np.ndarray, mjd: float, band: str) -> np.ndarray:
        """The stars' true distance from their mean magnitudes, when seen at this time."""
        hmjd = mjd + light_time_vector(mjd) @ self.directions[:, star]
        return AMPLITUDE_RATIO[band] * self.stars.variation(star, hmjd)

    def _expose_chip(
        self, rng: Generator, shot: Shot, mean_mag: np.ndarray, view: _ChipView
    ) -> ChipImage:
        expected_err = photon_error(self.stars.ks[view.star]) * self.visits.noise[shot.visit]
        lost_share = np.minimum((expected_err / LOST_AT_ERROR_MAG) ** 2, MAX_LOST_SHARE)
        seen = rng.random(len(view.star)) > MISSED_SHARE + lost_share
        star = view.star[seen]

        true = mean_mag[star] + self.variation(star, self.mjd(shot), shot.band)
        visit = np.full(len(star), shot.visit)
        measured, err = observe(rng, self.stars, star, self.visits, visit, true)
        blend = self.stars.blend_mag[star] * self.visits.seeing[shot.visit]
        noise = measured - true - blend
        mag = true + noise * APERTURE_NOISE + blend * APERTURE_BLEND
        mag += rng.normal(0, CHIP_DRIFT_MAG)

        false_count = rng.poisson(FALSE_SHARE * len(star))
        false_mag = np.tile(rng.uniform(*FALSE_RANGE_MAG, false_count), (APERTURES, 1))
        false_err = np.full(false_count, FALSE_ERROR_MAG)
        pixels = view.pixels[:, seen] + rng.normal(0, POSITION_NOISE_PIXELS, (2, len(star)))
        false_pixels = rng.uniform(1, CHIP_PIXELS, (2, false_count))
        return _image(
            view.projection,
            zero_point=rng.normal(ZERO_POINT_MAG, ZERO_POINT_SCATTER_MAG),
            pixels=np.hstack([pixels, false_pixels]),
            mag=np.hstack([mag, false_mag]),
            err=np.hstack([err, false_err]) * APERTURE_NOISE,
        )

    def _chip_views(self, centre_deg: tuple[float, float]) -> list[_ChipView]:
        in_plane = _projection(centre_deg).to_pixels(self.directions)
        views = []
        for row, column in np.ndindex(CHIPS_PER_SIDE, CHIPS_PER_SIDE):
            chips_from_axis = np.array([column, row]) - (CHIPS_PER_SIDE - 1) / 2
            axis_pixel = CHIP_PIXELS * (0.5 - CHIP_SPACING * chips_from_axis)
            pixels = in_plane + axis_pixel[:, None]
            star = np.flatnonzero(np.all((pixels > 1) & (pixels < CHIP_PIXELS), axis=0))
            projection = _projection(centre_deg, tuple(axis_pixel))
            views.append(_ChipView(projection, star, pixels[:, star]))
        return views


def _projection(
    centre_deg: tuple[float, float], axis_pixel: tuple[float, float] = (0, 0)
) -> Projection:
    return Projection(centre_deg, axis_pixel, DEG_PER_PIXEL, DISTORTION_K3, DISTORTION_K5)


def _image(
    projection: Projection, zero_point: float, pixels: np.ndarray, mag: np.ndarray, err: np.ndarray
) -> ChipImage:
    """Undo CASU's calibration: from magnitudes to the counts that it lists, in order of y."""
    order = np.argsort(pixels[1])
    pixels, mag, err = pixels[:, order], mag[:, order], err[:, order]
    calibration = Calibration(round(zero_point, 2), APERTURE_CORRECTIONS, SATURATION_COUNTS)
    instrumental = mag + APERTURE_CORRECTIONS[:, None] - calibration.zero_point
    _, distortion = projection.to_sky(pixels[0], pixels[1])
    flux = distortion * 10 ** (-0.4 * instrumental)
    return ChipImage(projection, calibration, pixels, flux, flux * (10 ** (0.4 * err) - 1))
