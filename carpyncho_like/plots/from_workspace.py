"""Reads a workspace and draws it, for the `plot` command and for Python alike."""

from matplotlib.figure import Figure

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.plots.catalogue import catalogue_figure
from carpyncho_like.plots.star import star_figure
from carpyncho_like.repository.candidates import read_candidates
from carpyncho_like.repository.star_names import find_source
from carpyncho_like.repository.star_view import read_stars


def plot_star(workspace: Workspace, name: str | int, tile: str | None) -> Figure:
    """Draw the star that has this name, in one tile or in any."""
    with workspace.database.connect() as db, snapshot(db):
        source_id = find_source(db, name, tile)
        stars = read_stars(workspace, db, [source_id])
    return star_figure(stars[source_id])


def plot_candidates(workspace: Workspace, kind: str, tiles: list[str]) -> Figure:
    """Draw the candidates of these tiles, or of all tiles if none is named."""
    with workspace.database.connect() as db, snapshot(db):
        candidates = read_candidates(db, tile_names(db, tiles))
    return catalogue_figure(kind, candidates)
