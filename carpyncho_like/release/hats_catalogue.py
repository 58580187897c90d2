"""Writes the variables and their light curves as a HATS collection, which LSDB opens.

The collection holds the catalogue and its margin. No file holds a date or an absolute path.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sqlalchemy as sa
from hats.catalog import CatalogType, PartitionInfo, TableProperties
from hats.catalog.dataset.collection_properties import CollectionProperties
from hats.io import paths
from hats.io.parquet_metadata import write_parquet_metadata
from hats.pixel_math.spatial_index import (
    SPATIAL_INDEX_COLUMN,
    SPATIAL_INDEX_ORDER,
    compute_spatial_index,
)

from carpyncho_like import __version__
from carpyncho_like.formats.tables.credit import credit_of
from carpyncho_like.formats.tables.write import write_parquet
from carpyncho_like.release import sky_partitions
from carpyncho_like.release.tile_tables import NESTED_CURVE, nested_curves

CATALOGUE = "variables"
MARGIN = "variables_margin"
# The curves of so many stars are in memory at once.
STARS_PER_ROW_GROUP = 2_000
# The names that HATS, after HiPS, gives to a table's credits.
_CREDIT_PROPERTIES = {
    "authors": "hats_creator",
    "licence": "obs_copyright",
    "citation": "bib_reference",
}


def write_hats(db: sa.Connection, variables: pa.Table, folder: Path) -> dict[Path, int]:
    """Write the variables that have a position, and return the rows of each partition's file."""
    stars = _in_sky_order(variables)
    spatial_index = stars[SPATIAL_INDEX_COLUMN].to_numpy()
    credit = _credit_properties(stars.schema)

    whole_sky = sky_partitions.divide_sky(spatial_index)
    partitions = {pixel: rows for pixel, rows in whole_sky.items() if len(rows) > 0}
    own = {"obs_collection": CATALOGUE, "dataproduct_type": CatalogType.OBJECT}
    properties = _table_properties(partitions, own | credit)
    row_counts = _write_table(db, stars, partitions, properties, folder / CATALOGUE)

    # Empty sky needs margins too: another catalogue may have a star there, next to one of ours.
    margins = sky_partitions.margins(spatial_index, list(whole_sky))
    of_margin = {
        "obs_collection": MARGIN,
        "dataproduct_type": CatalogType.MARGIN,
        "hats_primary_table_url": CATALOGUE,
        "hats_margin_threshold": sky_partitions.MARGIN_ARCSEC,
    }
    margin_properties = _table_properties(margins, of_margin | credit)
    row_counts |= _write_table(db, stars, margins, margin_properties, folder / MARGIN)

    of_collection = {
        "obs_collection": CATALOGUE,
        "hats_primary_table_url": CATALOGUE,
        "all_margins": MARGIN,
        "default_margin": MARGIN,
    }
    CollectionProperties.model_validate(of_collection | credit).to_properties_file(folder)
    return row_counts


def _in_sky_order(variables: pa.Table) -> pa.Table:
    """Return the stars that have a position, with the spatial index as their first column."""
    stars = variables.filter(pc.field("ra").is_valid() & pc.field("dec").is_valid())
    spatial_index = compute_spatial_index(stars["ra"].to_numpy(), stars["dec"].to_numpy())
    stars = stars.add_column(0, SPATIAL_INDEX_COLUMN, pa.array(spatial_index, pa.int64()))
    return stars.take(np.argsort(spatial_index, kind="stable"))


def _table_properties(
    rows_by_pixel: sky_partitions.RowsByPixel, own: Mapping[str, object]
) -> TableProperties:
    """Return a table's own properties, with those that the catalogue and its margin both have."""
    shared = {
        "hats_nrows": sum(len(rows) for rows in rows_by_pixel.values()),
        "hats_col_ra": "ra",
        "hats_col_dec": "dec",
        "hats_col_healpix": SPATIAL_INDEX_COLUMN,
        "hats_col_healpix_order": SPATIAL_INDEX_ORDER,
        "hats_builder": f"carpyncho-like v{__version__}",
    }
    return TableProperties.model_validate(shared | dict(own))


def _credit_properties(schema: pa.Schema) -> dict[str, str]:
    # hats writes a backslash as it is, but reads it as an escape. BibTeX is full of them.
    return {
        _CREDIT_PROPERTIES[key]: line.replace("\\", "\\\\")
        for key, line in credit_of(schema).items()
    }


def _write_table(
    db: sa.Connection,
    stars: pa.Table,
    rows_by_pixel: sky_partitions.RowsByPixel,
    properties: TableProperties,
    folder: Path,
) -> dict[Path, int]:
    """Write the catalogue or its margin: a file for each pixel, and what describes them."""
    (folder / paths.DATASET_DIR).mkdir(parents=True)
    row_counts = {}
    for pixel, rows in rows_by_pixel.items():
        path = Path(paths.pixel_catalog_file(folder, pixel).path)
        path.parent.mkdir(parents=True, exist_ok=True)
        groups = np.split(rows, range(STARS_PER_ROW_GROUP, len(rows), STARS_PER_ROW_GROUP))
        tables = (_with_curves(db, stars.take(group)) for group in groups)
        row_counts[path] = write_parquet(tables, path)
    if rows_by_pixel:
        write_parquet_metadata(folder)
    else:  # hats takes the columns from the partitions, and there is none.
        schema = stars.schema.append(NESTED_CURVE)
        pq.write_metadata(schema, paths.get_common_metadata_pointer(folder))
        pq.write_metadata(schema, paths.get_parquet_metadata_pointer(folder))
    PartitionInfo.from_healpix(list(rows_by_pixel)).write_to_file(catalog_path=folder)
    properties.to_properties_file(folder)
    return row_counts


def _with_curves(db: sa.Connection, stars: pa.Table) -> pa.Table:
    return stars.append_column(NESTED_CURVE, nested_curves(db, stars["source_id"].to_pylist()))
