"""One simulated tile from FITS files to distances: by 0.1.0, this version and an expert's chain.

All run on one core with warm kernels, on the same files, and are compared by processor time. The
chain's time is extrapolated from a few pawprints and stars. SOURCES in the environment sets the
tile's size; 500,000 need about 25 GB of disk. RELEASED=no leaves 0.1.0 out.
"""

import os
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from benchmarks import expert_chain
from benchmarks.matching import build_tree
from benchmarks.released import Version, versions
from benchmarks.tools import Cost, processor_seconds, show
from carpyncho_like.operations.simulate import SimulatedTile

SOURCES = int(os.environ.get("SOURCES", "50000"))
TILE = "b278"
VISITS = 70
RR_LYRAE_SHARE = 1 / 2000
# A larger tile's files are written and loaded in parts, of about 10 GB, to spare the disk.
SOURCE_VISITS_PER_PART = 500_000 * 35
PAWPRINTS_TIMED = 12
STARS_TIMED = 320
PERIOD_TOLERANCE = 0.01


@dataclass
class TileRun:
    """One version's workspace, and the costs of the commands that filled it."""

    version: Version
    root: Path
    costs: list[Cost] = field(default_factory=list)

    @property
    def processor_seconds(self) -> float:
        return sum(cost.processor_seconds for cost in self.costs)

    def command(self, *args: object) -> Cost:
        return self.version.command("-w", self.root, *args)

    def sql(self, query: str) -> pd.DataFrame:
        self.command("sql", query, "-o", self.root / "answer.parquet")
        return pd.read_parquet(self.root / "answer.parquet")


def main(folder: Path) -> None:
    warm_up = SimulatedTile(TILE, sources=1000, visits=35, rr_lyrae_share=0.02, seed=1)
    run_tile(folder / "warm", warm_up, versions())

    tile = SimulatedTile(TILE, SOURCES, VISITS, RR_LYRAE_SHARE, seed=0)
    *older, ours = run_tile(folder, tile, versions())
    for run in [*older, ours]:
        _show_run(run)
    for run in older:
        ratio = run.processor_seconds / ours.processor_seconds
        show(f"speed over {run.version.name}", f"{ratio:.2f}x")
    chain = _expert_chain_seconds(ours, tile)
    show("speed over the expert's chain", f"{chain / ours.processor_seconds:.1f}x")

    release = ours.command("release", "create", "x", "-o", folder / "release")
    show("a release", f"{release.processor_seconds:.0f} s, {release.peak_gb:.2f} GB")


def run_tile(folder: Path, tile: SimulatedTile, chosen: list[Version]) -> list[TileRun]:
    """Let each version run the tile in a workspace of its own. They share one `input/`."""
    tile.write_tables(folder, known_share=1)
    runs = [TileRun(version, folder / version.name) for version in chosen]
    for run in runs:
        run.root.mkdir()
        (run.root / "input").symlink_to(folder / "input")
        run.version.command("init", run.root)

    visits = range(len(tile.visits.mjd))
    visits_per_part = SOURCE_VISITS_PER_PART // len(tile.truth)
    for first in visits[::visits_per_part]:
        part = visits[first : first + visits_per_part]
        shutil.rmtree(folder / "input" / TILE / "pawprints", ignore_errors=True)
        for visit in part:
            tile.write_visit(folder, visit)
        action = "run" if visits[-1] in part else "load"
        for run in runs:
            run.costs.append(run.command(action, "--workers", 1))
    return runs


def _show_run(run: TileRun) -> None:
    detections = run.sql("select sum(detections) as total from pawprint").total[0]
    distances = run.sql("select count(distance_kpc) as total from catalog").total[0]
    files = [*run.root.glob("store/**/*"), *run.root.glob("catalog.db*")]
    stored_bytes = sum(file.stat().st_size for file in files if file.is_file())
    show(run.version.name, f"{SOURCES:,} sources, {detections:,} detections, {distances} distances")
    show("  processor time", f"{run.processor_seconds:.1f} s")
    for step, seconds in _seconds_by_step(run.costs).items():
        show(f"    {step}, by the clock", f"{seconds:.1f} s")
    show("  peak memory", f"{max(cost.peak_gb for cost in run.costs):.2f} GB")
    show("  bytes stored for each detection", f"{stored_bytes / detections:.1f}")


def _seconds_by_step(costs: list[Cost]) -> dict[str, float]:
    """Add up the commands' lines of progress. Their notes on files are passed over."""
    steps: dict[str, float] = defaultdict(float)
    for cost in costs:
        for name, seconds in re.findall(r"(?m)^(\w+): .* ([\d.]+) s$", cost.log):
            steps[name] += float(seconds)
    return steps


def _expert_chain_seconds(run: TileRun, tile: SimulatedTile) -> float:
    """Time the chain on a sample, and scale that to the pawprints and stars that we handled."""
    master = build_tree(tile.truth.ra.to_numpy(), tile.truth.dec.to_numpy())
    paths = sorted(run.root.glob(f"input/{TILE}/pawprints/*"))[-PAWPRINTS_TIMED:]
    per_pawprint = processor_seconds(lambda: expert_chain.load_pawprints(paths, master)) / len(
        paths
    )

    # The candidates come first, as their periods show whether the chain works.
    stars = run.sql(
        "select source_id, period, is_candidate from catalog where period is not null"
        " order by is_candidate desc, source_id"
    )
    sample = stars.head(STARS_TIMED).set_index("source_id")
    points = run.sql(
        "select source_id, hmjd, mag, err from observation where band = 'Ks'"
        f" and source_id in ({', '.join(map(str, sample.index))}) order by source_id, hmjd"
    ).astype({"mag": float, "err": float})
    per_curve = processor_seconds(lambda: expert_chain.measure_stars(points)) / len(sample)
    trees, rows = expert_chain.trained_trees()
    per_score = processor_seconds(lambda: trees.predict(rows, num_threads=1)) / len(rows)
    is_same = (expert_chain.measure_stars(points) / sample.period - 1).abs() < PERIOD_TOLERANCE
    is_same = is_same[sample.is_candidate.astype(bool)]

    pawprints = run.sql("select count(*) as total from pawprint").total[0]
    total = per_pawprint * pawprints + (per_curve + per_score) * len(stars)
    show("the expert's chain, extrapolated", f"{total:.0f} s")
    show(f"  a pawprint, from {len(paths)} of {pawprints}", f"{per_pawprint * 1e3:.1f} ms")
    show(f"  a star's features, from {len(sample)} of {len(stars):,}", f"{per_curve * 1e3:.2f} ms")
    show("  a star's score", f"{per_score * 1e3:.3f} ms")
    show("  candidates for which it finds our period", f"{is_same.sum()} of {len(is_same)}")
    return total
