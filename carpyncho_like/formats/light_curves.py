"""Reads ready-made light curves, including the exports of the VIRAC2 and VSA archives."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.opening import FileError, blaming, stem
from carpyncho_like.formats.tables import DEC, ID, RA, TILE, Table, read_chunks, read_table
from carpyncho_like.formats.text import plain_name
from carpyncho_like.formats.times import SYSTEMS, TIME_COLUMNS, read_times
from carpyncho_like.science.curves import BANDS, Curves, usable

DEFAULT_TILE = "imported"
TIME = tuple(TIME_COLUMNS)
MAG = (
    *("mag", "magnitude", "pwpstacksrcmag3", "apermag3", "ksmag", "kmag", "magks", "magk"),
    *("ks", "k", "m", "rawmag", "jmag", "hmag"),
)
ERR = (
    *("err", "error", "magerr", "emag", "pwpstacksrcmagerr3", "apermag3err", "errmag", "magerror"),
    *("magnitudeerror", "eksmag", "ekmag", "kserr", "ksmagerr", "kmagerr", "eks", "ek", "errks"),
    *("sigma", "sigmamag", "dmag", "merr", "e", "unc", "uncertainty", "ejmag", "ehmag"),
)
BAND = ("band", "filter", "filterid", "passband", "filtername")
_FLAGS = ("photflag", "ambiguousmatch", "astreschisq", "flag")
_EXPECTED = {*ID, *TILE, *RA, *DEC, *TIME, *MAG, *ERR, *BAND, *_FLAGS}
_BAND_NAMES = {"ks": "Ks", "k": "Ks", "5": "Ks", "j": "J", "3": "J", "h": "H", "4": "H"}
_CARPYNCHO_ID = re.compile(r"[34]\d{3}00\d{8}").fullmatch
VIRAC_MAX_CHI2 = 28.74

POINT = np.dtype(
    [("star", "i4"), ("band", "i1"), ("origin", "i1"), ("hmjd", "f8"), ("mag", "f8"), ("err", "f8")]
)


@dataclass(frozen=True)
class Chunk:
    """Usable points, whose `star` is a row of `stars`: `tile`, `name`, `ra` and `dec`."""

    stars: pd.DataFrame
    points: np.ndarray
    time_system: str
    dropped: Counter[str]


def read_points(
    path: Path, tile: str | None = None, time_system: str | None = None, band: str | None = None
) -> Iterator[Chunk]:
    """`tile` overrides the file's own; `band` is for a file that names none."""
    kept, dropped = 0, Counter[str]()
    with blaming(path):
        for table in filter(len, read_chunks(path, _EXPECTED)):
            chunk = _chunk(table, stem(path), tile, time_system, band)
            kept, dropped = kept + len(chunk.points), dropped + chunk.dropped
            yield chunk
        if kept == 0:
            causes = ", ".join(f"{count} {cause}" for cause, count in dropped.items())
            raise CarpynchoError(f"it has no usable points ({causes or 'no rows'})")


def read_curves_by_name(
    path: Path, time_system: str | None = None, band: str = "Ks"
) -> tuple[pd.Index, dict[str, Curves]]:
    """All of a file at once: its stars' names, and their curves in each band."""
    names, parts = pd.Index([], dtype="str"), []
    tiles: dict[str, str] = {}
    for chunk in read_points(path, None, time_system, band):
        for name, tile in zip(chunk.stars.name, chunk.stars.tile, strict=True):
            if tiles.setdefault(name, tile) != tile:
                raise FileError(path, f"the id {name} is in two tiles; give one tile at a time")
        names = names.append(pd.Index(chunk.stars.name)).unique()
        chunk.points["star"] = names.get_indexer(chunk.stars.name)[chunk.points["star"]]
        parts.append(chunk.points)
    with blaming(path):
        return names, {band: curves_of(np.concatenate(parts), band, len(names)) for band in BANDS}


def read_optical_curve(path: Path) -> Curves:
    """One star's I-band points."""
    table = read_table(path, {*_EXPECTED, "imag", "eimag"})
    with blaming(path):
        if (band := table.find(BAND)) is not None:
            table = Table(table.frame[table.text(band).str.upper().isin(["I", "IC"])])
        spelled = {table.find(["imag", "i"]): "mag", table.find(["eimag", "ierr"]): "err"}
        name, time, mag, err = _columns(table := Table(table.frame.rename(columns=spelled)))
        if table.text(name).nunique() > 1 or len(table) == 0:
            raise CarpynchoError("--period needs the I-band points of exactly one star")
        return Curves.from_points(
            0, read_times(table, time, None)[0], table.numbers(mag), table.numbers(err)
        )


def read_apertures(path: Path, time_system: str | None) -> list[Curves]:
    """One star's curves in five apertures, or none if the file is not of that kind.

    Its columns are mag1, err1 ... err5 or, with no header, the time and then each aperture's
    magnitude, error and zero-point error.
    """
    pairs = [(f"mag{n}", f"err{n}") for n in range(1, 6)]
    table = read_table(path, _EXPECTED.union(*pairs))
    with blaming(path):
        if table.has_header and table.find(pairs[-1]) is not None:
            time, columns = (
                table.require(TIME),
                [[table.require([n]) for n in pair] for pair in pairs],
            )
        elif not table.has_header and table.frame.shape[1] == 16:
            time, columns = 0, [[n, n + 1] for n in range(1, 16, 3)]
        else:
            return []
        hmjd = read_times(table, time, time_system)[0]
        return [Curves.from_points(0, hmjd, table.numbers(m), table.numbers(e)) for m, e in columns]


