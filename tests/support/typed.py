"""Made-up variables of several types, among constant stars."""

import numpy as np
import pandas as pd

from tests.support.curves import wave
from tests.support.rrab import MODEL, TRUE_U

PERIODS = {"rrab": 0.55, "binary": 0.8123, "mira": 331.0}
CONSTANT_STARS = 3
NOISE_MAG = 0.02


def typed_points():
    """A table of points. The ids are the keys of PERIODS, and constant0, constant1 and so on."""
    hmjd, _, err = wave(points=100)
    phase = {name: hmjd / period for name, period in PERIODS.items()}
    orbit = 2 * np.pi * phase["binary"]
    signals = {
        "rrab": MODEL.shapes.curves(TRUE_U, "Ks", phase["rrab"]),
        "binary": 0.2 * np.cos(2 * orbit) + 0.05 * np.cos(4 * orbit) + 0.02 * np.cos(orbit),
        "mira": 0.4 * np.sin(2 * np.pi * phase["mira"]),
    }
    signals |= {f"constant{number}": 0 for number in range(CONSTANT_STARS)}
    rng = np.random.default_rng(2)
    tables = []
    for name, signal in signals.items():
        mag = 14.5 + signal + rng.normal(0, NOISE_MAG, len(hmjd))
        tables.append(pd.DataFrame({"id": name, "hmjd": hmjd, "mag": mag.round(3), "err": err}))
    return pd.concat(tables, ignore_index=True)
