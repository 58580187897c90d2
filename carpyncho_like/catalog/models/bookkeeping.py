"""Tables of what has been done. A tile named '' stands for the workspace as a whole."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, relationship

from carpyncho_like.catalog.models.base import Base, Id, column, key, owned


class Unit(Base):
    """A finished unit of work."""

    __tablename__ = "unit"

    tile: Mapped[str] = key("Name of the tile")
    step: Mapped[str] = key("The loader or step")
    key: Mapped[str] = key("The file or batch, or '' for a whole tile")
    fingerprint: Mapped[str | None] = column("Hash of its inputs; NULL if a command stored it")
    digest: Mapped[str] = column("Hash of its result")


class Failure(Base):
    """A unit that failed. It is tried again when its inputs change, or on `retry`."""

    __tablename__ = "failure"
    shown = ("message",)

    tile: Mapped[str] = key("Name of the tile")
    step: Mapped[str] = key("The loader or step")
    key: Mapped[str] = key("The file or batch, or '' for a whole tile")
    fingerprint: Mapped[str] = column("Hash of the inputs that it failed on")
    message: Mapped[str] = column("The cause")
    traceback: Mapped[str] = column("Where it failed")
    failed_at: Mapped[datetime] = column("When, in UTC")


class Revision(Base):
    """Counts a tile's commits, so that a run can pass over a tile where nothing has changed."""

    __tablename__ = "revision"

    tile: Mapped[str] = key("Name of the tile")
    number: Mapped[int] = column("Commits so far", Id)
    settled: Mapped[str | None] = column("Hash of the state in which nothing was last pending")


class StoredModel(Base):
    """A model in `store/models/`. Where none of a kind is in use, the bundled one is."""

    __tablename__ = "model"
    shown = ("kind", "in_use")

    name: Mapped[str] = key("Its name")
    kind: Mapped[str] = column("classifier or rrab")
    in_use: Mapped[bool] = column("Whether runs use it")
    card: Mapped[str] = column("Its training data, features and performance, as JSON")


class Exclusion(Base):
    """A removed file, or with step '' a removed tile. It stays out until it is loaded by name."""

    __tablename__ = "exclusion"

    tile: Mapped[str] = key("Name of the tile")
    step: Mapped[str] = key("The loader")
    key: Mapped[str] = key("The file")


class Run(Base):
    """One call of `run`, `load` or `retry`. One that was killed has no end."""

    __tablename__ = "run"
    shown = ("started_at", "outcome")

    id: Mapped[str] = key("A random name")
    started_at: Mapped[datetime] = column("When it started, in UTC", index=True)
    finished_at: Mapped[datetime | None] = column("When it ended, in UTC")
    outcome: Mapped[str | None] = column("done, failed, outage or stopped")
    host: Mapped[str] = column("The machine that started it")
    version: Mapped[str] = column("The version of carpyncho-like")

    steps: Mapped[list["RunStep"]] = owned("run")


class RunStep(Base):
    """What one step did in one run."""

    __tablename__ = "run_step"
    shown = ("done", "failed")

    run_id: Mapped[str] = key("The run", sa.ForeignKey("run.id", ondelete="CASCADE"))
    step: Mapped[str] = key("The loader or step")
    done: Mapped[int] = column("Units done")
    failed: Mapped[int] = column("Units failed")
    seconds: Mapped[float] = column("Time by the clock", unit="s")

    run: Mapped[Run] = relationship(back_populates="steps")


class AlertRow(Base):
    """A row that an alert has found. It waits here until its endpoint has taken it."""

    __tablename__ = "alert"

    name: Mapped[str] = key("The alert")
    endpoint: Mapped[str] = key("A hash of the address, which may hold a secret")
    key: Mapped[str] = key("The row's first column")
    content: Mapped[str] = column("The row, as JSON")
    sent_at: Mapped[datetime | None] = column("When it was delivered, in UTC")
