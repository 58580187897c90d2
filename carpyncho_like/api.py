"""The Python interface: a workspace's catalogue as Astropy tables, and the science on arrays."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.catalog import bulk, readonly, views
from carpyncho_like.catalog.features import feature
from carpyncho_like.catalog.fits import Distance, Fit
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.config import load_settings
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.output import block_to_arrow, to_astropy
from carpyncho_like.models import Model
from carpyncho_like.science import metallicity as near_infrared
from carpyncho_like.science import optical_metallicity as optical
from carpyncho_like.science.curves import Curves, as_floats
from carpyncho_like.science.features import measure
from carpyncho_like.science.sky import unit_vectors
from carpyncho_like.science.trends import choose_sample
from carpyncho_like.steps.file_fits import fit_curves
from carpyncho_like.steps.model_store import find_model, load_classifier
from carpyncho_like.steps.options import feature_options, trends_of
from carpyncho_like.steps.stars import find_source

Points = Sequence[ArrayLike]
# Wherever a result has one of these names, it has that unit.
_KNOWN = {
    column.name: {key: column.info[key] for key in bulk.DESCRIPTIONS}
    for table in (feature, Fit.__table__, Distance.__table__, views.observation, views.catalog)
    for column in table.c
}


class Catalogue:
    """A workspace's catalogue, for reading."""

    def __init__(self, folder: str | Path = ".") -> None:
        self._workspace = Workspace.open(Path(folder))

    def candidates(self, tile: str | None = None) -> Table:
        """Each candidate star once; or, for one tile, all of its candidates."""
        if tile is None:
            return self._select(views.catalog, sa.text("is_candidate AND is_primary"))
        with self._workspace.database.connect() as db:
            tile_names(db, [tile])
        return self._select(views.catalog, sa.text("is_candidate"), views.catalog.c.tile == tile)

    def light_curve(self, star: str | int, band: str = "Ks", tile: str | None = None) -> Table:
        """By name or id, in time order."""
        with self._workspace.database.connect() as db:
            source = find_source(db, star, tile)
            points = views.observation
        return self._select(
            points, points.c.source_id == source, points.c.band == band, order="hmjd"
        )

    def cone(self, ra_deg: float, dec_deg: float, radius_arcsec: float) -> Table:
        """The sources within a circle, the nearest first, with their `separation`."""
        radius = radius_arcsec / 3600
        stars = views.catalog.c
        ra_deg = ra_deg % 360
        box: list[Any] = [stars.dec.between(dec_deg - radius, dec_deg + radius)]
        if abs(dec_deg) + radius < 89:
            reach = radius / math.cos(math.radians(abs(dec_deg) + radius))
            box.append(
                sa.or_(
                    *(
                        stars.ra.between(ra - reach, ra + reach)
                        for ra in (ra_deg - 360, ra_deg, ra_deg + 360)
                    )
                )
            )
        table = self._select(views.catalog, *box)
        chord = np.linalg.norm(
            unit_vectors(np.array(table["ra"]), np.array(table["dec"]))
            - unit_vectors(np.array(ra_deg), np.array(dec_deg)),
            axis=1,
        )
        table["separation"] = np.degrees(2 * np.arcsin(chord / 2)) * 3600
        table["separation"].unit = "arcsec"
        return table[
            np.argsort(table["separation"], kind="stable")[
                : np.sum(table["separation"] <= radius_arcsec)
            ]
        ]

    def query(self, sql: str) -> Table:
        """Any read-only statement."""
        parts = map(block_to_arrow, readonly.stream(self._workspace.database, sql))
        return _with_units(pa.concat_tables(parts, promote_options="permissive"))

    def model(self, name: str) -> Path:
        """The folder of a stored model, to give to `fit`, `metallicity` or `score`."""
        return find_model(self._workspace, name).folder

    def _select(self, view: sa.Table, *conditions: Any, order: str = "source_id") -> Table:
        with self._workspace.database.connect() as db:
            rows = bulk.read(db, view.select().where(*conditions))
        return to_astropy(bulk.described(rows.sort_values(order, kind="stable"), view.c))


def open_workspace(folder: str | Path = ".") -> Catalogue:
    return Catalogue(folder)


def features(
    hmjd: ArrayLike, mag: ArrayLike, err: ArrayLike, ids: ArrayLike | None = None, **settings: Any
) -> Table:
    """A row for one curve or, with each point's id, for many of one tile. Takes any setting."""
    chosen = load_settings(**settings)
    names, star = (np.zeros(1, int), 0) if ids is None else np.unique(ids, return_inverse=True)
    curves = Curves.from_points(star, hmjd, mag, err, stars=len(names))
    trends = trends_of(choose_sample(curves, chosen.MIN_POINTS), chosen)
    table = measure(curves, trends, feature_options(chosen)).table.reindex(
        columns=feature.c.keys()[1:]
    )
    return _with_units(pd.DataFrame({"id": names, "period": table.PeriodLS}).join(table))


def score(
    features: Table, model: str | Path | None = None, threshold: float | None = None
) -> Table:
    """`probability`, `is_candidate`, `subtype` and `in_domain` for each row of features."""
    return _with_units(
        load_classifier(_model(model, "classifier")).score(features.to_pandas(), threshold)
    )


def fit(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    period: float,
    j: Points = ((), (), ()),
    h: Points = ((), (), ()),
    model: str | Path | None = None,
    **settings: Any,
) -> Table:
    """One RRab's fit, means, [Fe/H] and distance. `j` and `h` are times, magnitudes and errors."""
    bands: dict[str, Points] = {"Ks": (hmjd, mag, err), "J": j, "H": h}
    curves = {band: Curves.from_points(0, t, m, e) for band, (t, m, e) in bands.items()}
    loaded = _model(model, "rrab").load(near_infrared.RRabModel)
    return _with_units(
        fit_curves(curves, as_floats([period]), loaded, load_settings(**settings)).table
    )


def metallicity(period: ArrayLike, u: ArrayLike, model: str | Path | None = None) -> Table:
    """[Fe/H] from periods, and a row of U1 to U4 for each."""
    fits = pd.DataFrame(np.atleast_2d(as_floats(u)), columns=["u1", "u2", "u3", "u4"])
    loaded = _model(model, "rrab").load(near_infrared.RRabModel)
    return _with_units(near_infrared.metallicity(fits.assign(period=as_floats(period)), loaded))


def optical_metallicity(period: ArrayLike, a1: ArrayLike, a2: ArrayLike, phi31: ArrayLike) -> Table:
    """Rectified [Fe/H] and the Oosterhoff group, from an I-band sine series."""
    columns = {"period": period, "a1": a1, "a2": a2, "phi31": phi31}
    stars = pd.DataFrame(
        {name: np.atleast_1d(as_floats(values)) for name, values in columns.items()}
    )
    return _with_units(optical.optical_metallicity(stars).drop(columns=list(columns)))


def _model(name: str | Path | None, kind: str) -> Model:
    return find_model(None, None if name is None else str(name), kind)


def _with_units(table: Any) -> Table:
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    fields = [field.with_metadata(_KNOWN.get(field.name, {})) for field in table.schema]
    return to_astropy(pa.table(table.columns, schema=pa.schema(fields)))
