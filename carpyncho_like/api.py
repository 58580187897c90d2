"""The Python interface: a workspace's catalogue as Astropy tables, and the science on arrays."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import erfa
import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.catalog import bulk, readonly, views
from carpyncho_like.catalog.models import Distance, Fit, LightCurve
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.config import load_settings
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import as_curves, in_unit
from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
from carpyncho_like.formats.curves.small_files import read_named_curves
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.formats.tables.column_names import band_name
from carpyncho_like.formats.tables.write import block_to_arrow, to_astropy
from carpyncho_like.operations.features_from_files import feature_table
from carpyncho_like.operations.fits_from_files import fit_curves
from carpyncho_like.repository.model_store import find_model, load_classifier
from carpyncho_like.repository.options import trends_of
from carpyncho_like.repository.star_view import find_source
from carpyncho_like.science.core.curves import BANDS, is_heliocentric
from carpyncho_like.science.periods.sampling import choose_sample
from carpyncho_like.science.rrlyrae import metallicity as near_infrared
from carpyncho_like.science.rrlyrae import optical_metallicity as optical
from carpyncho_like.support.pandas_modes import pandas_3_modes

Points = Sequence[ArrayLike]
# Wherever a result has one of these names, it has that unit.
_KNOWN = {
    column.name: {key: column.info[key] for key in bulk.DESCRIPTIONS}
    for table in (feature, Fit.__table__, Distance.__table__, views.observation, views.catalog)
    for column in table.c
}
_SEPARATION = sa.Column(
    "separation",
    sa.Double,
    info={"unit": "arcsec", "description": "From the cone's centre", "ucd": "pos.angDistance"},
)


class Catalogue:
    """A workspace's catalogue, for reading."""

    def __init__(self, folder: str | Path = ".") -> None:
        self._workspace = Workspace.open(Path(folder))

    @pandas_3_modes()
    def candidates(self, tile: str | None = None) -> Table:
        """Each candidate star once; or, for one tile, all of its candidates."""
        if tile is None:
            return self._select(views.catalog, sa.text("is_candidate AND is_primary"))
        with self._workspace.database.connect() as db:
            tile_names(db, [tile])
        return self._select(views.catalog, sa.text("is_candidate"), views.catalog.c.tile == tile)

    @pandas_3_modes()
    def light_curve(self, star: str | int, band: str = "Ks", tile: str | None = None) -> Table:
        """By name or id, in time order."""
        spelled = band_name(band)
        with self._workspace.database.connect() as db:
            source = find_source(db, star, tile)
            stored = sa.select(LightCurve.band).where(LightCurve.source_id == source)
            bands = sorted(db.scalars(stored))
        if spelled not in (*BANDS, *bands):
            raise CarpynchoError(f"{star} has no {band} points, only {', '.join(bands) or 'none'}")
        points = views.observation
        return self._select(
            points, points.c.source_id == source, points.c.band == spelled, order="hmjd"
        )

    @pandas_3_modes()
    def cone(self, ra_deg: float, dec_deg: float, radius_arcsec: float) -> Table:
        """The sources within a circle, the nearest first, with their `separation`."""
        ra, dec = float(in_unit(ra_deg, "deg")) % 360, float(in_unit(dec_deg, "deg"))
        radius, stars = float(in_unit(radius_arcsec, "arcsec")) / 3600, views.catalog.c
        box: list[Any] = [stars.dec.between(dec - radius, dec + radius)]
        if abs(dec) + radius < 89:
            reach = radius / math.cos(math.radians(abs(dec) + radius))
            sides = (
                stars.ra.between(ra + turn - reach, ra + turn + reach) for turn in (-360, 0, 360)
            )
            box.append(sa.or_(*sides))
        rows = self._read(views.catalog, *box)
        angle = erfa.seps(*np.radians([ra, dec]), *np.radians([rows.ra, rows.dec]))
        rows["separation"] = np.degrees(angle) * 3600
        rows = rows[rows.separation <= radius * 3600].sort_values(["separation", "source_id"])
        return to_astropy(bulk.described(rows, [*stars, _SEPARATION]))

    @pandas_3_modes()
    def query(self, sql: str) -> Table:
        """Any read-only statement."""
        parts = map(block_to_arrow, readonly.stream(self._workspace.database, sql))
        return _with_units(pa.concat_tables(parts, promote_options="permissive"))

    def model(self, name: str) -> Path:
        """The folder of a stored model, to give to `fit`, `metallicity` or `score`."""
        return find_model(self._workspace, name).folder

    def _select(self, view: sa.Table, *conditions: Any, order: str = "source_id") -> Table:
        rows = self._read(view, *conditions).sort_values(order, kind="stable")
        return to_astropy(bulk.described(rows, view.c))

    def _read(self, view: sa.Table, *conditions: Any) -> pd.DataFrame:
        with self._workspace.database.connect() as db:
            return bulk.read(db, view.select().where(*conditions))


