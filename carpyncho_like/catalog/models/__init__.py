"""The catalogue's tables, as classes."""

from carpyncho_like.catalog.models.base import Base
from carpyncho_like.catalog.models.bookkeeping import (
    AlertRow,
    Exclusion,
    Failure,
    Revision,
    Run,
    RunStep,
    StoredModel,
    Unit,
)
from carpyncho_like.catalog.models.features import Feature, feature
from carpyncho_like.catalog.models.fits import Distance, DistanceNote, Fit
from carpyncho_like.catalog.models.results import (
    Candidate,
    ExtraFeature,
    Footprint,
    KnownVariable,
    Reddening,
    Release,
    TrendOffsets,
    Twin,
    Verdict,
)
from carpyncho_like.catalog.models.survey import (
    ImportedFile,
    InputFile,
    LightCurve,
    Pawprint,
    RetiredSource,
    SkippedFile,
    Source,
    SourceEdit,
    Tile,
    ZeroPoint,
)

__all__ = [
    "AlertRow",
    "Base",
    "Candidate",
    "Distance",
    "DistanceNote",
    "Exclusion",
    "ExtraFeature",
    "Failure",
    "Feature",
    "Fit",
    "Footprint",
    "ImportedFile",
    "InputFile",
    "KnownVariable",
    "LightCurve",
    "Pawprint",
    "Reddening",
    "Release",
    "RetiredSource",
    "Revision",
    "Run",
    "RunStep",
    "SkippedFile",
    "Source",
    "SourceEdit",
    "StoredModel",
    "Tile",
    "TrendOffsets",
    "Twin",
    "Unit",
    "Verdict",
    "ZeroPoint",
    "feature",
]
