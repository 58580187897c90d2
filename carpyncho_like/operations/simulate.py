"""Writes a simulated tile into a workspace as the survey's own files, with its truth."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash
from numpy.random import Generator

from carpyncho_like.formats.survey.casu_writer import write_pawprint
from carpyncho_like.formats.tables.write import write_frames
from carpyncho_like.science.core.curves import BANDS
from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS
from carpyncho_like.science.core.sky import galactic, sky_positions
from carpyncho_like.science.simulate import field
from carpyncho_like.science.simulate.camera import (
    BAND_DELAY_DAYS,
    POINTINGS,
    Camera,
    Shot,
    scatter_stars,
)
from carpyncho_like.science.simulate.variables import CONSTANT
from carpyncho_like.support.files import replacing

MJD_ZERO_DAY = datetime.date(1858, 11, 17)
# A tile's name picks its centre from a grid that covers the bulge.
GRID_CORNER_DEG = (250, -45)
GRID_STEP_DEG = 1.6
GRID_COLUMNS = 23
GRID_ROWS = 19
# Each file has random numbers of its own, so that files can be written in any order.
TABLES_STREAM = 1
PAWPRINTS_STREAM = 2
MAP_NODES_PER_DEG = 20
MAP_ERROR_MAG = 0.05
# In a master list: the order of the bands, the share of stars that lack H or J, the mark of what
# they lack, CASU's class of a star, and the columns of flags that are left at zero.
MASTER_BANDS = ("H", "J", "Ks")
MISSING_SHARE = 0.015
MISSING = -9999
STELLAR = -1
UNUSED_COLUMNS = 15


class SimulatedTile:
    """The same name, sizes and seed give the same files. Each name has its own place in the sky.

    >>> tile = SimulatedTile("b278", sources=200, visits=2, rr_lyrae_share=0.02, seed=0)
    >>> print(tile.truth.vs_type.str.startswith("RRLyr").sum())
    4
    """

    def __init__(
        self, name: str, sources: int, visits: int, rr_lyrae_share: float, seed: int
    ) -> None:
        self.name = name
        name_hash = xxhash.xxh32_intdigest(name.encode())
        self._seed = [seed, name_hash]
        rng = np.random.default_rng(self._seed)
        centre = _centre_deg(name_hash)
        self.visits = field.draw_visits(rng, visits)
        stars = field.draw_stars(rng, sources, rr_lyrae_share)
        directions = scatter_stars(rng, centre, sources)
        self._camera = Camera(centre, stars, directions, self.visits)

        ra, dec = sky_positions(directions)
        e_jk = _reddening(*galactic(ra, dec))
        a_j, a_h, a_ks = EXTINCTION_LAWS["n09"]
        j_ks, h_ks = field.draw_colours(rng, stars.kind)
        self._mean_mag = {
            "Ks": stars.ks,
            "J": stars.ks + j_ks + (a_j - a_ks) * e_jk,
            "H": stars.ks + h_ks + (a_h - a_ks) * e_jk,
        }
        self.truth = pd.DataFrame(
            {
                "row": np.arange(1, sources + 1),
                "ra": ra,
                "dec": dec,
                "vs_type": stars.kind,
                "period": stars.period,
                "e_jk": e_jk,
                "ks_mean": self._mean_mag["Ks"],
                "j_mean": self._mean_mag["J"],
                "h_mean": self._mean_mag["H"],
            }
        )

    def write_tables(self, root: Path, known_share: float) -> Path:
        """Write the master, a reddening map, known variables and the truth; return its path."""
        rng = np.random.default_rng([*self._seed, TABLES_STREAM])
        folder = root / "input"
        self._write_master(rng, folder / self.name / "master.dat")
        self._write_map(folder / "extinction" / f"{self.name}_map.dat")
        self._write_known(rng, known_share, folder / "known" / f"{self.name}_known.csv")
        path = root / "truth" / f"{self.name}.parquet"
        write_frames([self.truth], path)
        return path

    def write_visit(self, root: Path, visit: int) -> None:
        """Write a visit's six Ks pawprints. The first visit has J and H too."""
        folder = root / "input" / self.name / "pawprints"
        bands = BANDS if visit == 0 else ("Ks",)
        for band_number, band in enumerate(bands):
            for pointing in range(len(POINTINGS)):
                seed = [*self._seed, PAWPRINTS_STREAM, visit, band_number, pointing]
                shot = Shot(visit, pointing, band)
                chips = self._camera.expose(np.random.default_rng(seed), shot, self._mean_mag[band])
                mjd = self._camera.mjd(shot)
                # CASU names a file by the date on which its night began.
                night = MJD_ZERO_DAY + datetime.timedelta(int(mjd - 0.5))
                number = (visit * len(BANDS) + band_number) * len(POINTINGS) + pointing + 1
                write_pawprint(
                    folder / f"v{night:%Y%m%d}_{number:05d}_st_cat.fits", band, mjd, chips
                )

    def _write_master(self, rng: Generator, path: Path) -> None:
        count = len(self.truth)
        err = field.photon_error(self._camera.stars.ks)
        epochs, mags = [], []
        for band in MASTER_BANDS:
            mjd = self.visits.mjd[0] + BAND_DELAY_DAYS[band]
            true = self._mean_mag[band] + self._camera.variation(np.arange(count), mjd, band)
            epochs.append(f"{mjd:.8f}")
            mags.append(true + rng.normal(0, err))

        positions = []
        for band, mag in zip(MASTER_BANDS, mags, strict=True):
            position = self.truth[["ra", "dec"]].to_numpy(copy=True)
            if band != "Ks":
                is_missing = rng.random(count) < MISSING_SHARE
                position[is_missing] = MISSING
                mag[is_missing] = MISSING
            positions.append(position)

        bands = len(MASTER_BANDS)
        errors = [err] * bands
        flags = [np.full((count, bands), STELLAR), np.zeros((count, UNUSED_COLUMNS))]
        rows = np.column_stack(positions + mags + errors + flags)
        formats = ["%.7f"] * 2 * bands + ["%.3f"] * 2 * bands + ["%.1f"] * (bands + UNUSED_COLUMNS)
        with replacing(path) as draft:
            np.savetxt(draft, rows, formats, header="\n".join(epochs), comments="")

    def _write_map(self, path: Path) -> None:
        """Rows of longitude, latitude, E(J-Ks), its error, and a column that is not read."""
        stars = np.column_stack(galactic(self.truth.ra, self.truth.dec))
        nodes = np.unique(np.round(stars * MAP_NODES_PER_DEG) / MAP_NODES_PER_DEG, axis=0)
        e_jk = _reddening(nodes[:, 0], nodes[:, 1])
        rows = np.column_stack(
            [nodes, e_jk, np.full_like(e_jk, MAP_ERROR_MAG), np.zeros_like(e_jk)]
        )
        with replacing(path) as draft:
            np.savetxt(draft, rows, "%.4f")

    def _write_known(self, rng: Generator, share: float, path: Path) -> None:
        is_listed = rng.random(len(self.truth)) < share
        known = self.truth[(self.truth.vs_type != CONSTANT) & is_listed]
        if len(known):
            columns = known[["row", "ra", "dec", "vs_type", "period"]].rename(columns={"row": "id"})
            with replacing(path) as draft:
                columns.to_csv(draft, index=False)


def _centre_deg(name_hash: int) -> tuple[float, float]:
    column = name_hash % GRID_COLUMNS
    row = name_hash // GRID_COLUMNS % GRID_ROWS
    first_ra, first_dec = GRID_CORNER_DEG
    return first_ra + GRID_STEP_DEG * column, first_dec + GRID_STEP_DEG * row


def _reddening(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """A made-up E(J-Ks), which ripples about 0.35 mag on the scale of a tile."""
    return 0.35 + 0.12 * np.sin(3 * longitude) * np.cos(4 * latitude)
