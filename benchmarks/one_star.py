"""The processor time of the Python functions on one star, beside 0.1.0."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.released import CURRENT, versions
from benchmarks.tools import show
from tests.support.curves import read_b278
from training import DATA

STARS = 10
# The versions take turns, so that a busy spell of the machine slows both.
TURNS = 3
PAIR = ["features", "fit"]
# Each version runs this. It prints the milliseconds of every call but those of a first round.
PROGRAM = """
import json, sys, time
import numpy as np
import carpyncho_like as api

def timed(function, *args):
    started = time.process_time()
    result = function(*args)
    calls.append([star["kind"], function.__name__, 1000 * (time.process_time() - started)])
    return result

stars = json.load(open(sys.argv[1]))
for _ in range(2):
    calls = []
    for star in stars:
        points = [np.array(star[name]) for name in ("hmjd", "mag", "err")]
        row = timed(api.features, *points)
        timed(api.fit, *points, star["period"])
        timed(api.score, row)
        timed(api.metallicity, star["period"], [0.8, 0.1, 0.0, 0.0])
        timed(api.optical_metallicity, star["period"], 0.25, 0.13, 5.5)
print(json.dumps(calls))
"""


def main(folder: Path) -> None:
    path = folder / "stars.json"
    path.write_text(json.dumps(_stars()))
    rows = []
    for version in TURNS * versions():
        calls = json.loads(version.python("-c", PROGRAM, path).output)
        rows += [[version.name, *call] for call in calls]
    times = pd.DataFrame(rows, columns=["version", "kind", "function", "ms"])
    for kind, of_kind in times.groupby("kind"):
        medians = of_kind.pivot_table("ms", "function", "version", "median")
        medians.loc["features and then fit"] = medians.loc[PAIR].sum()
        for function, ms in medians.iterrows():
            figure = f"{ms[CURRENT.name]:.1f} ms"
            for name, older_ms in ms.drop(CURRENT.name).items():
                figure += f"; {name}: {older_ms:.1f} ms, {older_ms / ms[CURRENT.name]:.1f} times"
            show(f"one {kind}: {function}", figure)


def _stars() -> list[dict[str, object]]:
    """Real RRab of b278, and constant stars with the same times and errors."""
    listed, curves = read_b278(DATA)
    rng = np.random.default_rng(0)
    stars = []
    for star in np.flatnonzero(listed.vs_type == "RRLyr-RRab")[:STARS]:
        curve = curves.take(np.array([star]))
        noise = rng.normal(curve.mag.mean(), curve.err)
        for kind, mag in {"RRab": curve.mag, "constant star": noise}.items():
            points = {"hmjd": curve.hmjd.tolist(), "mag": mag.tolist(), "err": curve.err.tolist()}
            stars.append({"kind": kind, "period": listed.ogle_period.iloc[star], **points})
    return stars
