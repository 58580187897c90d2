"""Reads CASU's catalogues of VIRCAM pawprint stacks.

A pawprint is one exposure of the camera. Its catalogue is a FITS file with a table for each chip.
"""

import mmap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.detections import ERRS, MAGS, MAIN_ERR, MAIN_MAG, Detections
from carpyncho_like.formats.survey.fits_tables import (
    FITS_START,
    BinaryTable,
    Extension,
    read_extensions,
)
from carpyncho_like.formats.survey.header_keys import Keys, missing_key_error
from carpyncho_like.formats.tables.opening import naming_file, unpacked
from carpyncho_like.science.core.sky import light_time_vector, sky_positions
from carpyncho_like.science.detections.calibration import (
    APERTURES,
    MAIN_APERTURE,
    Calibration,
    Projection,
)

CHIPS = 16
CHIP_NUMBERS = range(1, CHIPS + 1)
# VIRCAM's zero points are 23 to 24 mag. Thick cloud lowers them by a few, and nothing raises them.
ZERO_POINT_RANGE_MAG = (18, 27)
# From before VISTA's first light, in 2008, to the year 2132.
MJD_RANGE = (54_000, 100_000)
AIRMASS_RANGE = (0.99, 10)
# For headers that lack EXTINCT or SATURATE.
DEFAULT_EXTINCTION_MAG_PER_AIRMASS = 0.05
DEFAULT_SATURATION_COUNTS = 30_000

_BANDS = {"ks": "Ks", "j": "J", "h": "H"}
_BAND_KEY = "ESO INS FILT1 NAME"
_CHIP_KEY = "ESO DET CHIP NO"
# The keys of a table's projection end in the numbers of its columns of x and y, 3 and 5.
_PROJECTION_KEY = "TCTYP3"


class NotAnEpochError(Exception):
    """A sound file that adds no point to any light curve."""


@dataclass(frozen=True)
class PawprintFile:
    """What one catalogue holds. `mjd` is the start of the exposure."""

    band: str
    mjd: float
    casu_version: str | None
    grade: str | None
    checksum: str
    detections: Detections


def read_pawprint(path: Path) -> PawprintFile:
    """Read and calibrate the detections of all chips.

    Raises `NotAnEpochError` for a tile catalogue, an unused band, or a file without detections.
    """
    with naming_file(path), unpacked(path) as file:
        if file.read(len(FITS_START)) != FITS_START:
            raise CarpynchoError("it is not a FITS file")
        # Not closed here: it goes with the last array that looks into it.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        primary, *tables = read_extensions(content)
        first_chip = tables[0].header if tables else {}
        keys = Keys(primary.header, first_chip)
        _require_vircam_catalogue(keys, tables)
        if len(tables) == 1 and _is_tile_catalogue(path, keys):
            raise NotAnEpochError("a tile catalogue, which repeats its pawprints")
        band = _pawprint_band(keys, len(tables))
        mjd = keys.number_within(MJD_RANGE, "MJD-OBS")
        detections, checksum = _read_chips(primary, tables, mjd)
        return PawprintFile(
            band=band,
            mjd=mjd,
            casu_version=keys.text("CASUVERS"),
            grade=keys.text("ESOGRADE"),
            detections=detections,
            checksum=checksum,
        )


def read_projection(keys: Keys) -> Projection:
    """Read how a chip's pixels lie on the sky."""
    kind = keys.text(_PROJECTION_KEY)
    if kind is not None and "ZPN" not in kind:
        raise CarpynchoError(f"its projection is {kind}, where a pawprint's is ZPN")
    return Projection(
        centre_deg=(keys.number("TCRVL3"), keys.number("TCRVL5")),
        reference_pixel=(keys.number("TCRPX3"), keys.number("TCRPX5")),
        deg_per_pixel=np.array(
            [
                [keys.number("TC3_3"), keys.number("TC3_5")],
                [keys.number("TC5_3"), keys.number("TC5_5")],
            ]
        ),
        k3=keys.number("TV5_3", "PV2_3", "PROJP3"),
        k5=keys.number("TV5_5", "PV2_5", "PROJP5", default=0),
    )


def read_calibration(keys: Keys) -> Calibration:
    """Read a chip's photometric calibration. The magnitude of one count is

    MAGZPT - EXTINCT (airmass - 1) - PERCORR + 2.5 log10(EXPTIME)
    """
    seconds = keys.number("EXPTIME", "EXPOSED", "EXP_TIME", "ESO DET DIT")
    if seconds <= 0:
        raise CarpynchoError("a chip has no valid EXPTIME, so it cannot be calibrated")
    at_zenith = keys.number_within(ZERO_POINT_RANGE_MAG, "MAGZPT")
    airmass = keys.number_within(AIRMASS_RANGE, "ESO TEL AIRM END", "ESO TEL AIRM START", "AIRMASS")
    extinction = keys.number("EXTINCT", default=DEFAULT_EXTINCTION_MAG_PER_AIRMASS)
    lost_mag = extinction * (airmass - 1) + keys.number("PERCORR", default=0)
    corrections = [
        keys.number(f"APCOR{aperture + 1}", default=_default_in(aperture))
        for aperture in range(APERTURES)
    ]
    return Calibration(
        zero_point=at_zenith - lost_mag + 2.5 * float(np.log10(seconds)),
        aperture_corrections=np.array(corrections),
        saturation=keys.number("SATURATE", default=DEFAULT_SATURATION_COUNTS),
    )


