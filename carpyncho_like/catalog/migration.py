"""The guards around every migration, whether `db upgrade` or Alembic's own command starts it."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from carpyncho_like.catalog import schema
from carpyncho_like.catalog.database import Database, first_line, is_outage, is_sqlite, transaction
from carpyncho_like.catalog.dependents import build_dependent, drop_dependent, find_dependents
from carpyncho_like.catalog.views import create_views, drop_views
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.support.resources import MIGRATIONS


@contextmanager
def migrating(database: Database) -> Iterator[sa.Connection]:
    """A connection to migrate on: one process at a time, all or nothing, and with no view in
    the way. A catalogue that is current has no migration to come, and is left alone."""
    with database.connect() as db, database.claim(db, "schema", wait=True):
        revision = schema.stored_revision(db)
        schema.require_known(database, revision)
        if revision == schema.HEAD:
            yield db
            return
        if is_sqlite(db):
            db.exec_driver_sql("PRAGMA page_size = 16384")
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
            # SQLite alters a table by copying and dropping it, which would cascade to its children.
            db.exec_driver_sql("PRAGMA foreign_keys = OFF")
        with transaction(db), _views_set_aside(database, db):
            yield db
            if is_sqlite(db):
                _describe_a_survey(db)


def apply_migrations(db: sa.Connection) -> None:
    """Those that are missing, on a connection from `migrating`."""
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


@contextmanager
def _views_set_aside(database: Database, db: sa.Connection) -> Iterator[None]:
    """Afterwards our views have this version's definitions, and the users' their own again."""
    dependents = find_dependents(db)
    for dependent in reversed(dependents):
        with _refusing(f"{database} is unchanged: the {dependent} cannot be set aside"):
            drop_dependent(db, dependent)
    drop_views(db)
    yield
    create_views(db)
    for dependent in dependents:
        with _refusing(f"{database} is unchanged: change or drop the {dependent} first"):
            build_dependent(db, dependent)


@contextmanager
def _refusing(message: str) -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        if is_outage(error):
            raise
        raise CarpynchoError(f"{message} ({first_line(error)})") from None


def _describe_a_survey(db: sa.Connection) -> None:
    """Gives SQLite's planner a survey's proportions once, in place of slow ANALYZE runs.

    It would otherwise take a tile for ten sources, and scan it to find its few candidates.
    `benchmarks/workarounds_database.py` times both, and SQLite's manual describes this use of
    `sqlite_stat1`: the rows of an index, then those for each value of its leading columns.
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
        ('candidate', 'ix_candidate_passing', '500 1'),
        ('candidate', 'ix_candidate_var_type', '10000 1000')"""
    )
