"""The commands that read or remove a whole tile, on a large one and one ten times as large."""

from pathlib import Path

from benchmarks.copied_stars import TILE, whole_tile
from benchmarks.growth import Growth, two_sizes
from tests.support.servers import PostgresServer

USUAL_SOURCES = 25_000


def main(folder: Path) -> None:
    sizes = two_sizes(USUAL_SOURCES)
    with PostgresServer() as server:
        for database in ("SQLite", "PostgreSQL"):
            growth = Growth()
            for size in sizes:
                url = server.new_database() if database == "PostgreSQL" else None
                root = whole_tile(folder / f"{database}{size}", url, size).root
                for title, args in _commands(root).items():
                    growth.time_command(title, "-w", root, *args)
            growth.show(f"{database}, {sizes[0]:,} and {sizes[1]:,} sources")


def _commands(root: Path) -> dict[str, list[object]]:
    return {
        "status": ["status"],
        "sql, all of catalog to Parquet": [
            "sql",
            "SELECT * FROM catalog",
            "-o",
            root / "a.parquet",
        ],
        "release create": ["release", "create", "x", "-o", root / "x"],
        "release verify": ["release", "verify", root / "x"],
        "remove": ["remove", TILE, "--with-verdicts"],
    }
