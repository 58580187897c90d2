"""From the pixels and fluxes of a VIRCAM chip to positions and magnitudes, as CASU defines them."""

from dataclasses import dataclass

import erfa
import numpy as np

APERTURES = 5
MAIN_APERTURE = 2  # The third, of about 1" radius, as in Carpyncho.
SATURATED_FROM = 0.9


@dataclass(frozen=True)
class Projection:
    """The zenithal polynomial projection: r = theta + k3 theta^3 + k5 theta^5."""

    centre_deg: tuple[float, float]
    reference_pixel: tuple[float, float]
    deg_per_pixel: np.ndarray
    k3: float
    k5: float

    def to_sky(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit vectors with a column for each point, and the pixels' relative area on the sky."""
        (a, b), (c, d) = np.radians(self.deg_per_pixel)
        dx, dy = x - self.reference_pixel[0], y - self.reference_pixel[1]
        xi, eta = a * dx + b * dy, c * dx + d * dy
        r2 = xi * xi + eta * eta
        shrink = np.ones_like(r2)  # theta / r
        for _ in range(3):
            t2 = r2 * shrink * shrink
            excess = shrink * (1 + t2 * (self.k3 + t2 * self.k5)) - 1
            shrink -= excess / (1 + t2 * (3 * self.k3 + 5 * self.k5 * t2))
        # Series for the sine and cosine of theta, exact to rounding within a few degrees.
        t2 = r2 * shrink * shrink
        shrink *= 1 - t2 / 6 * (1 - t2 / 20)
        local = np.array([1 - t2 / 2 * (1 - t2 / 12 * (1 - t2 / 30)), xi * shrink, eta * shrink])
        radial = 1 + r2 * (3 * self.k3 + 5 * self.k5 * r2)
        return self._axes().T @ local, radial * (1 + r2 * (self.k3 + self.k5 * r2))

    def to_pixels(self, directions: np.ndarray) -> np.ndarray:
        """The inverse of `to_sky`."""
        _, east, north = self._axes() @ directions
        sine = np.hypot(east, north) + 1e-300
        theta = np.arcsin(sine)
        plane = np.degrees([east, north]) / sine * (theta + self.k3 * theta**3 + self.k5 * theta**5)
        return np.linalg.solve(self.deg_per_pixel, plane) + np.array(self.reference_pixel)[:, None]

    def _axes(self) -> np.ndarray:
        """Toward the centre, the east and the north."""
        ra, dec = np.radians(self.centre_deg)
        return erfa.s2c([ra, ra + np.pi / 2, ra], [dec, 0, dec + np.pi / 2])


@dataclass(frozen=True)
class Calibration:
    """`zero_point` is the magnitude of one count in this exposure, through the air as it was."""

    zero_point: float
    aperture_corrections: np.ndarray
    saturation: float

    def is_saturated(self, peak_with_sky: np.ndarray) -> np.ndarray:
        return peak_with_sky > SATURATED_FROM * self.saturation

    def magnitudes(
        self, flux: np.ndarray, flux_err: np.ndarray, saturated: np.ndarray, distortion: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Magnitudes and errors, from fluxes with a row for each aperture. NaN without flux."""
        scale = (10 ** (0.4 * self.aperture_corrections)).astype(np.float32)[:, None]
        total = flux * scale
        # A saturated core is left out: the light of a ring is scaled up to the whole.
        bright = np.flatnonzero(saturated)
        with np.errstate(divide="ignore", invalid="ignore"):
            for outer, inner in ((1, 0), (2, 1), (3, 2), (4, 2)):
                ring = flux[outer, bright] - flux[inner, bright]
                whole = ring * scale[inner] * scale[outer] / (scale[inner] - scale[outer])
                total[outer, bright] = np.fmax(flux[outer, bright], whole)
            total[~(total > 0)] = np.nan
            mag = self.zero_point - 2.5 * np.log10(total / distortion.astype(np.float32))
            return mag, 2.5 * np.log10(1 + np.maximum(flux_err, 1) * scale / total)
