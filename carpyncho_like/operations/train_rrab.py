"""Trains a set of RRab models from a user's files, with its card and what its report draws."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference.pulsation import read_labels, read_training_points
from carpyncho_like.formats.store.cards import (
    BorrowedNetworksCard,
    NetworksCard,
    RRabCard,
    ShapesCard,
)
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae import train_networks, train_shapes
from carpyncho_like.science.rrlyrae.fit import fit_rrab
from carpyncho_like.science.rrlyrae.metallicity import (
    ALL_INPUTS,
    PAPERS_INPUTS,
    RRAB_PERIOD_DAYS,
    SCALE_OFFSETS_DEX,
    RRabModel,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes
from carpyncho_like.science.rrlyrae.train_shapes import SmoothCurve
from carpyncho_like.support.files import checksum

# The fewest stars that can teach shapes, and [Fe/H].
MIN_STARS = 10
MIN_LABELS = 100
# The fewest points of a curve that teaches a shape.
MIN_KS_POINTS = 20
MIN_J_POINTS = 15
# Training files need give no errors, so every point gets this one.
POINT_ERROR_MAG = 0.02
# Cross-validation fits each curve 45 times, so it takes only the best ones.
CROSS_VALIDATED_CURVES = 100
COMPONENTS_ON_CARD = 6
# The error of [Fe/H] is measured in folds, by ensembles with a tenth of the networks.
NETWORKS_PER_TEST_NETWORK = 10


@dataclass(frozen=True)
class Recipe:
    """The options of `train rrab`, whose help explains each. They go on the card."""

    best: int | None = None
    trim_percent: float = 0
    cross_validate: bool = False
    networks: int = 100
    balance: float = 1
    all_inputs: bool = False
    search: int = 0
    feh_scale: str | None = None


@dataclass(frozen=True)
class ShapesSample:
    """The stars that taught the shapes, a row for each. Curves are at `train_shapes.PHASES`."""

    period: np.ndarray
    aligned: np.ndarray
    u: np.ndarray


@dataclass(frozen=True)
class JSample:
    """The stars that taught the J relation, and how it misses each one when that is left out."""

    period: np.ndarray
    aligned: np.ndarray
    residuals: np.ndarray


@dataclass(frozen=True)
class FehSample:
    """The stars that taught the networks: their given [Fe/H], and that found when left out."""

    given: np.ndarray
    predicted: np.ndarray


@dataclass(frozen=True)
class Training:
    """A new model, and the stars behind each part. A part borrowed from `base` has None."""

    model: RRabModel
    card: RRabCard
    base: str
    shapes_sample: ShapesSample
    j_sample: JSample | None
    feh_sample: FehSample | None


def train_rrab(
    points_file: Path, stars_file: Path, excluded: set[str], base: Model, recipe: Recipe
) -> Training:
    """Train shapes and [Fe/H] networks, as Hajdu et al. (2018) did. Nothing is stored yet.

    What the files cannot teach, the J shape or [Fe/H], is taken over from `base`.
    """
    stars = read_labels(stars_file, "period").drop(list(excluded), errors="ignore")
    stars = stars[stars.period > 0]
    points = read_training_points(points_file, stars.period)
    ks = _curves(points[points.band == "Ks"], stars)
    j = _curves(points[points.band == "J"], stars)
    checksums = {path.name: checksum(path) for path in (points_file, stars_file)}
    base_model = base.load(RRabModel)

    numbered_stars = stars.reset_index(drop=True)
    shapes, shapes_card, shapes_sample, j_sample = _train_shapes(
        numbered_stars, ks, j, base_model.shapes, recipe
    )
    if j_sample is None:
        shapes_card["j_from"] = f"the J relation of {base.name}, for want of J curves"

    networks_card: NetworksCard | BorrowedNetworksCard
    feh_sample: FehSample | None
    if stars.feh.notna().any():
        model, networks_card, feh_sample = _train_networks(stars, ks, shapes, recipe)
    elif set(base_model.networks.inputs) == set(PAPERS_INPUTS):
        model = replace(base_model, shapes=shapes)
        networks_card = BorrowedNetworksCard(networks_from=base.name)
        feh_sample = None
    else:
        raise CarpynchoError(
            f"{stars_file} has no column feh, and the networks of {base.name} suit only its own "
            "shapes; add the column, or use --base hajdu2018"
        )
    card = RRabCard(
        kind="rrab",
        training_data=checksums,
        recipe=asdict(recipe),
        shapes=shapes_card,
        metallicity=networks_card,
        feh_scale=model.feh_scale,
    )
    return Training(model, card, base.name, shapes_sample, j_sample, feh_sample)


def _curves(points: pd.DataFrame, stars: pd.DataFrame) -> Curves:
    """A curve for each of the stars, in their order. It is empty if the star has no points."""
    star = stars.index.get_indexer(points.id)
    err = np.full(len(points), POINT_ERROR_MAG)
    return Curves.from_points(star, points.days, points.mag, err, stars=len(stars))


def _folded(curves: Curves, star: int, period: float) -> train_shapes.Folded:
    curve = curves.take(np.array([star]))
    return curve.hmjd / period % 1, curve.mag


def _train_shapes(
    stars: pd.DataFrame, ks: Curves, j: Curves, base_shapes: Shapes, recipe: Recipe
) -> tuple[Shapes, ShapesCard, ShapesSample, JSample | None]:
    """The index of `stars` gives each one's place in `ks` and `j`."""
    stars = stars[ks.counts >= MIN_KS_POINTS]
    stars = stars.sort_values("snr", ascending=False, kind="stable").iloc[: recipe.best]
    if len(stars) < MIN_STARS:
        raise CarpynchoError(
            f"{len(stars)} stars have a period and {MIN_KS_POINTS} points; shapes need {MIN_STARS}"
        )
    card = ShapesCard(stars=len(stars))
    period = stars.period.to_numpy()
    curves = [_folded(ks, star, days) for star, days in stars.period.items()]

    kappa = train_shapes.KAPPA
    alpha = train_shapes.ALPHA
    if recipe.cross_validate:
        trials = train_shapes.cross_validate(curves[:CROSS_VALIDATED_CURVES])
        card["cross_validation"] = trials
        kappa = trials[0]["kappa"]
        alpha = trials[0]["alpha"]
    smooth = [SmoothCurve(curve, kappa, alpha) for curve in curves]
    origins = [curve.minimum_light for curve in smooth]
    aligned = np.array([curve.shape(at) for curve, at in zip(smooth, origins, strict=True)])
    shapes, u, explained = train_shapes.principal_shapes(aligned, recipe.trim_percent)
    card["kappa"] = kappa
    card["alpha"] = alpha
    card["explained_variance"] = explained[:COMPONENTS_ON_CARD].tolist()

    with_j = np.flatnonzero(j.counts[stars.index] >= MIN_J_POINTS)
    if len(with_j) >= MIN_STARS:
        card["j_stars"] = len(with_j)
        measured = []
        for row in with_j:
            smooth_j = SmoothCurve(_folded(j, stars.index[row], period[row]), kappa, alpha)
            measured.append(smooth_j.shape(origins[row]))
        j_shapes = np.array(measured)
        residuals = train_shapes.left_out_residuals(u[with_j], j_shapes)
        j_sample = JSample(period[with_j], j_shapes, residuals)
    else:
        card["j_stars"] = 0
        with_j = np.arange(len(stars))
        j_shapes = train_shapes.borrowed_j_shapes(aligned, base_shapes)
        j_sample = None
    j_relation, j_error = train_shapes.j_regression(u[with_j], j_shapes)
    card["j_leave_one_out_rmse"] = j_error
    if recipe.search:
        card["j_terms"] = train_shapes.search_j_terms(period[with_j], u[with_j], j_shapes)
    return replace(shapes, j=j_relation), card, ShapesSample(period, aligned, u), j_sample


