"""The pipeline that every workspace runs. The files in a workspace's `pipelines/` add to it."""

from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.steps.alerts import FailedUnits, NewCandidates, NewVariables
from carpyncho_like.steps.classify import Classify
from carpyncho_like.steps.curves import BuildCurves
from carpyncho_like.steps.distance import MeasureDistances
from carpyncho_like.steps.features import MeasureFeatures
from carpyncho_like.steps.feets import MeasureExtraFeatures
from carpyncho_like.steps.fit import FitStars
from carpyncho_like.steps.load.extinction import LoadExtinction
from carpyncho_like.steps.load.known import LoadKnown
from carpyncho_like.steps.load.master import LoadMaster
from carpyncho_like.steps.load.pawprints import LoadPawprints
from carpyncho_like.steps.load.zero_points import LoadZeroPoints
from carpyncho_like.steps.match import Match
from carpyncho_like.steps.overlaps import FindTwins
from carpyncho_like.steps.positions import IndexPositions
from carpyncho_like.steps.reddening import Deredden
from carpyncho_like.steps.tag import Tag
from carpyncho_like.steps.trends import FindTrends

pipeline = Pipeline(
    LoadKnown(),
    LoadExtinction(),
    LoadMaster(),
    LoadZeroPoints(),
    LoadPawprints(),
    IndexPositions(),
    FindTwins(),
    Tag(),
    Deredden(),
    Match(),
    BuildCurves(),
    FindTrends(),
    MeasureFeatures(),
    MeasureExtraFeatures(),
    Classify(),
    FitStars(),
    MeasureDistances(),
    NewCandidates(),
    NewVariables(),
    FailedUnits(),
)
