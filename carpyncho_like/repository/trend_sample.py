"""Reads the stars from which a tile's cadence groups and trends are found."""

import sqlalchemy as sa

from carpyncho_like.catalog.models import LightCurve, Source, Tile
from carpyncho_like.catalog.queries import ANY_TILE, in_tile
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.periods.groups import MIN_STARS_PER_GROUP
from carpyncho_like.science.periods.sampling import STARS_READ, sample_of_batches

_IMPORTED_TILE = sa.select(Tile.id).where(Tile.name == ANY_TILE, Tile.imported).scalar_subquery()
_IMPORTED_BATCHES = (
    sa.select(Source.batch, sa.func.count().label("stars"))
    .where(Source.tile_id == _IMPORTED_TILE)
    .group_by(Source.batch)
)
_NO_STARS = Curves.from_points([], [], [], [], stars=0)


def read_sample(db: sa.Connection, tile: str, min_points: int) -> Curves:
    """The tile's sample of Ks curves, which is the same however the stars came in."""
    batches = db.execute(_IMPORTED_BATCHES, {"tile": tile}).all()
    if batches and sum(row.stars for row in batches) < MIN_STARS_PER_GROUP:
        return _NO_STARS
    if batches:
        # Imported curves may be of any fields, so each must be seen.
        parts = [in_tile(tile, row.batch) for row in batches]
    else:
        # The survey's own tile is one field, and its stars of lowest rank are the sample.
        lowest = db.scalars(
            sa.select(sa.func.min(Source.id))
            .join(LightCurve)
            .where(in_tile(tile, None), LightCurve.band == "Ks", LightCurve.n_points >= min_points)
            .group_by(LightCurve.sample_rank)
            .order_by(LightCurve.sample_rank)
            .limit(STARS_READ)
        )
        parts = [Source.id.in_(list(lowest))]
    return sample_of_batches((read_curves(db, part).curves for part in parts), min_points)
