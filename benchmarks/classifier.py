"""The bundled recipe on real stars and real noise, leaving out one tile at a time.

Each tile's stars go through `import` and `run`, with a model that saw nothing of that tile. So do
simulated constant stars and binaries on that tile's noise, which give the false alarms.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.metrics import precision_recall_curve

from benchmarks.tools import show
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.model_files import write_model
from carpyncho_like.science.classify import metrics
from carpyncho_like.science.simulate.injection import PERIOD_TOLERANCE
from carpyncho_like.science.simulate.variables import PHASES
from tests.support.commands import Survey
from tests.support.curves import as_table, read_b278
from training import DATA, classifier
from training.classifier import IN_A_TILE
from training.examples import CONSTANT, phase_distance, uniform_by_kind, with_signals
from training.noise import constant_stars
from training.real_stars import real_points

CONSTANTS = 200_000
BINARIES = 40_000
BINARY_KINDS = ["ECL-NC", "ECL-C", "ECL-ELL"]
# Cabral et al. (2020) found 48% of the RR Lyrae at this precision, on average over their tiles.
CABRAL_PRECISION = 0.86


def gaussian_eclipses(rng: Generator, is_contact: np.ndarray) -> np.ndarray:
    """Two Gaussians on a cosine: a family of shapes that training does not use."""
    column = (len(is_contact), 1)
    depth_mag = rng.uniform(0.08, 0.6, column)
    depth_ratio = uniform_by_kind(rng, is_contact, contact=(0.85, 1), detached=(0.15, 1))
    width = uniform_by_kind(rng, is_contact, contact=(0.06, 0.11), detached=(0.015, 0.06))
    primary = np.exp(-0.5 * (phase_distance(0) / width) ** 2)
    secondary = np.exp(-0.5 * (phase_distance(0.5) / width) ** 2)
    tide = rng.uniform(0, 0.15, column) * np.cos(4 * np.pi * PHASES)
    return depth_mag * (primary + depth_ratio * secondary + tide)


def left_out_catalogue(folder: Path, tile: str) -> pd.DataFrame:
    """The catalogue of one tile's real stars, and of constants and binaries on its noise."""
    examples = pd.read_parquet(folder / "examples.parquet")
    trained, card = classifier.train(examples[examples.tile != tile])
    model = write_model(folder / f"without-{tile}", trained, card)
    survey = Survey(folder / tile)
    survey("models", "add", "model", "--from", model.folder)
    survey("models", "use", "model")

    points = real_points()
    tile_points = points[points.tile == tile]
    survey.add(tile_points.drop(columns="vs_type"), "--tile", "real")

    rng = np.random.default_rng(2)
    share = tile_points.id.nunique() / points.id.nunique()
    mix = np.array([IN_A_TILE[kind] for kind in BINARY_KINDS])
    binaries = rng.choice(BINARY_KINDS, int(BINARIES * share) + 1, p=mix / mix.sum())
    kinds = np.concatenate([np.full(int(CONSTANTS * share) + 1, CONSTANT), binaries])
    noise = constant_stars(rng, tile, len(kinds))
    simulated, _ = with_signals(rng, noise, kinds, gaussian_eclipses)
    survey.add(as_table(simulated), "--tile", "fake")

    survey.run()
    columns = "tile, name, period, probability, is_candidate, subtype, ks_mean, visits"
    stars = survey.sql(f"select {columns} from catalog join feature using (source_id)")
    stars = stars.astype({"name": "int64"})
    kind_of_name = pd.concat([points.groupby("id").vs_type.first(), pd.Series(kinds)])
    return stars.assign(kind=kind_of_name[stars.name].to_numpy(), found=stars.is_candidate == 1)


