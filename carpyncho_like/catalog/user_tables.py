"""Tables of users' own loaders and steps. Migrations leave them alone."""

from collections.abc import Iterable
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import mapped_column, registry, relationship
from sqlalchemy.schema import CreateColumn

from carpyncho_like.catalog.database import Database, transaction
from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.models.base import Base, Id, TableLike, as_table, describe
from carpyncho_like.catalog.views import VIEWS
from carpyncho_like.errors import CarpynchoError

_TYPES = {float: sa.Double, int: sa.BigInteger, str: sa.Text, bool: sa.Boolean}


class SourceModel:
    """The base of a user's own table of results, with a row for each source.

    It brings `source_id` and `source`. For several rows to a source, give a further column
    `primary_key=True`.

    >>> from sqlalchemy.orm import Mapped
    >>> class Dip(SourceModel):
    ...     __tablename__ = "dip"
    ...     depth_mag: Mapped[float]
    >>> Dip(depth_mag=0.8)
    Dip(depth_mag=0.8)
    """

    __tablename__: ClassVar[str]
    __table__: ClassVar[sa.Table]
    source_id: Any
    source: Any

    def __init_subclass__(cls) -> None:
        if "__tablename__" not in vars(cls):
            raise CarpynchoError(f'{cls.__name__} needs __tablename__ = "..."')
        _require_free_name(cls.__tablename__)
        owner = sa.ForeignKey(Source.__table__.c.id, ondelete="CASCADE")
        cls.source_id = mapped_column(Id, owner, primary_key=True, sort_order=-1)
        cls.source = relationship(Source)
        # A registry of its own, since a pipeline's file may be read more than once.
        registry(type_annotation_map=dict(_TYPES)).map_declaratively(cls)

    def __init__(self, **values: object) -> None:
        for name, value in values.items():
            if not hasattr(type(self), name):
                raise CarpynchoError(f"{type(self).__name__} has no column {name}")
            setattr(self, name, value)

    def __repr__(self) -> str:
        return describe(self, self.__table__.c.keys())

    def values(self) -> dict[str, object]:
        """By column. One that was not set has its default."""
        row = {}
        for name, column in sa.inspect(type(self), raiseerr=True).columns.items():
            default = column.default.arg if column.default and column.default.is_scalar else None
            row[column.name] = vars(self).get(name, default)
        return row


def source_table(name: str, /, **columns: type) -> sa.Table:
    """For a step: `source_id`, and columns of float, int, str or bool."""
    owner = sa.ForeignKey(Source.__table__.c.id, ondelete="CASCADE")
    return _table(name, columns, sa.Column("source_id", Id, owner, nullable=False, index=True))


def file_table(name: str, /, **columns: type) -> sa.Table:
    """For a loader: `tile` and `file`, which are filled in for it, and its own columns."""
    return _table(name, columns, sa.Column("tile", sa.Text), sa.Column("file", sa.Text, index=True))


def ensure_own_tables(database: Database, db: sa.Connection, tables: Iterable[TableLike]) -> None:
    """Create the tables and columns that are missing. None is ever dropped."""
    for table in map(as_table, tables):
        if table.metadata is not Base.metadata:
            with database.claim(db, "schema", wait=True), transaction(db):
                table.create(db, checkfirst=True)
                _add_missing_columns(db, table)


def _add_missing_columns(db: sa.Connection, table: sa.Table) -> None:
    """They may be NULL, since the table's rows so far have no value for them."""
    stored = {column["name"] for column in sa.inspect(db).get_columns(table.name)}
    name = db.dialect.identifier_preparer.format_table(table)
    for column in table.c:
        if column.name not in stored:
            definition = CreateColumn(sa.Column(column.name, column.type)).compile(db)
            db.exec_driver_sql(f"ALTER TABLE {name} ADD {definition}")


def _table(name: str, columns: dict[str, type], *keys: sa.Column[Any]) -> sa.Table:
    _require_free_name(name)
    for column, kind in columns.items():
        if kind not in _TYPES:
            raise CarpynchoError(f"the column {name}.{column} must be float, int, str or bool")
    return sa.Table(
        name, sa.MetaData(), *keys, *(sa.Column(n, _TYPES[t]) for n, t in columns.items())
    )


def _require_free_name(name: str) -> None:
    if name in Base.metadata.tables or name in VIEWS:
        raise CarpynchoError(f"the catalogue has a table {name} of its own; choose another name")
