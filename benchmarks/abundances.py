"""[Fe/H] from Ks: against spectroscopy, on left-out stars and on noisy curves; and its scale."""

from pathlib import Path

import pandas as pd

from benchmarks.tools import show
from carpyncho_like.formats.reference.hajdu2018 import read_published
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.science.rrlyrae.metallicity import RRabModel, metallicity
from carpyncho_like.science.rrlyrae.train_networks import metal_poor_bias, predict_left_out
from tests.support.abundances import (
    against_spectroscopy,
    differences_of_halves,
    labelled_bulge_fits,
    rms,
)
from training import DATA

# As many networks in each fold as `train rrab` takes by default.
TEST_NETWORKS = 10


def show_errors(what: str, error: pd.Series, quoted: pd.Series) -> None:
    error = error.dropna()
    in_sigma = error / quoted[error.index]
    show(
        f"  {what}, {len(error)} stars",
        f"mean error {error.abs().mean():.3f}, bias {error.mean():+.3f}, RMS {rms(error):.3f} dex; "
        f"{rms(in_sigma):.2f} of feh_err, {(in_sigma.abs() < 1).sum()} within it",
    )


def show_accuracy(name: str, model: RRabModel) -> None:
    stars = against_spectroscopy(DATA, model)
    show(name, f"X Ari gets {stars.feh['X Ari']:.2f} on the scale {model.feh_scale}")
    show_errors("feh less the catalogue", stars.feh - stars.catalogued, stars.feh_err)
    show_errors("feh_c09 less the catalogue", stars.feh_c09 - stars.catalogued, stars.feh_err)
    show_errors("feh less high resolution", stars.feh - stars.high_resolution, stars.feh_err)
    halves = differences_of_halves(DATA, model)
    show(
        f"  two halves of a curve of b278, {len(halves)} stars",
        f"{(halves.abs() < 1).mean():.0%} agree within feh_noise, "
        f"{(halves.abs() < 2).mean():.0%} within twice that",
    )


def show_left_out(model: RRabModel) -> None:
    fits = labelled_bulge_fits(DATA, model.shapes)
    given = fits.feh.to_numpy()
    for balance in (0, 1):
        predicted = predict_left_out(fits[model.networks.inputs], given, TEST_NETWORKS, balance)
        show(
            f"{len(fits):,} left-out bulge stars, with --balance {balance}",
            f"mean error {abs(predicted - given).mean():.3f} dex, "
            f"bias of the most metal-poor 5% {metal_poor_bias(given, predicted):+.3f}",
        )


def show_scales(bundled: RRabModel, published: RRabModel) -> None:
    stars = pd.read_parquet(DATA / "rrlyrae-jhk/stars.parquet")
    rrab = stars[stars.type == "RRab"]
    offset = (rrab.feh - rrab.feh_chr).dropna()
    show(
        f"the catalogue less high resolution, {len(offset)} RRab",
        f"{offset.mean():+.2f} +- {offset.sem():.2f} dex",
    )
    ours = metallicity(labelled_bulge_fits(DATA, bundled.shapes), bundled)
    theirs = metallicity(labelled_bulge_fits(DATA, published.shapes), published)
    excess = theirs.feh_c09 - ours.feh_c09
    show("feh_c09 of bulge stars: hajdu2018 less bundled-rrab", f"median {excess.median():+.2f}")


def main(folder: Path) -> None:
    bundled = BUNDLED["rrab"].load(RRabModel)
    published = read_published(DATA / "hajdu2018")
    show_accuracy("bundled-rrab", bundled)
    show_accuracy("hajdu2018", published)
    show_left_out(bundled)
    show_scales(bundled, published)
