"""The whole schema, and which revision of it a database has."""

import sqlalchemy as sa

from carpyncho_like.catalog.database import Database, is_sqlite
from carpyncho_like.catalog.models import Base
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import MIGRATIONS

metadata = Base.metadata
# Files are named after their revisions, which count up, so that no command needs Alembic to check.
REVISIONS = sorted(path.stem for path in MIGRATIONS.glob("versions/[0-9][0-9][0-9][0-9].py"))
HEAD = REVISIONS[-1]


def stored_revision(db: sa.Connection) -> str | None:
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(sa.text("SELECT version_num FROM alembic_version"))


def require_current(database: Database) -> None:
    with database.connect() as db:
        revision = stored_revision(db)
    require_known(database, revision)
    if revision != HEAD:
        state = f"is from an older version ({revision})" if revision else "has no catalogue yet"
        raise CarpynchoError(f"{database} {state}; run `carpyncho-like db upgrade`")


def require_known(database: Database, revision: str | None) -> None:
    if revision is None or revision in REVISIONS:
        return
    if revision > HEAD:
        raise CarpynchoError(
            f"{database} is from a newer version ({revision}); upgrade carpyncho-like to open it"
        )
    raise CarpynchoError(f"{database} has the unknown revision {revision}; restore a backup")


def refresh_statistics(db: sa.Connection) -> None:
    """After a run, so that PostgreSQL plans the first queries as well as the later ones."""
    if not is_sqlite(db):
        db.exec_driver_sql(
            "ANALYZE tile, source, candidate, verdict, twin, known_variable, "
            "light_curve (source_id, band)"
        )
