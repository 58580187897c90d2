"""A user's step in Corral's manner: a model, conditions, and a method for one source."""

import copy
from collections.abc import Iterable
from typing import Any, ClassVar

import sqlalchemy as sa

from carpyncho_like.catalog import related
from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models import Source, Tile
from carpyncho_like.catalog.user_tables import SourceModel
from carpyncho_like.engine.recorded import COORDINATES, GIVEN_TYPES, VERDICTS
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.worker import outage_cause
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError


class SourceStep(Step[None]):
    """Calls `process` on each source that meets the `conditions`, a batch to a unit.

    By default it is redone when anything about a batch's sources changes. Name less in `needs` to
    redo it less often. `self.job.workspace.settings` holds the settings.
    """

    model: ClassVar[type[SourceModel]]
    conditions: ClassVar[Iterable[sa.ColumnElement[bool]]] = ()
    needs = (
        COORDINATES,
        GIVEN_TYPES,
        VERDICTS,
        "tag",
        "curves",
        "features",
        "classify",
        "fit",
        "distance",
    )
    job: Job

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "model"):
            cls.tables = (cls.model,)

    def __init__(self) -> None:
        title = type(self).__name__
        model = getattr(self, "model", None)
        if not (isinstance(model, type) and issubclass(model, SourceModel)):
            raise CarpynchoError(f"{title} needs `model`, a subclass of SourceModel")
        if type(self).process is SourceStep.process:
            raise CarpynchoError(f"{title} has no method process(self, source)")
        if not isinstance(type(self).conditions, tuple | list):
            raise CarpynchoError(f"{title}.conditions must be a list")

    def process(self, source: Source) -> SourceModel | Iterable[SourceModel] | None:
        """An object of the model for this source, or several, or none."""
        raise NotImplementedError

    def signature(self, workspace: Workspace, db: sa.Connection) -> object:
        """A change of the conditions redoes the step, with no new version."""
        compiled = sa.and_(sa.true(), *self.conditions).compile()
        return super().signature(workspace, db), str(compiled), list(compiled.params.values())

    def compute(self, job: Job, inputs: None) -> Rows:
        """Objects load their relationships as `process` uses them, so the snapshot stays open."""
        # A copy, since the threads of a worker share one step.
        step = copy.copy(self)
        step.job = job
        rows = []
        with (
            job.workspace.database.connect() as db,
            snapshot(db),
            related.BatchingSession(db, autoflush=False) as session,
        ):
            for source in session.scalars(self._query(job)).all():
                rows += step._rows_of(source)
            if any(map(session.is_modified, session.dirty)):
                raise CarpynchoError("process may not change what it reads; return new objects")
        return {self.model: rows} if rows else {}

    def _query(self, job: Job) -> sa.Select[Any]:
        """Joins whichever tables the conditions speak of."""
        chosen = sa.select(Source.id).where(job.sources, *self.conditions)
        for table in sa.select(Source.id).where(*self.conditions).get_final_froms():
            if "source_id" in table.c:
                chosen = chosen.outerjoin(table, table.c.source_id == Source.id)
            elif table.description == Tile.__tablename__:
                chosen = chosen.join(Source.tile)
        return sa.select(Source).where(Source.id.in_(chosen.correlate(None))).order_by(Source.id)

    def _rows_of(self, source: Source) -> list[dict[str, object]]:
        try:
            answer = self.process(source)
            made = list(answer) if isinstance(answer, Iterable) else [answer]
        except Exception as error:
            if outage_cause(error):
                raise
            raise CarpynchoError(f"star {source.name}: {type(error).__name__}: {error}") from error
        rows = []
        for result in made:
            if isinstance(result, self.model):
                rows.append(result.values() | {"source_id": source.id})
            elif result is not None:
                raise CarpynchoError(f"process must return a {self.model.__name__}, or None")
        return rows
