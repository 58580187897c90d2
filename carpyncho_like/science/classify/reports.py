"""What an evaluation reports. These are typed dictionaries, written to JSON as they stand."""

from typing import NotRequired, TypedDict

from carpyncho_like.science.classify.metrics import (
    Confusion,
    Performance,
    PrecisionCurve,
    RecallBin,
    TypePerformance,
)

# The lines or bars of one panel of a figure, and the panels of a figure, by name.
NamedCurves = dict[str, PrecisionCurve]
RecallPanels = dict[str, list[RecallBin]]


class TunedClassifier(TypedDict):
    """One kind of classifier, with the settings `chosen` by a grid search."""

    chosen: dict[str, float | str]
    roc_auc: float
    accuracy: float
    curve: PrecisionCurve


class Mistake(TypedDict):
    """A source that the forests got wrong. Its type is NaN or None if no catalogue lists it."""

    source_id: int
    vs_type: str | float | None
    PeriodLS: float | None
    probability: float


class SeparatingFeature(TypedDict):
    """How much a feature helps to tell the missed RR Lyrae from the found ones.

    The importances add up to 1. The error is that of the mean over the forest's trees. A feature
    `stands_out` if it is an outlier in a box plot of all the importances.
    """

    feature: str
    description: str
    importance: float
    importance_err: float
    stands_out: bool
    median_found: float
    median_missed: float


class FeatureBin(TypedDict):
    """How many found and missed stars lie in one range of a feature."""

    bin: str
    found: int
    missed: int


class Distribution(TypedDict):
    """The found and missed stars of one subtype, by the value of one feature."""

    feature: str
    description: str
    subtype: str
    bins: list[FeatureBin]


class MissedStars(TypedDict):
    """The missed RR Lyrae and, if there are enough of them, what sets them apart."""

    stars: int
    missed: int
    missed_by_type: dict[str, int]
    by_subtype: list[RecallBin]
    out_of_bag_roc_auc: NotRequired[float]
    beats_chance: NotRequired[bool]
    features: NotRequired[list[SeparatingFeature]]  # The most important first.
    distributions: NotRequired[list[Distribution]]


class Evaluation(TypedDict):
    """A model against the known variables, and the results of any experiments."""

    model: str
    recalls: list[float]
    overall: Performance
    recall_by: RecallPanels
    by_tile: NamedCurves
    by_type: list[TypePerformance]
    confusion: Confusion
    no_experiments: NotRequired[str]  # Why they could not be run.
    trained_on: NotRequired[str]
    across_tiles: NotRequired[dict[str, NamedCurves]]
    classifiers: NotRequired[dict[str, TunedClassifier]]
    feature_subsets: NotRequired[NamedCurves]
    undersampling: NotRequired[dict[str, NamedCurves]]
    mistakes: NotRequired[dict[str, list[Mistake]]]
    missed_stars: NotRequired[MissedStars]


class Completeness(TypedDict):
    """For each tile, the share of injected stars that a model recovers, and the types it gives."""

    model: str
    completeness: dict[str, RecallPanels]
    confusion: Confusion  # Of all the tiles together.
