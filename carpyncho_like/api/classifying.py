"""From light curves to the columns of `catalog`, with no workspace."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy.table import Table
from astropy.time import Time
from numpy.typing import ArrayLike

from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import Ids, as_points
from carpyncho_like.formats.curves.read import DEFAULT_TILE, ReadOptions
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.formats.tables import astropy_input
from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.operations.classify_files import CurveFiles, classified
from carpyncho_like.repository.model_store import find_model
from carpyncho_like.support.pandas_modes import pandas_3_modes

FileOrTable: TypeAlias = str | Path | Table | pd.DataFrame
# A table in memory is read from a file of this name. It also names a lone star that has no id.
POINTS_FILE = "curves.parquet"
STARS_FILE = "stars.parquet"
_WHAT_TO_GIVE = "give times with magnitudes and errors, or only a table or files"


@pandas_3_modes()
def classify(
    hmjd: ArrayLike | FileOrTable | Sequence[str | Path],
    mag: ArrayLike | None = None,
    err: ArrayLike | None = None,
    ids: Ids | None = None,
    band: str | Sequence[str] | None = None,
    *,
    stars: FileOrTable | None = None,
    time: str | None = None,
    columns: Mapping[str, str | int] | None = None,
    model: str | Path | None = None,
    rrab_model: str | Path | None = None,
    **settings: object,
) -> Table:
    """Return a row for each star, with its type, its true period and all that `catalog` holds.

    The table's `meta["notes"]` says what was dropped or assumed.

    Args:
        hmjd: Heliocentric times, as days from any origin or as an Astropy Time. Or else all the
            points, as `carpyncho-like import` takes them: a file, a list of files, or a table.
        mag: The magnitudes at those times.
        err: Their errors.
        ids: The star of each point, for many stars of one tile. It becomes the column `name`.
        band: The band of points that state none, by default Ks. Arrays may have one for each point.
        stars: As the command's `--stars`: a file or table of id with any of ra, dec, vs_type, J, H.
        time: As `--time`: the system of a file's or a table's times.
        columns: As `--column`: the name or number of the column for a role, such as "mag".
        model: The folder of a classifier. By default, the bundled one.
        rrab_model: The folder of an RRab model. By default, the bundled one.
        **settings: Any setting of a workspace, such as `THRESHOLD=0.5`. `WORKERS` starts at 1.

    >>> hmjd = np.random.default_rng(0).uniform(55300, 57000, 80)
    >>> angle = 2 * np.pi * hmjd / 0.55
    >>> mag = 14.5 + 0.11 * np.sin(angle) - 0.04 * np.sin(2 * angle) + 0.02 * np.sin(3 * angle)
    >>> star = classify(hmjd, mag, np.full(80, 0.02))[0]
    >>> print(star["var_type"], star["period"].round(4))
    RRLyr-RRab 0.55
    """
    chosen = load_settings(**({"WORKERS": 1} | settings))
    models = [_find_model(model, "classifier"), _find_model(rrab_model, "rrab")]
    roles = [f"{role}={name}" for role, name in (columns or {}).items()]
    has_one_band = band is None or isinstance(band, str)
    options = ReadOptions.parse(None, time, band if isinstance(band, str) else None, roles)

    points: object = hmjd
    if mag is not None and err is not None:
        points = _table_of_arrays(cast(ArrayLike, hmjd), mag, err, ids, band)
        options = ReadOptions(tile=DEFAULT_TILE, time_system="hmjd")
    elif mag is not None or err is not None or ids is not None or not has_one_band:
        raise CarpynchoError(_WHAT_TO_GIVE)

    with tempfile.TemporaryDirectory() as folder:
        paths = _as_files(points, Path(folder, POINTS_FILE))
        stars_file = None if stars is None else _as_files(stars, Path(folder, STARS_FILE))[0]
        # The user has never seen that folder, so no message names it.
        in_folder = f"{folder}{os.sep}"
        try:
            with classified(CurveFiles(paths, options, stars_file), chosen, models) as done:
                table = to_astropy(pa.concat_tables(done.batches))
        except CarpynchoError as error:
            raise CarpynchoError(str(error).replace(in_folder, "")) from None
    table.meta["notes"] = [note.replace(in_folder, "") for note in done.notes.lines()]
    return table


def _find_model(name: str | Path | None, kind: str) -> Model:
    return find_model(None, None if name is None else str(name), kind)


def _table_of_arrays(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    ids: Ids | None,
    band: str | Sequence[str] | None,
) -> pd.DataFrame:
    names, points = as_points(hmjd, mag, err, ids)
    points["id"] = names[points.pop("star")]
    if band is None or isinstance(band, str):
        points["band"] = band or "Ks"
    elif len(band) == len(points):
        points["band"] = np.asarray(band, str)
    else:
        raise CarpynchoError(f"there are {len(band)} bands for {len(points)} points")
    return points


def _as_files(given: object, scratch_file: Path) -> list[Path]:
    """The files that the user names, or the one to which their table is written."""
    if isinstance(given, Table):
        given = _as_frame(given)
    if isinstance(given, pd.DataFrame):
        _write_frame(given, scratch_file)
        return [scratch_file]
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    paths = list(cast(Iterable[object], given)) if is_several else [given]
    files = [Path(path) for path in paths if isinstance(path, str | os.PathLike)]
    if not files or len(files) < len(paths):
        raise CarpynchoError(_WHAT_TO_GIVE)
    return files


def _as_frame(table: Table) -> pd.DataFrame:
    """With times as MJD, a FITS file's bytes as text, and units where the readers find them."""
    plain = Table(table)
    for name in plain.colnames:
        if isinstance(plain[name], Time):
            plain[name] = plain[name].mjd
    plain.convert_bytestring_to_unicode()
    astropy_input.put_units_in_names(plain)
    return astropy_input.to_frame(plain)


def _write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Parquet cannot mix numbers with text, as a column with limits such as `>17.1` does."""
    objects = frame.loc[:, frame.dtypes == np.dtype(object)]
    mixed = [name for name, cells in objects.items() if any(isinstance(x, str) for x in cells)]
    frame.astype(dict.fromkeys(mixed, "str")).rename(columns=str).to_parquet(path)
