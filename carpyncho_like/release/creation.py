"""Writes a release from one snapshot of the database, whole or not at all."""

import os
import re
import shutil
from pathlib import Path
from typing import cast

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, prefer_indexes, snapshot
from carpyncho_like.catalog.models import Release, Source
from carpyncho_like.catalog.queries import in_tile, tile_names, upsert
from carpyncho_like.engine.ledger import safe_name
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.cards import ClassifierCard
from carpyncho_like.formats.tables import astropy_parquet
from carpyncho_like.formats.tables.credit import credit_lines
from carpyncho_like.formats.tables.mrt import write_machine_readable
from carpyncho_like.formats.tables.write import write_frames
from carpyncho_like.release import tile_tables
from carpyncho_like.release.client_files import write_client_files
from carpyncho_like.release.hats_catalogue import write_hats
from carpyncho_like.release.manifest import MANIFEST, file_checksum, write_manifest
from carpyncho_like.release.sky_partitions import MARGIN_ARCSEC
from carpyncho_like.repository.candidates import COLUMNS, read_candidates, read_variables
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.release_description import ReleaseDescription, describe_release
from carpyncho_like.web.pages import render
from carpyncho_like.web.site import write_site

# The address is published, so it may hold no password, query or fragment.
_BASE_URL = re.compile(r"https?://[^\s@?#]+")


def create_release(
    workspace: Workspace, name: str, folder: Path, tiles: list[str], base_url: str | None
) -> int:
    """Write a release of these tiles, or of all, and return the number of its candidates.

    With `base_url`, the address that will serve `folder`, Carpyncho's client can read it too.
    """
    if base_url is not None and not _BASE_URL.fullmatch(base_url):
        raise CarpynchoError("--base-url must look like https://example.org/folder")
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.draft")
    database = workspace.database
    with database.connect() as db, database.claim(db, f"release {folder}", wait=True):
        _require_unused(folder)
        shutil.rmtree(draft, ignore_errors=True)  # What a killed attempt has left.
        try:
            with snapshot(db):
                tiles = _releasable_tiles(workspace, db, tiles)
                about = describe_release(workspace, db, name, tiles)
                draft.mkdir(parents=True)
                candidate_count = _write_files(workspace, db, draft, about, base_url)
            os.sync()  # After a power cut, the final name must not stand on unwritten files.
            draft.replace(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        record = {
            "folder": str(folder),
            "name": name,
            "created_at": now(),
            "manifest_sha256": file_checksum(folder / MANIFEST),
        }
        upsert(db, Release, record)
    return candidate_count


def _require_unused(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise CarpynchoError(f"{folder} is not empty, and a release never changes; choose another")


def _releasable_tiles(workspace: Workspace, db: sa.Connection, wanted: list[str]) -> list[str]:
    """Return the tiles to release, each of which must have sources and no work left."""
    tiles = tile_names(db, wanted)
    if not tiles:
        raise CarpynchoError("the catalogue has no tile to release")
    require_finished(workspace, db, tiles)
    for tile in tiles:
        first_source = db.scalar(sa.select(Source.id).where(in_tile(tile)).limit(1))
        if first_source is None:
            raise CarpynchoError(f"{tile} has no sources; run `carpyncho-like master {tile}`")
    return tiles


def _write_files(
    workspace: Workspace,
    db: sa.Connection,
    folder: Path,
    about: ReleaseDescription,
    base_url: str | None,
) -> int:
    """Write every file, the manifest last, and return the number of candidates."""
    credit = credit_lines(about.authors, about.licence, about.citation)
    candidates = read_candidates(db, about.tiles)
    variables = read_variables(db, about.tiles)
    candidate_table = bulk.described(candidates, COLUMNS).replace_schema_metadata(credit)
    variable_table = bulk.described(variables, COLUMNS).replace_schema_metadata(credit)
    row_counts = _write_stars(candidate_table, "RR Lyrae candidates", folder / "candidates")
    row_counts |= _write_stars(variable_table, "Variable stars", folder / "variables")

    prefer_indexes(db)
    tile_folders = {tile: folder / "tiles" / safe_name(tile) for tile in about.tiles}
    for tile, tile_folder in tile_folders.items():
        row_counts |= _write_tile(db, tile, credit, tile_folder)
    downloads = {path.relative_to(folder).as_posix(): rows for path, rows in row_counts.items()}
    row_counts |= write_hats(db, variable_table, folder / "hats")
    if base_url:
        classifier = model_in_use(workspace, db, "classifier")
        trained_on = cast(ClassifierCard, classifier.card)["training_data"]["tiles"]
        row_counts |= write_client_files(folder, tile_folders, candidates, trained_on, base_url)

    stars = pd.concat([variables, candidates]).drop_duplicates("source_id")
    stars = stars.sort_values("source_id", ignore_index=True)
    write_site(workspace, db, folder, about, stars, downloads)
    readme = render(
        "release.md",
        about=about,
        candidates=candidates,
        variables=variables,
        columns=COLUMNS,
        margin_arcsec=MARGIN_ARCSEC,
        base_url=base_url,
    )
    (folder / "README.md").write_text(readme, "utf-8")
    write_manifest(folder, about, row_counts)
    return len(candidates)


def _write_stars(table: pa.Table, title: str, stem: Path) -> dict[Path, int]:
    """Write a table of stars in every format."""
    paths = [stem.with_suffix(ending) for ending in (".parquet", ".fits", ".vot", ".csv")]
    for path in paths:
        write_frames([table], path)
    journal_table = stem.with_suffix(".mrt")
    write_machine_readable(table, title, journal_table)
    return dict.fromkeys([*paths, journal_table], len(table))


def _write_tile(
    db: sa.Connection, tile: str, credit: dict[str, str], folder: Path
) -> dict[Path, int]:
    folder.mkdir(parents=True)
    batches_by_path = {
        folder / tile_tables.LIGHT_CURVES_FILE: tile_tables.light_curves(db, tile),
        folder / tile_tables.FEATURES_FILE: tile_tables.features(db, tile),
    }
    row_counts = {}
    for path, batches in batches_by_path.items():
        credited = (batch.replace_schema_metadata(credit) for batch in batches)
        row_counts[path] = astropy_parquet.write(credited, path)
    return row_counts
