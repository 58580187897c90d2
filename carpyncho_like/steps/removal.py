"""Takes things out of the catalogue."""

import sqlalchemy as sa

from carpyncho_like.catalog.bookkeeping import Failure, Unit
from carpyncho_like.catalog.database import transaction
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.catalog.survey import Tile
from carpyncho_like.engine.ledger import lock_tile
from carpyncho_like.engine.store import sweep
from carpyncho_like.engine.workspace import Workspace


def remove_tile(workspace: Workspace, tile: str) -> None:
    with workspace.database.connect() as db:
        with transaction(db):
            tile_names(db, [tile])
            lock_tile(db, tile)
            db.execute(sa.delete(Tile).where(Tile.name == tile))
            db.execute(sa.delete(Unit).where(Unit.tile == tile))
            db.execute(sa.delete(Failure).where(Failure.tile == tile))
        sweep(workspace, db, tile)
