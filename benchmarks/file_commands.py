"""What needs no workspace, as commands and in Python, on a field and on one ten times as large."""

from functools import partial
from pathlib import Path

import pandas as pd

import carpyncho_like
from benchmarks.growth import Growth, two_sizes
from benchmarks.tools import command, show
from benchmarks.user_files import COLUMN_OPTION, UserFiles, write_user_files
from training import DATA

USUAL_STARS = 1000
COLUMNS = {"mag": "brightness"}
RAW_VISITS = 10


def main(folder: Path) -> None:
    sizes = two_sizes(USUAL_STARS)
    growth = Growth()
    for size in sizes:
        files = write_user_files(folder / f"files{size}", size)
        _time_commands(growth, files, folder / "out.parquet")
        _time_python(growth, files)
        _time_raw_files(growth, folder / f"raw{size}", size)
    growth.show(f"{sizes[0]:,} and {sizes[1]:,} stars")
    _time_rrab_training(folder / "training")


def _time_commands(growth: Growth, files: UserFiles, output: Path) -> None:
    curves = (files.curves, *COLUMN_OPTION)
    commands: dict[str, list[object]] = {
        "classify": ["classify", *curves, "--stars", files.stars, "--workers", 1],
        "features": ["features", *curves, "--workers", 1],
        "fit --stars, of the variables": ["fit", *curves, "--stars", files.variables],
        "metallicity --refit": ["metallicity", files.optical, "--refit"],
    }
    for title, args in commands.items():
        growth.time_command(title, *args, "-o", output)


def _time_python(growth: Growth, files: UserFiles) -> None:
    points = pd.read_parquet(files.curves)
    optical = pd.read_csv(files.optical)
    waves = (optical.period, optical.a1, optical.a2, optical.phi31)
    calls = {
        "read_light_curves": partial(
            carpyncho_like.read_light_curves, files.curves, columns=COLUMNS
        ),
        "classify": partial(carpyncho_like.classify, points, columns=COLUMNS),
        "fit_stars": partial(carpyncho_like.fit_stars, points, files.variables, columns=COLUMNS),
        "optical_metallicity": partial(carpyncho_like.optical_metallicity, *waves),
        "refit_ridge": partial(carpyncho_like.refit_ridge, *waves),
    }
    carpyncho_like.refit_ridge(*waves)  # The first refit loads its libraries.
    for title, call in calls.items():
        growth.time_call(f"Python: {title}", call)


def _time_raw_files(growth: Growth, root: Path, size: int) -> None:
    command("init", root)
    growth.time_command(
        "simulate", "simulate", "-w", root, "--sources", size, "--visits", RAW_VISITS
    )
    (root / "input/simulated/master.dat").unlink()
    growth.time_command("load", "load", "-w", root, "--workers", 1)
    growth.time_command("master", "master", "simulated", "-w", root, "--workers", 1)


def _time_rrab_training(root: Path) -> None:
    command("init", root)
    curves = DATA / "folded-rrab/light_curves.parquet"
    stars = DATA / "folded-rrab/stars.parquet"
    options = ("--stars", stars, "--name", "timed", "--feh-scale", "DG22", "-w", root)
    cost = command("train", "rrab", curves, *options)
    show("train rrab, on 3,531 real curves", f"{cost.seconds:.0f} s")
