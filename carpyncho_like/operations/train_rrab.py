"""Trains a set of RRab models from a user's files, and writes its card."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.pulsation import read_labels, read_training_points
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae import train_networks as network_training
from carpyncho_like.science.rrlyrae import train_shapes as shape_training
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import (
    ALL_INPUTS,
    PAPERS_INPUTS,
    SCALE_OFFSETS_DEX,
    RRabModel,
    metallicity,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.train_shapes import SmoothCurve
from carpyncho_like.support.files import checksum

MIN_STARS, MIN_LABELS = 10, 100
MIN_KS_POINTS, MIN_J_POINTS = 20, 15
TEST_FOLDS = 5


@dataclass(frozen=True)
class Recipe:
    best: int | None = None
    trim_percent: float = 0
    cross_validate: bool = False
    networks: int = 100
    balance: float = 1
    all_inputs: bool = False
    search: int = 0
    feh_scale: str | None = None


def train_rrab(
    points_file: Path, stars_file: Path, excluded: set[str], base: Model, recipe: Recipe
) -> tuple[RRabModel, dict[str, Any]]:
    """What the files cannot teach, the J shape or [Fe/H], is taken over from `base`."""
    stars = (
        read_labels(stars_file, "period").drop(list(excluded), errors="ignore").query("period > 0")
    )
    points = read_training_points(points_file, stars.period)
    ks, j = (
        Curves.from_points(
            stars.index.get_indexer(p.id), p.days, p.mag, np.full(len(p), 0.02), 0, len(stars)
        )
        for p in (points[points.band == band] for band in ("Ks", "J"))
    )
    card: dict[str, Any] = {
        "kind": "rrab",
        "training_data": {path.name: checksum(path) for path in (points_file, stars_file)},
        "recipe": vars(recipe),
    }
    model = base.load(RRabModel)
    shapes, card["shapes"] = _train_shapes(
        stars.reset_index(drop=True), ks, j, model.shapes, recipe
    )
    if card["shapes"]["j_stars"] == 0:
        card["shapes"]["j_from"] = f"the J relation of {base.name}, for want of J curves"
    if stars.feh.notna().any():
        model, card["metallicity"] = _train_networks(stars, ks, shapes, recipe)
    elif set(model.networks.inputs) == set(PAPERS_INPUTS):
        model = replace(model, shapes=shapes)
        card["metallicity"] = {"networks_from": base.name}
    else:
        raise CarpynchoError(
            f"{stars_file} has no column feh, and the networks of {base.name} suit only its own "
            "shapes; add the column, or use --base hajdu2018"
        )
    return model, card | {"feh_scale": model.feh_scale}


def _train_shapes(
    stars: pd.DataFrame, ks: Curves, j: Curves, teacher: Shapes, recipe: Recipe
) -> tuple[Shapes, dict[str, Any]]:
    def folded(curves: Curves, star: int) -> shape_training.Folded:
        curve = curves.take(np.array([star]))
        return curve.hmjd / stars.period[star] % 1, curve.mag

    stars = stars[ks.counts >= MIN_KS_POINTS].sort_values("snr", ascending=False, kind="stable")[
        : recipe.best
    ]
    if len(stars) < MIN_STARS:
        raise CarpynchoError(
            f"{len(stars)} stars have a period and {MIN_KS_POINTS} points; shapes need {MIN_STARS}"
        )
    curves = [folded(ks, star) for star in stars.index]
    report = dict[str, Any](stars=len(stars))
    choice = {"kappa": shape_training.KAPPA, "alpha": shape_training.ALPHA}
    if recipe.cross_validate:
        report["cross_validation"] = shape_training.cross_validate(curves[:100])
        choice = {name: report["cross_validation"][0][name] for name in choice}
    smooth = [SmoothCurve(curve, **choice) for curve in curves]
    origins = [curve.minimum_light for curve in smooth]
    aligned = np.array([curve.shape(at) for curve, at in zip(smooth, origins, strict=True)])
    shapes, u, explained = shape_training.principal_shapes(aligned, recipe.trim_percent)

    with_j = np.flatnonzero(j.counts[stars.index] >= MIN_J_POINTS)
    if own_j := len(with_j) >= MIN_STARS:
        targets = np.array(
            [SmoothCurve(folded(j, stars.index[i]), **choice).shape(origins[i]) for i in with_j]
        )
    else:
        with_j = np.arange(len(stars))
        targets = shape_training.borrowed_j_shapes(aligned, teacher)
    j_shape, error = shape_training.j_regression(u[with_j], targets)
    report |= choice | {"explained_variance": explained[:6].tolist()}
    report |= {"j_stars": len(with_j) * own_j, "j_leave_one_out_rmse": error}
    if recipe.search:
        report["j_terms"] = shape_training.search_j_terms(
            stars.period.to_numpy()[with_j], u[with_j], targets
        )
    return replace(shapes, j=j_shape), report


def _train_networks(
    stars: pd.DataFrame, ks: Curves, shapes: Shapes, recipe: Recipe
) -> tuple[RRabModel, dict[str, Any]]:
    if recipe.feh_scale not in SCALE_OFFSETS_DEX:
        raise CarpynchoError(
            f"name the scale of feh with --feh-scale: {' or '.join(SCALE_OFFSETS_DEX)}"
        )
    fits = fit_rrab(ks, stars.period.to_numpy(), shapes)[0]
    feh = stars.feh.to_numpy()
    usable = fits.reason.isna().to_numpy() & np.isfinite(feh)
    if usable.sum() < MIN_LABELS:
        raise CarpynchoError(
            f"{usable.sum()} stars have a fit and feh; the networks need {MIN_LABELS}"
        )
    inputs = ALL_INPUTS if recipe.all_inputs else PAPERS_INPUTS
    scale = str(recipe.feh_scale)

    def train(chosen: np.ndarray, count: int) -> RRabModel:
        networks = network_training.train_networks(
            fits.loc[chosen, inputs], feh[chosen], count, recipe.balance
        )
        return RRabModel(shapes, networks, scale, SCALE_OFFSETS_DEX[scale])

    folds = np.arange(len(feh)) % TEST_FOLDS
    smaller = max(recipe.networks // 10, 1)
    found = pd.concat(
        metallicity(fits[folds == k], train(usable & (folds != k), smaller))
        for k in range(TEST_FOLDS)
    )
    miss = (found.feh.sort_index() - feh)[np.isfinite(feh)]
    report: dict[str, Any] = {
        "stars": int(usable.sum()),
        "inputs": inputs,
        "cross_validated_mean_error_dex": miss.abs().mean(),
        "share_with_a_value": miss.notna().mean(),
        "share_on_a_bound": fits.on_bound.mean(),
    }
    if recipe.search:
        report["search"] = network_training.search_hyperparameters(
            fits[usable], feh[usable], recipe.search
        )
    return train(usable, recipe.networks), report
