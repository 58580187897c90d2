"""A detection's magnitudes and errors in five apertures, as a record of 16 bytes."""

import numpy as np

from carpyncho_like.science.core.curves import BRIGHTEST_MAG, MAX_ERR_MAG, is_magnitude
from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE

OTHER_APERTURES = [aperture for aperture in range(APERTURES) if aperture != MAIN_APERTURE]
RECORD = np.dtype(
    [
        ("mag", "<u2", APERTURES),
        ("main_err", "<u2"),
        ("other_err", "u1", len(OTHER_APERTURES)),
    ]
)

# Magnitudes count these steps from BRIGHTEST_MAG, so 16 bits reach FAINTEST_MAG. One comes back
# within 0.35 mmag, and a light curve's rounding after a new zero point adds at most 0.05.
MAG_STEP = 7e-4
# Zero steps is BRIGHTEST_MAG itself, which is no measurement.
NOT_MEASURED = 0
# The main aperture's error counts the steps that a light curve keeps, and never zero of them.
ERR_STEP_MAG = 1e-4
# The other errors only weigh the points of a fit. Each is one of these, and so right to 2.2%.
OTHER_ERRS_MAG = np.geomspace(ERR_STEP_MAG, 0.999 * MAX_ERR_MAG, 256)
_LOG_ERR_STEP = float(np.log(OTHER_ERRS_MAG[1] / OTHER_ERRS_MAG[0]))


def pack_photometry(mags: list[np.ndarray], errs: list[np.ndarray]) -> np.ndarray:
    """Return a record for each detection, from an array for each aperture."""
    records = np.empty(len(mags[0]), RECORD)
    for aperture, (mag, err) in enumerate(zip(mags, errs, strict=True)):
        is_measured = is_magnitude(mag) & (err > 0) & (err < MAX_ERR_MAG)
        mag_steps = np.rint((mag - BRIGHTEST_MAG) / MAG_STEP)
        records["mag"][:, aperture] = np.where(is_measured, mag_steps, NOT_MEASURED)
        err_steps = np.where(is_measured & (err > ERR_STEP_MAG), err / ERR_STEP_MAG, 1)
        if aperture == MAIN_APERTURE:
            records["main_err"] = np.rint(err_steps)
        else:
            column = OTHER_APERTURES.index(aperture)
            records["other_err"][:, column] = np.rint(np.log(err_steps) / _LOG_ERR_STEP)
    return records


def unpack_mag(records: np.ndarray, aperture: int) -> np.ndarray:
    """Return the magnitudes in one aperture, with NaN where there is none."""
    steps = records["mag"][:, aperture]
    mag = BRIGHTEST_MAG + MAG_STEP * steps
    mag[steps == NOT_MEASURED] = np.nan
    return mag


def unpack_err(records: np.ndarray, aperture: int) -> np.ndarray:
    """Return the errors in one aperture, in magnitudes."""
    if aperture == MAIN_APERTURE:
        return ERR_STEP_MAG * records["main_err"]
    return OTHER_ERRS_MAG[records["other_err"][:, OTHER_APERTURES.index(aperture)]]
