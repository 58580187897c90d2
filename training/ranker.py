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
from carpyncho_like.science.periods.ranking import BEHIND_COLUMN, FREQUENCY_COLUMN, are_contested
from carpyncho_like.science.periods.search import search_periods
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from carpyncho_like.science.simulate.variables import KINDS
from training.examples import cusped_eclipses, with_signals
from training.noise import constant_stars
from training.real_stars import PERIODS

# Not b278, on which the periods are tested.
TILES = ("b248", "b261", "b263", "b360")
FIELDS = 32
STARS = 3000
# The first stars of a field, which are enough to find its trends.
STARS_FOR_TRENDS = 400
# A peak is right if it lies within this share of its width, 1 / span, of the true frequency.
RIGHT_WITHIN_PEAK_WIDTHS = 0.5
# RR Lyrae are what the search is for, so they count for far more than their share of the variables.
RR_LYRAE_WEIGHT = 12


def contested_peaks(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The peaks that a ranker would see in one simulated field, and which of them are right."""
    rng = np.random.default_rng(seed)
    share = np.array([kind.per_rr_lyrae for kind in KINDS.values()])
    share *= [RR_LYRAE_WEIGHT if "RRLyr" in kind else 1 for kind in KINDS]
    curves = constant_stars(rng, TILES[seed % len(TILES)], STARS, seed % 3 == 0)
    kinds = rng.choice(list(KINDS), STARS, p=share / share.sum())
    curves, truth = with_signals(rng, curves, kinds, cusped_eclipses, share=0.5)
    curves = curves.where(curves.unclipped())
    trends = find_group_trends(curves.take(np.arange(STARS_FOR_TRENDS)), PERIODS)
    level = trends.levelled(curves)
    peaks = search_periods(level, trends.cadence, trends.modes, PERIODS).peaks
    # A binary has two minima in each orbit, so its peak is at twice the orbital frequency.
    frequency = np.where(np.char.startswith(truth.kind, "ECL"), 2, 1) / truth.period
    miss = np.abs(peaks[..., FREQUENCY_COLUMN] - frequency[:, None])
    right = miss < RIGHT_WITHIN_PEAK_WIDTHS / curves.span_days[:, None]
    contested = are_contested(peaks)
    can_be_won = (right & contested).any(axis=1, keepdims=True)
    examples = contested & can_be_won
    return peaks[examples], right[examples]


def main() -> None:
    """Train the ranker on all the fields, and write it into the package."""
    with Pool(None) as pool:
        fields = dict(pool.map(contested_peaks, range(FIELDS)))
    in_order = [fields[seed] for seed in range(FIELDS)]
    peaks = np.concatenate([field_peaks for field_peaks, _ in in_order])
    right = np.concatenate([field_right for _, field_right in in_order])
    # Falling further behind in evidence must never raise a peak's score.
    monotonic = [0] * peaks.shape[1]
    monotonic[BEHIND_COLUMN] = -1
    model = HistGradientBoostingClassifier(
        learning_rate=0.12,
        max_iter=80,
        max_leaf_nodes=16,
        min_samples_leaf=100,
        monotonic_cst=monotonic,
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
