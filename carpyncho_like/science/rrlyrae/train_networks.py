"""Trains the ensemble that gives [Fe/H] (Hajdu et al. 2018, section 4.3)."""

import itertools
import warnings
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPRegressor

from carpyncho_like.science.rrlyrae.metallicity import ALL_INPUTS, PAPERS_INPUTS, Networks

BINS = 10
BINNED_PERCENTILES = (0.5, 99.5)
# How many stars a network sees when the bins are fully evened out.
BALANCED_DRAWS = 800
# The search holds out this many stars of each bin, or half of a smaller bin.
HELD_OUT_PER_BIN = 10
# Networks that need more stretching than this have learned little, and it would widen mere noise.
MAX_STRETCH = 1.5
TEST_FOLDS = 5
METAL_POOR_PERCENT = 5


@dataclass(frozen=True)
class Hyperparameters:
    """The options of scikit-learn's MLPRegressor that the paper varies."""

    hidden_layer_sizes: tuple[int, ...]
    alpha: float
    activation: str
    solver: str


PAPERS_CHOICE = Hyperparameters((100, 20), 1.0, "relu", "lbfgs")
# The paper's table 2.
LAYER_SIZES = [(20,), (50,), (100,), *itertools.product((20, 50, 100), repeat=2)]
ALPHAS = [10 ** (power / 2) for power in range(2, -11, -1)]
ACTIVATIONS = ["logistic", "tanh", "relu"]
SOLVERS = ["lbfgs", "sgd", "adam"]
INPUT_SETS = [
    ["period", "u1", "u2", "u3", "u4"],
    ["period", "u1", "u2", "u3", "phi31"],
    ["period", "u1", "u2", "u3", "phi21", "phi31"],
    PAPERS_INPUTS,
    ALL_INPUTS,
]


def abundance_bins(feh: np.ndarray) -> np.ndarray:
    """Each star's bin, among ten of one width. The rare stars beyond them join the outer ones."""
    low, high = np.percentile(feh, BINNED_PERCENTILES)
    inner_edges = np.linspace(low, high, BINS + 1)[1:-1]
    return np.digitize(feh, inner_edges)


def train_networks(table: pd.DataFrame, feh: np.ndarray, count: int, balance: float) -> Networks:
    """Train `count` networks to give `feh` from the table's columns.

    Each sees its own draw of stars, with the bins evened out by `balance`, from 0 to 1.
    """
    rng = np.random.default_rng(0)
    inputs = table.to_numpy()
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0)
    bins = abundance_bins(feh)
    layers = []
    for _ in range(count):
        drawn = _draw(rng, bins, np.arange(len(feh)), balance)
        network = _fit(rng, (inputs[drawn] - mean) / scale, feh[drawn], PAPERS_CHOICE)
        layers.append(network.coefs_ + network.intercepts_)
    return _stretched(Networks.stack(list(table), mean, scale, layers), inputs, feh)


def predict_left_out(
    table: pd.DataFrame, feh: np.ndarray, count: int, balance: float
) -> np.ndarray:
    """Each star's [Fe/H], from an ensemble that was trained on the other four fifths."""
    fold_of_star = np.arange(len(feh)) % TEST_FOLDS
    predicted = np.empty(len(feh))
    for fold in range(TEST_FOLDS):
        left_out = fold_of_star == fold
        networks = train_networks(table[~left_out], feh[~left_out], count, balance)
        predicted[left_out] = networks.predict(table[left_out].to_numpy()).mean(axis=1)
    return predicted


def metal_poor_bias(feh: np.ndarray, predicted: np.ndarray) -> float:
    """By how much the most metal-poor 5% of the stars are predicted too high, on average."""
    is_metal_poor = feh <= np.percentile(feh, METAL_POOR_PERCENT)
    return float(np.mean(predicted[is_metal_poor] - feh[is_metal_poor]))


