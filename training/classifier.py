"""Rebuilds the bundled classifier: `python -m training.classifier`."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.config import load_settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.cards import ClassifierCard, TrainingSources
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS, write_model
from carpyncho_like.repository.options import feature_options
from carpyncho_like.science.classify.classifier import BASE_INPUTS, Classifier, Ensemble, matrix
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.measure import FeatureModels, measure
from carpyncho_like.science.periods.trends import find_trends
from carpyncho_like.science.simulate.variables import KINDS, RR_LYRAE_SHARE
from training.examples import ARTEFACT, CONSTANT, cusped_eclipses, with_signals
from training.noise import constant_stars
from training.real_stars import is_sure, real_points, real_tile

# Chosen on `benchmarks.classifier`: as low as it can be while under 1% of the binaries pass.
THRESHOLD = 0.35
# The lowest and the highest visits, span in days, and mean Ks.
DOMAIN = np.array([[25, 300, 11], [300, 4500, 17]])

# Each kind's number in a tile, for every RR Lyrae.
IN_A_TILE = {kind: number for kind, (number, *_) in KINDS.items()}
IN_A_TILE[ARTEFACT] = 5
IN_A_TILE[CONSTANT] = 1 / RR_LYRAE_SHARE
# Each kind's share of the examples, which is larger for the rare and the confusable. The examples'
# weights make up the difference.
DRAWN = dict.fromkeys(KINDS, 0.01) | {
    "RRLyr-RRab": 0.11,
    "RRLyr-RRc": 0.09,
    "ECL-NC": 0.17,
    "ECL-C": 0.13,
    "ECL-ELL": 0.03,
    "DSCT": 0.02,
    "ROT": 0.02,
    ARTEFACT: 0.06,
    CONSTANT: 0.33,
}
FIELDS = 100
STARS_PER_FIELD = 3000
STARS_FOR_TRENDS = 300
MIN_POINTS = 20
# The rest of the eclipsing binaries keep the simulator's shapes.
CUSPED_SHARE = 0.5
# Each real star counts for this many simulated ones.
REAL_WEIGHT = 8

# The odds of an RR Lyrae may only rise (1) or only fall (-1) with these features, so that more
# significance never makes a star less of an RR Lyrae.
MONOTONIC = {
    "log_fap": -1,
    "shape_robust_gain": 1,
    "shape_uneven_gain": -1,
    "shape_season_gain": -1,
}
BOOSTING = {
    "early_stopping": False,
    "random_state": 0,
    "min_samples_leaf": 40,
    "l2_regularization": 5,
}


def simulated_field(number: int) -> pd.DataFrame:
    """The features and kinds of the possible RR Lyrae in one of the FIELDS."""
    rng = np.random.default_rng([1, number])
    options = feature_options(load_settings())
    tile = _tile_of_field(number)
    # Two fields in five have simulated visits. One in seven keeps its trends, as a handful of
    # curves does in use.
    vary_cadence = number % 5 < 2
    remove_trends = number % 7 > 0

    shares = np.array(list(DRAWN.values())) / sum(DRAWN.values())
    kinds = rng.choice(list(DRAWN), STARS_PER_FIELD, p=shares)
    noise = constant_stars(rng, tile, STARS_PER_FIELD, vary_cadence)
    curves, truth = with_signals(rng, noise, kinds, cusped_eclipses, CUSPED_SHARE, tile)
    sample = curves.take(np.arange(STARS_FOR_TRENDS))
    trends = find_trends(sample, options.periods, remove=remove_trends)
    quick_options = replace(options, residual_searches=False, min_points=MIN_POINTS)
    table = measure(curves, trends, quick_options).table

    # An RR Lyrae at a wrong period would teach that noise is a star.
    has_right_period = np.abs(1 / table.PeriodLS - 1 / truth.period) < 1 / table.span_days
    usable = has_right_period | ~np.char.startswith(kinds, "RRLyr")
    return table.assign(kind=kinds, tile=tile, real=False)[usable].dropna(subset="shape_a1")


def _tile_of_field(number: int) -> str:
    """The tile that lends its noise. Each gets fields in proportion to the root of its stars."""
    weight = np.sqrt(real_points().groupby("tile").id.nunique())
    cumulative_share = np.cumsum(weight) / weight.sum()
    return weight.index[np.searchsorted(cumulative_share, (number + 0.5) / FIELDS)]


def real_field(tile: str) -> pd.DataFrame:
    """The features and kinds of a tile's real RR Lyrae that have a sure period."""
    stars, curves = real_tile(tile)
    options = feature_options(load_settings())
    trends = find_trends(curves, options.periods, FEATURE_MODELS.load(FeatureModels).ranker)
    table = measure(curves, trends, options).table
    table = table.assign(kind=stars.vs_type.replace("RRLyr-RRd", "RRLyr-RRc"), tile=tile, real=True)
    return table[is_sure(table.PeriodLS, table.log_fap)]


