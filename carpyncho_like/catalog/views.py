"""The two views that users query, in SQL that plain `sqlite3` and `psql` understand.

`catalog` has a row for each source, and `observation` a row for each point of a light curve.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like.catalog import type_rules
from carpyncho_like.catalog.database import is_sqlite
from carpyncho_like.catalog.models import Candidate, Distance, Fit, Verdict
from carpyncho_like.catalog.models.base import TableLike, as_table
from carpyncho_like.catalog.point_layout import (
    ORIGINS_PER_PAWPRINT,
    POSTGRES_POINT_ROWS,
    SQLITE_POINT_ROWS,
    TICKS_PER_DAY,
    TICKS_PER_MAG,
    TICKS_PER_OFFSET_MAG,
    field_expressions,
)
from carpyncho_like.catalog.star_rules import (
    IS_GOOD_FIT,
    LATEST_VERDICT,
    has_fitted_type,
    primary_sql,
)


@dataclass(frozen=True)
class ViewColumn:
    """A column of a view: the SQL that gives it, and what it means."""

    name: str
    kind: type[sa.types.TypeEngine] | sa.types.TypeEngine
    sql: str
    description: str
    unit: str = ""
    ucd: str = ""


def _copied(model: TableLike, *names: str) -> list[ViewColumn]:
    """Return view columns that show a table's columns as they are."""
    table = as_table(model)
    copies = []
    for name in names:
        column = table.c[name]
        meaning = {key: column.info[key] for key in ("description", "unit", "ucd")}
        copies.append(ViewColumn(name, column.type, f"{table.name}.{name}", **meaning))
    return copies


_CATALOG_ROWS = f"""source
    JOIN tile ON tile.id = source.tile_id
    LEFT JOIN light_curve ON light_curve.source_id = source.id AND light_curve.band = 'Ks'
    LEFT JOIN known_variable ON known_variable.source_id = source.id AND known_variable.is_best
    LEFT JOIN feature ON feature.source_id = source.id
    LEFT JOIN candidate ON candidate.source_id = source.id
    LEFT JOIN verdict ON {LATEST_VERDICT}
    LEFT JOIN fit own_fit ON own_fit.source_id = source.id AND {has_fitted_type("own_fit")}
    LEFT JOIN fit ON fit.source_id = own_fit.source_id AND {IS_GOOD_FIT}
    LEFT JOIN distance_note ON distance_note.source_id = own_fit.source_id
    LEFT JOIN distance ON distance.source_id = fit.source_id"""
_IS_PRIMARY = primary_sql("source.id", "candidate.is_candidate", "light_curve.n_points")

# In the SQL of `observation`, `l` is the light curve, and a name in braces is a field of a packed
# point, which `create_views` fills in for the database at hand.
_TICKS_PER_DAY = f"CAST({TICKS_PER_DAY} AS double precision)"
_TICKS_PER_MAG = f"CAST({TICKS_PER_MAG} AS double precision)"
_TICKS_PER_OFFSET_TICK = TICKS_PER_MAG // TICKS_PER_OFFSET_MAG
_PAWPRINT = f"""(
        SELECT pawprint.name FROM source JOIN pawprint ON pawprint.tile_id = source.tile_id
        WHERE source.id = l.source_id AND pawprint.number = {{origin}} / {ORIGINS_PER_PAWPRINT})"""

