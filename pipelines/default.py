"""The pipeline that every workspace runs. The files in a workspace's `pipelines/` add to it."""

from carpyncho_like.engine.pipeline import Pipeline
from carpyncho_like.steps.classify import Classify
from carpyncho_like.steps.features import MeasureExtraFeatures, MeasureFeatures
from carpyncho_like.steps.trends import FindTrends

pipeline = Pipeline(
    FindTrends(),
    MeasureFeatures(),
    MeasureExtraFeatures(),
    Classify(),
)
