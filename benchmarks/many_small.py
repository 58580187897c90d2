"""Many one-star files and many one-star tiles, beside 0.1.0: the fixed cost of each.

FILES and TILES in the environment set their numbers. With PLACED=yes, each star has a position, and
its file a column of ids. Processor time leaves out PostgreSQL's server.
"""

import os
from pathlib import Path

import numpy as np

from benchmarks.released import Version, versions
from benchmarks.tools import Cost, show
from tests.support.curves import simulated
from tests.support.servers import PostgresServer

FILES = int(os.environ.get("FILES", "2000"))
TILES = int(os.environ.get("TILES", "100"))
PLACED = os.environ.get("PLACED") == "yes"
VISITS = 60
# The bulge, in degrees.
RA_RANGE = (262, 278)
DEC_RANGE = (-38, -22)
# Enough for a few of each kind, so that every kernel is compiled before the timing.
WARM_UP_STARS = 100


def main(folder: Path) -> None:
    stars = max(FILES, TILES, WARM_UP_STARS)
    _, points = simulated(stars, VISITS)
    if PLACED:
        rng = np.random.default_rng(0)
        points["ra"] = rng.uniform(*RA_RANGE, stars)[points.id]
        points["dec"] = rng.uniform(*DEC_RANGE, stars)[points.id]
    files = []
    for star, curve in points[points.id < FILES].groupby("id"):
        files.append(folder / f"{star}.csv")
        curve.drop(columns=[] if PLACED else "id").to_csv(files[-1], index=False)
    tiled = points[points.id < TILES]
    tiled.assign(tile="t" + tiled.id.astype(str)).to_parquet(folder / "tiles.parquet")
    points[points.id < WARM_UP_STARS].to_parquet(folder / "warm-up.parquet")
    for version in versions():
        root = _new_workspace(version, folder / f"{version.name}-warm-up", None)
        version.command("import", folder / "warm-up.parquet", "-w", root)
        version.command("run", "-w", root)

    _compare(folder / "SQLite", files, folder / "tiles.parquet", None)
    with PostgresServer() as server:
        _compare(folder / "PostgreSQL", files, folder / "tiles.parquet", server)


def _compare(folder: Path, files: list[Path], tiles: Path, server: PostgresServer | None) -> None:
    imports = {}
    tile_imports = {}
    runs = {}
    for version in versions():
        root = _new_workspace(version, folder / f"{version.name}-files", server)
        imports[version.name] = version.command("import", *files, "-w", root)
        root = _new_workspace(version, folder / f"{version.name}-tiles", server)
        tile_imports[version.name] = version.command("import", tiles, "-w", root)
        runs[version.name] = version.command("run", "-w", root)
    _show_costs(f"{folder.name}: import of {len(files):,} files", imports)
    _show_costs(f"{folder.name}: import of {TILES:,} tiles", tile_imports)
    _show_costs(f"{folder.name}: run on {TILES:,} tiles", runs)


def _new_workspace(version: Version, root: Path, server: PostgresServer | None) -> Path:
    root.mkdir(parents=True)
    url = server.new_database() if server else None
    (root / "settings.py").write_text(f"DATABASE_URL = {url!r}\nWORKERS = 1\n")
    version.command("init", root)
    return root


def _show_costs(what: str, costs: dict[str, Cost]) -> None:
    for name, cost in costs.items():
        figure = f"{cost.processor_seconds:.1f} s of processor, {cost.seconds:.1f} s by the clock"
        show(f"{what}, {name}", figure)
