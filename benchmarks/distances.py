"""Our distances, with default settings, against the Galactic centre and omega Centauri."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import carpyncho_like
from benchmarks.tools import command, show
from carpyncho_like.science.core.sky import galactic
from training import DATA

GALACTIC_CENTRE_KPC = 8.178  # GRAVITY Collaboration 2019
# The stars that count as the bulge's.
BULGE_KPC = 5, 12.5
SIGMA_PER_MAD = 1.4826
# What a user of omega Cen would give.
OMEGA_CEN_GIVEN = {"feh": -1.65, "E(B-V)": 0.11}


@dataclass(frozen=True)
class ClusterResult:
    """Of one type of star in a cluster. The scatter is from the median absolute deviation."""

    share_with_distance: float
    median_kpc: float
    scatter_over_error: float


def galactic_centre(catalog: pd.DataFrame) -> tuple[float, int]:
    """The distance of the centre, and from how many stars.

    It is the median of d cos l cos b, weighted by 1 / d^2 since the cone of sight widens.
    """
    stars = catalog[catalog.distance_kpc.between(*BULGE_KPC)]
    longitude, latitude = np.radians(galactic(stars.ra.to_numpy(), stars.dec.to_numpy()))
    along_axis = stars.distance_kpc * np.cos(longitude) * np.cos(latitude)
    weights = stars.distance_kpc**-2
    return float(np.quantile(along_axis, 0.5, weights=weights, method="inverted_cdf")), len(stars)


def omega_centauri(data: Path, given: dict[str, float]) -> dict[str, ClusterResult]:
    """The results for RRab and RRc, where every star is given these values."""
    stars = pd.read_parquet(data / "omega-cen/stars.parquet").assign(**given)
    fits = carpyncho_like.fit_stars(data / "omega-cen/light_curves.parquet", stars).to_pandas()
    results = {}
    for subtype, of_type in fits.groupby(stars.type):
        median_kpc = of_type.distance_kpc.median()
        sigmas = (of_type.distance_kpc - median_kpc) / of_type.distance_err_kpc
        share = of_type.distance_kpc.notna().mean()
        results[subtype] = ClusterResult(share, median_kpc, SIGMA_PER_MAD * sigmas.abs().median())
    return results


def main(folder: Path) -> None:
    command("init", folder)
    (folder / "input/extinction").mkdir(parents=True, exist_ok=True)
    shutil.copy(DATA / "reddening/b278_ejk.csv", folder / "input/extinction")
    stars = DATA / "b278/stars.parquet"
    command("import", DATA / "b278/light_curves.parquet", "--stars", stars, "-w", folder)
    command("run", "-w", folder)
    catalog = carpyncho_like.open_workspace(folder).query("select * from catalog").to_pandas()
    for fit_type, of_type in catalog.groupby("fit_type"):
        kpc, count = galactic_centre(of_type)
        off = kpc / GALACTIC_CENTRE_KPC - 1
        show(f"Galactic centre from {count} {fit_type}", f"{kpc:.2f} kpc ({off:+.1%})")
        show("  blended", f"{of_type.is_blended.sum()} of {len(of_type)}")
    for given in ({}, OMEGA_CEN_GIVEN):
        for subtype, result in omega_centauri(DATA, given).items():
            figures = (
                f"{result.median_kpc:.2f} kpc from {result.share_with_distance:.0%}; "
                f"scatter {result.scatter_over_error:.2f} of the errors"
            )
            show(f"omega Cen, {subtype}, given {', '.join(['type', *given])}", figures)
