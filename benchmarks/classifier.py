"""The bundled recipe on real stars and real noise, leaving out one tile at a time.

Each tile's stars go through `import` and `run`, with a model that saw nothing of that tile.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.tools import show
from carpyncho_like.engine.pools import Pool
from carpyncho_like.formats.store.model_files import write_model
from carpyncho_like.science.classify import metrics as measures
from carpyncho_like.science.simulate.variables import KINDS, PHASES
from tests.support.commands import Survey
from tests.support.curves import as_table, read_b278
from training import DATA, classifier, examples

CONSTANTS, BINARIES = 200_000, 40_000
BINARY_KINDS = ["ECL-NC", "ECL-C", "ECL-ELL"]


def gaussian_eclipses(rng: Generator, contact: np.ndarray) -> np.ndarray:
    """Two Gaussians on a cosine: a family of shapes that training does not use."""
    n = len(contact)
    depth = rng.uniform(0.08, 0.6, (n, 1))
    ratio = np.where(contact, rng.uniform(0.85, 1, n), rng.uniform(0.15, 1, n))[:, None]
    width = np.where(contact, rng.uniform(0.06, 0.11, n), rng.uniform(0.015, 0.06, n))[:, None]
    first, second = (np.exp(-0.5 * (((PHASES - c + 0.5) % 1 - 0.5) / width) ** 2) for c in (0, 0.5))
    return depth * (
        first + ratio * second + rng.uniform(0, 0.15, (n, 1)) * np.cos(4 * np.pi * PHASES)
    )


def without(work: tuple[Path, str]) -> pd.DataFrame:
    """The catalogue of one tile's real stars, and of constants and binaries on its noise."""
    folder, tile = work
    table = pd.read_parquet(folder / "examples.parquet")
    points = examples.real_points()
    model = write_model(folder / f"without-{tile}", *classifier.train(table[table.tile != tile]))
    survey = Survey(folder / tile)
    rng = np.random.default_rng(2)
    survey("models", "add", "model", "--from", model.folder)
    survey("models", "use", "model")
    survey.add(points[points.tile == tile].drop(columns="vs_type"), "--tile", "real")
    share = points.id[points.tile == tile].nunique() / points.id.nunique()
    mix = np.array([KINDS[kind][0] for kind in BINARY_KINDS])
    binaries = rng.choice(BINARY_KINDS, int(BINARIES * share) + 1, p=mix / mix.sum())
    kinds = np.concatenate([np.full(int(CONSTANTS * share) + 1, ""), binaries])
    noise = examples.constant_stars(rng, tile, len(kinds))
    survey.add(
        as_table(examples.with_signals(rng, noise, kinds, gaussian_eclipses)[0]), "--tile", "fake"
    )
    survey.run()
    columns = "tile, name, period, is_candidate, subtype, ks_mean, visits"
    stars = survey.sql(f"select {columns} from catalog join feature using (source_id)").astype(
        {"name": "int64"}
    )
    types = pd.concat([points.groupby("id").vs_type.first(), pd.Series(kinds)])
    return stars.assign(kind=types[stars.name].to_numpy(), found=stars.is_candidate == 1)


def main(folder: Path) -> None:
    cached = os.environ.get("EXAMPLES")  # A Parquet file of `make_examples()` saves minutes.
    (pd.read_parquet(cached) if cached else classifier.make_examples()).to_parquet(
        folder / "examples.parquet"
    )
    tiles = examples.real_points().tile.value_counts().index
    with Pool(None) as pool:
        stars = pd.concat(
            [table for _, table in pool.map(without, [(folder, t) for t in tiles])],
            ignore_index=True,
        )
    real = stars[stars.tile == "real"]
    fake = stars[(stars.tile == "fake") & stars.period.notna()]
    for name, own in (*real.groupby("kind"), ("all RR Lyrae", real)):
        measured = own[own.period.notna()]
        show(f"{name}: of all; of those with 30 points", f"{_share(own)}; {_share(measured)}")
    for name, edges in (("ks_mean", measures.KS_BINS), ("visits", measures.VISIT_BINS)):
        for kind in ("RRLyr-RRab", "RRLyr-RRc"):
            own = real[real.kind == kind]
            bins = measures.recall_by(own.found, own[name], edges)
            show(
                f"{kind} by {name}", " ".join(f"{b['bin']} {b['found']}/{b['stars']}" for b in bins)
            )
    found = real[real.found & (real.kind != "RRLyr-RRd")]
    show("right subtype", f"{np.mean('RRLyr-' + found.subtype == found.kind):.3f}")
    show("false alarms: constants", _share(fake[fake.kind == ""]))
    show("false alarms: binaries", _share(fake[fake.kind != ""]))
    b278 = read_b278(DATA)[0].merge(real, left_on="id", right_on="name")
    show(
        "right periods in the catalogue of b278",
        f"{np.sum(abs(b278.period / b278.ogle_period - 1) < 1e-3)} of 424",
    )


def _share(stars: pd.DataFrame) -> str:
    return f"{stars.found.sum()}/{len(stars)} = {stars.found.mean():.3%}"
