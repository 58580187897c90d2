"""Columns that the explorer adds to a release's own, to search and plot by. They are not saved."""

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.repository.other_names import read_other_names
from carpyncho_like.repository.star_extras import read_single_epochs
from carpyncho_like.science.core.sky import galactic

NAME_SEPARATOR = "; "


def _column(name: str, kind: type[sa.types.TypeEngine], unit: str, description: str) -> sa.Column:
    return sa.Column(name, kind, info={"unit": unit, "description": description, "ucd": ""})


HELPER_COLUMNS = [
    _column("other_names", sa.String, "", "Its ids in every known catalogue, and in other tiles"),
    _column("gal_l", sa.Float, "deg", "Galactic longitude, from -180 to 180"),
    _column("gal_b", sa.Float, "deg", "Galactic latitude"),
    _column("j_ks", sa.Float, "mag", "J-Ks, from the fitted means, else from a single epoch"),
    _column("h_ks", sa.Float, "mag", "H-Ks, from the fitted means, else from a single epoch"),
]


def helper_columns(db: sa.Connection, stars: pd.DataFrame) -> pa.Table:
    """Return the added columns of these stars, each with its unit and description."""
    ids = stars.source_id.tolist()
    names = read_other_names(db, ids)
    other_names = [
        NAME_SEPARATOR.join(sorted(names[source_id])) if source_id in names else None
        for source_id in ids
    ]
    with np.errstate(invalid="ignore"):  # A star may have no position.
        longitude, latitude = galactic(stars.ra.to_numpy(), stars.dec.to_numpy())
    # Only a fitted star has means in J and H, and binaries and long-period stars are not fitted.
    single = read_single_epochs(db, ids).set_axis(stars.index)
    single_ks = single.ks_mag.fillna(stars.ks_mean)
    values = {
        "other_names": pd.array(other_names, "str"),
        "gal_l": longitude,
        "gal_b": latitude,
        "j_ks": (stars.j_mean - stars.ks_mean).fillna(single.j_mag - single_ks),
        "h_ks": (stars.h_mean - stars.ks_mean).fillna(single.h_mag - single_ks),
    }
    return bulk.described(pd.DataFrame(values), HELPER_COLUMNS)
