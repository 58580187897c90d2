"""From settings to the options that the science takes."""

from carpyncho_like.config import Settings
from carpyncho_like.science.features import Options
from carpyncho_like.science.screen import PeriodRange


def feature_options(settings: Settings) -> Options:
    periods = PeriodRange(settings.MIN_PERIOD_DAYS, settings.MAX_PERIOD_DAYS)
    return Options(periods, settings.MIN_POINTS, settings.CLIP)
