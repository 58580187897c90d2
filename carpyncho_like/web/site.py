"""The static site of a release: the explorer, with its data as scripts."""

import shutil
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.candidates import COLUMNS
from carpyncho_like.repository.release_description import ReleaseDescription
from carpyncho_like.web.helper_columns import HELPER_COLUMNS
from carpyncho_like.web.pages import render_explorer, static_files
from carpyncho_like.web.star_data import stars_data
from carpyncho_like.web.table_data import data_script, table_data

STARS_PER_FILE = 100


def write_site(
    workspace: Workspace,
    db: sa.Connection,
    folder: Path,
    about: ReleaseDescription,
    stars: pd.DataFrame,
    downloads: dict[str, int],
) -> None:
    """Write `index.html` and `site/`.

    `stars` has each variable and each candidate once. `downloads` has the rows of each file to
    link to.
    """
    site = folder / "site"
    for name, path in static_files().items():
        if not name.startswith("vetting"):
            shutil.copyfile(path, _new_file(site, name))
    for name, script in table_data(db, stars).items():
        _new_file(site, name).write_text(script, "ascii")

    # The page finds a star's file from its row in the table, which is in order of id too.
    source_ids = sorted(stars.source_id.tolist())
    for number, first in enumerate(range(0, len(source_ids), STARS_PER_FILE)):
        name = f"stars/{number}.js"
        found = stars_data(workspace, db, source_ids[first : first + STARS_PER_FILE])
        _new_file(site, name).write_text(data_script(name, found), "ascii")

    page = render_explorer(
        about.name,
        about=about,
        stars=stars,
        columns=[*COLUMNS, *HELPER_COLUMNS],
        downloads=downloads,
        has_hats=(folder / "hats").is_dir(),
        stars_per_file=STARS_PER_FILE,
    )
    (folder / "index.html").write_text(page, "utf-8")


def _new_file(site: Path, name: str) -> Path:
    path = site / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
