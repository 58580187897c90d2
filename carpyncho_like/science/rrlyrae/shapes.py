"""The shapes of RRab light curves, as four principal components (Hajdu et al. 2018, section 2).

A curve is m(phase) = mean + U1 c1(phase) + ... + U4 c4(phase). The components c1 to c4 are the same
for all stars, and the amplitudes U1 to U4, in magnitudes, tell one star from another.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from carpyncho_like.science.rrlyrae.huber_kernel import NODES
from carpyncho_like.science.rrlyrae.waves import fourier_basis, fourier_parameters

COMPONENTS = 4


@dataclass(frozen=True, eq=False)
class Shapes:
    """The components in Ks and J, and the amplitudes that an RRab can have.

    `ks` and `j` hold 24 Fourier coefficients for each component. Phase 0 is minimum light.
    `lower` and `upper` bound U1, U2/U1, U3/U1 and U4/U1.
    """

    ks: np.ndarray
    j: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @cached_property
    def ks_at_nodes(self) -> np.ndarray:
        """The table that the fit interpolates: a row for each node, a column for each component."""
        # Two further nodes let a phase that rounds to 1 be interpolated too.
        return np.ascontiguousarray(self.components("Ks", np.arange(NODES + 2) / NODES).T)

    def components(self, band: str, phase: np.ndarray) -> np.ndarray:
        """The value of each component (rows) at each phase (columns). H has the shape of Ks."""
        coefficients = self.j if band == "J" else self.ks
        return coefficients @ fourier_basis(phase)

    def curves(self, u: np.ndarray, band: str, phase: np.ndarray) -> np.ndarray:
        """Magnitudes about the mean, with a row for each row of amplitudes."""
        return np.einsum("...c,cp->...p", u, self.components(band, phase))

    def fourier_parameters(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """A1 to A3, phi21 and phi31 of the Ks curve."""
        return fourier_parameters(np.einsum("...c,ck->...k", u, self.ks))

    def within_bounds(self, u: np.ndarray) -> np.ndarray:
        """The amplitudes, with any that lies beyond a bound moved onto it."""
        first = np.clip(u[..., :1], self.lower[0], self.upper[0])
        others = np.clip(u[..., 1:], self.lower[1:] * first, self.upper[1:] * first)
        return np.concatenate([first, others], axis=-1)
