"""What steps and operations may ask of the engine's records of units, so that none needs SQL."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.models import Failure, Unit
from carpyncho_like.engine.ledger import WHOLE_TILE


@dataclass(frozen=True)
class UnitName:
    """What tells one unit of work from all others."""

    tile: str
    step: str
    key: str


def finished_keys(db: sa.Connection, step: str) -> set[str]:
    """Return the keys of a step's finished units, of all tiles."""
    return set(db.scalars(sa.select(Unit.key).where(Unit.step == step)))


def attempted_units(db: sa.Connection, steps: Collection[str]) -> list[UnitName]:
    """List the units of these steps that have finished or failed."""
    finished = sa.select(Unit.tile, Unit.step, Unit.key).where(Unit.step.in_(steps))
    failed = sa.select(Failure.tile, Failure.step, Failure.key).where(Failure.step.in_(steps))
    return [UnitName(row.tile, row.step, row.key) for row in db.execute(finished.union(failed))]


def digest_of_tile(step: str, tile: sa.SQLColumnExpression[str]) -> sa.ScalarSelect[str]:
    """Return, as a column, the digest of a tile's result for a step that works on whole tiles."""
    of_tile = (Unit.tile == tile) & (Unit.step == step) & (Unit.key == WHOLE_TILE)
    return sa.select(Unit.digest).where(of_tile).scalar_subquery()


def forget_unit(db: sa.Connection, unit: UnitName) -> None:
    """Forget that a unit has finished, so that the next run does it again. Lock its tile first."""
    db.execute(sa.delete(Unit).filter_by(tile=unit.tile, step=unit.step, key=unit.key))


def forget_tile(db: sa.Connection, tile: str) -> None:
    """Forget all of a tile's units, finished or failed. Lock the tile first."""
    db.execute(sa.delete(Unit).where(Unit.tile == tile))
    db.execute(sa.delete(Failure).where(Failure.tile == tile))
