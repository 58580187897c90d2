"""The files that a user brings for a simulated field: curves, stars, known variables and a map."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from carpyncho_like.science.core.sky import galactic
from carpyncho_like.science.simulate.variables import CONSTANT
from tests.support.curves import simulated

VISITS = 40
RR_LYRAE_SHARE = 0.02
# The curves' file calls its magnitudes so, which no reader guesses.
COLUMN_OPTION = ("--column", "mag=brightness")
# One star in so many has other bands too, with these shares of its points.
SEVERAL_BANDS_EVERY = 10
SHARES_OF_BANDS = {"Ks": 0.8, "J": 0.1, "V": 0.1}
OOSTERHOFF_II_EVERY = 4
OOSTERHOFF_II_PERIOD_RATIO = 1.18


@dataclass(frozen=True)
class UserFiles:
    """`corrected` has the same points as `curves`, with other magnitudes."""

    curves: Path
    corrected: Path
    stars: Path
    variables: Path
    reddening_map: Path
    optical: Path


def write_user_files(folder: Path, size: int) -> UserFiles:
    """Write them for this many stars into a new folder."""
    folder.mkdir()
    files = UserFiles(
        curves=folder / "curves.parquet",
        corrected=folder / "corrected.parquet",
        stars=folder / "stars.csv",
        variables=folder / "variables.csv",
        reddening_map=folder / "map.csv",
        optical=folder / "optical.csv",
    )
    rng = np.random.default_rng(0)
    truth, points = simulated(size, VISITS, 0, RR_LYRAE_SHARE)
    bands = rng.choice(list(SHARES_OF_BANDS), len(points), p=list(SHARES_OF_BANDS.values()))
    points["band"] = np.where(points.id % SEVERAL_BANDS_EVERY == 0, bands, "Ks")
    points["brightness"] = points.pop("mag") + points.band.map({"Ks": 0, "J": 0.6, "V": 3})
    points.to_parquet(files.curves)
    points.assign(brightness=points.brightness + 0.01).to_parquet(files.corrected)

    sky = {"ra": rng.uniform(270, 271.5, size), "dec": rng.uniform(-31, -29.5, size)}
    stars = pd.DataFrame({"id": range(size), **sky})
    stars.to_csv(files.stars, index=False)
    typed = stars.assign(vs_type=truth.kind, period=truth.period)
    typed[typed.vs_type != CONSTANT].to_csv(files.variables, index=False)

    longitude, latitude = galactic(stars.ra.to_numpy(), stars.dec.to_numpy())
    nodes = pd.DataFrame({"l": longitude, "b": latitude, "ejk_vista": 0.35})
    nodes.to_csv(files.reddening_map, index=False)

    period = rng.uniform(0.45, 0.65, size)
    a1 = 0.3 - 0.9 * (period - 0.45) + rng.normal(0, 0.015, size)
    period[::OOSTERHOFF_II_EVERY] *= OOSTERHOFF_II_PERIOD_RATIO
    waves = {"id": range(size), "period": period, "a1": a1, "a2": a1 / 2, "phi31": 5.6}
    pd.DataFrame(waves).to_csv(files.optical, index=False)
    return files
