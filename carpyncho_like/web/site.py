"""The static site of a release. Its data are scripts, which a browser loads from disk too."""

import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.plots.catalogue import all_figures
from carpyncho_like.plots.style import as_png
from carpyncho_like.repository.star_view import read_stars
from carpyncho_like.web import star_data
from carpyncho_like.web.pages import STATIC, render

STARS_PER_FILE = 250
# The table's columns, with the decimals of those that are numbers.
SHOWN = {
    **dict.fromkeys(("name", "tile", "subtype")),
    **{"probability": 3, "period": 6, "ks_mean": 3, "feh": 2, "distance_kpc": 2, "ra": 5, "dec": 5},
    **dict.fromkeys(("vs_type", "verdict", "note")),
}


def write_site(
    workspace: Workspace,
    db: sa.Connection,
    folder: Path,
    about: dict[str, Any],
    candidates: pd.DataFrame,
    downloads: dict[str, int],
) -> None:
    (site := folder / "site").mkdir()
    for name in ("charts.js", "site.js"):
        shutil.copyfile(STATIC / name, site / name)
    plots = []
    for kind, figure in all_figures(candidates):
        (site / f"{kind}.png").write_bytes(as_png(figure))
        plots.append(kind)

    stars = candidates.sort_values("probability", ascending=False, kind="stable")
    table = stars.round({name: places for name, places in SHOWN.items() if places})[list(SHOWN)]
    options = json.dumps({"columns": SHOWN, "starsPerFile": STARS_PER_FILE})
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
