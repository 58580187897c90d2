"""Writes a release from one snapshot of the database, whole or not at all."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from carpyncho_like import __version__
from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, prefer_indexes, snapshot
from carpyncho_like.catalog.models import ImportedFile, InputFile, Pawprint, Release, Source, Tile
from carpyncho_like.catalog.queries import in_tile, tile_names, upsert
from carpyncho_like.config import PRIVATE_SETTINGS
from carpyncho_like.engine.ledger import ALL_TILES, safe_name
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.mrt import write_machine_readable
from carpyncho_like.formats.tables.write import write_frames, write_parquet
from carpyncho_like.release import tile_tables
from carpyncho_like.release.client_files import write_client_files
from carpyncho_like.release.manifest import write_manifest
from carpyncho_like.repository.candidates import COLUMNS, read_candidates
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.web.pages import render
from carpyncho_like.web.site import write_site


def create_release(
    workspace: Workspace, name: str, folder: Path, tiles: list[str], base_url: str | None
) -> int:
    """Returns the number of candidates."""
    if base_url is not None and not re.fullmatch(r"https?://[^\s@?#]+", base_url):
        raise CarpynchoError("--base-url must look like https://example.org/folder")
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.draft")
    with (
        workspace.database.connect() as db,
        workspace.database.claim(db, f"release {folder}", wait=True),
    ):
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise CarpynchoError(
                f"{folder} is not empty, and a release never changes; choose another"
            )
        shutil.rmtree(draft, ignore_errors=True)  # What a killed attempt has left.
        try:
            with snapshot(db):
                if not (tiles := tile_names(db, tiles)):
                    raise CarpynchoError("the catalogue has no tile to release")
                require_finished(workspace, db, tiles)
                for tile in tiles:
                    if db.scalar(sa.select(Source.id).where(in_tile(tile)).limit(1)) is None:
                        raise CarpynchoError(
                            f"{tile} has no sources; run `carpyncho-like master {tile}`"
                        )
                draft.mkdir(parents=True)
                seal, candidates = _write(
                    workspace, db, draft, _describe(workspace, db, name, tiles), base_url
                )
            os.sync()
            draft.replace(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        upsert(
            db,
            Release,
            {"folder": str(folder), "name": name, "created_at": now(), "manifest_sha256": seal},
        )
    return candidates


def _write(
    workspace: Workspace,
    db: sa.Connection,
    folder: Path,
    about: dict[str, Any],
    base_url: str | None,
) -> tuple[str, int]:
    candidates = read_candidates(db, about["tiles"])
    rows = {}
    table = bulk.described(candidates, COLUMNS)
    for ending in ("parquet", "fits", "vot", "csv"):
        write_frames([table], path := folder / f"candidates.{ending}")
        rows[path] = len(table)
    write_machine_readable(table, "RR Lyrae candidates", path := folder / "candidates.mrt")
    rows[path] = len(table)

    prefer_indexes(db)
    folders = {tile: folder / "tiles" / safe_name(tile) for tile in about["tiles"]}
    for tile, own in folders.items():
        own.mkdir(parents=True)
        for read in (tile_tables.light_curves, tile_tables.features):
            path = own / f"{read.__name__}.parquet"
            rows[path] = write_parquet(read(db, tile), path)
    downloads = {path.relative_to(folder).as_posix(): count for path, count in rows.items()}
    if base_url:
        trained_on = about["models"]["classifier"]["training_data"]["tiles"]
        rows |= write_client_files(folder, folders, candidates, trained_on, base_url)

    write_site(workspace, db, folder, about, candidates, downloads)
    readme = render(
        "release.md", about=about, candidates=candidates, columns=COLUMNS, base_url=base_url
    )
    (folder / "README.md").write_text(readme, "utf-8")
    return write_manifest(folder, about, rows), len(table)


def _describe(
    workspace: Workspace, db: sa.Connection, name: str, tiles: list[str]
) -> dict[str, Any]:
    def of_tiles(table: Any, *columns: Any) -> Any:
        query = sa.select(Tile.name.label("tile"), table.name, table.checksum, *columns)
        return query.join(Tile).where(Tile.name.in_(tiles))

    listed = sa.select(
        InputFile.tile, InputFile.name, InputFile.checksum, InputFile.step.label("kind")
    )
    queries = (
        listed.where(InputFile.tile.in_([ALL_TILES, *tiles])),
        of_tiles(Pawprint, sa.literal("pawprint").label("kind"), Pawprint.casu_version),
        of_tiles(ImportedFile, sa.literal("import").label("kind"), ImportedFile.time_system),
    )
    models = {kind: model_in_use(workspace, db, kind) for kind in ("classifier", "rrab")}
    return {
        "name": name,
        "created_at": f"{now():%Y-%m-%dT%H:%M:%SZ}",
        "software": {"name": "carpyncho-like", "version": __version__},
        "tiles": tiles,
        "settings": workspace.settings.model_dump(exclude=PRIVATE_SETTINGS),
        "models": {kind: {"name": model.name} | model.card for kind, model in models.items()},
        "input_checksums": "XXH3-128",
        "inputs": [
            row._asdict() for q in queries for row in sorted(db.execute(q), key=lambda r: r[:3])
        ],
    }
