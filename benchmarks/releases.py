"""The commands that read or remove a whole tile, on a large one and one ten times as large."""

from pathlib import Path

from benchmarks.copied_stars import TILE, whole_tile
from benchmarks.growth import Growth, Trial, on_both_databases

USUAL_SOURCES = 25_000


def main(folder: Path) -> None:
    on_both_databases(folder, USUAL_SOURCES, _measure)


def _measure(growth: Growth, trial: Trial) -> None:
    whole_tile(trial.root, trial.url, trial.size)
    for title, args in _commands(trial.root).items():
        growth.time_command(title, "-w", trial.root, *args)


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