def make_examples() -> pd.DataFrame:
    """All the simulated and real examples. This takes minutes."""
    with Pool(None) as pool:
        by_number = dict(pool.map(simulated_field, range(FIELDS)))
    simulated = [by_number[number] for number in range(FIELDS)]
    real = [real_field(tile) for tile in sorted(real_points().tile.unique())]
    return pd.concat(simulated + real, ignore_index=True)


def train(table: pd.DataFrame) -> tuple[Classifier, ClassifierCard]:
    """Train on examples, weighted so that a probability holds in a tile with the real mix."""
    weight_of_kind = {kind: IN_A_TILE[kind] / DRAWN[kind] for kind in DRAWN}
    weight = table.kind.map(weight_of_kind).to_numpy() * np.where(table.real, REAL_WEIGHT, 1)
    inputs = matrix(table, BASE_INPUTS)
    is_rr_lyrae = table.kind.str.startswith("RRLyr").to_numpy()

    rr_lyrae_model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=400,
        max_features=0.3,
        monotonic_cst=[MONOTONIC.get(name, 0) for name in BASE_INPUTS],
        **BOOSTING,
    )
    rr_lyrae_model.fit(inputs, is_rr_lyrae, weight / np.median(weight[is_rr_lyrae]))
    rrc_model = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=8, **BOOSTING)
    rrc_model.fit(inputs[is_rr_lyrae], table.kind[is_rr_lyrae] == "RRLyr-RRc", weight[is_rr_lyrae])
    trees = Trees.side_by_side(
        [Trees.from_boosting(rr_lyrae_model), Trees.from_boosting(rrc_model)]
    )

    card = ClassifierCard(
        kind="classifier",
        recipe="bundled",
        description="Boosted trees: RR Lyrae against other stars, all on real noise.",
        credit="Curves from the Carpyncho release of VVV; types from OGLE.",
        training_data=TrainingSources(
            tiles=sorted(set(table.tile)), real_rr_lyrae=int(table.real.sum())
        ),
        examples=table.kind.replace(CONSTANT, "constant").value_counts().to_dict(),
        features=BASE_INPUTS,
        feature_version=FEATURE_VERSION,
        feature_aids=FEATURE_MODELS.card["checksum"],
        threshold=THRESHOLD,
    )
    return Classifier(trees, BASE_INPUTS, THRESHOLD, DOMAIN, Ensemble.empty()), card


def left_out_recall(table: pd.DataFrame, tile: str) -> dict[str, float]:
    """By type, the share of a tile's real examples found by a model that saw nothing of it."""
    classifier, _ = train(table[table.tile != tile])
    stars = table[table.real & (table.tile == tile)]
    found = classifier.score(stars).is_candidate
    return found.groupby(stars.kind).mean().to_dict()


def main() -> None:
    """Replace the bundled classifier."""
    table = make_examples()
    classifier, card = train(table)
    card["performance"] = {
        "recall_given_a_significant_period_in_b278_left_out": left_out_recall(table, "b278")
    }
    write_model(BUNDLED["classifier"].folder, classifier, card)


if __name__ == "__main__":
    main()
