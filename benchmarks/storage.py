"""The bytes stored for each detection, the time of the steps that store them, and the upgrade.

SOURCES in the environment sets the size of the tile.
"""

import os
import shutil
from pathlib import Path

from benchmarks.released import CURRENT, Version, versions
from benchmarks.tools import show
from carpyncho_like.operations.simulate import SimulatedTile

SOURCES = int(os.environ.get("SOURCES", "10000"))
VISITS = 70
RR_LYRAE_SHARE = 1 / 2000
FIRST_STEPS = ["--step", "master", "--step", "positions"]
TIMED_STEPS = ["--step", "pawprints", "--step", "match", "--step", "curves"]


def main(folder: Path) -> None:
    _simulate(folder / "small", sources=100, visits=1)
    _simulate(folder / "tile", SOURCES, VISITS)
    for version in versions():
        warm_up = _workspace(version, folder / "small")
        version.command("run", "-w", warm_up, "--workers", 1, *FIRST_STEPS, *TIMED_STEPS)

        root = _workspace(version, folder / "tile")
        run = ["run", "-w", root, "--workers", 1]
        version.command(*run, *FIRST_STEPS)
        cost = version.command(*run, *TIMED_STEPS)
        figures = f"{cost.processor_seconds:.1f} s, {cost.peak_gb:.2f} GB"
        show(f"{version.name}: pawprints, match and curves", figures)
        version.command(*run)
        _show_bytes(version, root)
        if version != CURRENT:
            _upgrade(root)


def _simulate(root: Path, sources: int, visits: int) -> None:
    tile = SimulatedTile("b278", sources, visits, RR_LYRAE_SHARE, 0)
    tile.write_tables(root, 1)
    for visit in range(visits):
        tile.write_visit(root, visit)


def _workspace(version: Version, simulated: Path) -> Path:
    root = simulated.with_name(f"{simulated.name}-{version.name}")
    shutil.copytree(simulated / "input", root / "input", copy_function=os.link)
    version.command("init", root)
    return root


def _upgrade(root: Path) -> None:
    shutil.rmtree(root / "input/b278")
    cost = CURRENT.command("db", "upgrade", "-w", root)
    show("  `db upgrade`, with no raw files", f"{cost.processor_seconds:.1f} s")
    CURRENT.command("run", "-w", root, "--workers", 1)
    _show_bytes(CURRENT, root)


def _show_bytes(version: Version, root: Path) -> None:
    query = "select sum(detections) from pawprint"
    detections = int(
        version.command("sql", query, "-w", root, "--format", "csv").output.split()[-1]
    )
    store = sum(path.stat().st_size for path in root.glob("store/**/*")) / detections
    database = sum(path.stat().st_size for path in root.glob("catalog.db*")) / detections
    figures = f"{store:.1f} + {database:.1f} = {store + database:.1f}"
    show("  bytes for each detection: store/ + database", figures)
