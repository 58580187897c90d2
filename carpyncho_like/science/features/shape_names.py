"""The names of the features that `shape.shape_features` measures.

The order is that in which classifiers are trained on them. The table `feature` describes each.
"""

SHAPE_FEATURES = [
    "shape_a1",
    "shape_snr",
    "shape_excess",
    "shape_asymmetry",
    "shape_alias",
    "shape_phase_gap",
    "shape_cos2",
    "shape_cos2_snr",
    "shape_sin2",
    "shape_sin2_snr",
    "shape_cos3",
    "shape_cos3_snr",
    "shape_sin3",
    "shape_sin3_snr",
    "shape_cos4",
    "shape_cos4_snr",
    "shape_sin4",
    "shape_sin4_snr",
    "shape_uneven",
    "shape_uneven_gain",
    "shape_robust_gain",
    "shape_season_gain",
    "shape_residual_skew",
    "shape_dip_scatter",
    "shape_rrab_gain",
    "shape_u1",
    "shape_u2",
    "shape_u3",
    "shape_u4",
]