def curves_of(points: np.ndarray, band: str, stars: int) -> Curves:
    """The curves in one band of some points."""
    chosen = points["band"] == BANDS.index(band)
    star, hmjd, mag, err, origin = (
        points[n][chosen] for n in ("star", "hmjd", "mag", "err", "origin")
    )
    return Curves.from_points(star, hmjd, mag, err, origin, stars)


def band_name(text: str) -> str | None:
    return _BAND_NAMES.get(plain_name(text))


def tile_name(text: str) -> str:
    """Tiles of the survey are spelled in lower case."""
    if not text.strip() or not text.isprintable() or len(text) > 60:
        raise CarpynchoError(f"a tile's name needs 1 to 60 printable characters, not {text!r}")
    return text.lower() if re.fullmatch(r"[BD]\d{3}", text) else text


def _chunk(
    table: Table, file_stem: str, tile: str | None, time_system: str | None, band: str | None
) -> Chunk:
    name, time, mag, err = _columns(table)
    points = np.empty(len(table), POINT)
    points["hmjd"], time_system = read_times(table, time, time_system)
    # To a millionth of a magnitude, as they are stored.
    points["mag"], points["err"] = table.numbers(mag).round(6), table.numbers(err).round(6)
    points["origin"] = SYSTEMS[time_system][1]
    points["band"] = _bands(table, band or {"jmag": "J", "hmag": "H"}.get(plain_name(mag), "Ks"))
    points["star"], stars = _stars(table, name, file_stem, tile)
    reasons = {
        "without an id": points["star"] < 0,
        "in other bands": points["band"] < 0,
        "flagged by the archive": _flagged(table),
        "unusable": ~usable(points["hmjd"], points["mag"], points["err"]),
    }
    keep, dropped = np.ones(len(table), bool), Counter[str]()
    for reason, bad in reasons.items():
        dropped[reason] = int(np.sum(keep & bad))
        keep &= ~bad
    return Chunk(stars, points[keep], time_system, +dropped)


def _columns(table: Table) -> tuple[Any, Any, Any, Any]:
    """Those of the id, time, magnitude and error."""
    if table.has_header:
        return table.find(ID), table.require(TIME), table.require(MAG), table.require(ERR)
    columns = list(table.frame.columns)
    whole = table.text(0).dropna().str.fullmatch(r"\d+(\.0+)?|.*[A-Za-z_].*[A-Za-z_].*|[A-Za-z].*")
    name = columns.pop(0) if len(columns) > 3 and whole.all() else None
    if len(columns) >= 3:
        values = [pd.Series(table.numbers(column)).abs().median() for column in columns[:3]]
        time, mag, err = (columns[i] for i in np.argsort(values)[::-1])
        if sorted(values)[2] > 40 > sorted(values)[1] > 3 > sorted(values)[0]:
            return name, time, mag, err
        if values[1] < 40 and values[2] < 1:
            return name, columns[0], columns[1], columns[2]
    raise CarpynchoError("it has no header, and its columns are not time, magnitude and error")


def _bands(table: Table, default: str) -> np.ndarray | int:
    if (column := table.find(BAND)) is None:
        return BANDS.index(default)
    codes, names = table.labels(column)
    if names.empty:
        return BANDS.index(default)
    bands = [BANDS.index(band) if (band := band_name(name)) else -1 for name in names]
    return np.array([*bands, -1])[codes]


def _stars(
    table: Table, column: Any, file_stem: str, tile: str | None
) -> tuple[np.ndarray, pd.DataFrame]:
    one = np.zeros(len(table), int), pd.Series([file_stem], dtype="str")
    star, names = one if column is None else table.labels(column)
    stars = pd.DataFrame({"tile": tile or _tiles_of_ids(names), "name": names})
    if tile is None and (tiles := table.find(TILE)) is not None:
        codes, labels = table.labels(tiles)
        if codes.min() < 0:
            raise CarpynchoError(f"a row has no {tiles}")
        named = star >= 0
        star[named], pairs = pd.factorize(star[named] * len(labels) + codes[named])
        stars = pd.DataFrame(
            {
                "tile": labels.map(tile_name).array[pairs % len(labels)],
                "name": names.array[pairs // len(labels)],
            }
        )
    stars["ra"] = stars["dec"] = np.nan
    if (ra := table.find(RA)) is not None:
        positions = pd.DataFrame(
            dict(zip(("ra", "dec"), table.positions(ra, table.find(DEC)), strict=True))
        )
        stars[["ra", "dec"]] = positions.groupby(star).median().reindex(stars.index)
    return star, stars


def _tiles_of_ids(names: pd.Series) -> list[str]:
    """Carpyncho's ids start with their tile: 32780000000001 is in b278."""
    zones = {"3": "b", "4": "d"}
    return [
        zones[name[0]] + name[1:4] if _CARPYNCHO_ID(name) else DEFAULT_TILE
        for name in names.tolist()
    ]


def _flagged(table: Table) -> np.ndarray:
    bad = np.zeros(len(table), bool)
    is_vsa = table.find(["apermag3"]) is not None
    for name in ("photflag", "ambiguousmatch", *(["flag"] if is_vsa else [])):
        if (column := table.find([name])) is not None:
            bad |= np.nan_to_num(table.numbers(column)) != 0
    return bad | (table.numbers(table.find(["astreschisq"])) >= VIRAC_MAX_CHI2)
