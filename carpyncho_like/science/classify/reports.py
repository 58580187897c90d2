"""What an evaluation reports. These are typed dictionaries, written to JSON as they stand."""

from typing import Literal, NotRequired, TypedDict

from carpyncho_like.science.classify.metrics import (
    Confusion,
    Performance,
    PrecisionCurve,
    RecallBin,
    TypePerformance,
)
from carpyncho_like.science.classify.shares import Share

# The lines or bars of one panel of a figure, and the panels of a figure, by name.
NamedCurves = dict[str, PrecisionCurve]
RecallPanels = dict[str, list[RecallBin]]


class PartSize(TypedDict):
    """How many stars an experiment trains or tests on."""

    rr_lyrae: int
    others: int


class TunedClassifier(TypedDict):
    """One kind of classifier, with the settings `chosen` by a grid search."""

    chosen: dict[str, float | str]
    tested_on: PartSize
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


class Subject(TypedDict):
    """What was measured, and when. Forests each have a threshold, and this is their mean."""

    model: str
    threshold: float
    threshold_from: Literal["model", "settings"]
    tiles: list[str]
    date: str


class Caveat(TypedDict):
    """Why some figure may mislead: a `kind` for programs, and a `text` for people."""

    kind: str
    text: str


class Report(Subject):
    """How both reports open. `summary` has the RR Lyrae's recall, precision and completeness."""

    summary: dict[str, Share]
    caveats: list[Caveat]
    confusion: Confusion  # Of all the tiles together.


class FalseAlarms(TypedDict):
    """The candidates that are no known RR Lyrae. An unlisted one may be a discovery."""

    known_other_type: int
    unlisted: int
    by_known_type: dict[str, int]


class TileFigures(TypedDict):
    """How well the RR Lyrae are found among one tile's `stars`."""

    stars: int
    recall: Share
    precision: Share
    false_alarms: FalseAlarms


class TypeFigures(TypePerformance):
    """A type's figures, with the counts and interval of each, or the reason why it is left out."""

    recall_share: Share
    precision_share: Share


class Evaluation(Report):
    """A model against the known variables, and the results of any experiments."""

    recalls: list[float]
    overall: Performance
    false_alarms: FalseAlarms
    recall_by: RecallPanels
    tile_figures: dict[str, TileFigures]
    by_tile: NamedCurves
    by_type: list[TypeFigures]
    no_experiments: NotRequired[str]  # Why they could not be run.
    parts: NotRequired[dict[str, PartSize]]
    trained_on: NotRequired[str]
    thinned_to: NotRequired[int]  # The most other sources in a forest, if there were more.
    across_tiles: NotRequired[dict[str, NamedCurves]]
    classifiers: NotRequired[dict[str, TunedClassifier]]
    feature_subsets: NotRequired[NamedCurves]
    undersampling: NotRequired[dict[str, NamedCurves]]
    mistakes: NotRequired[dict[str, list[Mistake]]]
    missed_stars: NotRequired[MissedStars]


class Completeness(Report):
    """For each tile, the share of injected stars that a model recovers, and the types it gives."""

    summary_by_tile: dict[str, dict[str, Share]]
    completeness: dict[str, RecallPanels]
