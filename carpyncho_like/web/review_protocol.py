"""What the page sends to `POST /stars/<id>`, and how that is stored."""

from dataclasses import replace
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel, Field, ValidationError

from carpyncho_like.catalog.views import catalog
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.verdicts import (
    Conflict,
    History,
    Judgement,
    read_histories,
    record,
    undo_verdict,
    version_of,
)

VERDICT_OF_ACTION = {"accept": "accepted", "reject": "rejected", "note": None}
REQUEST_ID_PATTERN = r"^[ -~]{1,100}$"


class VerdictRequest(BaseModel, strict=True):
    """Only `action` is required, and a type for `accept`. Any request may be sent twice."""

    action: Literal["accept", "reject", "note", "undo"]
    var_type: str | None = None
    subtype: str | None = None
    period: float | None = None
    note: str | None = None
    # Becomes the id of the judgement.
    request_id: str | None = Field(None, pattern=REQUEST_ID_PATTERN)
    # The ids of the star's judgements that the reviewer knew of. No other may be overruled.
    seen: list[str] | None = None
    # For `undo`: the id of the judgement to take back.
    undoes: str | None = None
    # The key came before the star had loaded, so what the request leaves out stays as it is.
    fill_in: bool = False

    @classmethod
    def parse(cls, body: bytes) -> Self:
        """Read a request from JSON, or say in one line what is wrong with it."""
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            problem = error.errors()[0]
            field = problem["loc"][0] if problem["loc"] else "the request"
            raise CarpynchoError(f"{field}: {problem['msg']}") from None


def judgement_id(judgement: Judgement | sa.Row) -> str:
    """Tells a judgement from the star's others. One that no page sent has no request id."""
    return judgement.request_id or judgement.reviewed_at.isoformat()


def carry_out(db: sa.Connection, source: int, reviewer: str, request: VerdictRequest) -> None:
    """Store the request, unless that has been done. Raises `Conflict` if another came first."""
    history = read_histories(db, [source])[source]
    if request.action == "undo":
        _undo(db, source, reviewer, request.undoes, history)
        return
    if request.request_id in [judgement_id(earlier) for earlier in history]:
        return
    if history and not _knew_of(history[-1], reviewer, request):
        raise Conflict(f"{history[-1].reviewer} has judged this star since you saw it")

    judgement = Judgement(
        VERDICT_OF_ACTION[request.action],
        note=request.note,
        reviewer=reviewer,
        request_id=request.request_id,
    )
    if request.action == "accept":
        judgement = replace(
            judgement, var_type=request.var_type, subtype=request.subtype, period=request.period
        )
    if request.fill_in:
        judgement = _filled_in(db, source, judgement, history)
    record(db, source, judgement, seen=None if request.seen is None else version_of(history))


def _knew_of(latest: Judgement, reviewer: str, request: VerdictRequest) -> bool:
    if request.seen is None or judgement_id(latest) in request.seen:
        return True
    return request.fill_in and latest.reviewer == reviewer


def _undo(
    db: sa.Connection, source: int, reviewer: str, target: str | None, history: History
) -> None:
    ids = [judgement_id(judgement) for judgement in history]
    if target is None:
        undo_verdict(db, source, reviewer)
    elif target in ids[:-1]:
        raise Conflict(f"{history[-1].reviewer} has judged this star since")
    elif target in ids:
        undo_verdict(db, source, reviewer, seen=version_of(history))


def _filled_in(db: sa.Connection, source: int, judgement: Judgement, history: History) -> Judgement:
    """Return the judgement with the note, period and type that the page would have sent."""
    standing = history[-1] if history else Judgement(None)
    if judgement.note is None:
        judgement = replace(judgement, note=standing.note)
    if judgement.verdict != "accepted":
        return judgement
    judgement = replace(judgement, period=judgement.period or standing.period)
    if judgement.var_type or judgement.subtype:
        return judgement
    types = sa.select(catalog.c.var_type, catalog.c.subtype)
    star = db.execute(types.where(catalog.c.source_id == source)).one()
    if star.subtype:
        return replace(judgement, subtype=star.subtype)
    if star.var_type:
        return replace(judgement, var_type=star.var_type)
    raise CarpynchoError("this star has no type; choose one")
