"""Writes a simulated tile into a workspace as the survey's own files, with its truth."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash

from carpyncho_like.formats.survey.casu_writer import write_pawprint
from carpyncho_like.science.core.extinction_laws import EXTINCTION_LAWS
from carpyncho_like.science.core.sky import galactic, sky_positions
from carpyncho_like.science.simulate import field as simulation
from carpyncho_like.science.simulate.camera import BAND_DELAY_DAYS, POINTINGS, Camera, scatter_stars
from carpyncho_like.support.files import replacing

MJD_ZERO_DAY = datetime.date(1858, 11, 17)


class SimulatedTile:
    """The same name, sizes and seed give the same files. Each name has its own place in the sky."""

    def __init__(
        self, name: str, sources: int, visits: int, rr_lyrae_share: float, seed: int
    ) -> None:
        self.name = name
        self._seed = (seed, xxhash.xxh32_intdigest(name.encode()))
        rng = np.random.default_rng(self._seed)
        centre = 250 + 1.6 * (self._seed[1] % 23), -45 + 1.6 * (self._seed[1] // 23 % 19)
        self.visits = simulation.draw_visits(rng, visits)
        stars = simulation.draw_stars(rng, sources, rr_lyrae_share)
        self._camera = Camera(centre, stars, scatter_stars(rng, centre, sources))
        ra, dec = sky_positions(self._camera.directions)
        excess = _reddening(*galactic(ra, dec))
        a_j, a_h, a_k = EXTINCTION_LAWS["n09"]
        j_k, h_k = simulation.draw_colours(rng, stars.kind)
        self._mag = {
            "Ks": stars.ks,
            "J": stars.ks + j_k + (a_j - a_k) * excess,
            "H": stars.ks + h_k + (a_h - a_k) * excess,
        }
        truth = {
            "ra": ra,
            "dec": dec,
            "vs_type": stars.kind,
            "period": stars.period,
            "e_jk": excess,
        }
        self.truth = pd.DataFrame(truth | {f"{b.lower()}_mean": m for b, m in self._mag.items()})
        self.truth.insert(0, "row", np.arange(1, sources + 1))

    def write_tables(self, root: Path, known_share: float) -> Path:
        """The master, a reddening map and some known variables. Returns the truth's file."""
        rng = np.random.default_rng([*self._seed, 1])
        folder = root / "input"
        self._write_master(rng, folder / self.name / "master.dat")
        longitude, latitude = galactic(self.truth.ra, self.truth.dec)
        nodes = np.unique(np.round(np.c_[longitude, latitude] * 20) / 20, axis=0)
        with replacing(folder / "extinction" / f"{self.name}_map.dat") as draft:
            np.savetxt(
                draft,
                np.c_[nodes, _reddening(*nodes.T), np.full((len(nodes), 2), (0.05, 0))],
                "%.4f",
            )
        known = self.truth[(self.truth.vs_type != "") & (rng.random(len(self.truth)) < known_share)]
        if len(known):
            with replacing(folder / "known" / f"{self.name}_known.csv") as draft:
                known.rename(columns={"row": "id"}).iloc[:, :5].to_csv(draft, index=False)
        with replacing(path := root / "truth" / f"{self.name}.parquet") as draft:
            self.truth.to_parquet(draft)
        return path

    def write_visit(self, root: Path, visit: int) -> None:
        """Six Ks pawprints; the first visit has J and H too."""
        for place, band in enumerate(("Ks", "J", "H") if visit == 0 else ("Ks",)):
            for pointing in range(len(POINTINGS)):
                rng = np.random.default_rng([*self._seed, 2, visit, place, pointing])
                mjd, chips = self._camera.expose(
                    rng, self.visits, visit, pointing, band, self._mag[band]
                )
                night = MJD_ZERO_DAY + datetime.timedelta(int(mjd - 0.5))
                name = f"v{night:%Y%m%d}_{18 * visit + 6 * place + pointing + 1:05d}_st_cat.fits"
                write_pawprint(root / "input" / self.name / "pawprints" / name, band, mjd, chips)

    def _write_master(self, rng: np.random.Generator, path: Path) -> None:
        stars, count = self._camera.stars, len(self.truth)
        mjds = self.visits.mjd[0] + np.array(list(BAND_DELAY_DAYS.values()))
        err, mags = simulation.photon_error(stars.ks), []
        for band, mjd in zip(BAND_DELAY_DAYS, mjds, strict=True):
            mags.append(
                self._mag[band]
                + self._camera.variation(np.arange(count), mjd, band)
                + rng.normal(0, err)
            )
        position = [self.truth.ra, self.truth.dec]
        rows = np.array(
            [*position * 3, *mags, *[err] * 3, *np.full((3, count), -1), *np.zeros((15, count))]
        ).T
        for columns in ([0, 1, 6], [2, 3, 7]):  # A few stars lack H or J.
            rows[np.flatnonzero(rng.random(count) < 0.015)[:, None], columns] = -9999
        with replacing(path) as draft:
            epochs = "\n".join(f"{mjd:.8f}" for mjd in mjds)
            np.savetxt(
                draft, rows, ["%.7f"] * 6 + ["%.3f"] * 6 + ["%.1f"] * 18, header=epochs, comments=""
            )


def _reddening(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    return 0.35 + 0.12 * np.sin(3 * longitude) * np.cos(4 * latitude)
