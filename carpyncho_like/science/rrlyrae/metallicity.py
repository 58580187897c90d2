"""[Fe/H] of RRab stars from their Ks shapes, by an ensemble of networks (Hajdu et al. 2018)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from carpyncho_like.science.rrlyrae.fit import U_NOISE, U
from carpyncho_like.science.rrlyrae.shapes import Shapes

PAPERS_INPUTS = ["period", "a1", "a2", "a3", "phi21", "phi31"]
ALL_INPUTS = [*PAPERS_INPUTS, *U]
RRAB_PERIOD_DAYS = 0.33, 1.1
MAX_U = 5  # Several times that of any RRab.
ROWS_PER_BLOCK, NETWORKS_FOR_NOISE = 256, 10
CALIBRATION_ERROR_DEX = 0.2
JURCSIK_SCALE, DEKANY_SCALE = "J95", "DG22"
# What to add to a value to put it on the scale of Dekany & Grebel (2022), measured on their stars.
SCALE_OFFSETS_DEX = {JURCSIK_SCALE: -0.38, DEKANY_SCALE: 0.0}
# Where Hajdu et al. found the estimates unbiased, on Jurcsik's scale.
VALIDATED_DEX = -1.7, 0.0


@dataclass(frozen=True)
class Networks:
    """Perceptrons with two hidden ReLU layers. The first axis of a layer runs over the networks."""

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
        """From each network's three weight matrices, followed by its three biases."""
        return cls(
            inputs,
            mean,
            scale,
            *(np.array(layer, np.float32) for layer in zip(*layers, strict=True)),
        )

    def predict(self, inputs: np.ndarray, count: int | None = None) -> np.ndarray:
        """The values of the first `count` networks, or of all, in place of the last axis."""
        rows = ((inputs - self.mean) / self.scale).reshape(-1, len(self.inputs))
        values = np.empty((len(rows), len(self.bias3[:count])))
        for n in range(values.shape[1]):
            for first in range(0, len(rows), ROWS_PER_BLOCK):
                block = slice(first, first + ROWS_PER_BLOCK)
                hidden = np.maximum(rows[block] @ self.weights1[n] + self.bias1[n], 0)
                hidden = np.maximum(hidden @ self.weights2[n] + self.bias2[n], 0)
                values[block, n] = hidden @ self.weights3[n, :, 0] + self.bias3[n]
        # Rounding hides the order of the sums, which depends on the batch.
        return values.round(6).reshape(*inputs.shape[:-1], values.shape[1])


@dataclass(frozen=True)
class RRabModel:
    """`feh_offset` puts its [Fe/H], which is on `feh_scale`, on the scale DG22."""

    shapes: Shapes
    networks: Networks
    feh_scale: str
    feh_offset: float


def to_carretta(jurcsik: np.ndarray) -> np.ndarray:
    """From the scale of Jurcsik (1995) to that of Carretta et al. (2009)."""
    return 1.044 * jurcsik - 0.037


def metallicity(fits: pd.DataFrame, model: RRabModel) -> pd.DataFrame:
    """[Fe/H] for each good fit with a period that an RRab can have; missing for the others."""
    # Bare parameters come with no reason and no noise.
    fits = fits.assign(**{name: 0.0 for name in U_NOISE if name not in fits})
    sound = (fits[U].abs() < MAX_U).all(axis=1) & pd.isna(fits.get("reason"))
    good = fits[sound & fits.period.between(*RRAB_PERIOD_DAYS)]
    # The fit itself, and two sigma to either side along each independent direction of its noise.
    steps = 2 * good[U_NOISE].to_numpy().reshape(-1, 4, 4)
    u = good[U].to_numpy()[:, None]
    steps = np.concatenate([steps, -steps], axis=1)
    moved = model.shapes.within_bounds(u + steps) - model.shapes.within_bounds(u)
    u = np.concatenate([u, u + moved], axis=1)
    parameters = model.shapes.fourier_parameters(u) | dict(
        zip(U, np.moveaxis(u, -1, 0), strict=True)
    )
    parameters["period"] = np.broadcast_to(good.period.to_numpy()[:, None], u.shape[:2])
    inputs = np.stack([parameters[name] for name in model.networks.inputs], axis=-1)
    values = model.networks.predict(inputs[:, 0])
    around = model.networks.predict(inputs, NETWORKS_FOR_NOISE).mean(axis=2)

    feh, spread = values.mean(axis=1), values.std(axis=1)
    noise = np.sqrt(np.mean((around[:, 1:] - around[:, :1]) ** 2, axis=1))
    as_jurcsik = feh + model.feh_offset - SCALE_OFFSETS_DEX[JURCSIK_SCALE]
    columns = {
        "feh": feh,
        "feh_err": np.sqrt(spread**2 + noise**2 + CALIBRATION_ERROR_DEX**2),
        "feh_scale": pd.array([model.feh_scale] * len(good), "str"),
        "feh_c09": to_carretta(feh) if model.feh_scale == JURCSIK_SCALE else np.nan,
        "feh_spread": spread,
        "feh_noise": noise,
        "feh_in_range": pd.array(np.clip(as_jurcsik, *VALIDATED_DEX) == as_jurcsik, "boolean"),
    }
    return pd.DataFrame(columns, good.index).reindex(fits.index)


def compare(ours: pd.Series, theirs: pd.Series) -> dict[str, float]:
    """How our values differ from a user's, over the stars that have both."""
    difference = (ours - theirs).dropna()
    return {
        "stars": len(difference),
        "median_difference": difference.median(),
        "scatter": difference.std(),
        "mean_absolute_difference": difference.abs().mean(),
    }
