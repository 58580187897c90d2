"""Stores and undoes reviewers' verdicts. One on a star holds for all of its sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Candidate, KnownVariable, Source, Tile, Twin, Verdict
from carpyncho_like.catalog.queries import latest_verdicts
from carpyncho_like.engine.ledger import batch_key, lock_tile
from carpyncho_like.errors import CarpynchoError

SUBTYPES = ("RRab", "RRc", "RRd")
MAX_NOTE_CHARACTERS = 2000


@dataclass(frozen=True)
class Judgement:
    """What a reviewer has said, apart from the source that it is stored under."""

    verdict: str
    subtype: str | None
    note: str | None
    reviewer: str
    reviewed_at: datetime = field(compare=False)

    def check(self) -> None:
        is_acceptance = self.verdict == "accepted" and self.subtype in SUBTYPES
        is_rejection = self.verdict == "rejected" and self.subtype is None
        if not (is_acceptance or is_rejection):
            raise CarpynchoError(
                f"a verdict is 'accepted', with a subtype of {', '.join(SUBTYPES)}, "
                "or 'rejected', with none"
            )
        if self.note and (len(self.note) > MAX_NOTE_CHARACTERS or "\0" in self.note):
            raise CarpynchoError(f"a note is text of {MAX_NOTE_CHARACTERS} characters at most")


# A source's judgements, the oldest first.
History = list[Judgement]


def give_verdict(
    db: sa.Connection, source: int, reviewer: str, subtype: str | None, note: str
) -> None:
    """With a subtype it accepts the source, and with none it rejects it."""
    verdict = "accepted" if subtype else "rejected"
    judgement = Judgement(verdict, subtype, note or None, reviewer, now())
    judgement.check()
    with transaction(db):
        lock_stars(db, [source])
        for each in (source, *_twins(db, source)):
            _append(db, each, [judgement])


def undo_verdict(db: sa.Connection, source: int) -> None:
    """Takes back the star's latest verdict."""
    with transaction(db):
        lock_stars(db, [source])
        for each in (source, *_twins(db, source)):
            latest = (Verdict.source_id == each) & (Verdict.number == _last_number(db, each))
            db.execute(sa.delete(Verdict).where(latest))


def inherit_verdicts(db: sa.Connection, sources: sa.ColumnElement[bool]) -> None:
    """Give those of these sources that have no verdict the ones on their twins."""
    pairs = sa.select(Twin.source_id, Twin.twin_id).join(Source).where(sources)
    reviewed = pairs.where(Twin.twin_id.in_(sa.select(Verdict.source_id)))
    for heir, twin in db.execute(reviewed.order_by(Twin.source_id, Twin.twin_id)).all():
        if _last_number(db, heir) == 0:
            _append(db, heir, read_histories(db, [twin])[twin])


def settle_edits(db: sa.Connection, before: Mapping[int, History]) -> None:
    """Check the verdicts that a session has changed, and give them to the sources' twins."""
    after = read_histories(db, list(before))
    for source, history in after.items():
        if history == before[source]:
            continue
        for judgement in history:
            judgement.check()
        for twin, theirs in read_histories(db, _twins(db, source)).items():
            if theirs == before[source]:
                db.execute(sa.delete(Verdict).where(Verdict.source_id == twin))
                _append(db, twin, history)
            elif history and theirs[-1:] != history[-1:]:  # Its own earlier verdicts stay.
                _append(db, twin, history[-1:])


def read_histories(db: sa.Connection, sources: Sequence[int]) -> dict[int, History]:
    histories: dict[int, History] = {source: [] for source in sources}
    query = sa.select(Verdict).where(Verdict.source_id.in_(sources)).order_by(Verdict.number)
    for row in db.execute(query):
        judgement = Judgement(row.verdict, row.subtype, row.note, row.reviewer, row.reviewed_at)
        histories[row.source_id].append(judgement)
    return histories


def verdicts_for_fits(db: sa.Connection, tile: str) -> dict[str, list[tuple[int, str]]]:
    """By batch, each source whose verdict may change its fit, with the type that was accepted.

    One that only confirms the classifier and any catalogue causes no work.
    """
    accepted_type = "RRLyr-" + Verdict.subtype
    classifier_agrees = sa.exists().where(
        Candidate.source_id == Verdict.source_id, Candidate.var_type == accepted_type
    )
    catalogue_may_differ = sa.exists().where(
        KnownVariable.source_id == Verdict.source_id,
        KnownVariable.is_best,
        KnownVariable.vs_type.not_in([Verdict.subtype, accepted_type]),
    )
    query = latest_verdicts(tile).where(
        Verdict.subtype.is_not(None), ~classifier_agrees | catalogue_may_differ
    )
    sources = defaultdict(list)
    for row in db.execute(query):
        sources[batch_key(row.batch)].append((row.source_id, row.subtype))
    return sources


def lock_stars(db: sa.Connection, sources: Sequence[int]) -> None:
    """Locks the tiles of these sources and their twins, which makes the next run look at them."""
    twins = sa.select(Twin.twin_id).where(Twin.source_id.in_(sources))
    tiles = sa.select(Tile.name).join(Source).distinct()
    names = {
        name for ids in (sources, twins) for name in db.scalars(tiles.where(Source.id.in_(ids)))
    }
    for name in sorted(names):
        lock_tile(db, name)


def _twins(db: sa.Connection, source: int) -> list[int]:
    present = sa.select(Source.id).join(Twin, Twin.twin_id == Source.id)
    return list(db.scalars(present.where(Twin.source_id == source)))


def _append(db: sa.Connection, source: int, history: History) -> None:
    for number, judgement in enumerate(history, _last_number(db, source) + 1):
        db.execute(sa.insert(Verdict).values(source_id=source, number=number, **asdict(judgement)))


def _last_number(db: sa.Connection, source: int) -> int:
    return db.scalar(sa.select(sa.func.max(Verdict.number)).where(Verdict.source_id == source)) or 0