def search_hyperparameters(
    fits: pd.DataFrame, feh: np.ndarray, trials: int, repeats: int = 10
) -> list[dict[str, object]]:
    """Score the paper's choice and a random part of its grid, for a model's card; the best first.

    A trial's score is the sum of each bin's R2, on stars that its networks have not seen.
    """
    rng = np.random.default_rng(0)
    combinations = itertools.product(LAYER_SIZES, ALPHAS, ACTIVATIONS, SOLVERS)
    grid = list(itertools.product(itertools.starmap(Hyperparameters, combinations), INPUT_SETS))
    chosen = [(PAPERS_CHOICE, PAPERS_INPUTS)]
    chosen += [grid[i] for i in rng.permutation(len(grid))[: trials - 1]]

    results = []
    for options, inputs in chosen:
        predicted = _predict_unseen(rng, fits[inputs], feh, options, repeats)
        r2_by_bin = _r2_by_bin(feh, predicted)
        outcome = {"inputs": inputs, "score": sum(r2_by_bin), "r2_by_bin": r2_by_bin}
        results.append(asdict(options) | outcome)
    return sorted(results, key=lambda result: result["score"], reverse=True)


def _stretched(networks: Networks, inputs: np.ndarray, feh: np.ndarray) -> Networks:
    """Rescale the output layer, so that the values have the mean and the scatter of `feh`.

    Least squares pulls every value toward the mean, and so the rare abundances most. The paper has
    no such step.
    """
    predicted = networks.predict(inputs).mean(axis=1)
    if feh.std() >= MAX_STRETCH * predicted.std():
        stretch = MAX_STRETCH
    else:
        stretch = float(feh.std() / predicted.std())
    shift = float(feh.mean() - stretch * predicted.mean())
    return replace(
        networks, weights3=stretch * networks.weights3, bias3=stretch * networks.bias3 + shift
    )


def _predict_unseen(
    rng: Generator, table: pd.DataFrame, feh: np.ndarray, options: Hyperparameters, repeats: int
) -> pd.Series:
    """Each star's mean prediction, over the networks that were not trained on it."""
    bins = abundance_bins(feh)
    inputs = ((table - table.mean()) / table.std()).to_numpy()
    predicted = np.empty((repeats, len(feh)))
    for repeat in range(repeats):
        available = np.flatnonzero(~_held_out(pd.Series(bins), seed=repeat))
        drawn = _draw(rng, bins, available, balance=1)
        predicted[repeat] = _fit(rng, inputs[drawn], feh[drawn], options).predict(inputs)
        predicted[repeat, drawn] = np.nan
    return pd.DataFrame(predicted).mean()


def _held_out(bins: pd.Series, seed: int) -> np.ndarray:
    shuffled = bins.sample(frac=1, random_state=seed).groupby(bins)
    quota = np.minimum(HELD_OUT_PER_BIN, shuffled.transform("size") // 2)
    return (shuffled.cumcount() < quota).sort_index().to_numpy()


def _r2_by_bin(feh: np.ndarray, predicted: pd.Series) -> list[float]:
    stars = pd.DataFrame({"bin": abundance_bins(feh), "true": feh, "found": predicted}).dropna()
    return [r2_score(part.true, part.found) for _, part in stars.groupby("bin") if len(part) > 1]


def _draw(rng: Generator, bins: np.ndarray, stars: np.ndarray, balance: float) -> np.ndarray:
    """Draw from `stars` with replacement, each with a chance of (its bin's size)^-balance."""
    bin_size = np.bincount(bins[stars])[bins[stars]]
    weight = bin_size ** -float(balance)
    count = round(balance * BALANCED_DRAWS + (1 - balance) * len(stars))
    return rng.choice(stars, count, p=weight / weight.sum())


def _fit(
    rng: Generator, inputs: np.ndarray, feh: np.ndarray, options: Hyperparameters
) -> MLPRegressor:
    network = MLPRegressor(**asdict(options), random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs.astype(np.float32), feh.astype(np.float32))
