"""The shapes of RRab light curves, as four principal components (Hajdu et al. 2018)."""

from dataclasses import dataclass

import numpy as np

HARMONICS = 12
COMPONENTS = 4


def fourier_basis(phase: np.ndarray) -> np.ndarray:
    """Rows of sin 1, cos 1, sin 2, ... cos 12."""
    angles = 2 * np.pi * np.arange(1, HARMONICS + 1)[:, None] * phase
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(2 * HARMONICS, -1)


@dataclass(frozen=True)
class Shapes:
    """`ks` and `j` hold 24 Fourier coefficients for each component. Phase 0 is minimum light.

    `lower` and `upper` bound U1, U2/U1, U3/U1 and U4/U1.
    """

    ks: np.ndarray
    j: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def components(self, band: str, phase: np.ndarray) -> np.ndarray:
        """A row for each component. H has the shape of Ks."""
        return (self.j if band == "J" else self.ks) @ fourier_basis(phase)

    def curves(self, u: np.ndarray, band: str, phase: np.ndarray) -> np.ndarray:
        """Magnitudes about the mean, with a row for each row of amplitudes."""
        return np.einsum("...c,cp->...p", u, self.components(band, phase))

    def fourier_parameters(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """Of the cosine series of the Ks curve, with phase differences from pi to 3 pi."""
        series = np.einsum("...c,ck->k...", u, self.ks)
        amplitude = np.hypot(series[::2], series[1::2])
        phase = np.arctan2(-series[::2], series[1::2])
        return {f"a{k}": amplitude[k - 1] for k in (1, 2, 3)} | {
            f"phi{k}1": (phase[k - 1] - k * phase[0] - np.pi) % (2 * np.pi) + np.pi for k in (2, 3)
        }

    def within_bounds(self, u: np.ndarray) -> np.ndarray:
        first = np.clip(u[..., :1], self.lower[0], self.upper[0])
        return np.concatenate(
            [first, np.clip(u[..., 1:], self.lower[1:] * first, self.upper[1:] * first)], -1
        )
