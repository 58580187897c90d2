"""The whole schema, and its migration."""

import sqlalchemy as sa

from carpyncho_like.catalog import bookkeeping, features, fits, results, survey  # noqa: F401
from carpyncho_like.catalog.base import Base
from carpyncho_like.catalog.database import Database, is_sqlite, transaction
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.resources import MIGRATIONS

metadata = Base.metadata
# The newest migration. Revisions count up from 0001, so that they can be compared without Alembic.
HEAD = max(path.stem for path in MIGRATIONS.glob("versions/[0-9][0-9][0-9][0-9].py"))


def stored_revision(db: sa.Connection) -> str | None:
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(sa.text("SELECT version_num FROM alembic_version"))


def require_current(database: Database) -> None:
    with database.connect() as db:
        revision = stored_revision(db)
    _refuse_newer(database, revision)
    if revision != HEAD:
        state = f"is from an older version ({revision})" if revision else "has no catalogue yet"
        raise CarpynchoError(f"{database} {state}; run `carpyncho-like db upgrade`")


def upgrade(database: Database) -> None:
    """Apply the missing migrations, all or none. Views are rebuilt around them."""
    from alembic import command
    from alembic.config import Config

    from carpyncho_like.catalog.views import create_views, drop_views

    with database.connect() as db, database.claim(db, "schema", wait=True):
        revision = stored_revision(db)
        _refuse_newer(database, revision)
        if revision == HEAD:
            return
        if revision and not (MIGRATIONS / "versions" / f"{revision}.py").exists():
            raise CarpynchoError(
                f"{database} has the unknown revision {revision}; restore a backup"
            )
        if is_sqlite(db):
            db.exec_driver_sql("PRAGMA page_size = 16384")
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
            # SQLite alters a table by copying and dropping it, which would cascade to its children.
            db.exec_driver_sql("PRAGMA foreign_keys = OFF")
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with transaction(db):
            drop_views(db)
            command.upgrade(config, "head")
            create_views(db)
            if is_sqlite(db):
                _describe_a_survey(db)


def refresh_statistics(db: sa.Connection) -> None:
    """After a run, so that PostgreSQL plans the first queries as well as the later ones."""
    if not is_sqlite(db):
        db.exec_driver_sql(
            "ANALYZE tile, source, candidate, verdict, twin, known_variable, "
            "light_curve (source_id, band)"
        )


def _describe_a_survey(db: sa.Connection) -> None:
    """Gives SQLite's planner a survey's proportions once, in place of slow ANALYZE runs.

    It would otherwise take a tile for ten sources, and scan it to find its few candidates.
    """
    db.exec_driver_sql("ANALYZE sqlite_schema")
    db.exec_driver_sql("DELETE FROM sqlite_stat1")
    db.exec_driver_sql(
        """INSERT INTO sqlite_stat1 VALUES
        ('tile', 'sqlite_autoindex_tile_1', '2 1'),
        ('source', 'ix_source_tile_id_batch', '1000000 500000 5000'),
        ('source', 'ix_source_name', '1000000 1'),
        ('source', 'ix_source_dec_ra', '1000000 1 1'),
        ('candidate', NULL, '1000000'),
        ('candidate', 'ix_candidate_passing', '500 1')"""
    )


def _refuse_newer(database: Database, revision: str | None) -> None:
    if revision and revision > HEAD:
        raise CarpynchoError(
            f"{database} is from a newer version ({revision}); upgrade carpyncho-like to open it"
        )
