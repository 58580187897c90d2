"""From the pixels and fluxes of a VIRCAM chip to positions and magnitudes.

The formulas are those with which CASU, the survey's data centre, lists its own catalogues.
"""

import math
from dataclasses import dataclass

import erfa
import numpy as np

# Of CASU's 13 apertures, the five smallest are kept. They are indexed from 0.
APERTURES = 5
MAIN_APERTURE = 2  # The third, of about 1" radius, as in Carpyncho.
# CASU counts a star as saturated from this share of the chip's saturation level.
SATURATED_FROM = 0.9
# For each aperture of a saturated star, the smaller one that CASU leaves out as its core.
CORE_OF_APERTURE = {1: 0, 2: 1, 3: 2, 4: 2}
MIN_FLUX_ERROR_COUNTS = 1
# The distortion is under 1% across the camera, so two steps are right to a millionth of a pixel.
NEWTON_STEPS = 2
# Keeps the centre of the projection from giving 0 / 0.
TINY = 1e-300
# 2.5 log10(x) is this times ln(x), which NumPy computes several times faster.
MAG_PER_E_FOLD = 2.5 / math.log(10)


@dataclass(frozen=True)
class Projection:
    """The zenithal polynomial projection, ZPN (Calabretta & Greisen 2002).

    A star at the angle theta from the centre falls at the radius r in the focal plane, in radians:

        r = theta + k3 theta^3 + k5 theta^5

    `deg_per_pixel` is the matrix that turns an offset from the reference pixel into that plane.

    >>> chip = Projection((270, -30), (0, 0), np.eye(2) / 3600, k3=44, k5=0)
    >>> directions, _ = chip.to_sky(np.array([100.0]), np.array([200.0]))
    >>> chip.to_pixels(directions).round(3).tolist()
    [[100.0], [200.0]]
    """

    centre_deg: tuple[float, float]
    reference_pixel: tuple[float, float]
    deg_per_pixel: np.ndarray
    k3: float
    k5: float

    def to_sky(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return unit vectors, with a column for each point, and the distortion at each point.

        The distortion is the factor by which the projection stretches an area, relative to the
        centre: (dr / dtheta) (r / theta), with r put for theta as CASU does.
        """
        rad_per_pixel = np.radians(self.deg_per_pixel)
        dx = x - self.reference_pixel[0]
        dy = y - self.reference_pixel[1]
        east = rad_per_pixel[0, 0] * dx + rad_per_pixel[0, 1] * dy
        north = rad_per_pixel[1, 0] * dx + rad_per_pixel[1, 1] * dy
        r2 = east * east + north * north

        theta_over_r = self._theta_over_r(r2)
        theta2 = r2 * theta_over_r * theta_over_r
        # Taylor series, which are exact to rounding within a few degrees, and quick.
        sine_over_r = theta_over_r * (1 - theta2 / 6 * (1 - theta2 / 20))
        cosine = 1 - theta2 / 2 * (1 - theta2 / 12 * (1 - theta2 / 30))
        along_axes = np.array([cosine, east * sine_over_r, north * sine_over_r])

        radial_stretch = 1 + r2 * (3 * self.k3 + 5 * self.k5 * r2)
        tangential_stretch = 1 + r2 * (self.k3 + self.k5 * r2)
        return self._axes().T @ along_axes, radial_stretch * tangential_stretch

    def to_pixels(self, directions: np.ndarray) -> np.ndarray:
        """Return the x and y of unit vectors, as two rows. This is the inverse of `to_sky`."""
        _, east, north = self._axes() @ directions
        sine = np.hypot(east, north) + TINY
        theta = np.arcsin(sine)
        r = theta + self.k3 * theta**3 + self.k5 * theta**5
        plane_deg = np.degrees([east, north]) / sine * r
        offsets = np.linalg.solve(self.deg_per_pixel, plane_deg)
        return offsets + np.array(self.reference_pixel)[:, None]

    def _theta_over_r(self, r2: np.ndarray) -> np.ndarray:
        """Invert the polynomial by Newton's method, given the square of r."""
        ratio = np.ones_like(r2)
        for _ in range(NEWTON_STEPS):
            theta2 = r2 * ratio * ratio
            excess = ratio * (1 + theta2 * (self.k3 + theta2 * self.k5)) - 1
            slope = 1 + theta2 * (3 * self.k3 + 5 * self.k5 * theta2)
            ratio -= excess / slope
        return ratio

    def _axes(self) -> np.ndarray:
        """Return the unit vectors toward the centre, the east and the north, as rows."""
        ra, dec = np.radians(self.centre_deg)
        return erfa.s2c([ra, ra + np.pi / 2, ra], [dec, 0, dec + np.pi / 2])


@dataclass(frozen=True)
class Calibration:
    """What turns the counts of one chip in one exposure into magnitudes.

    `zero_point` is the magnitude of one count, through the air as it was. An aperture's correction
    is the light that falls outside it, in magnitudes. `saturation` is in counts.
    """

    zero_point: float
    aperture_corrections: np.ndarray
    saturation: float

    def is_saturated(self, peak_with_sky: np.ndarray) -> np.ndarray:
        """Tell which stars are saturated, from the counts in their brightest pixel."""
        return peak_with_sky > SATURATED_FROM * self.saturation

    def magnitudes(
        self, flux: np.ndarray, flux_err: np.ndarray, saturated: np.ndarray, distortion: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return magnitudes and errors, from fluxes with a row for each aperture.

            total = flux 10^(0.4 correction)
            mag = zero_point - 2.5 log10(total / distortion)
            err = 2.5 log10(1 + flux_err / flux)

        A saturated star's total comes from the ring around its core. Both results are NaN where
        the flux is not positive.

        >>> chip = Calibration(25.0, np.array([1.0, 0.6, 0.3, 0.2, 0.1]), 30_000)
        >>> flux = np.full((APERTURES, 1), 10_000.0)
        >>> mag, err = chip.magnitudes(flux, flux / 100, np.array([False]), np.ones(1))
        >>> print(f"{mag[MAIN_APERTURE, 0]:.2f} +- {err[MAIN_APERTURE, 0]:.3f}")
        14.70 +- 0.011
        """
        to_total = (10 ** (0.4 * self.aperture_corrections)).astype(np.float32)[:, None]
        total = flux * to_total
        bright = np.flatnonzero(saturated)
        with np.errstate(divide="ignore", invalid="ignore"):
            for outer, core in CORE_OF_APERTURE.items():
                # The ring holds the share 1 / to_total[outer] - 1 / to_total[core] of the light.
                ring = flux[outer, bright] - flux[core, bright]
                whole = ring * to_total[core] * to_total[outer] / (to_total[core] - to_total[outer])
                total[outer, bright] = np.fmax(flux[outer, bright], whole)
            total[total <= 0] = np.nan
            mag = self.zero_point - MAG_PER_E_FOLD * np.log(total / distortion.astype(np.float32))
            relative_err = np.maximum(flux_err, MIN_FLUX_ERROR_COUNTS) * to_total / total
            return mag, MAG_PER_E_FOLD * np.log(1 + relative_err)
