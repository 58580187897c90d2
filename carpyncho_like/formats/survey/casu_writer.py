"""Writes simulated pawprints as CASU catalogues."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from astropy.io import fits

from carpyncho_like.formats.survey.fits_tables import whole_blocks
from carpyncho_like.science.core.sky import sky_positions
from carpyncho_like.science.detections.calibration import MAIN_APERTURE
from carpyncho_like.science.simulate.camera import ChipImage
from carpyncho_like.support.files import replacing

# Plausible values for what the simulation does not model.
EXPOSURE_SECONDS = 4.0
AIRMASS = 1.2
EXTINCTION_MAG_PER_AIRMASS = 0.05
SKY_COUNTS = 4000
PEAK_SHARE_OF_FLUX = 0.1
FULL_CONFIDENCE = 100
STELLAR_CLASS = -1

Cards = dict[str, str | float]


def _column_names() -> list[str]:
    """List the 80 columns of CASU's catalogues, in their order."""
    names = ["Sequence_number", "Isophotal_flux"]
    names += ["X_coordinate", "X_coordinate_err", "Y_coordinate", "Y_coordinate_err"]
    names += ["Gaussian_sigma", "Ellipticity", "Position_angle"]
    names += [f"Areal_{level}_profile" for level in range(1, 9)]
    names += ["Peak_height", "Peak_height_err"]
    for aperture in range(1, 14):
        names += [f"Aper_flux_{aperture}", f"Aper_flux_{aperture}_err"]
    names += ["Petr_radius", "Kron_radius", "Hall_radius"]
    for method in ("Petr", "Kron", "Hall"):
        names += [f"{method}_flux", f"{method}_flux_err"]
    names += ["Error_bit_flag", "Sky_level", "Sky_rms", "Av_conf"]
    names += ["RA", "DEC", "Classification", "Statistic"]
    names += [f"Blank{number}" for number in range(63, 81)]
    return names


COLUMNS = _column_names()
_ROW = np.dtype([(name, ">f4") for name in COLUMNS])


def write_pawprint(path: Path, band: str, mjd: float, chips: Sequence[ChipImage]) -> None:
    """Write one exposure, with a table for each chip."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(_header(_primary_cards(band, mjd)))
        for number, chip in enumerate(chips, 1):
            rows = _rows(chip)
            file.write(_header(_table_cards(len(rows)) | _chip_cards(number, chip)))
            file.write(rows.data)
            file.write(bytes(whole_blocks(rows.nbytes) - rows.nbytes))


def _rows(chip: ChipImage) -> np.ndarray:
    x, y = chip.pixels
    directions, _ = chip.projection.to_sky(x, y)
    ra_rad, dec_rad = np.radians(sky_positions(directions))
    rows = np.zeros(len(x), _ROW)
    rows["Sequence_number"] = np.arange(1, len(rows) + 1)
    rows["X_coordinate"] = x
    rows["Y_coordinate"] = y
    rows["RA"] = ra_rad
    rows["DEC"] = dec_rad
    for aperture in range(len(chip.flux)):
        rows[f"Aper_flux_{aperture + 1}"] = chip.flux[aperture]
        rows[f"Aper_flux_{aperture + 1}_err"] = chip.flux_err[aperture]
    rows["Peak_height"] = PEAK_SHARE_OF_FLUX * chip.flux[MAIN_APERTURE]
    rows["Sky_level"] = SKY_COUNTS
    rows["Av_conf"] = FULL_CONFIDENCE
    rows["Classification"] = STELLAR_CLASS
    return rows


def _primary_cards(band: str, mjd: float) -> Cards:
    return {
        "SIMPLE": True,
        "BITPIX": 8,
        "NAXIS": 0,
        "EXTEND": True,
        "INSTRUME": "VIRCAM",
        "OBJECT": "simulated",
        "CASUVERS": "1.5",
        "ESOGRADE": "A",
        "MJD-OBS": mjd,
        "EXPTIME": EXPOSURE_SECONDS,
        "HIERARCH ESO INS FILT1 NAME": band,
        "HIERARCH ESO TEL AIRM START": AIRMASS,
        "HIERARCH ESO TEL AIRM END": AIRMASS,
    }


def _table_cards(row_count: int) -> Cards:
    """Describe the table's layout, as the FITS standard asks."""
    cards: Cards = {
        "XTENSION": "BINTABLE",
        "BITPIX": 8,
        "NAXIS": 2,
        "NAXIS1": _ROW.itemsize,
        "NAXIS2": row_count,
        "PCOUNT": 0,
        "GCOUNT": 1,
        "TFIELDS": len(COLUMNS),
    }
    for number, name in enumerate(COLUMNS, 1):
        cards[f"TTYPE{number}"] = name
        cards[f"TFORM{number}"] = "1E"
    return cards


def _chip_cards(number: int, chip: ChipImage) -> Cards:
    """State the projection and the calibration, as `casu` reads them back."""
    projection = chip.projection
    calibration = chip.calibration
    for_one_second = calibration.zero_point - 2.5 * np.log10(EXPOSURE_SECONDS)
    cards: Cards = {
        "HIERARCH ESO DET CHIP NO": number,
        "TCTYP3": "RA---ZPN",
        "TCTYP5": "DEC--ZPN",
        "TCRVL3": projection.centre_deg[0],
        "TCRVL5": projection.centre_deg[1],
        "TCRPX3": projection.reference_pixel[0],
        "TCRPX5": projection.reference_pixel[1],
        "TC3_3": projection.deg_per_pixel[0, 0],
        "TC3_5": projection.deg_per_pixel[0, 1],
        "TC5_3": projection.deg_per_pixel[1, 0],
        "TC5_5": projection.deg_per_pixel[1, 1],
        "TV5_1": 1.0,
        "TV5_3": projection.k3,
        "TV5_5": projection.k5,
        "MAGZPT": for_one_second + EXTINCTION_MAG_PER_AIRMASS * (AIRMASS - 1),
        "EXTINCT": EXTINCTION_MAG_PER_AIRMASS,
        "SATURATE": calibration.saturation,
    }
    for aperture, correction in enumerate(calibration.aperture_corrections, 1):
        cards[f"APCOR{aperture}"] = correction
    return cards


def _header(cards: Cards) -> bytes:
    text = "".join(_card_text(key, value) for key, value in cards.items()) + "END"
    return text.ljust(whole_blocks(len(text))).encode("ascii")


@cache  # Most cards are the same in every file.
def _card_text(key: str, value: str | float) -> str:
    return fits.Card(key, value).image
