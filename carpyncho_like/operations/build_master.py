"""Writes a source list from a tile's own pawprints."""

import math
from pathlib import Path

import sqlalchemy as sa

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models import Pawprint
from carpyncho_like.catalog.queries import tile_id
from carpyncho_like.engine.ledger import Ledger
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import read_detections
from carpyncho_like.formats.tables.write import write_frames
from carpyncho_like.repository.exposures import repeated_pawprints
from carpyncho_like.science.detections.source_list import find_sources
from carpyncho_like.steps.load.master import LoadMaster

FILENAME = "master_from_pawprints.parquet"


def write_master(workspace: Workspace, tile: str) -> tuple[Path, int]:
    """Returns the file and its number of sources."""
    loader = LoadMaster()
    for name, *_ in loader.files(workspace, tile).get("master", []):
        if name != FILENAME:
            raise CarpynchoError(
                f"tile {tile} has the master {name}; move it away to build another"
            )
    with workspace.database.connect() as db, snapshot(db):
        job = Job(workspace, loader, tile, "", Ledger(db, tile).digests)
        counts = Pawprint.name.not_in(list(repeated_pawprints(db, tile)))
        own = Pawprint.tile_id == tile_id(tile), Pawprint.band == "Ks", counts
        pawprints = sorted(db.execute(sa.select(Pawprint.mjd, Pawprint.name).where(*own)))
    if not pawprints:
        raise CarpynchoError(
            f"tile {tile} has no Ks pawprints; put them in input/{tile}/pawprints/"
        )
    tables = (
        read_detections(job.stored("pawprints", name), ["ra", "dec", "mag3"]).rename(
            columns={"mag3": "mag"}
        )
        for _, name in pawprints
    )
    # A star at the tile's edge is on one pawprint of the six in a visit.
    sources = find_sources(tables, min(3, math.ceil(len(pawprints) / 12)))
    write_frames([sources], path := workspace.input / tile / FILENAME)
    return path, len(sources)
