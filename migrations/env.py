"""Alembic's entry point."""

from pathlib import Path

import sqlalchemy as sa
from alembic import context

from carpyncho_like.catalog.schema import metadata
from carpyncho_like.engine.workspace import Workspace


def is_ours(name: str | None, kind: str, _: object) -> bool:
    """Tables of the users' own steps are left alone."""
    return kind != "table" or name in metadata.tables


def migrate(db: sa.Connection) -> None:
    context.configure(db, target_metadata=metadata, render_as_batch=True, include_name=is_ours)
    context.run_migrations()


if connection := context.config.attributes.get("connection"):
    migrate(connection)
else:
    folder = context.get_x_argument(as_dictionary=True).get("workspace", ".")
    with Workspace(Path(folder)).database.connect() as connection:
        migrate(connection)
