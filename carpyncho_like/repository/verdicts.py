"""Stores and undoes reviewers' verdicts. One on a star holds for all of its sources."""

from collections import defaultdict

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Candidate, Source, Tile, Twin, Verdict
from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_id
from carpyncho_like.engine.ledger import batch_key, lock_tile
from carpyncho_like.errors import CarpynchoError

SUBTYPES = ("RRab", "RRc", "RRd")
MAX_NOTE_CHARACTERS = 2000


def give_verdict(
    db: sa.Connection, source: int, reviewer: str, subtype: str | None, note: str
) -> None:
    """With a subtype it accepts the source, and with none it rejects it."""
    if subtype not in (None, *SUBTYPES) or len(note) > MAX_NOTE_CHARACTERS or "\0" in note:
        raise CarpynchoError(
            f"a subtype is one of {SUBTYPES}; a note has {MAX_NOTE_CHARACTERS} characters at most"
        )
    verdict = {
        "verdict": "accepted" if subtype else "rejected",
        "subtype": subtype,
        "note": note or None,
    }
    with transaction(db):
        for each in _lock_star(db, source):
            row = {
                "source_id": each,
                "number": _count(db, each) + 1,
                "reviewer": reviewer,
                "reviewed_at": now(),
            }
            db.execute(sa.insert(Verdict).values(row | verdict))


def undo_verdict(db: sa.Connection, source: int) -> None:
    with transaction(db):
        for each in _lock_star(db, source):
            db.execute(
                sa.delete(Verdict).where(
                    Verdict.source_id == each, Verdict.number == _count(db, each)
                )
            )


def inherit_verdicts(db: sa.Connection, sources: sa.ColumnElement[bool]) -> None:
    """Give those of these sources that have no verdict the ones on their twins."""
    theirs = sa.select(Twin.source_id.label("heir"), Verdict.__table__).select_from(Verdict)
    theirs = theirs.join(Twin, Twin.twin_id == Verdict.source_id).join(
        Source, Source.id == Twin.source_id
    )
    rows = {(row.heir, row.number): row._asdict() for row in db.execute(theirs.where(sources))}
    for row in [row for (heir, _), row in rows.items() if _count(db, heir) == 0]:
        row["source_id"] = row.pop("heir")
        db.execute(sa.insert(Verdict).values(row))


def rrab_by_verdict_alone(db: sa.Connection, tile: str) -> dict[str, list[int]]:
    """By batch, the sources accepted as RRab that the classifier does not pass.

    Every candidate is fitted in any case, so these are the only verdicts that change a fit.
    """
    later = Verdict.__table__.alias()
    is_overruled = sa.exists().where(
        later.c.source_id == Verdict.source_id, later.c.number > Verdict.number
    )
    passes = sa.exists().where(Candidate.source_id == Verdict.source_id, Candidate.is_candidate)
    batch = sa.select(Source.batch).where(Source.id == Verdict.source_id).scalar_subquery()
    # Told by their ids, so that the few verdicts are searched and not the many sources.
    first_id = sa.cast(tile_id(tile), sa.BigInteger) * SOURCES_PER_TILE
    of_tile = Verdict.source_id.between(first_id, first_id + (SOURCES_PER_TILE - 1))
    query = sa.select(batch, Verdict.source_id).where(
        of_tile, Verdict.subtype == "RRab", ~is_overruled, ~passes
    )
    sources = defaultdict(list)
    for number, source in db.execute(query.order_by(Verdict.source_id)):
        sources[batch_key(number)].append(source)
    return sources


def _lock_star(db: sa.Connection, source: int) -> list[int]:
    """The source and its twins. Their tiles are locked, which makes the next run look at them."""
    twins = (
        sa.select(Source.id).join(Twin, Twin.twin_id == Source.id).where(Twin.source_id == source)
    )
    sources = [source, *db.scalars(twins)]
    tiles = db.scalars(sa.select(Tile.name).join(Source).where(Source.id.in_(sources)))
    for tile in sorted(set(tiles)):
        lock_tile(db, tile)
    return sources


def _count(db: sa.Connection, source: int) -> int:
    return db.scalar(sa.select(sa.func.max(Verdict.number)).where(Verdict.source_id == source)) or 0