def _read_chips(primary: Extension, tables: list[Extension], mjd: float) -> tuple[Detections, str]:
    """Return the detections and the file's checksum.

    Each table is hashed just before it is read, which brings it into the processor's cache.
    """
    checksum = xxhash.xxh3_128(primary.whole())
    chips = []
    for place, table in enumerate(tables, 1):
        checksum.update(table.whole())
        rows = table.rows()
        if len(rows):
            # A row whose numbers overflow comes out as NaN, and is left out.
            with np.errstate(all="ignore"):
                chips.append(_read_chip(Keys(table.header, primary.header), rows, place, mjd))
    if not any(len(chip["ra"]) for chip in chips):
        raise NotAnEpochError("it has no detections")
    checksum.update(primary.content[tables[-1].end :])
    detections = {name: np.concatenate([chip[name] for chip in chips]) for name in chips[0]}
    return detections, checksum.hexdigest()


def _read_chip(keys: Keys, rows: BinaryTable, place_in_file: int, mjd: float) -> Detections:
    """Return the detections that have a position, and a magnitude in the main aperture."""
    chip = keys.number(_CHIP_KEY, default=place_in_file)
    if chip not in CHIP_NUMBERS:
        raise CarpynchoError(f"it has a chip {chip:g}, where VIRCAM's run from 1 to {CHIPS}")
    x = _column(rows, "x_coordinate", dtype=np.float64)
    y = _column(rows, "y_coordinate", dtype=np.float64)
    directions, distortion = read_projection(keys).to_sky(x, y)
    ra, dec = sky_positions(directions)

    calibration = read_calibration(keys)
    saturated = calibration.is_saturated(_column(rows, "peak_height") + _column(rows, "sky_level"))
    flux = _aperture_columns(rows, ending="")
    flux_err = _aperture_columns(rows, ending="_err")
    mag, err = calibration.magnitudes(flux, flux_err, saturated, distortion)

    detections = {
        "chip": np.full(len(rows), chip, np.uint8),
        "ra": ra,
        "dec": dec,
        "hmjd": mjd + light_time_vector(mjd) @ directions,
    }
    detections.update(zip(MAGS, mag, strict=True))
    detections.update(zip(ERRS, err, strict=True))
    kind = _column(rows, "classification", default=0)
    detections["class"] = np.where(np.isfinite(kind), kind, 0).astype(np.int8)
    detections["saturated"] = saturated
    detections["bad_pixels"] = _column(rows, "error_bit_flag", default=0) > 0

    is_measured = np.isfinite(detections[MAIN_MAG] + detections[MAIN_ERR] + ra)
    if is_measured.all():
        return detections
    return {name: values[is_measured] for name, values in detections.items()}


def _column(
    rows: BinaryTable,
    name: str,
    default: float | None = None,
    dtype: type[np.floating] = np.float32,
) -> np.ndarray:
    """Return a column's values. Without a default, the column must be there."""
    if name in rows.columns:
        return rows.values(name, dtype)
    if default is None:
        raise CarpynchoError(f"it has no column {name}; is it a CASU pawprint catalogue?")
    return np.full(len(rows), default, dtype)


def _aperture_columns(rows: BinaryTable, ending: str) -> np.ndarray:
    """Return fluxes, or their errors, with a row for each aperture."""
    columns = [
        _column(rows, f"aper_flux_{aperture + 1}{ending}", _default_in(aperture))
        for aperture in range(APERTURES)
    ]
    return np.array(columns)


def _default_in(aperture: int) -> float | None:
    """Only the main aperture is required. What another one lacks is NaN."""
    return None if aperture == MAIN_APERTURE else np.nan


def _require_vircam_catalogue(keys: Keys, tables: list[Extension]) -> None:
    instrument = keys.text("INSTRUME")
    if instrument is not None and instrument.upper() != "VIRCAM":
        raise CarpynchoError(f"it is from {instrument}, not from VIRCAM")
    headers = [table.header for table in tables]
    if any(header.get("ZTABLE") == "T" for header in headers):
        raise CarpynchoError("its tables are packed by fpack; run funpack on it")
    if any(header.get("ZIMAGE") or header.get("XTENSION") != "BINTABLE" for header in headers):
        raise CarpynchoError("it is an image, not a catalogue")


def _is_tile_catalogue(path: Path, keys: Keys) -> bool:
    """Tell the catalogue of a mosaic, which CASU names `_tl` and resamples to a tangent plane."""
    is_resampled = "TAN" in (keys.text(_PROJECTION_KEY) or "") and keys.text(_CHIP_KEY) is None
    return "_tl" in path.name or keys.text("GROUTED") == "T" or is_resampled


def _pawprint_band(keys: Keys, table_count: int) -> str:
    """Return the band of a whole pawprint in J, H or Ks, and raise for anything else."""
    band = keys.text(_BAND_KEY, "FILTER")
    if band is None:
        raise missing_key_error(_BAND_KEY)
    if table_count != CHIPS:
        cause = "cut short, or still being copied" if table_count < CHIPS else "not a pawprint"
        raise CarpynchoError(f"it has {table_count} tables for {CHIPS} chips, so it is {cause}")
    if band.lower() not in _BANDS:
        raise NotAnEpochError(f"band {band} is not used")
    return _BANDS[band.lower()]
