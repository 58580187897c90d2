"""Every command and public function at three sizes, and on inputs of unusual shape."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import carpyncho_like
from benchmarks.peers import feets_features, nifty_period
from benchmarks.tools import command, seconds, show
from tests.support import PostgresServer, Survey, simulated, wave

SIZES = (1, 1000, 10_000)


def main(folder: Path) -> None:
    times: dict[str, list[float]] = {}
    with PostgresServer() as server:
        for size in SIZES:
            files = _files(folder, size)
            for name, url in (("SQLite", None), ("PostgreSQL", server.new_database())):
                root = Survey(folder / f"{name}{size}", url).root
                for title, args in _workspace_commands(root, files, size).items():
                    times.setdefault(f"{title}, {name}", []).append(
                        command("-w", root, *args).seconds
                    )
            out = "-o", folder / "out.parquet"
            times.setdefault("features", []).append(
                command("features", files[0], *out, "--workers", 1).seconds
            )
            times.setdefault("fit", []).append(
                command("fit", files[0], "--stars", files[1], *out).seconds
            )
    for title, row in times.items():
        show(f"{title} (s, for {SIZES[-len(row) :]})", " ".join(f"{value:.1f}" for value in row))
    _shapes()
    _many_files(folder)


def _files(folder: Path, size: int) -> tuple[Path, Path]:
    truth, points = simulated(size, 60, 0, 0.04 if size > 1 else 0)
    points.to_parquet(folder / "points.parquet")
    stars = {
        "id": range(size),
        "vs_type": truth.kind,
        "period": np.nan_to_num(truth.period, nan=0.55),
    }
    pd.DataFrame(stars).to_parquet(folder / "stars.parquet")
    return folder / "points.parquet", folder / "stars.parquet"


def _workspace_commands(root: Path, files: tuple[Path, Path], size: int) -> dict[str, list[object]]:
    commands: dict[str, list[object]] = {
        "import": ["import", files[0], "--stars", files[1]],
        "run": ["run"],
        "status": ["status"],
        "sql": ["sql", "select * from catalog", "-o", root / "out.csv"],
        "plot star": ["plot", "star", 0, "-o", root / "star.png"],
        "release create": ["release", "create", "x", "-o", root / "x"],
    }
    if size > 1:
        commands["train"] = ["train"]
        commands["evaluate --no-experiments"] = [
            "evaluate",
            "--no-experiments",
            "-o",
            root / "e.html",
        ]
    return commands | {"remove": ["remove", "imported"]}


def _shapes() -> None:
    """Milliseconds a curve: our features, against feets; and the peer's period search alone."""
    extract = feets_features()
    shapes = {
        "30 points": (30, 1500, 500, False),
        "3,000 points": (3000, 1500, 10, False),
        "ten years": (100, 3650, 500, False),
        "a cadence for each star": (100, 1500, 60, True),
        "one star": (100, 1500, 1, False),
    }
    for name, (points, days, stars, own) in shapes.items():
        curves = [wave(points=points, days=days, seed=star * own) for star in range(stars)]
        t, mag, err = np.concatenate(curves, axis=1)
        mag += np.random.default_rng(0).normal(0, 0.05, len(mag))
        ours = (
            seconds(
                partial(
                    carpyncho_like.features, t, mag, err, np.arange(len(t)) // points, MIN_POINTS=20
                ),
                1,
            )
            / stars
        )
        theirs, search = (seconds(partial(peer, *curves[0]), 1) for peer in (extract, nifty_period))
        show(
            f"features, {name}: ours; feets; one nifty-ls search (ms)",
            f"{ours * 1e3:.2f}; {theirs * 1e3:.0f}; {search * 1e3:.1f}",
        )
    t, mag, err = wave()
    table = carpyncho_like.features(t, mag, err)
    calls = {
        "score": partial(carpyncho_like.score, table),
        "fit": partial(carpyncho_like.fit, t, mag, err, 0.55),
        "metallicity": partial(carpyncho_like.metallicity, 0.55, [0.8, 0.1, 0, 0]),
        "optical_metallicity": partial(carpyncho_like.optical_metallicity, 0.6, 0.25, 0.13, 5.6),
    }
    show(
        "one star (ms)",
        " ".join(f"{name} {seconds(call) * 1e3:.0f}" for name, call in calls.items()),
    )


def _many_files(folder: Path) -> None:
    (folder / "many").mkdir()
    for star, points in simulated(1000, 60)[1].groupby("id"):
        points.drop(columns="id").to_csv(folder / "many" / f"{star}.csv", index=False)
    files = sorted((folder / "many").iterdir())
    root = Survey(folder / "files").root
    show(
        "a thousand one-star files: import",
        f"{command('import', *files, '-w', root).seconds:.1f} s",
    )
