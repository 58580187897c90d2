"""The bundled recipe, on tiles and shapes that it was not trained on.

Each fold is scored by a model trained on the other two. Real stars go through `classify`. The
figures of each type are also written into the bundled model's card.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

import carpyncho_like
from benchmarks import left_out
from benchmarks.left_out import ALL_VISITS, BINARY_KINDS, THINNED_VISITS, TRANSPLANTED
from benchmarks.tools import show
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.model_files import BUNDLED, Model, write_model
from carpyncho_like.science.classify import metrics
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.simulate.injection import has_right_period
from training import DATA, classifier
from training.classifier import IN_A_TILE
from training.examples import CONSTANT
from training.fields import FOLDS, TRANSPLANTS, fold_of
from training.labelled import CLASS_OF_KIND, make_examples

TILES = [tile for fold in FOLDS for tile in fold]
# Cabral et al. (2020) found 48% of the RR Lyrae at this precision, on average over their tiles.
CABRAL_PRECISION = 0.86
# The period of an RRc is right if its frequency is this near to one of the list.
LISTED_TOLERANCE_PER_DAY = 1.5e-4
PROBABILITY_BINS = [0, 0.5, 0.7, 0.9, 0.99, 1]


def main(folder: Path) -> None:
    """Set EXAMPLES to a Parquet file of `make_examples()` to save minutes."""
    saved = os.environ.get("EXAMPLES")
    examples = pd.read_parquet(saved) if saved else make_examples()
    models = []
    for number, tiles in enumerate(FOLDS):
        trained = classifier.train(examples[~examples.tile.isin(tiles)])
        models.append(write_model(folder / f"fold-{number}", *trained))
    with Pool(None) as pool:
        features = pd.concat(dict(pool.map(left_out.simulated_features, TILES)).values())
    simulated = score_folds(features, models)

    real = []
    for tile in TILES:
        for visits in (ALL_VISITS, *THINNED_VISITS):
            real.append(_classify(*left_out.real_rr_lyrae(tile, visits), models[fold_of(tile)]))
    for name in ("microlensing", "virac2"):
        real.append(_classify(*left_out.real_others(name), BUNDLED["classifier"]))

    figures = all_figures(pd.concat(real, ignore_index=True), simulated)
    for name, figure in figures.items():
        show(name, figure)
    show_details(pd.concat(real, ignore_index=True), simulated, score_folds(examples, models))
    card = BUNDLED["classifier"].card | {"performance": figures}
    (BUNDLED["classifier"].folder / "card.json").write_text(json.dumps(card, indent=2) + "\n")


def score_folds(features: pd.DataFrame, models: list[Model]) -> pd.DataFrame:
    """The features with their scores, each by the model that left its tile out."""
    parts = []
    for fold, table in features.reset_index(drop=True).groupby(features.tile.map(fold_of).values):
        scores = models[fold].load(Classifier).score(table)
        parts.append(table.drop(columns=scores.columns, errors="ignore").join(scores))
    return pd.concat(parts).sort_index()


def _classify(truth: pd.DataFrame, curves: Curves, model: Model) -> pd.DataFrame:
    table = carpyncho_like.classify(
        curves.hmjd, curves.mag, curves.err, curves.star, model=model.folder
    ).to_pandas()
    stars = truth.reset_index(drop=True).join(table.set_index(table.name.astype(int)), rsuffix="_")
    mean_mag = curves.mean(curves.mag)
    return stars.assign(is_candidate=stars.is_candidate.eq(True).fillna(False), Mean=mean_mag)


def all_figures(real: pd.DataFrame, simulated: pd.DataFrame) -> dict[str, str]:
    """The share of each kind of star that gets its type, or passes as an RR Lyrae."""
    figures = {}
    for visits in (ALL_VISITS, *THINNED_VISITS):
        label = visits if visits == ALL_VISITS else f"{visits} visits"
        stars = real[(real.test == str(visits)) & real.has_enough_points.eq(True)]
        for kind in (RRAB, RRC):
            of_kind = stars[stars.kind == kind]
            found = of_kind.is_candidate & _has_known_period(of_kind, real)
            figures[f"real {kind}, {label}: candidates"] = _share(of_kind.is_candidate)
            figures[f"real {kind}, {label}: with type and period"] = _share(
                found & of_kind.var_type.eq(kind)
            )
        others = simulated[simulated.test == str(visits)]
        constants = others[others.kind == CONSTANT]
        binaries = others[others.kind != CONSTANT]
        figures[f"simulated binaries, {label}: candidates"] = _share(binaries.is_candidate)
        figures[f"constants on real noise, {label}: candidates"] = _share(constants.is_candidate)
        figures[f"constants on real noise, {label}: typed"] = _share(constants.var_type.notna())

    for name, stars in simulated[simulated.test == TRANSPLANTED].groupby("kind"):
        var_type = CLASS_OF_KIND[TRANSPLANTS[str(name)].kind]
        has_period = _is_right(stars.period, stars.true_period, var_type)
        is_right = stars.var_type.eq(var_type) & has_period
        figures[f"transplanted {name}: {var_type} with its period"] = _share(is_right)
    return figures | _real_figures(real)


def _real_figures(real: pd.DataFrame) -> dict[str, str]:
    whole = real[real.test == ALL_VISITS]
    b278 = whole[whole.tile == "b278"]
    rrc = whole[(whole.kind == RRC) & (whole.tile != "b278")]
    events = real.var_type[real.test == "microlensing"]
    binaries = real.var_type[(real.test == "virac2") & real.kind.str.startswith("ECL")]
    return {
        "real RR Lyrae of b278: right periods": _share(_has_known_period(b278, real)),
        "real RRc of other tiles: right periods": _share(_has_known_period(rrc, real)),
        "real microlensing events: periodic types": _share(events.fillna("other") != "other"),
        "real VIRAC2 binaries: called binaries": _share(binaries.str.startswith("ECL", na=False)),
    }


def _has_known_period(stars: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    """OGLE's period for a star of b278, or that of any RRc of its tile for another RRc.

    For the other RRab we have none, and take ours from all visits. Thinning is then a real test.
    """
    of_ogle = pd.read_parquet(DATA / "b278/stars.parquet").set_index("id").ogle_period
    of_all_visits = real[real.test == ALL_VISITS].set_index("id").period
    is_right = _is_right(stars.period, stars.id.map(of_ogle.combine_first(of_all_visits)))

    listed = pd.read_csv(DATA / "rrlyrae-tiles/ogle_rrc_periods.csv")
    for tile, rrc in stars[(stars.kind == RRC) & (stars.tile != "b278")].groupby("tile"):
        frequency = 1 / rrc.period.to_numpy(float)
        apart = np.abs(frequency[:, None] - 1 / listed.period[listed.tile == tile].to_numpy())
        is_right[rrc.index] = (apart < LISTED_TOLERANCE_PER_DAY).any(axis=1)
    return is_right


def _is_right(period: pd.Series, truth: pd.Series, var_type: object = RRAB) -> pd.Series:
    is_right = has_right_period(np.asarray(var_type), truth.to_numpy(float), period.to_numpy(float))
    return pd.Series(is_right, period.index)


def show_details(real: pd.DataFrame, simulated: pd.DataFrame, examples: pd.DataFrame) -> None:
    """Recall by brightness, the confusion of types, calibration, and the paper's comparison."""
    whole = real[(real.test == ALL_VISITS) & real.has_enough_points.eq(True)]
    for kind in (RRAB, RRC):
        stars = whole[whole.kind == kind]
        bins = metrics.recall_by(stars.is_candidate, stars.Mean, metrics.KS_BINS)
        show(f"{kind} by Ks", " ".join(f"{b['bin']} {b['found']}/{b['stars']}" for b in bins))

    transplanted = simulated[simulated.test == TRANSPLANTED]
    called = transplanted.var_type.fillna("none")
    print(pd.crosstab(transplanted.kind, called, normalize="index").round(3).to_string())
    if_slow = np.where(transplanted.kind == "Mira", "LPV", "")
    has_period = _is_right(transplanted.period, transplanted.true_period, if_slow)
    is_sure = transplanted.period_is_doubtful.eq(False)
    show("transplants whose period is not doubtful: right", _share(has_period[is_sure]))

    typed = examples.assign(weight=classifier.real_mix(examples)).dropna(subset="var_type")
    for stated, stars in typed.groupby(pd.cut(typed.var_type_probability, PROBABILITY_BINS)):
        mean = np.average(stars.var_type_probability, weights=stars.weight)
        right = np.average(stars.var_type == stars.label, weights=stars.weight)
        show(f"probabilities in {stated}, in the real mix: mean; right", f"{mean:.3f}; {right:.3f}")
    _show_recall_at_cabrals_precision(whole, simulated[simulated.test == ALL_VISITS])


