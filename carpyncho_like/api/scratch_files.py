"""Lets the readers of files take a table that is in memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from astropy.table import Table
from astropy.time import Time

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.tables import astropy_input

FileOrTable: TypeAlias = str | Path | Table | pd.DataFrame


@dataclass(frozen=True)
class Scratch:
    """A temporary folder. The user has never seen it, so no message may name it."""

    folder: Path

    def file_of(self, given: object, name: str) -> Path:
        """The file that the user names, or one of this name to which their table is written."""
        if isinstance(given, str | os.PathLike):
            return Path(given)
        if isinstance(given, Table):
            given = _as_frame(given)
        if not isinstance(given, pd.DataFrame):
            raise CarpynchoError(f"give the {name} as a file or a table")
        path = self.folder / f"{name}.parquet"
        _write_frame(given, path)
        return path

    def hidden_in(self, message: str) -> str:
        """The message without this folder."""
        return message.replace(f"{self.folder}{os.sep}", "")


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """A folder that lasts for the block, and stays out of the errors that are raised in it."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder))
        try:
            yield scratch
        except CarpynchoError as error:
            raise CarpynchoError(scratch.hidden_in(str(error))) from None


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
