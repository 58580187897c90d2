"""Sets what the pipeline found in a simulated tile beside that tile's truth."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_names
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

SHOWN = ["name", "is_candidate", "probability", "subtype", "period", "true_vs_type", "true_period"]


@dataclass(frozen=True)
class Recovery:
    """The candidates and the true RR Lyrae, the likeliest first, and how they overlap."""

    stars: pd.DataFrame
    rr_lyrae: int
    found: int
    false_candidates: int


def require_no_other_tile(workspace: Workspace, tile: str) -> None:
    """Refuse a workspace that holds anything but this simulated tile and its reddening map."""
    with workspace.database.connect() as db:
        names = set(tile_names(db))
    names.update(folder.name for folder in workspace.input.glob("*/"))
    if names - {tile, "extinction"}:
        raise CarpynchoError(
            f"{workspace.database} or its workspace holds other tiles; use an empty one"
        )


def recovery(workspace: Workspace, truth_file: Path) -> Recovery:
    """Compare the catalogue of a workspace that has one simulated tile with its truth."""
    with workspace.database.connect() as db:
        sources = bulk.read(db, catalog.select())
    truth = pd.read_parquet(truth_file).add_prefix("true_")
    stars = sources.assign(true_row=sources.source_id % SOURCES_PER_TILE).merge(truth)
    is_rr_lyrae = stars.true_vs_type.str.startswith("RRLyr")
    shown = stars[stars.is_candidate | is_rr_lyrae].sort_values("probability", ascending=False)
    return Recovery(
        stars=shown[SHOWN].round({"probability": 3}),
        rr_lyrae=is_rr_lyrae.sum(),
        found=(stars.is_candidate & is_rr_lyrae).sum(),
        false_candidates=(stars.is_candidate & ~is_rr_lyrae).sum(),
    )
