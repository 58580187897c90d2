"""A detection's magnitudes and errors, as two records.

One of 4 bytes is for the main aperture, which light curves need. One of 12 is for the four others,
which only the fits need.
"""

import numpy as np

from carpyncho_like.science.core.curves import BRIGHTEST_MAG, MAX_ERR_MAG, is_magnitude
from carpyncho_like.science.detections.calibration import APERTURES, MAIN_APERTURE

OTHER_APERTURES = [aperture for aperture in range(APERTURES) if aperture != MAIN_APERTURE]
MAIN_RECORD = np.dtype([("mag", "<u2"), ("err", "<u2")])
OTHERS_RECORD = np.dtype(
    [("mag", "<u2", len(OTHER_APERTURES)), ("err", "u1", len(OTHER_APERTURES))]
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


def pack_main(mag: np.ndarray, err: np.ndarray) -> np.ndarray:
    """Return a `MAIN_RECORD` for each detection."""
    mag_steps, err_steps = _count_steps(mag, err)
    records = np.empty(len(mag), MAIN_RECORD)
    records["mag"] = mag_steps
    records["err"] = np.rint(err_steps)
    return records


def pack_others(mags: list[np.ndarray], errs: list[np.ndarray]) -> np.ndarray:
    """Return an `OTHERS_RECORD` for each detection, from an array for each of those apertures."""
    records = np.empty(len(mags[0]), OTHERS_RECORD)
    for column, (mag, err) in enumerate(zip(mags, errs, strict=True)):
        mag_steps, err_steps = _count_steps(mag, err)
        records["mag"][:, column] = mag_steps
        records["err"][:, column] = np.rint(np.log(err_steps) / _LOG_ERR_STEP)
    return records


def unpack_mag(records: np.ndarray) -> np.ndarray:
    """Return the magnitudes, with NaN where there is none. The others have a column each."""
    steps = records["mag"]
    mag = BRIGHTEST_MAG + MAG_STEP * steps
    mag[steps == NOT_MEASURED] = np.nan
    return mag


def unpack_err(records: np.ndarray) -> np.ndarray:
    """Return the errors in magnitudes, in the shape that `unpack_mag` gives."""
    if records.dtype == MAIN_RECORD:
        return ERR_STEP_MAG * records["err"]
    return OTHER_ERRS_MAG[records["err"]]


def _count_steps(mag: np.ndarray, err: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each magnitude in whole steps, and each error in steps that are not yet rounded."""
    is_measured = is_magnitude(mag) & (err > 0) & (err < MAX_ERR_MAG)
    mag_steps = np.where(is_measured, np.rint((mag - BRIGHTEST_MAG) / MAG_STEP), NOT_MEASURED)
    err_steps = np.where(is_measured & (err > ERR_STEP_MAG), err / ERR_STEP_MAG, 1)
    return mag_steps, err_steps
