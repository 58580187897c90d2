"""Stores and undoes reviewers' verdicts. One on a star holds for all of its sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from functools import cache
from typing import NamedTuple, Self

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Candidate, KnownVariable, Source, Tile, Twin, Verdict
from carpyncho_like.catalog.queries import ANY_TILE, latest_verdicts
from carpyncho_like.engine.ledger import batch_key, lock_tile
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.var_types import RRAB, RRC, VAR_TYPES

# The type of each subtype of RR Lyrae.
TYPE_OF_SUBTYPE = {"RRab": RRAB, "RRc": RRC, "RRd": RRC}
MAX_NOTE_CHARACTERS = 2000
PERIOD_RANGE_DAYS = 0.01, 10_000
_OF_THE_VERDICT = ("verdict", "var_type", "subtype", "period")


class Conflict(CarpynchoError):
    """Someone has judged the star since the reviewer last saw it."""


@dataclass(frozen=True)
class Judgement:
    """What a reviewer has said, apart from the source that it is stored under.

    With no `verdict`, it is a note alone. An RR Lyrae needs only one of `var_type` and `subtype`.
    `request_id` tells a judgement that is sent twice from two that are alike.
    """

    verdict: str | None
    var_type: str | None = None
    subtype: str | None = None
    period: float | None = None
    note: str | None = None
    reviewer: str = ""
    reviewed_at: datetime = field(default_factory=now, compare=False)
    request_id: str | None = field(default=None, compare=False)

    def completed(self) -> Self:
        """With both the type and the subtype of an RR Lyrae."""
        var_type = self.var_type or TYPE_OF_SUBTYPE.get(self.subtype or "")
        subtype = self.subtype
        if subtype is None and var_type in (RRAB, RRC):
            subtype = var_type.removeprefix("RRLyr-")
        return replace(self, var_type=var_type, subtype=subtype, note=self.note or None)

    def check(self) -> None:
        """Refuse a judgement that makes no sense."""
        whole = self.completed()
        subtype_agrees = TYPE_OF_SUBTYPE.get(whole.subtype or "") == whole.var_type
        has_type = whole.var_type in VAR_TYPES and (whole.subtype is None or subtype_agrees)
        has_no_values = (whole.var_type, whole.subtype, whole.period) == (None, None, None)
        is_acceptance = self.verdict == "accepted" and has_type
        if not (is_acceptance or (self.verdict in ("rejected", None) and has_no_values)):
            raise CarpynchoError(
                f"a verdict is 'accepted', with a subtype of {', '.join(TYPE_OF_SUBTYPE)} or a "
                f"type of {', '.join(VAR_TYPES)}; or 'rejected', with no type or period"
            )
        shortest, longest = PERIOD_RANGE_DAYS
        if self.period is not None and not shortest < self.period < longest:
            raise CarpynchoError(f"a period is from {shortest} to {longest:,} days")
        if self.note and (len(self.note) > MAX_NOTE_CHARACTERS or "\0" in self.note):
            raise CarpynchoError(f"a note is text of {MAX_NOTE_CHARACTERS} characters at most")


# A source's judgements, the oldest first.
History = list[Judgement]


class FitRequest(NamedTuple):
    """A verdict as the fit takes it: the type as a catalogue would spell it, and any period."""

    source_id: int
    stated_type: str
    period: float | None


def version_of(history: History) -> str:
    """A text that changes whenever a star's history does."""
    return f"{len(history)} {history[-1].reviewed_at.isoformat()}" if history else "0"


def record(db: sa.Connection, source: int, judgement: Judgement, seen: str | None = None) -> None:
    """Add a judgement to a star's history. A note alone keeps the verdict that stands.

    `seen` is the version of the history that the reviewer saw, if it must still be that.
    """
    judgement = judgement.completed()
    judgement.check()
    with transaction(db):
        lock_stars(db, [source])
        history = read_histories(db, [source])[source]
        stored_requests = {earlier.request_id for earlier in history}
        if judgement.request_id and judgement.request_id in stored_requests:
            return
        _require_unchanged(history, seen)
        if judgement.verdict is None and history:
            standing = {name: getattr(history[-1], name) for name in _OF_THE_VERDICT}
            judgement = replace(judgement, **standing)
        for each in (source, *_twins(db, source)):
            _append(db, each, [judgement])


def undo_verdict(
    db: sa.Connection, source: int, reviewer: str | None = None, seen: str | None = None
) -> None:
    """Take back the star's latest judgement. If `reviewer` is given, it must be theirs."""
    with transaction(db):
        lock_stars(db, [source])
        history = read_histories(db, [source])[source]
        _require_unchanged(history, seen)
        if history and reviewer not in (None, history[-1].reviewer):
            raise Conflict(f"the latest verdict on this star is by {history[-1].reviewer}")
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
        values = {each.name: getattr(row, each.name) for each in fields(Judgement)}
        histories[row.source_id].append(Judgement(**values).completed())
    return histories


def verdicts_for_fits(db: sa.Connection, tile: str) -> dict[str, list[FitRequest]]:
    """By batch, the verdicts that may change a fit.

    One that only confirms the classifier and any catalogue causes no work.
    """
    requests = defaultdict(list)
    for row in db.execute(_verdicts_for_fits(), {"tile": tile}):
        request = FitRequest(row.source_id, row.subtype or row.var_type, row.period)
        requests[batch_key(row.batch)].append(request)
    return requests


@cache
def _verdicts_for_fits() -> sa.Executable:
    stated_type = sa.func.coalesce("RRLyr-" + Verdict.subtype, Verdict.var_type)
    classifier_agrees = sa.exists().where(
        Candidate.source_id == Verdict.source_id, Candidate.var_type == stated_type
    )
    catalogue_may_differ = sa.exists().where(
        KnownVariable.source_id == Verdict.source_id,
        KnownVariable.is_best,
        KnownVariable.vs_type.not_in([sa.func.coalesce(Verdict.subtype, ""), stated_type]),
    )
    return latest_verdicts(ANY_TILE).where(
        Verdict.verdict == "accepted",
        ~classifier_agrees | catalogue_may_differ | Verdict.period.is_not(None),
    )


def lock_stars(db: sa.Connection, sources: Sequence[int]) -> None:
    """Locks the tiles of these sources and their twins, which makes the next run look at them."""
    twins = sa.select(Twin.twin_id).where(Twin.source_id.in_(sources))
    tiles = sa.select(Tile.name).join(Source).distinct()
    names = {
        name for ids in (sources, twins) for name in db.scalars(tiles.where(Source.id.in_(ids)))
    }
    for name in sorted(names):
        lock_tile(db, name)


def _require_unchanged(history: History, seen: str | None) -> None:
    if seen is not None and seen != version_of(history):
        raise Conflict("the verdicts on this star have changed since you saw it")


def _twins(db: sa.Connection, source: int) -> list[int]:
    present = sa.select(Source.id).join(Twin, Twin.twin_id == Source.id)
    return list(db.scalars(present.where(Twin.source_id == source)))


def _append(db: sa.Connection, source: int, history: History) -> None:
    for number, judgement in enumerate(history, _last_number(db, source) + 1):
        db.execute(sa.insert(Verdict).values(source_id=source, number=number, **asdict(judgement)))


def _last_number(db: sa.Connection, source: int) -> int:
    return db.scalar(sa.select(sa.func.max(Verdict.number)).where(Verdict.source_id == source)) or 0
