"""Alembic's entry point. Its own `upgrade` goes through the same guards as `db upgrade`."""

import sys
from pathlib import Path

import sqlalchemy as sa
from alembic import context

from carpyncho_like.catalog.schema import metadata
from carpyncho_like.engine.upgrading import upgrading
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError


def is_ours(name: str | None, kind: str, _: object) -> bool:
    """Tables of the users' own steps are left alone."""
    return kind != "table" or name in metadata.tables


def migrate(db: sa.Connection) -> None:
    context.configure(db, target_metadata=metadata, render_as_batch=True, include_name=is_ours)
    context.run_migrations()


def migrate_workspace() -> None:
    folder = context.get_x_argument(as_dictionary=True).get("workspace", ".")
    workspace = Workspace(Path(folder))
    with upgrading(workspace) if has_destination() else workspace.database.connect() as db:
        migrate(db)


def has_destination() -> bool:
    """Commands such as `current` and `revision` have none, and only read."""
    try:
        context.get_revision_argument()
    except KeyError:
        return False
    return True


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
elif context.is_offline_mode():
    sys.exit("error: --sql cannot keep the views; run `carpyncho-like db upgrade`")
else:
    try:
        migrate_workspace()
    except CarpynchoError as error:
        sys.exit(f"error: {error}")
