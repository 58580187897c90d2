"""The record of past runs."""

import platform
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from carpyncho_like import __version__
from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import Run, RunStep
from carpyncho_like.engine.runner import Summary
from carpyncho_like.engine.worker import Outcome, outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import OutageError


@contextmanager
def recorded(workspace: Workspace, summary: Summary, keep_idle: bool) -> Iterator[None]:
    """Notes the start of the block, and at its end what `summary` has gathered."""
    workspace.require_writable()
    run, outcome = uuid.uuid4().hex[:12], "stopped"
    row = {"id": run, "started_at": now(), "host": platform.node(), "version": __version__}
    with workspace.database.connect() as db:
        db.execute(sa.insert(Run).values(row))
    try:
        yield
        outcome = "failed" if summary.failures else "done"
    except Exception as error:
        outcome = "outage" if isinstance(error, OutageError) or outage_cause(error) else outcome
        raise
    finally:
        # The database itself may be what gave out.
        with suppress(sa.exc.DBAPIError), workspace.database.connect() as db, transaction(db):
            db.execute(
                sa.update(Run).where(Run.id == run).values(finished_at=now(), outcome=outcome)
            )
            for step, units in summary.outcomes.items():
                counts = {"done": units[Outcome.DONE], "failed": units[Outcome.FAILED]}
                seconds = round(summary.seconds[step], 3)
                db.execute(
                    sa.insert(RunStep).values(run_id=run, step=step, seconds=seconds, **counts)
                )
            if not (summary.outcomes or keep_idle):
                db.execute(sa.delete(Run).where(Run.id == run))


def past_runs(workspace: Workspace, last: int) -> list[dict[str, Any]]:
    """A row for each step of each of the last runs, in order."""
    runs = sa.select(Run).order_by(Run.started_at.desc()).limit(last).subquery()
    steps = RunStep.step, RunStep.done, RunStep.failed, RunStep.seconds
    query = sa.select(runs, *steps).outerjoin(RunStep, RunStep.run_id == runs.c.id)
    order = {step.name: place for place, step in enumerate(workspace.pipeline.steps)}
    with workspace.database.connect() as db:
        rows = sorted(db.execute(query), key=lambda row: (row.started_at, order.get(row.step, 0)))
    return [row._asdict() | {"started_at": row.started_at.replace(microsecond=0)} for row in rows]
