"""The ORM's sessions: what a user may edit, and how an edit reaches the next run.

Before a flush, the session refuses changes to derived rows, and remembers each touched source as
it was. Before the commit, it compares, and records what has really changed.
"""

import getpass
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import ORMExecuteState, Session, SessionTransaction

from carpyncho_like.catalog.models import Base, LightCurve, Source, SourceEdit, Verdict
from carpyncho_like.catalog.models.base import as_table
from carpyncho_like.catalog.related import BatchingSession
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.repository.edits import EDITABLE, Originals

_OWN_ROWS = (Verdict.__tablename__, SourceEdit.__tablename__)
_OWN_COLLECTIONS = ("verdicts", "edits")
_WHAT_IS_EDITABLE = "you may edit a source's position, vs_type and magnitudes, and verdicts"
_REMEDIES = {
    Source.__tablename__: "sources come from `import` or a master",
    LightCurve.__tablename__: "curves come from pawprints, or from `import --replace`",
}


class WorkspaceSession(BatchingSession):
    """An ordinary session that also knows its workspace."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.database.session_engine())
        self.workspace = workspace
        self.originals = Originals()


def open_session(workspace: Workspace) -> Session:
    return WorkspaceSession(workspace)


@sa.event.listens_for(WorkspaceSession, "before_flush")
def _check_objects(session: WorkspaceSession, *_: object) -> None:
    sources: set[int] = set()
    for row in (*session.new, *session.deleted):
        _require_own_row(session, as_table(type(row)))
    for row in session.dirty:
        changed = [a.key for a in sa.inspect(row).attrs if a.history.has_changes()]
        if isinstance(row, Source):
            _require_editable([name for name in changed if name not in _OWN_COLLECTIONS])
            sources.update([row.id] if changed else [])
        elif changed:
            _require_own_row(session, as_table(type(row)))
    for row in (*session.new, *session.dirty, *session.deleted):
        if isinstance(row, Verdict):
            sources.add(_complete(session, row))
    _remember(session, sources)


@sa.event.listens_for(WorkspaceSession, "do_orm_execute")
def _check_statement(execution: ORMExecuteState) -> None:
    """The same rules hold for `insert`, `update` and `delete` statements."""
    if not (execution.is_insert or execution.is_update or execution.is_delete):
        return
    session: Any = execution.session
    statement: Any = execution.statement
    table = statement.table
    edits_sources = table.name == Source.__tablename__ and execution.is_update
    if not edits_sources:
        _require_own_row(session, table)
    if not (edits_sources or table.name == Verdict.__tablename__):
        return
    if execution.is_insert:
        raise CarpynchoError(
            "add verdicts as objects, which numbers them: session.add(Verdict(...))"
        )

    key = table.c.id if edits_sources else table.c.source_id
    given = execution.parameters or []
    rows: list[Any] = [given] if isinstance(given, dict) else list(given)
    if rows and all(key.name in row for row in rows):
        sources: Iterable[int] = [row[key.name] for row in rows]
    else:
        condition = sa.true() if statement.whereclause is None else statement.whereclause
        sources = [
            source for row in rows or [{}] for source in _matching(session, key, condition, row)
        ]
    _remember(session, sources)


@sa.event.listens_for(WorkspaceSession, "before_commit")
def _record_edits(session: WorkspaceSession) -> None:
    if not session.in_nested_transaction():
        session.flush()
        if session.originals:
            session.originals.record_changes(session.workspace, session.connection())


@sa.event.listens_for(WorkspaceSession, "after_transaction_end")
def _forget(session: WorkspaceSession, transaction: SessionTransaction) -> None:
    if transaction.parent is None:
        session.originals = Originals()


def _matching(session: Session, key: Any, condition: Any, values: Any) -> Iterable[int]:
    return session.scalars(sa.select(key).where(condition), values).all()


def _remember(session: WorkspaceSession, sources: Iterable[int]) -> None:
    if sources:
        session.workspace.require_writable()
        session.originals.remember(session.connection(), sources)


def _require_editable(columns: list[str]) -> None:
    for name in columns:
        if name not in EDITABLE:
            raise CarpynchoError(f"Source.{name} is the pipeline's to set; {_WHAT_IS_EDITABLE}")


def _require_own_row(session: WorkspaceSession, table: sa.Table) -> None:
    """A user's own table is theirs too, unless a step fills it."""
    if table.name in _OWN_ROWS:
        return
    for step in session.workspace.pipeline.steps:
        fills_it = table.name in (as_table(own).name for own in step.tables)
        if fills_it and table.name not in _REMEDIES:
            raise CarpynchoError(
                f"the rows of {table.name} are derived by the step {step.name}, and a run would "
                f"overwrite a change; {_WHAT_IS_EDITABLE}"
            )
    if table.name in Base.metadata.tables:
        remedy = _REMEDIES.get(table.name, "the commands keep them")
        raise CarpynchoError(f"the rows of {table.name} are derived: {remedy}; {_WHAT_IS_EDITABLE}")


def _complete(session: Session, verdict: Verdict) -> int:
    """Gives a new verdict its number and reviewer. Returns its source's id."""
    source = verdict.source_id if verdict.source is None else verdict.source.id
    if source is None or session.get(Source, source) is None:
        raise CarpynchoError("a verdict needs a source of the catalogue: Verdict(source=star, ...)")
    if verdict.reviewer is None:
        verdict.reviewer = getpass.getuser()
    if verdict.verdict is None and (verdict.subtype or verdict.var_type):
        verdict.verdict = "accepted"
    if verdict.number is None:
        stored = sa.select(sa.func.max(Verdict.number)).where(Verdict.source_id == source)
        numbered = session.info.setdefault("last_verdict", {})
        verdict.number = max(session.scalar(stored) or 0, numbered.get(source, 0)) + 1
        numbered[source] = verdict.number
    return source


@sa.event.listens_for(WorkspaceSession, "after_flush")
def _forget_numbers(session: WorkspaceSession, *_: object) -> None:
    session.info.pop("last_verdict", None)
