"""Finds the mistakes in a user's own steps, loaders and alerts, and names their cause."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.models.base import Base, TableLike, as_table
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.step import Job, Loader, Step
from carpyncho_like.errors import CarpynchoError

if TYPE_CHECKING:
    import pyarrow as pa


def check_class(part: Step | Alert) -> None:
    is_alert = isinstance(part, Alert)
    title = type(part).__name__
    for attribute in ("name", "query") if is_alert else ("name",):
        text = getattr(part, attribute, None)
        if not (isinstance(text, str) and text):
            raise CarpynchoError(f'{title} has no {attribute}; give it {attribute} = "..."')
    for attribute in ("to",) if is_alert else ("needs", "settings", "tables"):
        if not isinstance(getattr(part, attribute), tuple | list):
            raise CarpynchoError(
                f"{title}.{attribute} must be a tuple; for one item, write {attribute} = (item,)"
            )
    if isinstance(part, Step):
        _check_step(part, title)


def _check_step(step: Step, title: str) -> None:
    for name in step.needs:
        if not isinstance(name, str):
            raise CarpynchoError(f"{title}.needs takes the names of steps, not {name!r}")
    if step.shared and step.per_batch:
        raise CarpynchoError(f"{title} is shared, and so has no batches; set per_batch = False")
    if type(step).compute is Step.compute:
        raise CarpynchoError(f"{title} has no method compute(self, job, inputs)")
    is_loader = isinstance(step, Loader)
    reads_nothing = getattr(type(step), "load", None) is Loader.load
    if reads_nothing and type(step).compute is Loader.compute:
        raise CarpynchoError(f"{title} has no method load(self, job, path)")
    maker = "file_table" if is_loader else "source_table"
    # The columns by which the inherited `clear` tells a unit's rows.
    owners = {"file"} if is_loader else {"source_id", "tile_id"}
    clears_itself = type(step).clear not in (Step.clear, Loader.clear)
    for table in step.tables:
        is_table = isinstance(table, sa.Table) or hasattr(table, "__table__")
        if not (is_table and (clears_itself or owners & set(as_table(table).c.keys()))):
            raise CarpynchoError(f"{title}.tables takes tables made with {maker}(...)")


def check_answer(step: Step, answer: object) -> None:
    """What `compute` returned must be rows for the step's own tables."""
    if not isinstance(answer, Mapping) or any(isinstance(table, str) for table in answer):
        raise CarpynchoError("compute must return {table: rows}, with tables from `tables`")
    listed = {as_table(table).name for table in step.tables}
    for table in map(as_table, answer):
        if _is_users(table) and table.name not in listed:
            raise CarpynchoError(f"add {table.name} to `tables`, or its old rows would pile up")


def check_sources(job: Job, db: sa.Connection, table: TableLike, rows: "pa.Table") -> None:
    """A source may have several rows, but they must be of the unit, and not a cartesian product."""
    table = as_table(table)
    is_of_sources = "source_id" in table.c and not (isinstance(job.step, Loader) or job.step.shared)
    if not (_is_users(table) and is_of_sources and len(rows)):
        return
    if "source_id" not in rows.column_names or rows["source_id"].null_count:
        raise CarpynchoError(f"every row for {table.name} needs a source_id")
    own = set(db.scalars(sa.select(Source.id).where(job.sources)))
    remedy = "join `source` in the query, and keep to `job.sources`"
    # A table that is not joined to `source` comes once for each of the unit's sources.
    copies = math.gcd(*rows.to_pandas().value_counts(dropna=False))
    if len(own) > 1 and copies % len(own) == 0:
        raise CarpynchoError(
            f"the {len(rows):,} rows for {table.name} repeat for each of the unit's {len(own):,} "
            f"sources, as in a cartesian product; {remedy}"
        )
    strangers = set(rows["source_id"].to_pylist()) - own
    if strangers:
        raise CarpynchoError(
            f"the rows for {table.name} hold {len(strangers):,} sources outside the unit, "
            f"such as {min(strangers)}; {remedy}"
        )


def _is_users(table: sa.Table) -> bool:
    return table.metadata is not Base.metadata
