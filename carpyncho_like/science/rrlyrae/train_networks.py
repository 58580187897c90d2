"""Trains the ensemble that gives [Fe/H] (Hajdu et al. 2018, section 4.3)."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPRegressor

from carpyncho_like.science.rrlyrae.metallicity import ALL_INPUTS, PAPERS_INPUTS, Networks

BINS = 10
BALANCED_DRAWS = 800
# The paper's table 2.
GRID: dict[str, Sequence[Any]] = {
    "hidden_layer_sizes": [(20,), (50,), (100,), *itertools.product((20, 50, 100), repeat=2)],
    "alpha": [10 ** (power / 2) for power in range(2, -11, -1)],
    "activation": ["logistic", "tanh", "relu"],
    "solver": ["lbfgs", "sgd", "adam"],
    "inputs": [
        ["period", "u1", "u2", "u3", "u4"],
        ["period", "u1", "u2", "u3", "phi31"],
        ["period", "u1", "u2", "u3", "phi21", "phi31"],
        PAPERS_INPUTS,
        ALL_INPUTS,
    ],
}
PAPERS_CHOICE = {
    "hidden_layer_sizes": (100, 20),
    "alpha": 1.0,
    "activation": "relu",
    "solver": "lbfgs",
}


def abundance_bins(feh: np.ndarray) -> np.ndarray:
    """Ten bins of one width; the rare stars beyond them join the outer ones."""
    low, high = np.percentile(feh, [0.5, 99.5])
    return np.digitize(feh, np.linspace(low, high, BINS + 1)[1:-1])


def train_networks(table: pd.DataFrame, feh: np.ndarray, count: int, balance: float) -> Networks:
    """Each network sees its own draw of stars, with the bins evened out by `balance` (0 to 1)."""
    rng, inputs = np.random.default_rng(0), table.to_numpy()
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0)
    layers = []
    for _ in range(count):
        drawn = _draw(rng, abundance_bins(feh), np.arange(len(feh)), balance)
        network = _fit(rng, (inputs[drawn] - mean) / scale, feh[drawn], PAPERS_CHOICE)
        layers.append([*network.coefs_, *network.intercepts_])
    return Networks.stack(list(table), mean, scale, layers)


def search_hyperparameters(
    fits: pd.DataFrame, feh: np.ndarray, trials: int, repeats: int = 10
) -> list[dict[str, Any]]:
    """The paper's choice and a random part of its grid, by the sum of each bin's R2; best first."""
    rng = np.random.default_rng(0)
    bins = abundance_bins(feh)
    grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    chosen = [
        PAPERS_CHOICE | {"inputs": PAPERS_INPUTS},
        *(grid[i] for i in rng.permutation(len(grid))[: trials - 1]),
    ]
    results = []
    for options in chosen:
        table = fits[options["inputs"]]
        inputs = ((table - table.mean()) / table.std()).to_numpy()
        predicted = np.empty((repeats, len(feh)))
        for repeat in range(repeats):
            shuffled = pd.Series(bins).sample(frac=1, random_state=repeat).groupby(pd.Series(bins))
            spare = np.minimum(10, shuffled.transform("size") // 2)
            held = shuffled.cumcount().lt(spare).sort_index().to_numpy()
            drawn = _draw(rng, bins, np.flatnonzero(~held), 1)
            network = _fit(
                rng, inputs[drawn], feh[drawn], {k: v for k, v in options.items() if k != "inputs"}
            )
            predicted[repeat] = network.predict(inputs)
            predicted[repeat, drawn] = np.nan
        stars = pd.DataFrame(
            {"bin": bins, "true": feh, "found": pd.DataFrame(predicted).mean()}
        ).dropna()
        by_bin = [
            r2_score(part.true, part.found) for _, part in stars.groupby("bin") if len(part) > 1
        ]
        results.append(options | {"score": sum(by_bin), "r2_by_bin": by_bin})
    return sorted(results, key=lambda result: -result["score"])


def _draw(
    rng: np.random.Generator, bins: np.ndarray, stars: np.ndarray, balance: float
) -> np.ndarray:
    weight = np.bincount(bins[stars])[bins[stars]] ** -float(balance)
    count = round(balance * BALANCED_DRAWS + (1 - balance) * len(stars))
    return rng.choice(stars, count, p=weight / weight.sum())


def _fit(
    rng: np.random.Generator, inputs: np.ndarray, feh: np.ndarray, options: dict[str, Any]
) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPRegressor(**options, random_state=int(rng.integers(2**31)))
        return network.fit(inputs.astype(np.float32), feh.astype(np.float32))
