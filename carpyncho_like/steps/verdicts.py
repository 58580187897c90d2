"""Stores and undoes reviewers' verdicts. One on a star holds for its sources in other tiles too."""

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.results import Twin, Verdict
from carpyncho_like.catalog.survey import Source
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
        for each in _with_twins(db, source):
            row = {
                "source_id": each,
                "number": _count(db, each) + 1,
                "reviewer": reviewer,
                "reviewed_at": now(),
            }
            db.execute(sa.insert(Verdict).values(row | verdict))


def undo_verdict(db: sa.Connection, source: int) -> None:
    with transaction(db):
        for each in _with_twins(db, source):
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


def _with_twins(db: sa.Connection, source: int) -> list[int]:
    twins = (
        sa.select(Source.id).join(Twin, Twin.twin_id == Source.id).where(Twin.source_id == source)
    )
    return [source, *db.scalars(twins)]


def _count(db: sa.Connection, source: int) -> int:
    return db.scalar(sa.select(sa.func.max(Verdict.number)).where(Verdict.source_id == source)) or 0