# fmt: off
CATALOG = [
    ViewColumn("tile", sa.Text, "tile.name", "Tile", ucd="meta.id;obs.field"),
    ViewColumn("source_id", sa.BigInteger, "source.id", "Source id", ucd="meta.id;meta.main"),
    ViewColumn("name", sa.Text, "source.name",
        "The user's own id, else the source id", ucd="meta.id"),
    ViewColumn("ra", sa.Double, "source.ra",
        "Right ascension (J2000)", "deg", "pos.eq.ra;meta.main"),
    ViewColumn("dec", sa.Double, "source.dec",
        "Declination (J2000)", "deg", "pos.eq.dec;meta.main"),
    ViewColumn("n_obs", sa.Integer, "coalesce(light_curve.n_points, 0)",
        "Ks points", ucd="meta.number;obs"),
    ViewColumn("is_primary", sa.Boolean, _IS_PRIMARY,
        "True for one row of each star that has several: a candidate, then most points",
        ucd="meta.code"),
    ViewColumn("vs_type", sa.Text, "coalesce(source.vs_type, known_variable.vs_type)",
        "Known type", ucd="src.class"),
    ViewColumn("vs_catalog", sa.Text, "known_variable.catalog",
        "The catalogue that gives it", ucd="meta.ref"),
    ViewColumn("vs_id", sa.Text, "known_variable.vs_id",
        "The star's id there", ucd="meta.id.cross"),
    ViewColumn("vs_period", sa.Double, "known_variable.period",
        "Its period there", "d", "time.period"),
    ViewColumn("var_type", sa.Text, type_rules.VAR_TYPE,
        "Our own type, if it surely varies; a reviewer's word goes first", ucd="src.class"),
    ViewColumn("var_type_probability", sa.Double, type_rules.VAR_TYPE_PROBABILITY,
        "Its probability; NULL if a reviewer has changed the type", ucd="stat.probability"),
    ViewColumn("period", sa.Double, type_rules.PERIOD,
        "True period: the orbital one for a binary, and that of any fit", "d", "time.period"),
    ViewColumn("period_is_doubtful", sa.Boolean, type_rules.PERIOD_IS_DOUBTFUL,
        "Whether a rival or an alias comes close, or the star has no periodic type",
        ucd="meta.code.qual"),
    ViewColumn("period_origin", sa.Text, type_rules.PERIOD_ORIGIN,
        "search, reviewer, or catalogue where a listed period holds", ucd="meta.code"),
    ViewColumn("log_fap", sa.Double, "feature.log_fap",
        "log10 of the false-alarm probability of a sine wave", ucd="stat.probability"),
    ViewColumn("rival_period", sa.Double, type_rules.RIVAL_PERIOD,
        "The next best period", "d", "time.period"),
    ViewColumn("rival_margin", sa.Double, type_rules.RIVAL_MARGIN,
        "ln of the evidence against the rival; below 3, the period is in doubt",
        ucd="stat.likelihood"),
    ViewColumn("period_on_edge", sa.Boolean, "feature.period_on_edge",
        "Whether the best sine wave is at an end of the searched range", ucd="meta.code.qual"),
    ViewColumn("reason", sa.Text, "feature.reason",
        "Why the source has no period or no features", ucd="meta.note"),
    ViewColumn("probability", sa.Double, "candidate.probability",
        "Probability of being an RR Lyrae", ucd="stat.probability"),
    ViewColumn("is_candidate", sa.Boolean, "candidate.is_candidate",
        "Whether it passes the threshold, known or not; NULL until it is scored",
        ucd="meta.code.member"),
    ViewColumn("subtype", sa.Text, type_rules.SUBTYPE,
        "RRab or RRc, for a candidate; a reviewer's word goes first", ucd="src.class"),
    *_copied(Verdict, "verdict", "note", "reviewer", "reviewed_at"),
    *_copied(Candidate, "in_domain"),
    ViewColumn("model", sa.Text, "candidate.model", "The classifier", ucd="meta.id"),
    ViewColumn("ks_mean", sa.Double, "coalesce(fit.ks_mean, feature.intensity_mean)",
        "Intensity mean Ks", "mag", "phot.mag;em.IR.K"),
    *_copied(Fit, "ks_mean_err", "j_mean", "j_mean_err", "h_mean", "h_mean_err", "on_bound"),
    *_copied(Fit, "feh", "feh_err", "feh_scale", "feh_in_range"),
    ViewColumn("fit_reason", sa.Text, "own_fit.reason",
        "Why a star has no good fit of its type", ucd="meta.note"),
    ViewColumn("amplitude", sa.Double,
        'coalesce(fit.amplitude, 2 * feature."Freq1_harmonics_amplitude_0")',
        "Ks amplitude, peak to peak: of the fit if it has one, else of the first harmonic", "mag",
        "src.var.amplitude"),
    *_copied(Distance, "e_jk", "a_ks", "reddening_origin", "distance_kpc", "distance_err_kpc"),
    *_copied(Distance, "distance_systematic_kpc"),
    ViewColumn("distance_reason", sa.Text, type_rules.DISTANCE_REASON,
        "Why the star has no distance, or what its distance assumes", ucd="meta.note"),
    ViewColumn("is_blended", sa.Boolean, type_rules.IS_BLENDED,
        "Whether its light is not all its own; NULL if we cannot tell", ucd="meta.code.qual"),
    *_copied(Fit, "fit_type", "feh_c09", "oosterhoff"),
]