def show_recall(real: pd.DataFrame) -> None:
    """The share found of the real stars, by type, magnitude and visits."""
    groups = dict(list(real.groupby("kind")))
    groups["all RR Lyrae"] = real
    for name, stars in groups.items():
        measured = stars[stars.period.notna()]
        show(f"{name}: of all; of those with 30 points", f"{_share(stars)}; {_share(measured)}")
    for column, edges in {"ks_mean": metrics.KS_BINS, "visits": metrics.VISIT_BINS}.items():
        for kind in ("RRLyr-RRab", "RRLyr-RRc"):
            stars = real[real.kind == kind]
            bins = metrics.recall_by(stars.found, stars[column], edges)
            counts = [f"{row['bin']} {row['found']}/{row['stars']}" for row in bins]
            show(f"{kind} by {column}", " ".join(counts))
    found = real[real.found & (real.kind != "RRLyr-RRd")]
    show("right subtype", f"{np.mean('RRLyr-' + found.subtype == found.kind):.3f}")


def show_recall_at_cabrals_precision(
    rr_lyrae: pd.DataFrame, constants: pd.DataFrame, binaries: pd.DataFrame
) -> None:
    """Weight the three samples to a tile's real mix, and move the threshold to the precision.

    Like the paper's, these sources all have 30 points. Unlike its, the false alarms are simulated
    and hold no other kind of variable, and the threshold is chosen on the stars that it is for.
    """
    binaries_per_rr_lyrae = sum(IN_A_TILE[kind] for kind in BINARY_KINDS)
    stars = pd.concat(
        [
            rr_lyrae.assign(truth=True, weight=1 / len(rr_lyrae)),
            constants.assign(truth=False, weight=IN_A_TILE[CONSTANT] / len(constants)),
            binaries.assign(truth=False, weight=binaries_per_rr_lyrae / len(binaries)),
        ]
    )
    found = stars[stars.found]
    default_precision = found.weight[found.truth].sum() / found.weight.sum()
    show("precision in the real mix, at the default threshold", f"{default_precision:.3f}")

    precision, recall, thresholds = precision_recall_curve(
        stars.truth, stars.probability.fillna(0), sample_weight=stars.weight
    )
    # Thresholds rise, so the first that is pure enough has the most recall. The curve's last point
    # has no threshold.
    pure_enough = np.flatnonzero(precision[:-1] >= CABRAL_PRECISION)
    what = f"recall at a precision of {CABRAL_PRECISION}; its threshold"
    if len(pure_enough) == 0:
        show(what, "no threshold is that pure")
    else:
        show(what, f"{recall[pure_enough[0]]:.3f}; {thresholds[pure_enough[0]]:.3f}")


def main(folder: Path) -> None:
    """Set EXAMPLES to a Parquet file of `make_examples()` to save minutes."""
    saved = os.environ.get("EXAMPLES")
    examples = pd.read_parquet(saved) if saved else classifier.make_examples()
    examples.to_parquet(folder / "examples.parquet")
    largest_first = list(real_points().tile.value_counts().index)
    with Pool(None) as pool:
        by_tile = dict(pool.map(partial(left_out_catalogue, folder), largest_first))
    show_figures(pd.concat(by_tile.values(), ignore_index=True))


def show_figures(stars: pd.DataFrame) -> None:
    """Every figure, from the catalogues of the left-out tiles."""
    real = stars[stars.tile == "real"]
    simulated = stars[(stars.tile == "fake") & stars.period.notna()]
    constants = simulated[simulated.kind == CONSTANT]
    binaries = simulated[simulated.kind != CONSTANT]
    show_recall(real)
    show("false alarms: constants", _share(constants))
    show("false alarms: binaries", _share(binaries))
    show_recall_at_cabrals_precision(real[real.period.notna()], constants, binaries)

    b278_stars, _ = read_b278(DATA)
    b278 = b278_stars.merge(real, left_on="id", right_on="name")
    is_right = abs(b278.period / b278.ogle_period - 1) < PERIOD_TOLERANCE
    show("right periods in the catalogue of b278", f"{is_right.sum()} of {len(b278_stars)}")


def _share(stars: pd.DataFrame) -> str:
    return f"{stars.found.sum()}/{len(stars)} = {stars.found.mean():.3%}"
