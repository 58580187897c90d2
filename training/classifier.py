"""Rebuilds the bundled classifier: `python -m training.classifier`."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from carpyncho_like.models import BUNDLED, write_model
from carpyncho_like.science.classifier import Classifier
from carpyncho_like.science.curves import Curves
from carpyncho_like.science.features import Options, measure
from carpyncho_like.science.series import fit_series
from carpyncho_like.science.trees import Trees
from carpyncho_like.science.trends import find_trends
from carpyncho_like.science.variables import KINDS, draw_variables

DATA = Path(os.environ.get("CARPYNCHO_REFERENCE_DATA", "../shared/data"))
FEATURES = ["PeriodLS", "log_fap", "power", "Skew", "Psi_eta", "rival_margin"] + [
    f"Freq1_harmonics_{kind}_{j}" for kind in ("amplitude", "rel_phase") for j in range(3)
]


def main() -> None:
    """Real RR Lyrae against their own residuals, left constant or with other variables added."""
    rng, options, tables = np.random.default_rng(0), Options(), []
    for _, points in pd.read_parquet(DATA / "rrlyrae-tiles/light_curves.parquet").groupby("tile"):
        real = Curves.from_points(pd.factorize(points.id)[0], points.hmjd, points.mag, points.err)
        trends = find_trends(real, options.periods)
        table = measure(real, trends, options).table
        sure = np.flatnonzero(table.log_fap < -3)
        hosts = real.take(np.repeat(sure, 12))
        fit = fit_series(hosts, 1 / np.repeat(table.PeriodLS[sure], 12), np.ones((len(hosts), 5)))
        others = draw_variables(rng, rng.choice([*[""] * 6, *list(KINDS)[2:]], len(hosts)))
        noise = hosts.spread(hosts.mean(hosts.mag)) + fit.residual
        fakes = hosts.with_mag(noise + others.signal(hosts.star, hosts.hmjd))
        tables += [table.assign(rr=True), measure(fakes, trends, options).table.assign(rr=False)]
    rows = pd.concat(tables).dropna(subset="PeriodLS")
    forest = RandomForestClassifier(100, min_samples_leaf=5, random_state=0)
    trees = Trees.from_forest(forest.fit(rows[FEATURES].to_numpy(float), rows.rr))
    write_model(
        BUNDLED["classifier"].folder, Classifier(trees, FEATURES, 0.7), {"kind": "classifier"}
    )


if __name__ == "__main__":
    main()
