"""Periods from several bands and from V alone, on stars that had no part in choosing the method."""

import time
from pathlib import Path

import pandas as pd
from astropy.timeseries import LombScargleMultiband

from benchmarks.tools import seconds, show
from carpyncho_like.config import load_settings
from carpyncho_like.science.features.all_bands import SURE_LOG_FAP, SURE_MARGIN
from tests.support.bands import is_right, periods_of, read_survey, thinned
from training import DATA

FEW_POINTS_IN_BAND = 15
STARS_FOR_PEER = 30
# ASAS gives no periods for its Miras. Nearly all known ones are within these days.
MIRA_DAYS = (80, 1000)


def main(folder: Path) -> None:
    # The method was chosen on the stars at even places.
    stars, points = read_survey(DATA / "sdss-rrlyrae", every=2, first=1)
    _show_recall("SDSS RR Lyrae, ugriz", periods_of(points), stars.period)
    few = thinned(points, FEW_POINTS_IN_BAND)
    _show_recall(f"... with {FEW_POINTS_IN_BAND} points a band", periods_of(few), stars.period)
    some = stars[:STARS_FOR_PEER]
    _compare_with_astropy(points[points.id.isin(some.index)], some.period)

    stars, points = read_survey(DATA / "asas", every=6, first=1)
    found = periods_of(points)
    for kind in ("contact", "semi-detached", "detached"):
        of_kind = stars.type == kind
        _show_recall(f"ASAS {kind} binaries, V", found[of_kind], stars.period[of_kind])
    is_long = found.period[stars.type == "Mira"].between(*MIRA_DAYS)
    show("ASAS Miras with a long period", f"{is_long.sum()} of {len(is_long)}")


def _show_recall(what: str, found: pd.DataFrame, truth: pd.Series) -> None:
    right = is_right(found.period, truth)
    is_doubtful = (found.log_fap > SURE_LOG_FAP) | (found.rival_margin < SURE_MARGIN)
    show(
        what,
        f"{right.mean():.3f} of {len(right)} right; {is_doubtful.sum()} doubtful; "
        f"{(~right & ~is_doubtful).sum()} wrong and not doubtful",
    )


def _compare_with_astropy(points: pd.DataFrame, truth: pd.Series) -> None:
    right = is_right(periods_of(points).period, truth).sum()
    ours_ms = 1000 * seconds(lambda: periods_of(points), repeats=1) / len(truth)
    show(f"Ours, on {len(truth)} of those stars", f"{right} right; {ours_ms:.0f} ms a star")
    started = time.perf_counter()
    periods = points.groupby("id").apply(_astropy_period)
    peer_ms = 1000 * (time.perf_counter() - started) / len(truth)
    right = is_right(periods, truth).sum()
    show("Astropy's LombScargleMultiband, fast method", f"{right} right; {peer_ms:.0f} ms a star")


def _astropy_period(star: pd.DataFrame) -> float:
    settings = load_settings()
    columns = [star[name].to_numpy() for name in ("hmjd", "mag", "band", "err")]
    frequency, power = LombScargleMultiband(*columns).autopower(
        method="fast",
        minimum_frequency=1 / settings.MAX_PERIOD_DAYS,
        maximum_frequency=1 / settings.MIN_PERIOD_DAYS,
    )
    return 1 / frequency[power.argmax()]
