"""Writes simulated pawprints as CASU catalogues."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from astropy.io import fits

from carpyncho_like.formats.survey.fits_tables import BLOCK_BYTES
from carpyncho_like.science.core.sky import sky_positions
from carpyncho_like.science.simulate.camera import ChipImage
from carpyncho_like.support.files import replacing

EXPOSURE_SECONDS, AIRMASS, EXTINCTION = 4.0, 1.2, 0.05
COLUMNS = [
    *("Sequence_number", "Isophotal_flux", "X_coordinate", "X_coordinate_err", "Y_coordinate"),
    *("Y_coordinate_err", "Gaussian_sigma", "Ellipticity", "Position_angle"),
    *(f"Areal_{n}_profile" for n in range(1, 9)),
    *("Peak_height", "Peak_height_err"),
    *(f"Aper_flux_{n}{ending}" for n in range(1, 14) for ending in ("", "_err")),
    *("Petr_radius", "Kron_radius", "Hall_radius", "Petr_flux", "Petr_flux_err", "Kron_flux"),
    *("Kron_flux_err", "Hall_flux", "Hall_flux_err", "Error_bit_flag", "Sky_level", "Sky_rms"),
    *("Av_conf", "RA", "DEC", "Classification", "Statistic"),
    *(f"Blank{n}" for n in range(63, 81)),
]
_ROW = np.dtype([(name, ">f4") for name in COLUMNS])
Card = tuple[str, str | float]


def write_pawprint(path: Path, band: str, mjd: float, chips: Sequence[ChipImage]) -> None:
    primary: list[Card] = [
        *(("SIMPLE", True), ("BITPIX", 8), ("NAXIS", 0), ("EXTEND", True)),
        *(("INSTRUME", "VIRCAM"), ("OBJECT", "simulated"), ("CASUVERS", "1.5"), ("ESOGRADE", "A")),
        *(("MJD-OBS", mjd), ("EXPTIME", EXPOSURE_SECONDS), ("HIERARCH ESO INS FILT1 NAME", band)),
        *((f"HIERARCH ESO TEL AIRM {end}", AIRMASS) for end in ("START", "END")),
    ]
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(_header(primary))
        for number, chip in enumerate(chips, 1):
            rows = _rows(chip)
            file.writelines(
                [_header(_cards(number, chip)), rows.data, bytes(-rows.nbytes % BLOCK_BYTES)]
            )


def _rows(chip: ChipImage) -> np.ndarray:
    rows = np.zeros(chip.pixels.shape[1], _ROW)
    rows["Sequence_number"] = np.arange(1, len(rows) + 1)
    rows["X_coordinate"], rows["Y_coordinate"] = chip.pixels
    rows["RA"], rows["DEC"] = np.radians(sky_positions(chip.projection.to_sky(*chip.pixels)[0]))
    for n, (flux, err) in enumerate(zip(chip.flux, chip.flux_err, strict=True), 1):
        rows[f"Aper_flux_{n}"], rows[f"Aper_flux_{n}_err"] = flux, err
    rows["Peak_height"] = 0.1 * chip.flux[2]
    rows["Sky_level"] = 4000
    rows["Av_conf"] = 100
    rows["Classification"] = -1
    return rows


def _cards(number: int, chip: ChipImage) -> list[Card]:
    projection, calibration = chip.projection, chip.calibration
    zero_point = (
        calibration.zero_point - 2.5 * np.log10(EXPOSURE_SECONDS) + EXTINCTION * (AIRMASS - 1)
    )
    return [
        *(("XTENSION", "BINTABLE"), ("BITPIX", 8), ("NAXIS", 2), ("NAXIS1", _ROW.itemsize)),
        *(
            ("NAXIS2", chip.pixels.shape[1]),
            ("PCOUNT", 0),
            ("GCOUNT", 1),
            ("TFIELDS", len(COLUMNS)),
        ),
        *(
            card
            for n, name in enumerate(COLUMNS, 1)
            for card in ((f"TTYPE{n}", name), (f"TFORM{n}", "1E"))
        ),
        *(("HIERARCH ESO DET CHIP NO", number), ("TCTYP3", "RA---ZPN"), ("TCTYP5", "DEC--ZPN")),
        *zip(("TCRVL3", "TCRVL5"), projection.centre_deg, strict=True),
        *zip(("TCRPX3", "TCRPX5"), projection.reference_pixel, strict=True),
        *zip(("TC3_3", "TC3_5", "TC5_3", "TC5_5"), projection.deg_per_pixel.ravel(), strict=True),
        *(("TV5_1", 1.0), ("TV5_3", projection.k3), ("TV5_5", projection.k5)),
        *(("MAGZPT", zero_point), ("EXTINCT", EXTINCTION), ("SATURATE", calibration.saturation)),
        *((f"APCOR{n}", value) for n, value in enumerate(calibration.aperture_corrections, 1)),
    ]


def _header(cards: list[Card]) -> bytes:
    text = "".join(map(_card_image, cards)) + "END"
    return text.ljust(len(text) + -len(text) % BLOCK_BYTES).encode("ascii")


@cache
def _card_image(card: Card) -> str:
    """Most cards are the same in every file."""
    return fits.Card(*card).image
