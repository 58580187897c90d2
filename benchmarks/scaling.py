"""Two workers against one, Dask against local workers, and PostgreSQL against SQLite.

It times 0.1.0 too, by the clock, and needs two cores that do nothing else.
"""

import os
from pathlib import Path
from unittest import mock

from benchmarks.released import Version, versions
from benchmarks.tools import show
from tests.support.curves import simulated
from tests.support.servers import PostgresServer, dask_cluster

TILES = ("a", "b")
SOURCES = int(os.environ.get("SIZE", 20_000))
VISITS = 70
RR_LYRAE_SHARE = 1 / 2000
# A first run on so many stars, rich in variables, compiles the kernels.
WARM_UP_SOURCES = 300


def main(folder: Path) -> None:
    files = [folder / f"{tile}.parquet" for tile in TILES]
    for seed, (tile, path) in enumerate(zip(TILES, files, strict=True)):
        points = simulated(SOURCES, VISITS, seed, RR_LYRAE_SHARE)[1]
        points.assign(tile=tile).to_parquet(path)
    warm_up = folder / "warm_up.parquet"
    simulated(WARM_UP_SOURCES, VISITS)[1].to_parquet(warm_up)
    with PostgresServer() as server:
        for version in versions():
            own = folder / version.name
            _time_run(version, own / "warming up", [warm_up], None, "--workers", 1)
            _compare(version, own, files, server)


def _compare(version: Version, folder: Path, files: list[Path], server: PostgresServer) -> None:
    one = _time_run(version, folder / "one worker", files, None, "--workers", 1)
    two = _time_run(version, folder / "two workers", files, None, "--workers", 2)
    url = server.new_database()
    postgres = _time_run(version, folder / "two workers, PostgreSQL", files, url, "--workers", 2)
    # Dask's processes must import this version, and not the one in the current folder.
    importing = {"PYTHONPATH": str(version.code), "PYTHONSAFEPATH": "1"}
    with mock.patch.dict(os.environ, importing), dask_cluster() as (address, _):
        url = server.new_database()
        dask = _time_run(version, folder / "Dask, PostgreSQL", files, url, "--scheduler", address)
    show(f"{version.name}: speed of two workers over one", f"{one / two:.2f}")
    show(f"{version.name}: time of PostgreSQL over SQLite", f"{postgres / two:.2f}")
    show(f"{version.name}: time of Dask over local workers", f"{dask / postgres:.2f}")


def _time_run(
    version: Version, root: Path, files: list[Path], url: str | None, *options: object
) -> float:
    """Import the files into a new workspace, and return the seconds that its run takes."""
    root.mkdir(parents=True)
    (root / "settings.py").write_text(f"DATABASE_URL = {url!r}\n")
    version.command("init", root)
    version.command("import", *files, "-w", root)
    seconds = version.command("run", "-w", root, *options).seconds
    show(f"{version.name}: {root.name}", f"{seconds:.1f} s")
    return seconds
