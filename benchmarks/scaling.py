"""Two workers against one, Dask against local workers, and PostgreSQL against SQLite."""

from pathlib import Path

from benchmarks.tools import command, show
from tests.support.commands import Survey
from tests.support.curves import simulated
from tests.support.servers import PostgresServer, dask_cluster

TILES, SOURCES = "ab", 40_000


def main(folder: Path) -> None:
    points = [simulated(SOURCES, 70, seed, 1 / 2000)[1] for seed in range(len(TILES))]

    def run(name: str, url: str | None, *options: object) -> float:
        survey = Survey(folder / name, url)
        for tile, table in zip(TILES, points, strict=True):
            survey.add(table, "--tile", tile)
        cost = command("run", "-w", survey.root, *options)
        show(name, f"{cost.seconds:.1f} s: {' '.join(cost.log.split())}")
        return cost.seconds

    one, two = run("one worker", None, "--workers", 1), run("two workers", None, "--workers", 2)
    with PostgresServer() as server:
        postgres = run("two workers, PostgreSQL", server.new_database(), "--workers", 2)
        with dask_cluster() as (address, _):
            dask = run("Dask, PostgreSQL", server.new_database(), "--scheduler", address)
    show("speed of two workers over one", f"{one / two:.2f}")
    show(
        "time of PostgreSQL over SQLite; of Dask over local",
        f"{postgres / two:.2f}; {dask / postgres:.2f}",
    )
