"""The features and classes of the bundled classifier's examples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from carpyncho_like.config import load_settings
from carpyncho_like.engine.pools import Pool
from carpyncho_like.repository.options import feature_options
from carpyncho_like.science.classify.decision import DECISION_NEEDS, true_periods
from carpyncho_like.science.classify.inputs import BASE_NEEDS, has_evidence
from carpyncho_like.science.classify.var_types import CONSTANT_CLASS, OTHER, RRAB, RRC
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.measure import measure
from carpyncho_like.science.periods.trends import find_trends
from carpyncho_like.science.simulate.light_curves import log_uniform
from carpyncho_like.science.simulate.variables import KINDS
from training.examples import ARTEFACT, CONSTANT, EVENT, IRREGULAR
from training.fields import roughened, thinned, with_variables
from training.noise import constant_stars
from training.real_stars import real_points, real_tile

CLASS_OF_KIND = {name: kind.var_type for name, kind in KINDS.items()} | {
    CONSTANT: CONSTANT_CLASS,
    ARTEFACT: CONSTANT_CLASS,
    EVENT: OTHER,
    IRREGULAR: OTHER,
}
# Each kind's share of the examples, which is larger for the rare and the confusable. The examples'
# weights make up the difference.
DRAWN = {
    CONSTANT: 0.52,
    ARTEFACT: 0.025,
    RRAB: 0.08,
    RRC: 0.05,
    "ECL-NC": 0.11,
    "ECL-C": 0.075,
    "ECL-ELL": 0.025,
    "Cep": 0.018,
    "T2Cep": 0.01,
    "DSCT": 0.012,
    "LPV-OSARG": 0.005,
    "LPV-SRV": 0.01,
    "LPV-Mira": 0.015,
    "ROT": 0.01,
    EVENT: 0.017,
    IRREGULAR: 0.018,
}
FIELDS = 100
STARS_PER_FIELD = 3000
STARS_FOR_TRENDS = 300
# Of every five fields, two are thinned, one has simulated visits, and two keep their tile's.
THINNED_FIELDS = (0, 2)
SIMULATED_FIELD = 4
THINNED_VISITS = 11, 45
# Each real star is an example with all its visits, and thinned so many times.
THINNINGS = 4
# A real star's period with all its visits is taken as true, if it has this much evidence.
SURE_EVIDENCE = 4
# A period is right if it drifts by less than so many cycles over the span.
MAX_DRIFT_CYCLES = 0.4


def make_examples(fields: int = FIELDS) -> pd.DataFrame:
    """All the simulated and real examples. This takes minutes."""
    tiles = sorted(real_points().tile.unique())
    with Pool(None) as pool:
        simulated = dict(pool.map(simulated_field, range(fields)))
        real = dict(pool.map(real_field, tiles))
    tables = [simulated[number] for number in range(fields)] + [real[tile] for tile in tiles]
    return pd.concat(tables, ignore_index=True)


def simulated_field(number: int) -> pd.DataFrame:
    """The features, `kind`, `true_period` and `label` of the stars of one field."""
    rng = np.random.default_rng([1, number])
    tile = _draw_tile(number)
    kinds = rng.choice(list(DRAWN), STARS_PER_FIELD, p=list(DRAWN.values()))
    noise = constant_stars(rng, tile, STARS_PER_FIELD, vary_cadence=number % 5 == SIMULATED_FIELD)
    noise = roughened(rng, noise)
    if number % 5 in THINNED_FIELDS:
        # Half of them lose the same visits, as a shorter survey would.
        alike = number % 2 == 0
        noise = thinned(rng, noise, _draw_visits(rng, 1 if alike else len(noise)), alike)
    curves, truth = with_variables(rng, noise, kinds, tile)
    # One field in seven keeps its trends, as a handful of curves does in use.
    table = features_of(curves, remove_trends=number % 7 > 0)
    return _labelled(table.assign(kind=kinds, true_period=truth.period, tile=tile, real=False))


def real_field(tile: str) -> pd.DataFrame:
    """The same for those of a tile's real RR Lyrae whose period is sure."""
    rng = np.random.default_rng([2, int(tile[1:])])
    stars, curves = real_tile(tile)
    kinds = stars.vs_type.replace("RRLyr-RRd", RRC)
    whole = features_of(curves)
    is_sure = whole.evidence_rrab.where(kinds == RRAB, whole.evidence_rrc) > SURE_EVIDENCE
    period = true_periods(whole, kinds).period

    tables = [whole]
    for _ in range(THINNINGS):
        tables.append(features_of(thinned(rng, curves, _draw_visits(rng, len(curves)))))
    known = {"kind": kinds, "true_period": period, "tile": tile, "real": True}
    return _labelled(pd.concat([table.assign(**known)[is_sure] for table in tables]))


def features_of(curves: Curves, remove_trends: bool = True) -> pd.DataFrame:
    """The features that the classifier reads, measured with the default settings."""
    options = replace(feature_options(load_settings()), residual_searches=False)
    sample = curves.take(np.arange(min(len(curves), STARS_FOR_TRENDS)))
    trends = find_trends(sample, options.periods, options.aids.ranker, remove_trends)
    table = measure(curves, trends, options).table
    return table.reindex(columns=sorted({*BASE_NEEDS, *DECISION_NEEDS})).astype(float)


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """A variable whose period was missed is `other`, or the trees would learn noise as a type."""
    table = table[table.PeriodLS.notna()].reset_index(drop=True)
    label = table.kind.map(CLASS_OF_KIND)
    frequency = 1 / true_periods(table, label).period
    is_right = np.abs(frequency - 1 / table.true_period) * table.span_days < MAX_DRIFT_CYCLES
    for factor in (0.5, 2):  # A binary at half or twice its period is still seen as a binary.
        drift = np.abs(frequency - factor / table.true_period) * table.span_days
        is_right |= label.str.startswith("ECL") & (drift < MAX_DRIFT_CYCLES)
    keeps_label = (is_right & has_evidence(table)) | (label == CONSTANT_CLASS)
    return table.assign(label=label.where(keeps_label, OTHER))


def _draw_visits(rng: np.random.Generator, count: int) -> np.ndarray:
    return log_uniform(rng, THINNED_VISITS, count).round()


def _draw_tile(number: int) -> str:
    """The tile that lends its noise. Each gets fields in proportion to the root of its stars."""
    weight = np.sqrt(real_points().groupby("tile").id.nunique())
    cumulative_share = np.cumsum(weight) / weight.sum()
    golden_ratio = (np.sqrt(5) - 1) / 2  # Its multiples spread evenly, however many are taken.
    return weight.index[np.searchsorted(cumulative_share, number * golden_ratio % 1)]
