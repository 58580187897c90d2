"""The Oosterhoff I ridge in the I band, and the rectification of [Fe/H] along it.

"Raw" [Fe/H] is that of Smolec's (2005) relation, before it is rectified.
"""

from dataclasses import astuple, dataclass

import numpy as np

from carpyncho_like.errors import CarpynchoError

# A star's drift is the mean of this many nodes, the nearest in A1.
NEAREST_NODES = 2


@dataclass(frozen=True)
class Ridge:
    """The constants of Hajdu et al. (2018, section 4.2), or their like from another sample."""

    # The ridge's period in days as a cubic in A1, with the highest power first.
    period_cubic: tuple[float, float, float, float]
    # The lowest and highest A1 to which that cubic was fitted.
    a1_range_mag: tuple[float, float]
    # The border between the groups: a star's period less the ridge's, as a line in its raw [Fe/H].
    border_days: float
    border_days_per_dex: float
    # Pairs of A1, in magnitudes, and the commonest raw [Fe/H] of group I there.
    nodes: tuple[tuple[float, float], ...]
    # The [Fe/H] that the whole ridge is given: that of group II.
    level_dex: float

    def __post_init__(self) -> None:
        if len(self.nodes) < NEAREST_NODES:
            raise CarpynchoError(f"a ridge needs {NEAREST_NODES} nodes")
        if not all(np.isfinite(constants).all() for constants in astuple(self)):
            raise CarpynchoError("a ridge's constants must all be finite")

    def period_days(self, a1: np.ndarray) -> np.ndarray:
        """The ridge's period at each A1.

        A cubic swings widely beyond the stars that it was fitted to, so there the ridge runs
        parallel to the published one.
        """
        within_range = np.clip(a1, *self.a1_range_mag)
        published = PUBLISHED_RIDGE.period_cubic
        beyond_range_days = np.polyval(published, a1) - np.polyval(published, within_range)
        return np.polyval(self.period_cubic, within_range) + beyond_range_days

    def border_at(self, raw_dex: np.ndarray) -> np.ndarray:
        """How many days above the ridge group II begins, for each raw [Fe/H]."""
        return self.border_days + self.border_days_per_dex * raw_dex

    def is_group_one(self, period: np.ndarray, a1: np.ndarray, raw_dex: np.ndarray) -> np.ndarray:
        """Whether each star lies on the ridge's side of the border."""
        return period - self.period_days(a1) < self.border_at(raw_dex)

    def raw_dex(self, a1: np.ndarray) -> np.ndarray:
        """The raw [Fe/H] of the ridge at each A1."""
        node_a1, node_dex = np.transpose(self.nodes)
        nearest = np.argsort(np.abs(a1[:, None] - node_a1), axis=1)[:, :NEAREST_NODES]
        return node_dex[nearest].mean(axis=1)

    def rectified(self, a1: np.ndarray, raw_dex: np.ndarray) -> np.ndarray:
        """The [Fe/H] of stars of group I, with the ridge's drift taken out."""
        return raw_dex - self.raw_dex(a1) + self.level_dex


# From the authors' program, pyrime.
# fmt: off
PUBLISHED_RIDGE = Ridge(
    period_cubic=(11.456487, -8.273922, 0.835603, 0.611062),
    a1_range_mag=(0.07888, 0.27783),
    border_days=-0.018759,
    border_days_per_dex=-0.05905,
    nodes=(
        (0.07888, -0.9245), (0.10089, -0.9315), (0.11504, -0.9505), (0.12543, -0.9575),
        (0.13507, -0.9505), (0.14529, -0.9515), (0.15513, -0.9595), (0.16487, -0.9555),
        (0.17489, -0.9565), (0.18498, -0.9555), (0.19525, -0.9915), (0.20455, -0.9985),
        (0.21488, -0.9985), (0.22500, -1.0365), (0.23482, -1.0515), (0.24525, -1.0475),
        (0.25511, -1.0565), (0.26497, -1.0285), (0.27783, -1.0145),
    ),
    level_dex=-1.05,
)
# fmt: on