def open_workspace(folder: str | Path = ".") -> Catalogue:
    return Catalogue(folder)


@pandas_3_modes()
def read_light_curves(
    path: str | Path,
    band: str | None = None,
    time: str | None = None,
    columns: Mapping[str, str | int] | None = None,
) -> Table:
    """A file's points as `import` reads them. `meta["notes"]` says what was dropped or assumed."""
    statements = [f"{role}={name}" for role, name in (columns or {}).items()]
    notes = ReadNotes()
    found = read_named_curves(Path(path), ReadOptions.parse(None, time, band, statements), notes)
    parts = [
        pd.DataFrame(
            {
                "id": found.names[curves.star],
                "band": name,
                "hmjd": curves.hmjd,
                "mag": curves.mag,
                "err": curves.err,
                "is_heliocentric": is_heliocentric(curves.origin),
            }
        )
        for name, curves in found.bands.items()
        if len(curves.mag)
    ]
    table = _with_units(pd.concat(parts))
    table["mag"].description = "Magnitude as measured"
    table.meta["notes"] = list(notes.lines())
    return table


@pandas_3_modes()
def features(
    hmjd: ArrayLike, mag: ArrayLike, err: ArrayLike, ids: ArrayLike | None = None, **settings: Any
) -> Table:
    """A row for one curve or, with each point's id, for many of one tile. Takes any setting."""
    chosen = load_settings(**settings)
    names, curves = as_curves(hmjd, mag, err, ids)
    trends = trends_of(choose_sample(curves, chosen.MIN_POINTS), chosen)
    return _with_units(feature_table(pd.DataFrame({"id": names}), curves, trends, chosen))


@pandas_3_modes()
def score(
    features: Table | pd.DataFrame, model: str | Path | None = None, threshold: float | None = None
) -> Table:
    """`probability`, `is_candidate`, `subtype` and `in_domain` for each row of features."""
    rows = features if isinstance(features, pd.DataFrame) else Table(features).to_pandas()
    return _with_units(load_classifier(_model(model, "classifier")).score(rows, threshold))


@pandas_3_modes()
def fit(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    period: float,
    j: Points | None = None,
    h: Points | None = None,
    model: str | Path | None = None,
    **settings: Any,
) -> Table:
    """One RRab's fit, means, [Fe/H] and distance. `j` and `h` are times, magnitudes and errors."""
    bands = {"Ks": (hmjd, mag, err), "J": j, "H": h}
    curves = {
        band: as_curves(*([[], [], []] if points is None else points))[1]
        for band, points in bands.items()
    }
    if (days := in_unit(period, "d").ravel()).size != 1:
        raise CarpynchoError(f"one star takes one period, not {days.size}")
    loaded = _model(model, "rrab").load(near_infrared.RRabModel)
    return _with_units(fit_curves(curves, days, loaded, load_settings(**settings)).table)


@pandas_3_modes()
def metallicity(period: ArrayLike, u: ArrayLike, model: str | Path | None = None) -> Table:
    """[Fe/H] from periods, and a row of U1 to U4 for each."""
    rows = np.atleast_2d(in_unit(u.to_pandas() if isinstance(u, Table) else u, "mag"))
    fits = pd.DataFrame(rows, columns=["u1", "u2", "u3", "u4"])
    loaded = _model(model, "rrab").load(near_infrared.RRabModel)
    return _with_units(near_infrared.metallicity(fits.assign(period=in_unit(period, "d")), loaded))


@pandas_3_modes()
def optical_metallicity(period: ArrayLike, a1: ArrayLike, a2: ArrayLike, phi31: ArrayLike) -> Table:
    """Rectified [Fe/H] and the Oosterhoff group, from an I-band sine series."""
    columns = {
        "period": (period, "d"),
        "a1": (a1, "mag"),
        "a2": (a2, "mag"),
        "phi31": (phi31, "rad"),
    }
    stars = pd.DataFrame(
        {name: np.atleast_1d(in_unit(*values)) for name, values in columns.items()}
    )
    return _with_units(optical.optical_metallicity(stars).drop(columns=list(columns)))


def _model(name: str | Path | None, kind: str) -> Model:
    return find_model(None, None if name is None else str(name), kind)


def _with_units(table: Any) -> Table:
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    fields = [field.with_metadata(_KNOWN.get(field.name, {})) for field in table.schema]
    return to_astropy(pa.table(table.columns, schema=pa.schema(fields)))
