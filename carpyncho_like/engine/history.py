"""The record of past runs."""

import platform
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from carpyncho_like import __version__
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Run, RunStep
from carpyncho_like.engine.runner import Summary
from carpyncho_like.engine.worker import Outcome, outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import OutageError

RUN_ID_LENGTH = 12


@dataclass(frozen=True)
class PastStep:
    """What one run did in one step. A run that found nothing to do has no step."""

    id: str
    started_at: datetime
    finished_at: datetime | None
    outcome: str | None
    host: str
    version: str
    step: str | None
    done: int | None
    failed: int | None
    seconds: float | None


@contextmanager
def recorded(workspace: Workspace, summary: Summary, keep_idle: bool) -> Iterator[None]:
    """Note the start of a run, and at its end what `summary` has gathered.

    A run that found nothing to do stays in the record only with `keep_idle`.
    """
    workspace.require_writable()
    run_id = uuid.uuid4().hex[:RUN_ID_LENGTH]
    row = {"id": run_id, "started_at": now(), "host": platform.node(), "version": __version__}
    with workspace.database.connect() as db:
        db.execute(sa.insert(Run).values(row))
    outcome = "stopped"
    try:
        yield
        outcome = "failed" if summary.failures else "done"
    except Exception as error:
        if isinstance(error, OutageError) or outage_cause(error):
            outcome = "outage"
        raise
    finally:
        # The database itself may be what gave out.
        with suppress(sa.exc.DBAPIError), workspace.database.connect() as db, transaction(db):
            if summary.outcomes or keep_idle:
                _note_end(db, run_id, outcome, summary)
            else:
                db.execute(sa.delete(Run).where(Run.id == run_id))


def _note_end(db: sa.Connection, run_id: str, outcome: str, summary: Summary) -> None:
    db.execute(sa.update(Run).where(Run.id == run_id).values(finished_at=now(), outcome=outcome))
    for step, units in summary.outcomes.items():
        row = {
            "run_id": run_id,
            "step": step,
            "done": units[Outcome.DONE],
            "failed": units[Outcome.FAILED],
            "seconds": round(summary.seconds[step], 3),
        }
        db.execute(sa.insert(RunStep).values(row))


def past_runs(workspace: Workspace, last: int) -> list[PastStep]:
    """The steps of the last runs, in the order in which they ran."""
    runs = sa.select(Run).order_by(Run.started_at.desc()).limit(last).subquery()
    query = sa.select(runs, RunStep.step, RunStep.done, RunStep.failed, RunStep.seconds)
    with workspace.database.connect() as db:
        rows = list(db.execute(query.outerjoin(RunStep, RunStep.run_id == runs.c.id)))
    places = {step.name: place for place, step in enumerate(workspace.pipeline.steps)}
    rows.sort(key=lambda row: (row.started_at, places.get(row.step, 0)))
    steps = []
    for row in rows:
        values = row._asdict()
        values["started_at"] = row.started_at.replace(microsecond=0)
        steps.append(PastStep(**values))
    return steps
