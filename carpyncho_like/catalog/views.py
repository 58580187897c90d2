"""The two views that users query, in SQL that plain `sqlite3` and `psql` understand."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.database import is_sqlite
from carpyncho_like.catalog.models import Candidate, Distance, Fit, Verdict
from carpyncho_like.catalog.models.base import TableLike, as_table

# A power of two, fine enough to hold every float64 MJD after 1870 exactly.
TICKS_PER_DAY = 2**40
TICKS_PER_MAG = 10**6
TICKS_PER_OFFSET_MAG = 10**4
# A point's origin is its pawprint's number times this, plus its chip.
ORIGINS_PER_PAWPRINT = 100


@dataclass(frozen=True)
class Field:
    name: str
    kind: Any
    sql: str
    description: str
    unit: str = ""
    ucd: str = ""


def _of(alias: str, table: TableLike, name: str) -> Field:
    """A table's column, as it is."""
    column = as_table(table).c[name]
    return Field(name, column.type, f"{alias}.{name}", **column.info)


_DAY, _MAG = (f"CAST({n} AS double precision)" for n in (TICKS_PER_DAY, TICKS_PER_MAG))
_IS_PRIMARY = """NOT EXISTS (
        SELECT 1 FROM twin w
        JOIN source o ON o.id = w.twin_id
        LEFT JOIN light_curve m ON m.source_id = o.id AND m.band = 'Ks'
        LEFT JOIN candidate e ON e.source_id = o.id
        WHERE w.source_id = s.id
        AND (coalesce(e.is_candidate, false), coalesce(m.n_points, 0), -o.id)
          > (coalesce(c.is_candidate, false), coalesce(l.n_points, 0), -s.id))"""
# A reviewer's word goes before that of the catalogues and the classifier.
_IS_RRAB = "CASE WHEN v.verdict IS NULL THEN r.is_rrab ELSE v.subtype = 'RRab' END"
_PAWPRINT = f"""(SELECT w.name FROM source s JOIN pawprint w ON w.tile_id = s.tile_id
        WHERE s.id = l.source_id AND w.number = {{origin}} / {ORIGINS_PER_PAWPRINT})"""

# fmt: off
CATALOG = [
    Field("tile", sa.Text, "t.name", "Tile", ucd="meta.id;obs.field"),
    Field("source_id", sa.BigInteger, "s.id", "Source id", ucd="meta.id;meta.main"),
    Field("name", sa.Text, "s.name", "The user's own id, else the source id", ucd="meta.id"),
    Field("ra", sa.Double, "s.ra", "Right ascension (J2000)", "deg", "pos.eq.ra;meta.main"),
    Field("dec", sa.Double, "s.dec", "Declination (J2000)", "deg", "pos.eq.dec;meta.main"),
    Field("n_obs", sa.Integer, "coalesce(l.n_points, 0)", "Ks points", ucd="meta.number;obs"),
    Field("is_primary", sa.Boolean, _IS_PRIMARY,
          "True for one row of each star that has several: a candidate, then most points",
          ucd="meta.code"),
    Field("vs_type", sa.Text, "coalesce(s.vs_type, k.vs_type)", "Known type", ucd="src.class"),
    Field("vs_catalog", sa.Text, "k.catalog", "The catalogue that gives it", ucd="meta.ref"),
    Field("vs_id", sa.Text, "k.vs_id", "The star's id there", ucd="meta.id.cross"),
    Field("vs_period", sa.Double, "k.period", "Its period there", "d", "time.period"),
    Field("period", sa.Double, 'coalesce(r.period, f."PeriodLS")',
          "Period; of the fit, for an RRab", "d", "time.period"),
    Field("period_origin", sa.Text,
          """coalesce(r.period_origin, CASE WHEN f."PeriodLS" > 0 THEN 'search' END)""",
          "search, or catalogue where a known RRab's listed period fits better", ucd="meta.code"),
    Field("log_fap", sa.Double, "f.log_fap", "log10 of the period's false-alarm probability",
          ucd="stat.probability"),
    Field("rival_period", sa.Double, "f.rival_period", "The next best period", "d", "time.period"),
    Field("rival_margin", sa.Double, "f.rival_margin",
          "ln of the evidence against the rival; below 3, the period is in doubt",
          ucd="stat.likelihood"),
    Field("period_on_edge", sa.Boolean, "f.period_on_edge",
          "Whether the period is at an end of the searched range", ucd="meta.code.qual"),
    Field("reason", sa.Text, "f.reason", "Why the source has no period", ucd="meta.note"),
    Field("probability", sa.Double, "c.probability", "Probability of being an RR Lyrae",
          ucd="stat.probability"),
    Field("is_candidate", sa.Boolean, "c.is_candidate",
          "Whether it passes the threshold, known or not; NULL until it is scored",
          ucd="meta.code.member"),
    Field("subtype", sa.Text, "coalesce(v.subtype, c.subtype)",
          "RRab or RRc, for a candidate; a reviewer's word goes first", ucd="src.class"),
    *(_of("v", Verdict, name) for name in ("verdict", "note", "reviewer", "reviewed_at")),
    _of("c", Candidate, "in_domain"),
    Field("model", sa.Text, "c.model", "The classifier", ucd="meta.id"),
    Field("ks_mean", sa.Double, "coalesce(r.ks_mean, f.intensity_mean)", "Intensity mean Ks",
          "mag", "phot.mag;em.IR.K"),
    *(_of("r", Fit, name) for name in ("ks_mean_err", "j_mean", "j_mean_err", "h_mean")),
    *(_of("r", Fit, name) for name in ("h_mean_err", "on_bound", "feh", "feh_err", "feh_scale")),
    _of("r", Fit, "feh_in_range"),
    Field("fit_reason", sa.Text,
          f"(SELECT r.reason FROM fit r WHERE r.source_id = s.id AND {_IS_RRAB})",
          "Why an RRab has no good fit, and so no [Fe/H]", ucd="meta.note"),
    Field("amplitude", sa.Double, 'coalesce(r.amplitude, 2 * f."Freq1_harmonics_amplitude_0")',
          "Ks amplitude, peak to peak: of the fit for an RRab, else of the first harmonic",
          "mag", "src.var.amplitude"),
    *(_of("x", Distance, name) for name in ("e_jk", "a_ks", "reddening_origin")),
    *(_of("x", Distance, name) for name in ("distance_kpc", "distance_err_kpc")),
]
_CATALOG_FROM = f"""source s
    JOIN tile t ON t.id = s.tile_id
    LEFT JOIN light_curve l ON l.source_id = s.id AND l.band = 'Ks'
    LEFT JOIN known_variable k ON k.source_id = s.id AND k.is_best
    LEFT JOIN feature f ON f.source_id = s.id
    LEFT JOIN candidate c ON c.source_id = s.id
    LEFT JOIN verdict v ON v.source_id = s.id
        AND v.number = (SELECT max(number) FROM verdict WHERE source_id = s.id)
    LEFT JOIN fit r ON r.source_id = s.id
        AND {_IS_RRAB}
        AND (r.reason IS NULL OR r.period_origin = 'catalogue')
    LEFT JOIN distance x ON x.source_id = r.source_id"""

