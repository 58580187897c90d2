"""From light curves to the columns of `catalog`, with no workspace."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy.table import Table
from numpy.typing import ArrayLike

from carpyncho_like.api.scratch_files import FileOrTable, Scratch, scratch_folder
from carpyncho_like.config import load_settings
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves.in_memory import Ids, as_points
from carpyncho_like.formats.curves.read import DEFAULT_TILE, ReadOptions
from carpyncho_like.formats.tables.write import to_astropy
from carpyncho_like.operations.classify_files import CurveFiles, classified
from carpyncho_like.repository.model_store import find_model
from carpyncho_like.support.pandas_modes import pandas_3_modes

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
    models = [find_model(None, model, "classifier"), find_model(None, rrab_model, "rrab")]
    roles = [f"{role}={name}" for role, name in (columns or {}).items()]
    has_one_band = band is None or isinstance(band, str)
    options = ReadOptions.parse(None, time, band if isinstance(band, str) else None, roles)

    points: object = hmjd
    if mag is not None and err is not None:
        points = _table_of_arrays(cast(ArrayLike, hmjd), mag, err, ids, band)
        options = ReadOptions(tile=DEFAULT_TILE, time_system="hmjd")
    elif mag is not None or err is not None or ids is not None or not has_one_band:
        raise CarpynchoError(_WHAT_TO_GIVE)

    with scratch_folder() as scratch:
        stars_file = None if stars is None else scratch.file_of(stars, "stars")
        files = CurveFiles(_as_files(points, scratch), options, stars_file)
        with classified(files, chosen, models) as done:
            table = to_astropy(pa.concat_tables(done.batches))
    table.meta["notes"] = [scratch.hidden_in(note) for note in done.notes.lines()]
    return table


def _table_of_arrays(
    hmjd: ArrayLike,
    mag: ArrayLike,
    err: ArrayLike,
    ids: Ids | None,
    band: str | Sequence[str] | None,
) -> pd.DataFrame:
    given = as_points(hmjd, mag, err, ids)
    points = pd.DataFrame(
        {"hmjd": given.hmjd, "mag": given.mag, "err": given.err, "id": given.ids[given.star]}
    )
    if band is None or isinstance(band, str):
        points["band"] = band or "Ks"
    elif len(band) == len(points):
        points["band"] = np.asarray(band, str)
    else:
        raise CarpynchoError(f"there are {len(band)} bands for {len(points)} points")
    return points


def _as_files(given: object, scratch: Scratch) -> list[Path]:
    """The files that the user names, or the one to which their table is written."""
    if isinstance(given, FileOrTable):
        # The file's name also names a lone star that has no id.
        return [scratch.file_of(given, "curves")]
    paths = list(given) if isinstance(given, Iterable) else [given]
    files = [Path(path) for path in paths if isinstance(path, str | os.PathLike)]
    if not files or len(files) < len(paths):
        raise CarpynchoError(_WHAT_TO_GIVE)
    return files
