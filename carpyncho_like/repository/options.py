"""From settings to the options that the science takes."""

from collections.abc import Sequence

from carpyncho_like.config import LAW_SETTINGS, LUMINOSITY_SETTINGS, Settings, default_values
from carpyncho_like.formats.store.model_files import FEATURE_MODELS
from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.features.measure import FeatureModels, FeatureOptions
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.trends import Trends, find_trends
from carpyncho_like.science.properties.relations import Calibration, Law, all_relations
from carpyncho_like.science.rrlyrae.metallicity import SCALE_OFFSETS_DEX, RRabModel

# Whose numbers the default settings are.
DEFAULT_RELATION = "Bhardwaj et al. 2023 (arXiv:2302.05455), in the VISTA system"
DEFAULT_LAW = "Alonso-Garcia et al. 2017"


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


def calibration(settings: Settings, model: RRabModel) -> Calibration:
    """The luminosity relations and the extinction law, for the [Fe/H] of this model."""
    bands = {"Ks": settings.LUMINOSITY_KS, "H": settings.LUMINOSITY_H, "J": settings.LUMINOSITY_J}
    ks_per_excess = {"J": settings.A_KS_PER_E_JK, "H": settings.A_KS_PER_E_HK}
    scale = settings.LUMINOSITY_FEH_SCALE
    return Calibration(
        relations=all_relations(_source(settings, LUMINOSITY_SETTINGS, DEFAULT_RELATION), bands),
        law=Law(_source(settings, LAW_SETTINGS, DEFAULT_LAW), ks_per_excess),
        feh_scale=scale,
        model_to_scale_dex=model.feh_offset - SCALE_OFFSETS_DEX[scale],
    )


def _source(settings: Settings, names: Sequence[str], of_defaults: str) -> str:
    """Whose numbers these settings hold."""
    changed = [name for name in names if getattr(settings, name) != default_values()[name]]
    return f"the user's own: {', '.join(changed)}" if changed else of_defaults


def trends_of(sample: Curves, settings: Settings) -> Trends:
    """The cadence groups of a tile's sample, with their trends if the settings ask for them."""
    options = feature_options(settings)
    return find_trends(sample, options.periods, options.aids.ranker, settings.REMOVE_TRENDS)
