"""Reads CASU's catalogues of VIRCAM pawprint stacks."""

import mmap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import ERRS, MAGS
from carpyncho_like.formats.survey.fits_tables import (
    BinaryTable,
    Header,
    parse_number,
    read_extensions,
)
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.science.core.sky import light_time_vector, sky_positions
from carpyncho_like.science.detections.calibration import APERTURES, Calibration, Projection

CHIPS = 16
_BANDS = {"ks": "Ks", "j": "J", "h": "H"}
# VIRCAM's zero points are 23 to 24 mag. Thick cloud lowers them by a few, and nothing raises them.
ZERO_POINT_RANGE_MAG = 18, 27
# From before VISTA's first light, in 2008, to the year 2132.
MJD_RANGE = 54_000, 100_000
AIRMASS_RANGE = 0.99, 10


class NotAnEpochError(Exception):
    """A sound file that adds no point to any light curve."""


@dataclass(frozen=True)
class PawprintFile:
    band: str
    mjd: float
    casu_version: str | None
    grade: str | None
    checksum: str
    detections: dict[str, np.ndarray]


class Keys:
    """Looks a key up in a chip's header, then in the primary one."""

    def __init__(self, *headers: Header) -> None:
        self._headers = headers

    def text(self, *names: str) -> str | None:
        values = (header.get(name) for header in self._headers for name in names)
        return next(filter(None, values), None)

    def number(self, *names: str, default: float | None = None) -> float:
        if value := self.text(*names):
            try:
                return parse_number(value)
            except ValueError:
                raise CarpynchoError(f"its {names[0]} is {value!r}, not a number") from None
        if default is None:
            raise CarpynchoError(f"its headers lack {names[0]}; is it a CASU pawprint catalogue?")
        return default

    def number_within(self, limits: tuple[float, float], *names: str) -> float:
        value = self.number(*names)
        low, high = limits
        if not low <= value <= high:
            raise CarpynchoError(
                f"it has no valid {names[0]}: {value:g} is not between {low:g} and {high:g}"
            )
        return value


def read_pawprint(path: Path) -> PawprintFile:
    with naming_file(path), unpacked(path) as file:
        if file.read(9) != b"SIMPLE  =":
            raise CarpynchoError("it is not a FITS file")
        # Not closed here: it goes with the last array that looks into it.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        primary, *tables = read_extensions(content)
        keys = Keys(primary.header, *(table.header for table in tables[:1]))
        band = _check_kind(path, keys, [table.header for table in tables])
        mjd = keys.number_within(MJD_RANGE, "MJD-OBS")
        chips = []
        for number, table in enumerate(tables, 1):
            rows = table.rows()
            if len(rows):
                # A row whose numbers overflow comes out as NaN, and is left out.
                with np.errstate(all="ignore"):
                    chips.append(read_chip(Keys(table.header, primary.header), rows, number, mjd))
        if not any(len(chip["ra"]) for chip in chips):
            raise NotAnEpochError("it has no detections")
        detections = {name: np.concatenate([chip[name] for chip in chips]) for name in chips[0]}
        checksum = xxhash.xxh3_128_hexdigest(content)
        return PawprintFile(
            band, mjd, keys.text("CASUVERS"), keys.text("ESOGRADE"), checksum, detections
        )