OBSERVATION = [
    Field("source_id", sa.BigInteger, "l.source_id", "Source id", ucd="meta.id;meta.main"),
    Field("band", sa.Text, "l.band", "Ks, J, H, or any other band", ucd="instr.bandpass"),
    Field("hmjd", sa.Double, f"{{hmjd}} / {_DAY}",
          "MJD (UTC); heliocentric, unless the star has no position or its file no zero of time",
          "d", "time.epoch"),
    Field("mag", sa.Double,
          f"({{mag}} - {TICKS_PER_MAG // TICKS_PER_OFFSET_MAG} * {{offset}}) / {_MAG}",
          "Magnitude, with trends removed", "mag", "phot.mag"),
    Field("raw_mag", sa.Double, f"{{mag}} / {_MAG}", "Magnitude as measured", "mag",
          "phot.mag"),
    Field("err", sa.Double, f"{{err}} / {_MAG}", "Its error", "mag",
          "stat.error;phot.mag"),
    Field("pawprint", sa.Text, _PAWPRINT, "The pawprint, unless imported", ucd="meta.id;obs"),
    Field("chip", sa.Integer,
          f"CASE WHEN {{origin}} > 0 THEN {{origin}} % {ORIGINS_PER_PAWPRINT} END",
          "Its chip, 1 to 16", ucd="meta.id;instr.det"),
]
# fmt: on
VIEWS = {"catalog": CATALOG, "observation": OBSERVATION}

# `p.value` is one point as hexadecimal text: 40 digits, then 4 of its trend offset.
_HEX_DIGITS = {
    "hmjd": (1, 16),
    "mag": (17, 8),
    "err": (25, 8),
    "origin": (33, 8),
    "offset": (41, 4),
}
_CURVES = "light_curve l LEFT JOIN trend d ON d.source_id = l.source_id AND l.band = 'Ks'"
_SQLITE_POINTS = f"""{_CURVES}
    JOIN json_each('[0' || replace(hex(zeroblob(l.n_points - 1)), '00', ',0') || ']') i
    JOIN json_each(json_array(hex(substr(l.points, 20 * i.key + 1, 20))
                              || hex(substr(d.offsets, 2 * i.key + 1, 2)) || '0000')) p"""
_POSTGRES_POINTS = f"""{_CURVES}
    CROSS JOIN LATERAL generate_series(0, l.n_points - 1) i
    CROSS JOIN LATERAL (
        SELECT encode(substr(l.points, 20 * i + 1, 20)
                      || coalesce(substr(d.offsets, 2 * i + 1, 2), '\\x0000'), 'hex') AS value
        OFFSET 0) p"""


def _as_table(name: str) -> sa.Table:
    columns = (sa.Column(field.name, field.kind, info=vars(field)) for field in VIEWS[name])
    return sa.Table(name, sa.MetaData(), *columns)


catalog, observation = _as_table("catalog"), _as_table("observation")


def drop_views(db: sa.Connection) -> None:
    for name in VIEWS:
        db.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")


def create_views(db: sa.Connection) -> None:
    integer = _sqlite_integer if is_sqlite(db) else _postgres_integer
    parts = {name: integer(*digits) for name, digits in _HEX_DIGITS.items()}
    points = _SQLITE_POINTS if is_sqlite(db) else _POSTGRES_POINTS
    for name, tables in (("catalog", _CATALOG_FROM), ("observation", points)):
        fields = ",\n    ".join(f'{field.sql} AS "{field.name}"' for field in VIEWS[name])
        select = f"SELECT\n    {fields}\nFROM {tables}".format(**parts)
        db.exec_driver_sql(
            f"CREATE VIEW {name} AS {select}", execution_options={"no_parameters": True}
        )


def _sqlite_integer(first: int, digits: int) -> str:
    """Assembled in the top bits and shifted down, which extends the sign."""
    nibbles = (
        f"(instr('123456789ABCDEF', substr(p.value, {first + i}, 1)) << {60 - 4 * i})"
        for i in range(digits)
    )
    return f"(({' | '.join(nibbles)}) >> {64 - 4 * digits})"


def _postgres_integer(first: int, digits: int) -> str:
    bits = f"('x' || substr(p.value, {first}, {digits}))::bit(64)::bigint"
    return f"({bits} >> {64 - 4 * digits})"
