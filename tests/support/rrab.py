"""Made-up RRab stars, with the shapes of the bundled model."""

import numpy as np

from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from tests.support.curves import wave

MODEL = BUNDLED["rrab"].load(RRabModel)
TRUE_U = np.array([0.8, 0.1, 0.01, -0.02])


def rrab(stars=1, noise=0.02, period=0.55, u=TRUE_U):
    t = np.tile(wave(points=120)[0], stars)
    mag = 14.5 + MODEL.shapes.curves(u, "Ks", (t - 56_000) / period)
    mag += np.random.default_rng(1).normal(0, noise, len(t))
    return Curves.from_points(np.arange(len(t)) // 120, t, mag, np.full(len(t), 0.02))