def read_chip(keys: Keys, rows: BinaryTable, number: int, mjd: float) -> dict[str, np.ndarray]:
    """The detections that have a magnitude in the third aperture."""

    def column(
        name: str, default: float | None = None, dtype: type[np.floating] = np.float32
    ) -> np.ndarray:
        if name in rows.columns:
            return rows.values(name, dtype)
        if default is None:
            raise CarpynchoError(f"it has no column {name}; is it a CASU pawprint catalogue?")
        return np.full(len(rows), default, dtype)

    def apertures(ending: str) -> np.ndarray:
        names = {n: f"aper_flux_{n}{ending}" for n in range(1, APERTURES + 1)}
        return np.array([column(name, None if n == 3 else np.nan) for n, name in names.items()])

    chip = keys.number("ESO DET CHIP NO", default=number)
    if chip not in range(1, CHIPS + 1):
        raise CarpynchoError(f"it has a chip {chip:g}, where VIRCAM's run from 1 to {CHIPS}")
    x = column("x_coordinate", dtype=np.float64)
    y = column("y_coordinate", dtype=np.float64)
    directions, distortion = projection(keys).to_sky(x, y)
    calibration = calibrate(keys)
    saturated = calibration.is_saturated(column("peak_height") + column("sky_level"))
    mag, err = calibration.magnitudes(apertures(""), apertures("_err"), saturated, distortion)
    ra, dec = sky_positions(directions)
    detections = {
        "chip": np.full(len(rows), chip, np.uint8),
        "ra": ra,
        "dec": dec,
        "hmjd": mjd + light_time_vector(mjd) @ directions,
        **dict(zip(MAGS + ERRS, [*mag, *err], strict=True)),
        "class": np.nan_to_num(column("classification", 0)).astype(np.int8),
        "saturated": saturated,
        "bad_pixels": column("error_bit_flag", 0) > 0,
    }
    measured = np.isfinite(detections["mag3"] + detections["err3"] + ra)
    return detections if measured.all() else {k: v[measured] for k, v in detections.items()}


def projection(keys: Keys) -> Projection:
    if "ZPN" not in (kind := keys.text("TCTYP3") or "RA---ZPN"):
        raise CarpynchoError(f"its projection is {kind}, where a pawprint's is ZPN")
    return Projection(
        (keys.number("TCRVL3"), keys.number("TCRVL5")),
        (keys.number("TCRPX3"), keys.number("TCRPX5")),
        np.array([[keys.number(f"TC{row}_{column}") for column in "35"] for row in "35"]),
        keys.number("TV5_3", "PV2_3", "PROJP3"),
        keys.number("TV5_5", "PV2_5", "PROJP5", default=0),
    )


def calibrate(keys: Keys) -> Calibration:
    seconds = keys.number("EXPTIME", "EXPOSED", "EXP_TIME", "ESO DET DIT")
    if seconds <= 0:
        raise CarpynchoError("a chip has no valid EXPTIME, so it cannot be calibrated")
    at_zenith = keys.number_within(ZERO_POINT_RANGE_MAG, "MAGZPT")
    airmass = keys.number_within(AIRMASS_RANGE, "ESO TEL AIRM END", "ESO TEL AIRM START", "AIRMASS")
    lost = keys.number("EXTINCT", default=0.05) * (airmass - 1) + keys.number("PERCORR", default=0)
    corrections = [
        keys.number(f"APCOR{n}", default=None if n == 3 else np.nan)
        for n in range(1, APERTURES + 1)
    ]
    zero_point = at_zenith - lost + 2.5 * float(np.log10(seconds))
    return Calibration(zero_point, np.array(corrections), keys.number("SATURATE", default=30_000))


def _check_kind(path: Path, keys: Keys, tables: list[Header]) -> str:
    """Returns the band of a pawprint catalogue, and raises for anything else."""
    if (instrument := keys.text("INSTRUME") or "VIRCAM").upper() != "VIRCAM":
        raise CarpynchoError(f"it is from {instrument}, not from VIRCAM")
    if any(header.get("ZTABLE") == "T" for header in tables):
        raise CarpynchoError("its tables are packed by fpack; run funpack on it")
    if any(header.get("ZIMAGE") or header.get("XTENSION") != "BINTABLE" for header in tables):
        raise CarpynchoError("it is an image, not a catalogue")
    is_flat = "TAN" in (keys.text("TCTYP3") or "") and keys.text("ESO DET CHIP NO") is None
    if len(tables) == 1 and ("_tl" in path.name or keys.text("GROUTED") == "T" or is_flat):
        raise NotAnEpochError("a tile catalogue, which repeats its pawprints")
    if (band := keys.text("ESO INS FILT1 NAME", "FILTER")) is None:
        raise CarpynchoError(
            "its headers lack ESO INS FILT1 NAME; is it a CASU pawprint catalogue?"
        )
    if len(tables) != CHIPS:
        cause = "cut short, or still being copied" if len(tables) < CHIPS else "not a pawprint"
        raise CarpynchoError(f"it has {len(tables)} tables for {CHIPS} chips, so it is {cause}")
    if band.lower() not in _BANDS:
        raise NotAnEpochError(f"band {band} is not used")
    return _BANDS[band.lower()]
