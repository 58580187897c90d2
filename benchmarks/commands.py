"""Every command and public function at three sizes, and on inputs of unusual shape."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import carpyncho_like
from benchmarks.peers import feets_features, nifty_period
from benchmarks.tools import command, seconds, show
from tests.support.commands import Survey
from tests.support.curves import simulated, wave
from tests.support.servers import PostgresServer
from training import DATA

SIZES = (1, 1000, 10_000)


def main(folder: Path) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    with PostgresServer() as server:
        for size in SIZES:
            files = _files(folder, size)
            for name, url in (("SQLite", None), ("PostgreSQL", server.new_database())):
                root = Survey(folder / f"{name}{size}", url).root
                copy_to = None if url else server.new_database()
                for title, args in _workspace_commands(root, files, size, copy_to).items():
                    times[f"{title}, {name}"].append(command("-w", root, *args).seconds)
            for title, args in _other_commands(folder, files, size).items():
                times[title].append(command(*args).seconds)
    for title, row in times.items():
        show(f"{title} (s, for {SIZES[-len(row) :]})", " ".join(f"{value:.1f}" for value in row))
    _shapes()
    _many_files(folder)
    _without_a_master(folder / f"raw{SIZES[-1]}")
    _rrab_training(folder / f"raw{SIZES[-1]}")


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


def _workspace_commands(
    root: Path, files: tuple[Path, Path], size: int, copy_to: str | None
) -> dict[str, list[object]]:
    commands: dict[str, list[object]] = {
        "import": ["import", files[0], "--stars", files[1]],
        "run": ["run"],
        "status": ["status"],
        "sql": ["sql", "select * from catalog", "-o", root / "out.csv"],
        "history": ["history"],
        "retry": ["retry"],
        "models list": ["models", "list"],
        "db upgrade": ["db", "upgrade"],
        "plot star": ["plot", "star", 0, "-o", root / "star.png"],
        "release create": ["release", "create", "x", "-o", root / "x"],
        "release verify": ["release", "verify", root / "x"],
    }
    if size > 1:
        commands["plot period-amplitude"] = ["plot", "period-amplitude", "-o", root / "p.png"]
        commands["train"] = ["train"]
        commands["evaluate --inject"] = ["evaluate", "--inject", "-o", root / "c.html"]
        commands["evaluate"] = ["evaluate", "-o", root / "e.html"]
        commands["evaluate --no-experiments"] = [
            "evaluate",
            "--no-experiments",
            "-o",
            root / "e.html",
        ]
    if copy_to:
        commands["db copy"] = ["db", "copy", copy_to]
    return commands | {"remove": ["remove", "imported"]}


def _other_commands(folder: Path, files: tuple[Path, Path], size: int) -> dict[str, list[object]]:
    out, raw = ("-o", folder / "out.parquet"), folder / f"raw{size}"
    waves = {"id": range(size), "period": 0.6, "a1": 0.25, "a2": 0.13, "phi31": 5.6}
    pd.DataFrame(waves).to_csv(folder / "optical.csv", index=False)
    return {
        "features": ["features", files[0], *out, "--workers", 1],
        "fit": ["fit", files[0], "--stars", files[1], *out],
        "metallicity": ["metallicity", folder / "optical.csv", *out],
        "init": ["init", raw],
        "simulate, 30 visits": ["simulate", "-w", raw, "--sources", size, "--visits", 30],
        "load": ["load", "-w", raw, "--workers", 1],
    }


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


def _without_a_master(root: Path) -> None:
    for master in root.glob("input/simulated/*.*"):
        master.unlink()
    show("master, of the largest", f"{command('master', 'simulated', '-w', root).seconds:.1f} s")


def _rrab_training(root: Path) -> None:
    points, stars = (DATA / f"folded-rrab/{name}.parquet" for name in ("light_curves", "stars"))
    options = "--stars", stars, "--name", "timed", "--feh-scale", "DG22", "-w", root
    show(
        "train rrab, on 3,531 curves", f"{command('train', 'rrab', points, *options).seconds:.0f} s"
    )
