"""What every table is made of."""

from collections.abc import Iterable
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, mapped_column, relationship


class Base(DeclarativeBase):
    """A row of one of the catalogue's own tables."""

    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {float: sa.Double, str: sa.Text}
    # The columns that `repr` shows after the key.
    shown: ClassVar[tuple[str, ...]] = ()

    def __repr__(self) -> str:
        keys = [column.name for column in self.__table__.primary_key]
        return describe(self, [*keys, *self.shown])


# A table, or a class that is mapped to one.
TableLike = sa.Table | type[Any]
# On SQLite only a key spelled INTEGER is the row id, which saves an index.
Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def as_table(table: TableLike) -> sa.Table:
    return table if isinstance(table, sa.Table) else table.__table__


def describe(row: object, names: Iterable[str]) -> str:
    """A `repr` with those of these columns that have a value. It works outside a session too."""
    is_detached = sa.inspect(row, raiseerr=True).detached
    parts = []
    for name in names:
        value = vars(row).get(name) if is_detached else getattr(row, name)
        if value is not None:
            parts.append(f"{name}={value:.7g}" if isinstance(value, float) else f"{name}={value!r}")
    return f"{type(row).__name__}({', '.join(parts)})"


def column(description: str, *args: Any, unit: str = "", ucd: str = "", **options: Any) -> Any:
    """A column with the unit, description and UCD that the docs and exports show."""
    info = {"description": description, "unit": unit, "ucd": ucd}
    return mapped_column(*args, info=info, autoincrement=False, **options)


def key(description: str, *args: Any, **options: Any) -> Any:
    return column(description, *args, primary_key=True, **options)


def source_key() -> Any:
    owner = sa.ForeignKey("source.id", ondelete="CASCADE")
    return key("Source id", Id, owner, ucd="meta.id;meta.main")


def tile_key(primary_key: bool = True) -> Any:
    return column("Tile", sa.ForeignKey("tile.id", ondelete="CASCADE"), primary_key=primary_key)


def owned(owner: str, **options: Any) -> Any:
    """The owner's side of a relationship. The database deletes the rows with their owner."""
    return relationship(back_populates=owner, passive_deletes=True, **options)
