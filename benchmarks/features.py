"""The period search and the features against their peers, and what the database adds."""

from functools import partial
from pathlib import Path

from benchmarks.peers import feets_features, light_curve_statistics, nifty_period
from benchmarks.tools import command, each, own_cadences, real_cadence_curves, seconds, show
from carpyncho_like.science.features.statistics import statistics
from carpyncho_like.science.periods.grid import STEP_PER_SPAN, PeriodRange
from carpyncho_like.science.periods.group_trends import find_group_trends
from carpyncho_like.science.periods.search import search_periods
from tests.support.commands import Survey
from tests.support.curves import as_table
from tests.support.servers import PostgresServer

CURVES = 100_000


def main(folder: Path) -> None:
    curves = real_cadence_curves(CURVES)
    sample, periods = each(curves, 30), PeriodRange()
    nifty = seconds(lambda: [nifty_period(*curve) for curve in sample]) / 30
    coarse = seconds(lambda: [nifty_period(*curve, 1 / STEP_PER_SPAN) for curve in sample]) / 30
    show("nifty-ls: release's grid; our coarse grid", f"{nifty * 1e3:.2f}; {coarse * 1e3:.2f} ms")
    batches = {"shared": real_cadence_curves(5000), "own": own_cadences(real_cadence_curves(300))}
    for name, batch in batches.items():
        trends = find_group_trends(batch, periods)
        search = partial(search_periods, batch, trends.cadence, trends.modes, periods)
        ours = seconds(search) / len(batch)
        ratios = f"{nifty / ours:.1f}x; {coarse / ours:.1f}x"
        show(f"period search, {name} visits", f"{ours * 1e3:.3f} ms, {ratios}")

    batch, peer = batches["shared"], light_curve_statistics(each(batches["shared"], 5000))
    ours, theirs = (seconds(work) / len(batch) for work in (partial(statistics, batch), peer))
    show("our 26 plain features; light-curve's 19", f"{ours * 1e6:.1f}; {theirs * 1e6:.1f} us")

    extract = feets_features()
    feets = seconds(lambda: [extract(*curve) for curve in sample], 1) / 30
    large, small, out = (folder / f"{name}.parquet" for name in ("large", "small", "out"))
    as_table(curves).to_parquet(large)
    as_table(real_cadence_curves(1)).to_parquet(small)
    start_up = min(command("features", small, "-o", out).seconds for _ in range(3))
    whole = command("features", large, "-o", out, "--workers", 1).seconds
    ours = (whole - start_up) / CURVES
    show("feets", f"{feets * 1e3:.0f} ms")
    show("features, file to file, less start-up", f"{ours * 1e3:.3f} ms, {feets / ours:.0f}x")

    with PostgresServer() as server:
        for name, url in (("SQLite", None), ("PostgreSQL", server.new_database())):
            at = "-w", Survey(folder / name, url).root
            imported = command(*at, "import", large).seconds
            ran = command(*at, "run").seconds
            ratio = f"{(imported + ran) / whole:.2f} of features"
            show(f"import and run, {name}", f"{imported:.1f} + {ran:.1f} s, {ratio}")
            idle = (min(command(*at, verb).seconds for _ in range(3)) for verb in ("run", "status"))
            show(f"idle run; status, {name}", "{:.2f}; {:.2f} s".format(*idle))
    show("--help", f"{command('--help').seconds:.2f} s")
