"""Prepares the run of a simulated tile, and sets what was found beside that tile's truth."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_names
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.var_types import OTHER, VAR_TYPES
from carpyncho_like.science.simulate import field
from carpyncho_like.science.simulate.variables import CONSTANT, draw_variables

SHOWN = ["name", "is_candidate", "probability", "var_type", "period", "true_vs_type", "true_period"]
# A period within this share of the true one is right.
PERIOD_TOLERANCE = 0.01
# Bright RRab stars on shared visits, which pass through all the kernels from the search to the fit.
WARM_UP_STARS = 40
WARM_UP_VISITS = 50
WARM_UP_MAG = 14
WARM_UP_ERROR_MAG = 0.02


@dataclass(frozen=True)
class Recovery:
    """The candidates and the true RR Lyrae, the likeliest first, and how they overlap.

    `types` has a row for each type that was given: its stars, and how many have the true type and
    the true period.
    """

    stars: pd.DataFrame
    types: pd.DataFrame
    rr_lyrae: int
    found: int
    false_candidates: int


def require_no_other_tile(workspace: Workspace, tile: str) -> None:
    """Refuse a workspace that holds anything but this simulated tile and its reddening map."""
    with workspace.database.connect() as db:
        names = set(tile_names(db))
    names.update(folder.name for folder in workspace.input.glob("*/"))
    if names - {tile, "extinction"}:
        raise CarpynchoError(
            f"{workspace.database} or its workspace holds other tiles; use an empty one"
        )


@contextmanager
def compiling_kernels() -> Iterator[None]:
    """Classify a few stars in another process, so that Numba's cache has its kernels early.

    A first run would otherwise compile them only after loading and matching, on one core. Nothing
    depends on the process: whatever it has not compiled in time, the run compiles itself.
    """
    with tempfile.TemporaryDirectory() as folder:
        points = Path(folder, "points.parquet")
        _warm_up_points().to_parquet(points)
        command = [sys.executable, "-m", "carpyncho_like", "classify", str(points)]
        options = ["--workers", "1", "--output", str(points.with_stem("stars"))]
        with subprocess.Popen(command + options, cwd=folder, stderr=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.terminate()


def _warm_up_points() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    variables = draw_variables(rng, np.full(WARM_UP_STARS, "RRLyr-RRab"))
    star = np.repeat(np.arange(WARM_UP_STARS), WARM_UP_VISITS)
    hmjd = np.tile(field.draw_visits(rng, WARM_UP_VISITS).mjd, WARM_UP_STARS)
    mag = rng.normal(WARM_UP_MAG + variables.signal(star, hmjd), WARM_UP_ERROR_MAG)
    return pd.DataFrame({"id": star, "hmjd": hmjd, "mag": mag, "err": WARM_UP_ERROR_MAG})


def recovery(workspace: Workspace, truth_file: Path) -> Recovery:
    """Compare the catalogue of a workspace that has one simulated tile with its truth."""
    with workspace.database.connect() as db:
        sources = bulk.read(db, catalog.select())
    truth = pd.read_parquet(truth_file).add_prefix("true_")
    stars = sources.assign(true_row=sources.source_id % SOURCES_PER_TILE).merge(truth)
    is_rr_lyrae = stars.true_vs_type.str.startswith("RRLyr")
    shown = stars[stars.is_candidate | is_rr_lyrae].sort_values("probability", ascending=False)
    return Recovery(
        stars=shown[SHOWN].round({"probability": 3}),
        types=_count_by_type(stars),
        rr_lyrae=is_rr_lyrae.sum(),
        found=(stars.is_candidate & is_rr_lyrae).sum(),
        false_candidates=(stars.is_candidate & ~is_rr_lyrae).sum(),
    )


def _count_by_type(stars: pd.DataFrame) -> pd.DataFrame:
    # The simulator names the kinds of long-period variable, and has some with no type of ours.
    true_type = stars.true_vs_type.str.replace(r"^LPV-.*", "LPV", regex=True)
    true_type = true_type.where(true_type.isin([*VAR_TYPES, CONSTANT]), OTHER)
    judged = stars.assign(
        stars=1,
        right_type=stars.var_type == true_type,
        right_period=(stars.period / stars.true_period - 1).abs() < PERIOD_TOLERANCE,
    )
    return judged.groupby("var_type")[["stars", "right_type", "right_period"]].sum().reset_index()
