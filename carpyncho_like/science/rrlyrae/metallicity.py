"""[Fe/H] of RRab stars from their Ks shapes, by an ensemble of networks (Hajdu et al. 2018)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from carpyncho_like.science.core.records import PlainTable
from carpyncho_like.science.rrlyrae.results import RESULTS, U_NOISE, U
from carpyncho_like.science.rrlyrae.shapes import COMPONENTS, Shapes

PAPERS_INPUTS = ["period", "a1", "a2", "a3", "phi21", "phi31"]
ALL_INPUTS = PAPERS_INPUTS + U
RRAB_PERIOD_DAYS = 0.33, 1.1
MAX_U = 5  # Several times that of any RRab.
# Small enough for the hidden layers to stay in the processor's cache.
ROWS_PER_BLOCK = 256
# Rounding hides the order of the sums, which depends on the batch.
DECIMALS = 6
# The noise is measured with this many networks, this far to either side of the fit.
NETWORKS_FOR_NOISE = 10
NOISE_STEP_SIGMA = 2

JURCSIK_SCALE = "J95"
DEKANY_SCALE = "DG22"
CARRETTA_SCALE = "C09"
# What to add to a model's value to put it on the scale of Dekany & Grebel (2022), which is that of
# high-resolution spectra of field stars. docs/abundances.md gives the evidence for each. That of
# J95 is measured with Hajdu et al.'s networks, so it also takes out their excess of about 0.2 dex.
SCALE_OFFSETS_DEX = {DEKANY_SCALE: 0.0, JURCSIK_SCALE: -0.38, CARRETTA_SCALE: -0.08}
# C09 from J95, as fitted to globular clusters: equation 6 of Hajdu et al. (2018).
CARRETTA_SLOPE = 1.044
CARRETTA_INTERCEPT_DEX = -0.037
# The error of a star with no noise. Hajdu et al. adopt 0.2 dex on their scale; the rest is measured
# against spectroscopy with the bundled model, by benchmarks/abundances.py.
CALIBRATION_ERRORS_DEX = {JURCSIK_SCALE: 0.2, DEKANY_SCALE: 0.25, CARRETTA_SCALE: 0.25}
# Where Hajdu et al. found the estimates unbiased, on Jurcsik's scale.
VALIDATED_DEX = -1.7, 0.0


@dataclass(frozen=True)
class Networks:
    """Perceptrons with two hidden ReLU layers. The first axis of a layer runs over the networks.

    `inputs` names what they take, which is first standardised by `mean` and `scale`.
    """

    inputs: list[str]
    mean: np.ndarray
    scale: np.ndarray
    weights1: np.ndarray
    weights2: np.ndarray
    weights3: np.ndarray
    bias1: np.ndarray
    bias2: np.ndarray
    bias3: np.ndarray

    @classmethod
    def stack(
        cls, inputs: list[str], mean: np.ndarray, scale: np.ndarray, layers: list[list[np.ndarray]]
    ) -> Self:
        """Build the ensemble from each network's three weight matrices and then three biases."""
        stacked = [np.array(layer, np.float32) for layer in zip(*layers, strict=True)]
        return cls(inputs, mean, scale, *stacked)

    def predict(self, inputs: np.ndarray, count: int | None = None) -> np.ndarray:
        """The values of the first `count` networks, or of all, in place of the last axis."""
        rows = ((inputs - self.mean) / self.scale).reshape(-1, len(self.inputs))
        networks = len(self.bias3[:count])
        values = np.empty((len(rows), networks))
        # A few rows fill a block only if they pass through several networks at once.
        group_size = max(ROWS_PER_BLOCK // max(len(rows), 1), 1)
        for first_network in range(0, networks, group_size):
            group = slice(first_network, min(first_network + group_size, networks))
            for first_row in range(0, len(rows), ROWS_PER_BLOCK):
                block = slice(first_row, first_row + ROWS_PER_BLOCK)
                values[block, group] = self._outputs(rows[block], group)
        return values.round(DECIMALS).reshape(*inputs.shape[:-1], networks)

    @cached_property
    def _weights_as_float64(self) -> list[np.ndarray]:
        return [layer.astype(np.float64) for layer in (self.weights1, self.weights2, self.weights3)]

    def _outputs(self, rows: np.ndarray, group: slice) -> np.ndarray:
        """A row for each row of standardised inputs, and a column for each network of the group."""
        weights1, weights2, weights3 = self._weights_as_float64
        hidden = np.maximum(rows @ weights1[group] + self.bias1[group, None], 0)
        hidden = np.maximum(hidden @ weights2[group] + self.bias2[group, None], 0)
        outputs = hidden @ weights3[group] + self.bias3[group, None]
        return outputs[:, :, 0].T


@dataclass(frozen=True)
class RRabModel:
    """The shapes to fit and the networks that read [Fe/H] from a fit.

    That [Fe/H] is on the scale `feh_scale`; adding `feh_offset` puts it on the scale DG22.
    """

    shapes: Shapes
    networks: Networks
    feh_scale: str
    feh_offset: float


def to_carretta(jurcsik: np.ndarray) -> np.ndarray:
    """Convert [Fe/H] from the scale of Jurcsik (1995) to that of Carretta et al. (2009).

    >>> to_carretta(np.array([-1.0])).round(3).tolist()
    [-1.081]
    """
    return CARRETTA_SLOPE * jurcsik + CARRETTA_INTERCEPT_DEX


def to_c09(feh: np.ndarray, model: RRabModel) -> np.ndarray:
    """Convert [Fe/H] from the model's scale to that of Carretta et al. (2009)."""
    if model.feh_scale == JURCSIK_SCALE:
        return to_carretta(feh)
    return feh + model.feh_offset - SCALE_OFFSETS_DEX[CARRETTA_SCALE]


def from_c09(feh_c09: np.ndarray, scale: str) -> np.ndarray:
    """Convert [Fe/H] from the scale of Carretta et al. (2009) to DG22, J95 or C09.

    Between DG22 and J95, use SCALE_OFFSETS_DEX: the way through C09 differs from it by 0.2 dex.

    >>> from_c09(np.array([-1.081]), "J95").round(3).tolist()
    [-1.0]
    """
    if scale == JURCSIK_SCALE:
        return (feh_c09 - CARRETTA_INTERCEPT_DEX) / CARRETTA_SLOPE
    return feh_c09 + SCALE_OFFSETS_DEX[CARRETTA_SCALE] - SCALE_OFFSETS_DEX[scale]


def metallicity(fits: pd.DataFrame, model: RRabModel) -> pd.DataFrame:
    """[Fe/H] for each good fit with a period that an RRab can have; missing for the others.

    >>> from carpyncho_like.formats.store.model_files import BUNDLED
    >>> fits = pd.DataFrame({"period": [0.55, 1.7], "u1": 0.8, "u2": 0.1, "u3": 0.0, "u4": 0.0})
    >>> metallicity(fits, BUNDLED["rrab"].load(RRabModel)).feh.notna().tolist()
    [True, False]
    """
    # Bare parameters come with no reason and no noise.
    has_no_reason = np.asarray(pd.isna(fits.get("reason")))
    u_noise = fits.reindex(columns=U_NOISE, fill_value=0.0).to_numpy(float)
    period = np.where(has_no_reason, fits.period.to_numpy(float), np.nan)
    found = metallicity_of_arrays(period, fits[U].to_numpy(float), u_noise, model)
    return found.as_frame().set_axis(fits.index)


def metallicity_of_arrays(
    period: np.ndarray, u: np.ndarray, u_noise: np.ndarray, model: RRabModel
) -> PlainTable:
    """[Fe/H] from each star's period, U and U_NOISE; missing if no RRab has such values.

    The value is the mean of the networks. Its error joins three parts in quadrature: their
    scatter, the photometric noise carried through the fit, and the calibration's error.
    """
    good = has_rrab_period(period) & (np.abs(u) < MAX_U).all(axis=1)
    neighbours = _fit_and_neighbours(u[good], u_noise[good], model.shapes)
    inputs = _network_inputs(period[good], neighbours, model)
    by_network = model.networks.predict(inputs[:, 0])
    feh = by_network.mean(axis=1)
    spread = by_network.std(axis=1)
    # The mean square over eight steps of two sigma is the sum of squares over four of one sigma.
    around = model.networks.predict(inputs, NETWORKS_FOR_NOISE).mean(axis=2)
    noise = np.sqrt(np.mean((around[:, 1:] - around[:, :1]) ** 2, axis=1))
    calibration = CALIBRATION_ERRORS_DEX[model.feh_scale]

    as_jurcsik = feh + model.feh_offset - SCALE_OFFSETS_DEX[JURCSIK_SCALE]
    lowest, highest = VALIDATED_DEX
    columns = {
        "feh": feh,
        "feh_err": np.sqrt(spread**2 + noise**2 + calibration**2),
        "feh_scale": np.full(len(feh), model.feh_scale, object),
        "feh_c09": to_c09(feh, model),
        "feh_spread": spread,
        "feh_noise": noise,
        "feh_in_range": (as_jurcsik >= lowest) & (as_jurcsik <= highest),
    }
    of_all = {}
    for name, values in columns.items():
        of_all[name] = np.full(len(period), None if values.dtype == object else np.nan)
        of_all[name][good] = values
    return RESULTS.as_plain(of_all)


def has_rrab_period(period: np.ndarray) -> np.ndarray:
    """Which periods an RRab can have."""
    shortest, longest = RRAB_PERIOD_DAYS
    return (period >= shortest) & (period <= longest)


def _fit_and_neighbours(u: np.ndarray, u_noise: np.ndarray, shapes: Shapes) -> np.ndarray:
    """Nine rows of U for each star: its fit, then a step each way in each direction of noise."""
    u = u[:, None]
    steps = NOISE_STEP_SIGMA * u_noise.reshape(-1, COMPONENTS, COMPONENTS)
    steps = np.concatenate([steps, -steps], axis=1)
    # Noise cannot carry a fit beyond its bounds.
    bounded_steps = shapes.within_bounds(u + steps) - shapes.within_bounds(u)
    return np.concatenate([u, u + bounded_steps], axis=1)


def _network_inputs(period: np.ndarray, u: np.ndarray, model: RRabModel) -> np.ndarray:
    """What the networks take, in place of the last axis of `u`."""
    parameters = model.shapes.fourier_parameters(u)
    for component, name in enumerate(U):
        parameters[name] = u[..., component]
    parameters["period"] = np.broadcast_to(period[:, None], u.shape[:2])
    return np.stack([parameters[name] for name in model.networks.inputs], axis=-1)