OBSERVATION = [
    ViewColumn("source_id", sa.BigInteger, "l.source_id", "Source id", ucd="meta.id;meta.main"),
    ViewColumn("band", sa.Text, "l.band", "Ks, J, H, or any other band", ucd="instr.bandpass"),
    ViewColumn("hmjd", sa.Double, f"{{hmjd}} / {_TICKS_PER_DAY}",
        "MJD (UTC); heliocentric, unless the star has no position or its file no zero of time",
        "d", "time.epoch"),
    ViewColumn("mag", sa.Double,
        f"({{mag}} - {_TICKS_PER_OFFSET_TICK} * {{offset}}) / {_TICKS_PER_MAG}",
        "Magnitude, with trends removed", "mag", "phot.mag"),
    ViewColumn("raw_mag", sa.Double, f"{{mag}} / {_TICKS_PER_MAG}",
        "Magnitude as measured", "mag", "phot.mag"),
    ViewColumn("err", sa.Double, f"{{err}} / {_TICKS_PER_MAG}",
        "Its error", "mag", "stat.error;phot.mag"),
    ViewColumn("pawprint", sa.Text, _PAWPRINT, "The pawprint, unless imported", ucd="meta.id;obs"),
    ViewColumn("chip", sa.Integer,
        f"CASE WHEN {{origin}} > 0 THEN {{origin}} % {ORIGINS_PER_PAWPRINT} END",
        "Its chip, 1 to 16", ucd="meta.id;instr.det"),
]
# fmt: on
VIEWS = {"catalog": CATALOG, "observation": OBSERVATION}


def _as_table(name: str) -> sa.Table:
    """Describe a view to SQLAlchemy, outside the schema, so that no migration creates it."""
    columns = [sa.Column(column.name, column.kind, info=vars(column)) for column in VIEWS[name]]
    return sa.Table(name, sa.MetaData(), *columns)


catalog = _as_table("catalog")
observation = _as_table("observation")


def drop_views(db: sa.Connection) -> None:
    """Drop both views, which would stand in the way of a migration."""
    for name in VIEWS:
        db.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")


def create_views(db: sa.Connection) -> None:
    """Create both views, in the dialect of this database."""
    point_rows = SQLITE_POINT_ROWS if is_sqlite(db) else POSTGRES_POINT_ROWS
    point_fields = field_expressions(for_sqlite=is_sqlite(db))
    statements = [
        _create_statement("catalog", _CATALOG_ROWS),
        _create_statement("observation", point_rows).format(**point_fields),
    ]
    for statement in statements:
        # The driver would otherwise take the operator % for a parameter.
        db.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _create_statement(name: str, rows: str) -> str:
    columns = ",\n    ".join(f'{column.sql} AS "{column.name}"' for column in VIEWS[name])
    return f"CREATE VIEW {name} AS SELECT\n    {columns}\nFROM {rows}"
