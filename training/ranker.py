"""Rebuilds the ranker of peaks that the period search uses: `python -m training.ranker`.

The features change with it, so raise FEATURE_VERSION and rebuild the classifier afterwards.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS, write_model
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.features.measure import FeatureModels
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.search import CLOSE_EVIDENCE, search_periods
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.simulate.variables import KINDS
from training.examples import PERIODS, constant_stars, cusped_eclipses, with_signals

# Not b278, on which the periods are tested.
TILES = ("b248", "b261", "b263", "b360")
FIELDS, STARS = 32, 3000
# RR Lyrae are what the search is for, so they count for far more than their share of the variables.
RR_LYRAE_WEIGHT = 12


def contested_peaks(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The peaks that a ranker would see in one simulated field, and which of them are right."""
    rng = np.random.default_rng(seed)
    share = np.array([s * (RR_LYRAE_WEIGHT if "RRLyr" in k else 1) for k, (s, *_) in KINDS.items()])
    curves = constant_stars(rng, TILES[seed % len(TILES)], STARS, seed % 3 == 0)
    curves, truth = with_signals(
        rng, curves, rng.choice(list(KINDS), STARS, p=share / share.sum()), cusped_eclipses, 0.5
    )
    curves = curves.where(curves.unclipped())
    trends = find_group_trends(curves.take(np.arange(400)), PERIODS)
    level = curves.with_mag(curves.mag - trends.zero_points(curves))
    peaks = search_periods(level, trends.cadence, trends.modes, PERIODS).peaks
    frequency = np.where(np.char.startswith(truth.kind, "ECL"), 2, 1) / truth.period
    right = np.abs(peaks[..., 0] - frequency[:, None]) < 0.5 / curves.span_days[:, None]
    close = peaks[..., 1] < CLOSE_EVIDENCE
    close &= (close.sum(axis=1) > 1)[:, None] & (right & close).any(axis=1)[:, None]
    return peaks[close], right[close]


def main() -> None:
    with Pool(None) as pool:
        fields = dict(pool.map(contested_peaks, range(FIELDS)))
    peaks, right = (
        np.concatenate(parts) for parts in zip(*map(fields.get, range(FIELDS)), strict=True)
    )
    model = HistGradientBoostingClassifier(
        learning_rate=0.12,
        max_iter=80,
        max_leaf_nodes=16,
        min_samples_leaf=100,
        monotonic_cst=[0, -1] + [0] * (peaks.shape[1] - 2),
        early_stopping=False,
        random_state=0,
    )
    aids = FeatureModels(
        Trees.from_boosting(model.fit(peaks, right)), BUNDLED["rrab"].load(RRabModel).shapes
    )
    card = {
        "kind": "aids",
        "noise_from": TILES,
        "stars": FIELDS * STARS,
        "contested": int(right.sum()),
    }
    write_model(FEATURE_MODELS.folder, aids, card)


if __name__ == "__main__":
    main()
