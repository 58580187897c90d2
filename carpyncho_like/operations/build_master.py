"""Writes a source list from a tile's own pawprints."""

import math
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import read_stars
from carpyncho_like.formats.tables.write import write_frames
from carpyncho_like.repository.exposures import (
    PAWPRINTS_TO_COVER_A_TILE,
    read_exposures,
    repeats_among,
)
from carpyncho_like.science.detections.source_list import find_sources
from carpyncho_like.steps.load.master import MASTER_KEY, LoadMaster

FILENAME = "master_from_pawprints.parquet"
# What is detected this often is a star, and not noise.
ENOUGH_DETECTIONS = 3


def write_master(workspace: Workspace, tile: str) -> tuple[Path, int]:
    """Write the detections that recur in Ks as a master. Returns it and its number of sources."""
    loader = LoadMaster()
    for filename, _, _ in loader.files(workspace, tile).get(MASTER_KEY, []):
        if filename != FILENAME:
            raise CarpynchoError(
                f"tile {tile} has the master {filename}; move it away to build another"
            )
    with workspace.database.connect() as db, snapshot(db):
        job = Job(workspace, loader, tile, WHOLE_TILE, Ledger(db, tile).digests)
        pawprints = _ks_pawprints_by_time(db, tile)
    if not pawprints:
        raise CarpynchoError(
            f"tile {tile} has no Ks pawprints; put them in input/{tile}/pawprints/"
        )
    # A star at the tile's edge is on few of the pawprints, so a short series can ask for less.
    coverings = math.ceil(len(pawprints) / PAWPRINTS_TO_COVER_A_TILE)
    detections = (read_stars(job.stored("pawprints", name)) for name in pawprints)
    sources = find_sources(detections, min_detections=min(ENOUGH_DETECTIONS, coverings))
    path = workspace.input / tile / FILENAME
    write_frames([sources], path)
    return path, len(sources)


def _ks_pawprints_by_time(db: sa.Connection, tile: str) -> list[str]:
    exposures = read_exposures(db, tile)
    repeats = repeats_among(exposures)
    return [each.name for each in exposures if each.band == "Ks" and each.name not in repeats]
