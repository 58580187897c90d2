"""From settings to the options that the science takes."""

from carpyncho_like.config import Settings
from carpyncho_like.formats.store.model_files import FEATURE_MODELS
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.measure import FeatureModels, FeatureOptions
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.trends import Trends, find_trends
from carpyncho_like.science.rrlyrae.distance import Relations
from carpyncho_like.science.rrlyrae.metallicity import SCALE_OFFSETS_DEX, RRabModel


def period_range(settings: Settings) -> PeriodRange:
    """The range of the period search."""
    return PeriodRange(settings.MIN_PERIOD_DAYS, settings.MAX_PERIOD_DAYS)


def feature_options(settings: Settings) -> FeatureOptions:
    """How to measure features, with the bundled models that they need."""
    return FeatureOptions(
        aids=FEATURE_MODELS.load(FeatureModels),
        periods=period_range(settings),
        min_points=settings.MIN_POINTS,
        clip=settings.CLIP,
    )


def relations(settings: Settings, model: RRabModel) -> tuple[Relations, float]:
    """The luminosity relations, and what to add to the model's [Fe/H] to put it on their scale."""
    bands = {"Ks": settings.LUMINOSITY_KS, "H": settings.LUMINOSITY_H, "J": settings.LUMINOSITY_J}
    offset = model.feh_offset - SCALE_OFFSETS_DEX[settings.LUMINOSITY_FEH_SCALE]
    return Relations(bands, settings.A_KS_PER_E_JK, settings.A_KS_PER_E_HK), offset


def trends_of(sample: Curves, settings: Settings) -> Trends:
    """The cadence groups of a tile's sample, with their trends if the settings ask for them."""
    options = feature_options(settings)
    return find_trends(sample, options.periods, options.aids.ranker, settings.REMOVE_TRENDS)
