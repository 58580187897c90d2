"""Tables of what has been done. A tile named '' stands for the workspace as a whole."""

from datetime import datetime

from sqlalchemy.orm import Mapped

from carpyncho_like.catalog.base import Base, Id, column, key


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
