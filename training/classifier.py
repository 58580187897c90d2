"""Rebuilds the bundled classifier: `python -m training.classifier`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.config import load_settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS, write_model
from carpyncho_like.repository.options import feature_options
from carpyncho_like.science.classify.classifier import BASE_INPUTS, Classifier, Ensemble, matrix
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.periods.trends import find_trends
from carpyncho_like.science.simulate.variables import KINDS, RR_LYRAE_SHARE
from training import examples
from training.examples import ARTEFACT, CONSTANT

# As low as it can be while under 1% of binaries pass.
THRESHOLD = 0.35
# Visits, span in days, and mean Ks.
DOMAIN = np.array([[25, 300, 11], [300, 4500, 17]])
# Each kind's number in a tile for every RR Lyrae; and its share of the examples, which is larger
# for the rare and the confusable. The weights make up the difference.
IN_A_TILE = {kind: share for kind, (share, *_) in KINDS.items()} | {
    ARTEFACT: 5,
    CONSTANT: 1 / RR_LYRAE_SHARE,
}
DRAWN = dict.fromkeys(KINDS, 0.01) | {"RRLyr-RRab": 0.11, "RRLyr-RRc": 0.09, "ECL-NC": 0.17}
DRAWN |= {"ECL-C": 0.13, "ECL-ELL": 0.03, "DSCT": 0.02, "ROT": 0.02, ARTEFACT: 0.06, CONSTANT: 0.33}
STARS_PER_FIELD, FIELDS = 3000, 100
# Each real star counts for this many simulated ones.
REAL_WEIGHT = 8


def simulated_field(seed: int) -> pd.DataFrame:
    """Features and kinds. A tile lends its noise the more often, the more stars it has."""
    rng = np.random.default_rng([1, seed])
    options = feature_options(load_settings())
    sizes = np.sqrt(examples.real_points().groupby("tile").id.nunique())
    tile = sizes.index[np.searchsorted(np.cumsum(sizes) / sizes.sum(), (seed + 0.5) / FIELDS)]
    kinds = rng.choice(
        list(DRAWN), STARS_PER_FIELD, p=np.array(list(DRAWN.values())) / sum(DRAWN.values())
    )
    curves = examples.constant_stars(rng, tile, STARS_PER_FIELD, vary_cadence=seed % 5 < 2)
    curves, truth = examples.with_signals(rng, curves, kinds, examples.cusped_eclipses, 0.5, tile)
    # A handful of curves gets no trend removal, so some fields go without.
    trends = find_trends(curves.take(np.arange(300)), options.periods, remove=seed % 7 > 0)
    table = measure(curves, trends, replace(options, residual_searches=False, min_points=20)).table
    right = np.abs(1 / table.PeriodLS - 1 / truth.period) < 1 / table.span_days
    # An RR Lyrae at a wrong period would teach that noise is a star.
    usable = right | ~np.char.startswith(kinds, "RRLyr")
    return table.assign(kind=kinds, tile=tile, real=False)[usable].dropna(subset="shape_a1")


def real_field(tile: str) -> pd.DataFrame:
    (stars, curves) = examples.real_tile(tile)
    options = feature_options(load_settings())
    table = measure(
        curves, find_trends(curves, options.periods, options.aids.ranker), options
    ).table
    table = table.assign(kind=stars.vs_type.replace("RRLyr-RRd", "RRLyr-RRc"), tile=tile, real=True)
    return table[examples.is_sure(table.PeriodLS, table.log_fap)]


def make_examples() -> pd.DataFrame:
    with Pool(None) as pool:
        fields = dict(pool.map(simulated_field, range(FIELDS)))
    real = map(real_field, sorted(examples.real_points().tile.unique()))
    return pd.concat([*map(fields.get, range(FIELDS)), *real], ignore_index=True)


def train(table: pd.DataFrame) -> tuple[Classifier, dict[str, Any]]:
    """The probability is that in a tile with the real mix of stars."""
    weight = table.kind.map({kind: IN_A_TILE[kind] / DRAWN[kind] for kind in DRAWN}).to_numpy()
    weight = weight * np.where(table.real, REAL_WEIGHT, 1)
    inputs = matrix(table, BASE_INPUTS)
    is_rr_lyrae = table.kind.str.startswith("RRLyr").to_numpy()
    # More significance never makes a star less of an RR Lyrae.
    signs = {
        "log_fap": -1,
        "shape_robust_gain": 1,
        "shape_uneven_gain": -1,
        "shape_season_gain": -1,
    }
    options = {
        "early_stopping": False,
        "random_state": 0,
        "min_samples_leaf": 40,
        "l2_regularization": 5,
    }
    finder = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=400,
        max_features=0.3,
        monotonic_cst=[signs.get(name, 0) for name in BASE_INPUTS],
        **options,
    ).fit(inputs, is_rr_lyrae, weight / np.median(weight[is_rr_lyrae]))
    sorter = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=8, **options)
    sorter.fit(inputs[is_rr_lyrae], table.kind[is_rr_lyrae] == "RRLyr-RRc", weight[is_rr_lyrae])
    trees = Trees.side_by_side([Trees.from_boosting(model) for model in (finder, sorter)])
    card = {
        "kind": "classifier",
        "recipe": "bundled",
        "description": "Boosted trees: RR Lyrae against other stars, all on real noise.",
        "credit": "Curves from the Carpyncho release of VVV; types from OGLE.",
        "training_data": {"tiles": sorted(set(table.tile)), "real_rr_lyrae": int(table.real.sum())},
        "examples": table.kind.replace("", "constant").value_counts().to_dict(),
        "features": BASE_INPUTS,
        "feature_version": FEATURE_VERSION,
        "feature_aids": FEATURE_MODELS.card["checksum"],
        "threshold": THRESHOLD,
    }
    return Classifier(trees, BASE_INPUTS, THRESHOLD, DOMAIN, Ensemble.empty()), card


def left_out_recall(table: pd.DataFrame, tile: str) -> dict[str, float]:
    """Of a tile's real stars with a significant period, by a model that saw nothing of it."""
    stars = table[table.real & (table.tile == tile)]
    return (
        train(table[table.tile != tile])[0]
        .score(stars)
        .is_candidate.groupby(stars.kind)
        .mean()
        .to_dict()
    )


def main() -> None:
    table = make_examples()
    classifier, card = train(table)
    card["performance"] = {
        "recall_given_a_significant_period_in_b278_left_out": left_out_recall(table, "b278")
    }
    write_model(BUNDLED["classifier"].folder, classifier, card)


if __name__ == "__main__":
    main()
