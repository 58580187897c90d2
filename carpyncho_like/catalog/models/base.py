"""What every table is made of."""

from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, mapped_column


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {float: sa.Double, str: sa.Text}


TableLike = sa.Table | type[Base]
# On SQLite only a key spelled INTEGER is the row id, which saves an index.
Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def as_table(table: TableLike) -> sa.Table:
    return table if isinstance(table, sa.Table) else Base.metadata.tables[table.__tablename__]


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
