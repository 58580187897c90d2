"""Takes ready-made light curves into the catalogue, all of a command's files or none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.queries import ensure_tile, in_tile, tile_id, upsert
from carpyncho_like.catalog.survey import ImportedFile, LightCurve, Source, Tile
from carpyncho_like.engine import commits
from carpyncho_like.engine.ledger import batch_key, lock_tile
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.files import checksum
from carpyncho_like.formats.light_curves import curves_of, read_files
from carpyncho_like.formats.opening import FileError
from carpyncho_like.formats.staging import Staging
from carpyncho_like.formats.stars import read_stars
from carpyncho_like.science.curves import BANDS, Curves, is_heliocentric
from carpyncho_like.science.sky import with_heliocentric_times, without_corrections
from carpyncho_like.steps.curve_rows import curve_rows, read_curves
from carpyncho_like.steps.source_rows import (
    number_sources,
    read_sources,
    record_sources,
    update_sources,
)

STAR_DETAILS = ["ra", "dec", "vs_type", "j_mag", "j_err", "h_mag", "h_err", "ks_mag"]


@dataclass
class Imported:
    tiles: list[str] = field(default_factory=list)
    time_systems: list[str] = field(default_factory=list)
    new_sources: int = 0
    new_points: int = 0
    described_sources: int = 0
    awaiting_positions: int = 0
    dropped: Counter[str] = field(default_factory=Counter)


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    tile: str | None = None,
    stars: Path | None = None,
    time_system: str | None = None,
    band: str | None = None,
) -> Imported:
    """Add the points that are new, and what the table of `stars` says of any imported source."""
    details = read_stars(stars) if stars else None
    with Staging(workspace.store) as staging, workspace.database.connect() as db:
        origins: dict[tuple[str, Path], str | None] = {}
        for path, chunk in read_files(paths, tile, time_system, band):
            origins |= {(name, path): chunk.time_system for name in chunk.stars.tile.unique()}
            staging.add(chunk)
        arrivals = staging.stars()
        systems = sorted(set(filter(None, origins.values())))
        importer = _Importer(workspace, db, Imported(dropped=staging.dropped, time_systems=systems))
        with transaction(db):
            tiles = importer.choose_tiles(arrivals, tile)
            batches = []
            for name in tiles:
                own = details
                # --tile may give the curves another name than the table has for their tile.
                if (
                    details is not None
                    and "tile" in details
                    and (tile is None or details.tile.nunique() > 1)
                ):
                    own = details[details.tile == name]
                batches += importer.add_sources(name, arrivals[arrivals.tile == name], own)
            if stars and importer.report.described_sources == 0:
                raise FileError(stars, "none of its ids is that of an imported curve")
            _log_files(db, {(name, stars): None for name in tiles if stars} | origins)
            groups = staging.split([batch.staged for batch in batches])
            for batch, points in zip(batches, groups, strict=True):
                importer.add_points(batch, points, paths)
        if repeated := int(staging.counts.sum()) - importer.report.new_points:
            importer.report.dropped["repeated or already there"] = repeated
    return importer.report


@dataclass(frozen=True)
class _Batch:
    """All `sources` of a batch. Those at the `places` got points, as the `staged` stars."""

    tile: str
    number: int
    sources: pd.DataFrame
    places: np.ndarray
    staged: np.ndarray


@dataclass(frozen=True)
class _Importer:
    workspace: Workspace
    db: sa.Connection
    report: Imported

    def choose_tiles(self, arrivals: pd.DataFrame, tile: str | None) -> list[str]:
        """The tiles of the curves or, with only a table of stars, the imported ones."""
        imported = self.db.scalars(sa.select(Tile.name).where(Tile.imported))
        names = set(arrivals.tile) or {name for name in imported if tile in (None, name)}
        self.report.tiles = sorted(names)
        for name in self.report.tiles:
            lock_tile(self.db, name)
            ensure_tile(self.db, name, imported=True)
        return self.report.tiles

    def add_sources(
        self, tile: str, arrivals: pd.DataFrame, details: pd.DataFrame | None
    ) -> list[_Batch]:
        """Returns the batches whose curves may change."""
        old = read_sources(self.db, in_tile(tile))
        names = arrivals.name[pd.Index(old.name).get_indexer(arrivals.name) < 0]
        new = number_sources(self.db, tile, old, names).assign(name=names.array)
        before = pd.concat([old, new], ignore_index=True).astype(old.dtypes).set_index("name")

        after = before.fillna(arrivals.set_index("name")[["ra", "dec"]].reindex(before.index))
        if details is not None:
            given = details.set_index("name")[STAR_DETAILS]
            self.report.described_sources += int((given.index.get_indexer(after.index) >= 0).sum())
            after[STAR_DETAILS] = given.reindex(after.index).fillna(after[STAR_DETAILS])
        changed = (after.ne(before) & after.notna()).any(axis=1).to_numpy()
        rows = after.reset_index()
        moved = after.ra.notna() & (after.ra.ne(before.ra) | after.dec.ne(before.dec))
        after = after.assign(moved=moved, old_ra=before.ra, old_dec=before.dec).reset_index()
        update_sources(self.db, rows[: len(old)][changed[: len(old)]][["id", *STAR_DETAILS]])
        bulk.insert(self.db, Source, rows[len(old) :])
        record_sources(self.workspace, self.db, tile, rows)
        self.report.new_sources += len(new)

        staged = np.append(arrivals.index, -1)
        after["staged"] = staged[pd.Index(arrivals.name).get_indexer(after.name)]
        batches = []
        for number, sources in after.sort_values("id").groupby("batch"):
            places = np.flatnonzero(sources.staged >= 0)
            if len(places) or sources.moved.any():
                kept = sources[["ra", "dec", "old_ra", "old_dec", "moved"]]
                batches.append(
                    _Batch(tile, number, kept, places, sources.staged.to_numpy()[places])
                )
        return batches

    def add_points(self, batch: _Batch, points: np.ndarray, paths: Sequence[Path]) -> None:
        points["star"] = batch.places[points["star"]]
        position = batch.sources.ra.to_numpy(), batch.sources.dec.to_numpy()
        moved = batch.sources[["old_ra", "old_dec"]].where(batch.sources.moved, axis=0).to_numpy()
        tables = []
        for band in BANDS:
            ids, old = read_curves(self.db, in_tile(batch.tile, batch.number), band)
            try:
                new = with_heliocentric_times(curves_of(points, band, len(ids)), *position)
                corrected = with_heliocentric_times(without_corrections(old, *moved.T), *position)
                curves = new.merged(corrected)
            except CarpynchoError as error:
                raise FileError(paths[0] if len(paths) == 1 else Path(batch.tile), error) from None
            if len(curves.hmjd) == len(corrected.hmjd):
                curves = corrected  # Repeats, perhaps with their times rounded another way.
            rows = curve_rows(ids, band, curves)
            self._replace(rows[_differs(curves, old)[curves.counts > 0]], band, old)
            self.report.new_points += len(curves.hmjd) - len(old.hmjd)
            self.report.awaiting_positions += int(
                np.sum(curves.sum(~is_heliocentric(curves.origin)) > 0)
            )
            tables.append(bulk.to_arrow(LightCurve, rows))
        key = batch_key(batch.number)
        result = commits.digest(*tables)
        commits.record(self.workspace, self.db, "curves", batch.tile, key, result)

    def _replace(self, rows: pd.DataFrame, band: str, old: Curves) -> None:
        if len(old.hmjd):
            chosen = LightCurve.source_id.in_(rows.source_id.tolist()) & (LightCurve.band == band)
            self.db.execute(sa.delete(LightCurve).where(chosen))
        bulk.insert(self.db, LightCurve, rows)


def _differs(new: Curves, old: Curves) -> np.ndarray:
    corrected = new.sum(new.origin) != old.sum(old.origin)
    return corrected | (new.counts != old.counts) | (new.sum(new.hmjd) != old.sum(old.hmjd))


def _log_files(db: sa.Connection, systems: dict[tuple[str, Path], str | None]) -> None:
    checksums = {path: checksum(path) for path in {path for _, path in systems}}
    for (tile, path), system in systems.items():
        row = {"tile_id": tile_id(tile), "name": path.name, "checksum": checksums[path]}
        earlier = sa.select(ImportedFile.time_system).where(
            ImportedFile.tile_id == tile_id(tile), ImportedFile.checksum == checksums[path]
        )
        if system and (other := set(db.scalars(earlier)) - {system, None}):
            raise FileError(
                path, f"its times went into {tile} as {other.pop()}; remove the tile first"
            )
        upsert(
            db,
            ImportedFile,
            row | {"time_system": system, "imported_at": now()},
            time_system=system,
        )
