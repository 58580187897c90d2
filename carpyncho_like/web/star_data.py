"""A star as the pages' scripts draw it."""

import numpy as np

from carpyncho_like.repository.star_view import Star

MODEL_PHASES = np.arange(50) / 50


def folded(star: Star) -> dict[str, object]:
    """Return the folded curve: phases over two cycles in thousandths, and magnitudes in mmag."""
    cycles = (star.curve.hmjd - star.epoch) / (star.row.period or 1) % 2
    return {
        "band": star.band,
        "phase": _thousandths(cycles),
        "mag": _thousandths(star.curve.mag),
        "clipped": np.flatnonzero(~star.kept).tolist(),
        "model": _thousandths(star.model(MODEL_PHASES)) if star.row.period else [],
    }


def whole(star: Star) -> dict[str, object]:
    """Return the folded curve with the time series, the periodogram and the catalogue's row."""
    frequency, power = star.periodogram() if star.row.period else (np.empty(0), np.empty(0))
    return folded(star) | {
        "hmjd": star.curve.hmjd.round(2).tolist(),
        "time_label": star.time_label,
        "frequency": frequency.round(4).tolist(),
        "power": power.round(3).tolist(),
        # JavaScript would round a number this long.
        "row": star.row._asdict() | {"source_id": str(star.row.source_id)},
    }


def _thousandths(values: np.ndarray) -> list[int]:
    return np.rint(values * 1000).astype(int).tolist()
