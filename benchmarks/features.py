"""The period search and the features against their peers, and what the database adds."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import feets_features, light_curve_statistics, nifty_period
from benchmarks.tools import (
    DATA,
    command,
    each,
    own_cadences,
    processor_seconds,
    real_cadence_curves,
    seconds,
    show,
)
from carpyncho_like.config import load_settings
from carpyncho_like.repository.options import period_range
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.statistics import statistics
from carpyncho_like.science.periods.grid import STEP_PER_SPAN
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.search import search_periods
from tests.support.commands import Survey
from tests.support.curves import as_table, read_b278, simulated
from tests.support.servers import PostgresServer

CURVES = 100_000
VISITS = 70
RR_LYRAE_SHARE = 1 / 2000
CURVES_PER_BATCH = 5000
CURVES_ON_OWN_TIMES = 300
# The peers take one curve at a time, and are timed on so many.
CURVES_FOR_PEERS = 100
# A period is right if it is within this share of OGLE's.
PERIOD_TOLERANCE = 1e-3
# A short command is timed by the quickest of so many runs.
REPEATS = 3


def main(folder: Path) -> None:
    """Print every figure. Files and workspaces are made in `folder`."""
    count_right_periods(folder)
    variables = real_cadence_curves(CURVES_PER_BATCH)
    time_period_search(variables)
    time_statistics()
    points_file = folder / "large.parquet"
    time_features_command("all RR Lyrae", real_cadence_curves(CURVES // 5), points_file)
    points = simulated(CURVES, VISITS, rr_lyrae_share=RR_LYRAE_SHARE)[1]
    field = Curves.from_points(points.id, points.hmjd, points.mag, points.err)
    file_seconds = time_features_command("a field", field, points_file)
    time_databases(points_file, file_seconds)
    show("--help", f"{command('--help').seconds:.2f} s")


def count_right_periods(folder: Path) -> None:
    """How many of the RR Lyrae stars in b278 get OGLE's period, from each method."""
    stars, curves = read_b278(DATA)
    out = folder / "b278.parquet"
    command("features", DATA / "b278/light_curves.parquet", "-o", out, "--workers", 1)
    ours = pd.read_parquet(out).astype({"id": "int64"}).set_index("id").period[stars.id]
    clipped = curves.where(curves.unclipped())
    periods = {
        "ours": ours.to_numpy(float),
        "nifty-ls, all points": [nifty_period(*curve) for curve in each(curves, len(stars))],
        "nifty-ls, clipped": [nifty_period(*curve) for curve in each(clipped, len(stars))],
        "Carpyncho's release": stars.carpyncho_period,
    }
    for method, period in periods.items():
        right = np.abs(period / stars.ogle_period - 1) < PERIOD_TOLERANCE
        show(f"right periods in b278, {method}", f"{right.sum()} of {len(stars)}")


def time_period_search(curves: Curves) -> None:
    """Our search beside nifty-ls, which runs on the grid of Carpyncho's release and on ours."""
    sample = each(curves, CURVES_FOR_PEERS)
    nifty = seconds(lambda: [nifty_period(*curve) for curve in sample]) / len(sample)
    per_peak = 1 / STEP_PER_SPAN
    coarse = seconds(lambda: [nifty_period(*curve, per_peak) for curve in sample]) / len(sample)
    show("nifty-ls: release's grid; our coarse grid", f"{nifty * 1e3:.2f}; {coarse * 1e3:.2f} ms")
    periods = period_range(load_settings())
    batches = {
        "shared": real_cadence_curves(CURVES_PER_BATCH),
        "own": own_cadences(real_cadence_curves(CURVES_ON_OWN_TIMES)),
    }
    for name, batch in batches.items():
        trends = find_group_trends(batch, periods)
        search = partial(search_periods, batch, trends.cadence, trends.modes, periods)
        ours = seconds(search) / len(batch)
        ratios = f"{nifty / ours:.1f}x; {coarse / ours:.1f}x"
        show(f"period search, {name} visits", f"{ours * 1e3:.3f} ms, {ratios}")


def time_statistics() -> None:
    """The features that need no period, beside those of the package light-curve."""
    batch = real_cadence_curves(CURVES_PER_BATCH)
    ours = seconds(partial(statistics, batch)) / len(batch)
    theirs = seconds(light_curve_statistics(each(batch, len(batch)))) / len(batch)
    show("our 26 plain features; light-curve's 19", f"{ours * 1e6:.1f}; {theirs * 1e6:.1f} us")


def time_features_command(name: str, curves: Curves, points_file: Path) -> float:
    """The command `features` beside feets, in processor time. Returns its seconds by the clock."""
    sample = each(curves, CURVES_FOR_PEERS)
    extract = feets_features()
    feets = processor_seconds(lambda: [extract(*curve) for curve in sample]) / len(sample)
    as_table(curves).to_parquet(points_file)
    one_curve = points_file.with_name("small.parquet")
    out = points_file.with_name("out.parquet")
    as_table(real_cadence_curves(1)).to_parquet(one_curve)
    start_up = min(
        command("features", one_curve, "-o", out).processor_seconds for _ in range(REPEATS)
    )
    whole = command("features", points_file, "-o", out, "--workers", 1)
    ours = (whole.processor_seconds - start_up) / len(curves)
    figures = f"{feets * 1e3:.0f}; {ours * 1e3:.3f} ms, {feets / ours:.0f}x"
    show(f"{name}: feets; features, file to file, less start-up", figures)
    return whole.seconds


def time_databases(points_file: Path, file_seconds: float) -> None:
    """`import` and `run` on each database, beside the time from file to file."""
    with PostgresServer() as server:
        urls = {"SQLite": None, "PostgreSQL": server.new_database()}
        for name, url in urls.items():
            root = Survey(points_file.parent / name, url).root
            imported = command("-w", root, "import", points_file).seconds
            ran = command("-w", root, "run").seconds
            ratio = f"{(imported + ran) / file_seconds:.2f} of features"
            show(f"import and run, {name}", f"{imported:.1f} + {ran:.1f} s, {ratio}")
            idle = _quickest("-w", root, "run")
            status = _quickest("-w", root, "status")
            show(f"idle run; status, {name}", f"{idle:.2f}; {status:.2f} s")


def _quickest(*arguments: object) -> float:
    return min(command(*arguments).seconds for _ in range(REPEATS))