def _show_recall_at_cabrals_precision(rr_lyrae: pd.DataFrame, others: pd.DataFrame) -> None:
    """Weight the samples to a tile's real mix, and move the threshold to the paper's precision.

    Unlike the paper's, the false alarms are simulated and hold no other kind of variable, and the
    threshold is chosen on the stars that it is for.
    """
    is_constant = others.kind == CONSTANT
    per_constant = IN_A_TILE[CONSTANT] / is_constant.sum()
    per_binary = sum(IN_A_TILE[kind] for kind in BINARY_KINDS) / (~is_constant).sum()
    stars = pd.concat(
        [
            rr_lyrae.assign(truth=True, weight=1 / len(rr_lyrae)),
            others.assign(truth=False, weight=np.where(is_constant, per_constant, per_binary)),
        ]
    )
    found = stars[stars.is_candidate.astype(bool)]
    default_precision = np.average(found.truth, weights=found.weight)
    show("precision in the real mix, at the default threshold", f"{default_precision:.3f}")
    precision, recall, _ = precision_recall_curve(
        stars.truth, stars.probability.fillna(0), sample_weight=stars.weight
    )
    best_recall = recall[precision >= CABRAL_PRECISION].max()
    show(f"recall at a precision of {CABRAL_PRECISION}", f"{best_recall:.3f}")


def _share(marked: pd.Series) -> str:
    return f"{marked.sum()} of {len(marked)} ({100 * marked.mean():.3g}%)"
