"""What users have built on the catalogue's tables and views, as the SQL that builds it again.

PostgreSQL cannot alter a column that a view uses. SQLite alters a table by copying and dropping
it, which fails under a view and loses its triggers and indexes.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog.database import is_sqlite
from carpyncho_like.catalog.models.base import Base
from carpyncho_like.catalog.views import VIEWS
from carpyncho_like.support.resources import MIGRATIONS

# Our views and all views over our tables, each after those that it reads.
_POSTGRES_VIEWS = """
WITH RECURSIVE reader (oid, depth) AS (
    SELECT to_regclass(name)::oid, 0 FROM unnest(:tables) name
    UNION
    SELECT r.ev_class, depth + 1
    FROM reader
    JOIN pg_depend d ON d.refobjid = reader.oid AND d.refclassid = 'pg_class'::regclass
    JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
    WHERE r.rulename = '_RETURN' AND r.ev_class <> reader.oid
)
SELECT oid, oid::regclass::text AS name, pg_get_viewdef(oid) AS query,
    CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
    array_to_string(reloptions, ', ') AS options, relispopulated AS is_filled
FROM pg_class
JOIN (SELECT oid, max(depth) AS depth FROM reader GROUP BY oid) deepest USING (oid)
WHERE depth > 0 AND relpersistence <> 't'
ORDER BY depth, oid"""
# All else that goes when a view is dropped. The owner comes last, who alone may do the rest.
_POSTGRES_FITTINGS = """
WITH part (number, name, acl) AS (
    SELECT 0, NULL::name, relacl FROM pg_class WHERE oid = :oid
    UNION ALL SELECT attnum, attname, attacl FROM pg_attribute WHERE attrelid = :oid
), fitting (place, statement) AS (
    SELECT 1, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = :oid
    UNION ALL SELECT 1, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = :oid
    UNION ALL SELECT 1, pg_get_ruledef(oid) FROM pg_rewrite
        WHERE ev_class = :oid AND rulename <> '_RETURN'
    UNION ALL SELECT 1, format('COMMENT ON %s IS %L',
            coalesce('COLUMN ' || :name || '.' || quote_ident(name), :kind || ' ' || :name),
            description)
        FROM part JOIN pg_description
        ON objoid = :oid AND classoid = 'pg_class'::regclass AND objsubid = number
    UNION ALL SELECT 1, format('GRANT %s %s ON %s TO %s %s',
            privilege_type, '(' || quote_ident(name) || ')', :name,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM part, aclexplode(acl)
    UNION ALL SELECT 2, format('ALTER %s %s OWNER TO %s', :kind, :name, relowner::regrole)
        FROM pg_class WHERE oid = :oid
)
SELECT statement FROM fitting ORDER BY place"""


@dataclass(frozen=True)
class Dependent:
    """A view, index or trigger. For a view of ours, `build` has only what users added to it."""

    kind: str
    name: str  # Quoted for SQL.
    build: list[str]

    def __str__(self) -> str:
        return f"{self.kind.lower()} {self.name}"


def find_dependents(db: sa.Connection) -> list[Dependent]:
    """In an order in which they can be built, and dropped from the last to the first."""
    return _on_sqlite(db) if is_sqlite(db) else _on_postgres(db)


def drop_dependent(db: sa.Connection, dependent: Dependent) -> None:
    _execute(db, f"DROP {dependent.kind} {dependent.name}")


def build_dependent(db: sa.Connection, dependent: Dependent) -> None:
    for statement in dependent.build:
        _execute(db, statement)


def _execute(db: sa.Connection, statement: str) -> None:
    """As it stands: a % in it marks no parameter."""
    db.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _on_sqlite(db: sa.Connection) -> list[Dependent]:
    stored = db.exec_driver_sql(
        """SELECT type, name, tbl_name, sql FROM sqlite_schema
        WHERE type <> 'table' AND sql IS NOT NULL ORDER BY type = 'trigger', rowid"""
    )
    quote = db.dialect.identifier_preparer.quote
    found = []
    for kind, name, table, sql in stored.all():
        if kind == "view" and name in VIEWS:
            continue
        if kind == "index" and (table not in Base.metadata.tables or _is_our_index(name)):
            continue
        found.append(Dependent(kind, quote(name), [sql]))
    return found


def _is_our_index(name: str) -> bool:
    """Asks the migrations and not the models, which lack the indexes that we have given up."""
    migrations = (path.read_text("utf-8") for path in MIGRATIONS.glob("versions/*.py"))
    return name.startswith("ix_") and any(f'"{name}"' in text for text in migrations)


def _on_postgres(db: sa.Connection) -> list[Dependent]:
    found = []
    for view in db.execute(sa.text(_POSTGRES_VIEWS), {"tables": list(Base.metadata.tables)}).all():
        build = list(db.scalars(sa.text(_POSTGRES_FITTINGS), view._asdict()))
        if view.name not in VIEWS:
            options = f"WITH ({view.options})" if view.options else ""
            query = view.query.removesuffix(";")
            data = "" if view.is_filled else "WITH NO DATA"
            build.insert(0, f"CREATE {view.kind} {view.name} {options} AS {query} {data}")
        found.append(Dependent(view.kind, view.name, build))
    return found
