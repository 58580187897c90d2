"""A workspace's catalogue, as Astropy tables and Matplotlib figures.

The examples below use the workspace `example`, which holds one simulated RRab star:

>>> import subprocess, sys
>>> import numpy as np
>>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
>>> angle = 2 * np.pi * hmjd / 0.55
>>> mag = 14.5 + 0.11 * np.sin(angle) - 0.04 * np.sin(2 * angle) + 0.02 * np.sin(3 * angle)
>>> star = {"id": "V1", "ra": 270.75, "dec": -30.86, "err": 0.02}
>>> pd.DataFrame(star | {"hmjd": hmjd, "mag": mag}).to_csv("v1.csv", index=False)
>>> for command in ("init example", "-w example import v1.csv --tile b278", "-w example run"):
...     program = [sys.executable, "-m", "carpyncho_like"]
...     _ = subprocess.run(program + command.split(), check=True, capture_output=True)
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from astropy.coordinates import SkyCoord
from astropy.table import Table
from sqlalchemy.orm import Session

from carpyncho_like.api.cones import Angle, read_cone
from carpyncho_like.api.units import with_units
from carpyncho_like.catalog import bulk, readonly
from carpyncho_like.catalog.models import LightCurve
from carpyncho_like.catalog.queries import tile_names
from carpyncho_like.catalog.views import catalog, observation
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables.column_names import band_name
from carpyncho_like.formats.tables.write import block_to_arrow, to_astropy
from carpyncho_like.plots import from_workspace
from carpyncho_like.repository.candidates import has_type
from carpyncho_like.repository.model_store import find_model
from carpyncho_like.repository.sessions import open_session
from carpyncho_like.repository.star_names import find_source
from carpyncho_like.science.classify.var_types import VAR_TYPES
from carpyncho_like.science.core.curves import BANDS
from carpyncho_like.support.pandas_modes import pandas_3_modes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEPARATION = sa.Column(
    "separation",
    sa.Double,
    info={"unit": "arcsec", "description": "From the cone's centre", "ucd": "pos.angDistance"},
)


def open_workspace(folder: str | Path = ".") -> Catalogue:
    """Open the catalogue of a workspace.

    Args:
        folder: The folder that `carpyncho-like init` made.

    >>> survey = open_workspace("example")
    >>> len(survey.candidates())
    1
    """
    return Catalogue(folder)


class Catalogue:
    """A workspace's catalogue. `open_workspace` gives one."""

    def __init__(self, folder: str | Path = ".") -> None:
        self._workspace = Workspace.open(Path(folder))

    @pandas_3_modes()
    def candidates(self, tile: str | None = None) -> Table:
        """Return the rows of `catalog` that the classifier takes for RR Lyrae stars.

        Args:
            tile: Give all the candidates of this tile. Without it, a star that lies in several
                tiles stands once.

        >>> candidates = open_workspace("example").candidates("b278")
        >>> print(candidates["name"][0], candidates["period"].quantity[0].round(3))
        V1 0.55 d
        """
        with self._workspace.database.connect() as db:
            # Without "= 1", so that SQLite uses its index of the candidates.
            return _read_stars(db, sa.text("is_candidate"), tile)

    @pandas_3_modes()
    def variables(self, var_type: str | None = None, tile: str | None = None) -> Table:
        """Return the rows of `catalog` that have a type of our own, in `var_type`.

        Args:
            var_type: Give only the stars of this type, such as "ECL-C".
            tile: Give all the variables of this tile. Without it, a star that lies in several
                tiles stands once.

        >>> variables = open_workspace("example").variables()
        >>> print(variables["name"][0], variables["var_type"][0])
        V1 RRLyr-RRab
        """
        if var_type is not None and var_type not in VAR_TYPES:
            raise CarpynchoError(f"no type {var_type}; there are {', '.join(VAR_TYPES)}")
        var_types = VAR_TYPES if var_type is None else [var_type]
        with self._workspace.database.connect() as db:
            return _read_stars(db, has_type(db, var_types), tile)

    @pandas_3_modes()
    def light_curve(self, star: str | int, band: str = "Ks", tile: str | None = None) -> Table:
        """Return a star's rows of `observation`, in order of time.

        Args:
            star: Its name, its source id, or its id in a known catalogue, in any letter case.
            band: The band of the points.
            tile: Look only in this tile.

        >>> curve = open_workspace("example").light_curve("v1")
        >>> print(len(curve), curve["mag"].unit)
        80 mag
        """
        stored_band = band_name(band)
        with self._workspace.database.connect() as db:
            source_id = find_source(db, star, tile)
            bands_query = sa.select(LightCurve.band).where(LightCurve.source_id == source_id)
            own_bands = sorted(db.scalars(bands_query))
        if stored_band not in BANDS and stored_band not in own_bands:
            listed = ", ".join(own_bands) or "none"
            raise CarpynchoError(f"{star} has no {band} points, only {listed}")
        query = observation.select().where(
            observation.c.source_id == source_id, observation.c.band == stored_band
        )
        rows = self._read(query).sort_values("hmjd", kind="stable")
        return to_astropy(bulk.described(rows, observation.c))

    @pandas_3_modes()
    def cone(
        self,
        ra_deg: SkyCoord | Angle,
        dec_deg: Angle | None = None,
        radius_arcsec: Angle | None = None,
        *,
        radius: Angle | None = None,
    ) -> Table:
        """Return the rows of `catalog` within a circle, the nearest first, with their `separation`.

        Call it as `cone(position, radius)` or as `cone(ra, dec, radius)`. Each angle is a Quantity,
        or a number in the unit that its name says.

        Args:
            ra_deg: The centre as a SkyCoord in any frame, or its right ascension (J2000).
            dec_deg: The centre's declination, unless a SkyCoord was given.
            radius_arcsec: The radius.
            radius: Another name for `radius_arcsec`.

        >>> from astropy import units as u
        >>> survey = open_workspace("example")
        >>> near = survey.cone(SkyCoord("18h03m00s -30d51m30s"), 1 * u.arcmin)
        >>> print(near["name"][0], near["separation"].quantity[0].round(1))
        V1 6.0 arcsec
        >>> len(survey.cone(270.75, -30.85, radius_arcsec=10))
        0
        """
        angles = [angle for angle in (dec_deg, radius_arcsec, radius) if angle is not None]
        cone = read_cone(ra_deg, angles)
        rows = self._read(catalog.select().where(cone.bounding_box(catalog)))
        rows["separation"] = cone.separation_arcsec(rows.ra.to_numpy(), rows.dec.to_numpy())
        rows = rows[rows.separation <= cone.radius_arcsec].sort_values(["separation", "source_id"])
        return to_astropy(bulk.described(rows, [*catalog.c, _SEPARATION]))

    @pandas_3_modes()
    def query(self, sql: str) -> Table:
        """Return the rows of an SQL query. A column that has a known name gets its unit.

        Args:
            sql: One statement, which may only read.

        >>> rows = open_workspace("example").query("SELECT name, ra FROM catalog")
        >>> print(rows["ra"].quantity[0])
        270.75 deg
        """
        blocks = map(block_to_arrow, readonly.stream(self._workspace.database, sql))
        return with_units(pa.concat_tables(blocks, promote_options="permissive"))

    @pandas_3_modes()
    def plot_star(self, star: str | int, tile: str | None = None) -> Figure:
        """Return a figure of a star's folded curve with its fit, its points and its periodogram.

        Args:
            star: Its name, its source id, or its id in a known catalogue, in any letter case.
            tile: Look only in this tile.

        >>> figure = open_workspace("example").plot_star("V1")
        >>> figure.axes[0].get_xlabel()
        'Phase'
        """
        return from_workspace.plot_star(self._workspace, star, tile)

    @pandas_3_modes()
    def plot(self, kind: str, tile: str | None = None) -> Figure:
        """Return a figure of the candidates, less those that a reviewer has rejected.

        Args:
            kind: "period-amplitude", "colour-magnitude", "sky", "metallicity" or "distance".
            tile: Draw only the candidates of this tile.

        >>> figure = open_workspace("example").plot("period-amplitude")
        >>> figure.axes[0].get_xlabel()
        'Period (d)'
        """
        return from_workspace.plot_candidates(self._workspace, kind, [] if tile is None else [tile])

    def model(self, name: str) -> Path:
        """Return the folder of a stored model, to give to `fit`, `metallicity` or `score`.

        Args:
            name: The model's name, as `carpyncho-like models list` lists it.

        >>> survey = open_workspace("example")
        >>> survey.model(survey.candidates()["model"][0]).is_dir()
        True
        """
        return find_model(self._workspace, name).folder

    def session(self) -> Session:
        """Return an SQLAlchemy session, to query and edit with the classes of `carpyncho_like.orm`.

        >>> from carpyncho_like.orm import Source
        >>> with open_workspace("example").session() as session:
        ...     for star in session.scalars(sa.select(Source)):
        ...         print(star.name, star.tile.name, len(star.light_curves["Ks"].mag))
        V1 b278 80
        """
        return open_session(self._workspace)

    def table(self, name: str) -> type:
        """Return the ORM class of a table that a step fills, such as a step of your own.

        Args:
            name: The table's name in the database.

        >>> survey = open_workspace("example")
        >>> with survey.session() as session:
        ...     print(session.query(survey.table("candidate")).count())
        1
        """
        return self._workspace.pipeline.model(name)

    def _read(self, query: sa.Select) -> pd.DataFrame:
        with self._workspace.database.connect() as db:
            return bulk.read(db, query)


def _read_stars(
    db: sa.Connection, condition: sa.ColumnExpressionArgument[bool], tile: str | None
) -> Table:
    """The rows of `catalog` that meet a condition: those of a tile, or the primary ones."""
    query = catalog.select().where(condition)
    if tile is None:
        query = query.where(sa.text("is_primary"))
    else:
        tile_names(db, [tile])  # Refuses a tile that does not exist.
        query = query.where(catalog.c.tile == tile)
    rows = bulk.read(db, query).sort_values("source_id")
    return to_astropy(bulk.described(rows, catalog.c))
