"""The state of a workspace, as `status` shows it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import (
    Candidate,
    Failure,
    Pawprint,
    SkippedFile,
    Source,
    Tile,
    Twin,
    Unit,
    ZeroPoint,
)
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.status import unit_counts
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.exposures import repeated_pawprints, unused_zero_points

STATES = ("done", "pending", "failed")


def overview(workspace: Workspace) -> dict[str, Any]:
    with workspace.database.connect() as db:
        units = unit_counts(workspace, db)
        count = sa.select(sa.func.count()).where(Source.tile_id == Tile.id).scalar_subquery()
        sources = dict(db.execute(sa.select(Tile.name, count)).all())
        candidates = _candidates(db)
        loaded = sa.select(Tile.name, sa.func.count()).join(Pawprint).group_by(Tile.name)
        pawprints = dict(db.execute(loaded).all())
        failures = db.execute(sa.select(Failure).order_by(Failure.tile, Failure.step, Failure.key))
        tiles: list[dict[str, Any]] = [
            {
                "tile": name or "(shared)",
                "pawprints": pawprints.get(name, 0),
                "sources": sources.get(name, 0),
                "candidates": candidates[name],
                **{s: sum(step[s] for step in units.get(name, {}).values()) for s in STATES},
                "steps": units.get(name, {}),
            }
            for name in sorted({*units, *sources})
        ]
        totals = {state: sum(tile[state] for tile in tiles) for state in STATES}
        hints = ["work is pending: run `carpyncho-like run`"] if totals["pending"] else []
        hints += [
            f"{name} has no master; put one in input/{name}/, or run `carpyncho-like master {name}`"
            for name, steps in units.items()
            if "pawprints" in steps and "master" not in steps
        ]
        hints += [*_unread_inputs(workspace), *_repeated_exposures(db, list(pawprints))]
        hints += [*_unused_zero_points(workspace, db), *_unused_known_types(workspace, db)]
        skipped = [row._asdict() for row in db.execute(sa.select(SkippedFile))]
        return (
            totals
            | {"skipped": skipped}
            | {
                "tiles": tiles,
                "failures": [f._asdict() for f in failures],
                "hints": hints,
            }
        )


def _candidates(db: sa.Connection) -> Counter[str]:
    """By tile, each star once. Only a source with a twin needs the view's slow `is_primary`."""
    passing = sa.text("is_candidate")
    found = sa.select(Tile.name, sa.func.count()).join(Source).join(Candidate).where(passing)
    repeats = sa.select(catalog.c.tile, sa.func.count()).where(
        catalog.c.source_id.in_(sa.select(Twin.source_id)), passing, ~catalog.c.is_primary
    )
    counts = found.group_by(Tile.name), repeats.group_by(catalog.c.tile)
    every, repeated = (Counter(dict(db.execute(query).all())) for query in counts)
    return every - repeated


def _unread_inputs(workspace: Workspace) -> Iterator[str]:
    loose = [path for path in workspace.input.glob("[!.]*") if path.is_file()]
    folders = ("known", "extinction", "*/pawprints")
    nested = [path for folder in folders for path in workspace.input.glob(f"{folder}/[!.]*/")]
    for path in sorted(loose + nested):
        if not path.name.lower().startswith("readme"):
            yield (
                f"{path.relative_to(workspace.root)} is not read; files go right into "
                "input/<tile>/, its pawprints/, input/known/ or input/extinction/"
            )


def _repeated_exposures(db: sa.Connection, tiles: list[str]) -> Iterator[str]:
    for tile in sorted(tiles):
        for repeat, counted in repeated_pawprints(db, tile).items():
            yield f"{tile}: {repeat} is the same exposure as {counted}, and is left out"


def _unused_zero_points(workspace: Workspace, db: sa.Connection) -> Iterator[str]:
    for tile, file in sorted(db.execute(sa.select(ZeroPoint.tile, ZeroPoint.file).distinct())):
        if note := unused_zero_points(workspace, db, tile, file):
            yield f"{tile}/zero_points/{file}: {note}"


def _unused_known_types(workspace: Workspace, db: sa.Connection) -> Iterator[str]:
    loaded = set(db.scalars(sa.select(Unit.key).where(Unit.step == "known")))
    for name in sorted(workspace.settings.KNOWN_TYPES.keys() - loaded):
        yield f"KNOWN_TYPES names {name}, but no file of that name is loaded from input/known/"