def _train_networks(
    stars: pd.DataFrame, ks: Curves, shapes: Shapes, recipe: Recipe
) -> tuple[RRabModel, NetworksCard, FehSample]:
    scale = recipe.feh_scale
    if scale is None or scale not in SCALE_OFFSETS_DEX:
        raise CarpynchoError(
            f"name the scale of feh with --feh-scale: one of {', '.join(SCALE_OFFSETS_DEX)}"
        )
    fits = fit_rrab(ks, stars.period.to_numpy(), shapes)[0]
    feh = stars.feh.to_numpy()
    has_label = np.isfinite(feh)
    has_value = fits.reason.isna() & fits.period.between(*RRAB_PERIOD_DAYS)
    usable = has_value.to_numpy() & has_label
    if usable.sum() < MIN_LABELS:
        raise CarpynchoError(
            f"{usable.sum()} stars have feh, a fit and the period of an RRab; "
            f"the networks need {MIN_LABELS}"
        )
    inputs = ALL_INPUTS if recipe.all_inputs else PAPERS_INPUTS
    table = fits.loc[usable, inputs]
    given = feh[usable]
    networks = train_networks.train_networks(table, given, recipe.networks, recipe.balance)
    model = RRabModel(shapes, networks, scale, SCALE_OFFSETS_DEX[scale])
    test_networks = max(recipe.networks // NETWORKS_PER_TEST_NETWORK, 1)
    predicted = train_networks.predict_left_out(table, given, test_networks, recipe.balance)

    card = NetworksCard(
        stars=int(usable.sum()),
        inputs=inputs,
        cross_validated_mean_error_dex=float(np.abs(predicted - given).mean()),
        share_with_a_value=float(usable[has_label].mean()),
        share_on_a_bound=fits.on_bound.mean(),
    )
    if recipe.search:
        card["search"] = train_networks.search_hyperparameters(fits[usable], given, recipe.search)
    return model, card, FehSample(given, predicted)
