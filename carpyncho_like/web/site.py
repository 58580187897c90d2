"""The static site of a release. Its data are scripts, which a browser loads from disk too."""

import json
import shutil
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.plots.catalogue import all_figures
from carpyncho_like.plots.style import as_png
from carpyncho_like.repository.release_description import ReleaseDescription
from carpyncho_like.repository.star_view import read_stars
from carpyncho_like.web import star_data
from carpyncho_like.web.pages import STATIC, render

STARS_PER_FILE = 250
# The table's columns, with the decimals of those that are numbers.
DECIMALS_OF_COLUMNS = {
    "name": None,
    "tile": None,
    "subtype": None,
    "probability": 3,
    "period": 6,
    "ks_mean": 3,
    "feh": 2,
    "distance_kpc": 2,
    "ra": 5,
    "dec": 5,
    "vs_type": None,
    "verdict": None,
    "note": None,
}


def write_site(
    workspace: Workspace,
    db: sa.Connection,
    folder: Path,
    about: ReleaseDescription,
    candidates: pd.DataFrame,
    downloads: dict[str, int],
) -> None:
    """Write `index.html` and `site/`. `downloads` has the rows of each file to link to."""
    site = folder / "site"
    site.mkdir()
    for name in ("charts.js", "site.js"):
        shutil.copyfile(STATIC / name, site / name)
    plots = []
    for kind, figure in all_figures(candidates):
        (site / f"{kind}.png").write_bytes(as_png(figure))
        plots.append(kind)

    stars = candidates.sort_values("probability", ascending=False, kind="stable")
    decimals = {name: places for name, places in DECIMALS_OF_COLUMNS.items() if places}
    table = stars.round(decimals)[list(DECIMALS_OF_COLUMNS)]
    options = json.dumps({"columns": DECIMALS_OF_COLUMNS, "starsPerFile": STARS_PER_FILE})
    (site / "table.js").write_text(
        f"showTable({options}, {table.to_json(orient='values')});\n", "ascii"
    )
    for number, first in enumerate(range(0, len(stars), STARS_PER_FILE)):
        ids = stars.source_id[first : first + STARS_PER_FILE].tolist()
        found = read_stars(workspace, db, ids)
        curves = json.dumps(
            [star_data.folded(found[source]) for source in ids], separators=(",", ":")
        )
        (site / f"curves-{number}.js").write_text(f"addCurves({number}, {curves});\n", "ascii")
    page = render("site.html", about=about, candidates=candidates, plots=plots, downloads=downloads)
    (folder / "index.html").write_text(page, "utf-8")
