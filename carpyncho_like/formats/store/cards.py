"""What the `card.json` of a model says. These are typed dictionaries, written as they stand."""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict


class Card(TypedDict):
    """What the program reads from the card of a stored model. The rest of it is for people."""

    kind: str
    checksum: str  # Of arrays.npz; it is added when the model is written.
    feature_version: NotRequired[int]
    feature_aids: NotRequired[str]
    threshold: NotRequired[float]
    feh_scale: NotRequired[str]
    training_data: NotRequired["TrainingSources"]  # Of a classifier.
    verdicts: NotRequired[int]


class TrainingSources(TypedDict):
    """What a classifier was trained on."""

    tiles: list[str]
    sources: NotRequired[int]
    real_rr_lyrae: NotRequired[int]


class ClassifierCard(TypedDict):
    """The card of a new classifier."""

    kind: Literal["classifier"]
    recipe: str
    description: NotRequired[str]
    credit: NotRequired[str]
    training_data: TrainingSources
    verdicts: NotRequired[int]  # How many of the labels were verdicts.
    examples: NotRequired[dict[str, int]]  # How many there were of each kind of star.
    features: list[str]
    feature_version: int
    feature_aids: NotRequired[str]  # The checksum of the models that the features use.
    threshold: float
    learned_types: NotRequired[list[str]]  # Any other type is the bundled classifier's.
    performance: NotRequired[Mapping[str, object]]
    performance_by_type: NotRequired[Sequence[Mapping[str, object]]]


class ShapesCard(TypedDict, total=False):
    """How the Ks and J shapes of an RRab model were trained."""

    stars: int
    cross_validation: Sequence[Mapping[str, object]]
    kappa: float
    alpha: float
    explained_variance: list[float]
    j_stars: int
    j_leave_one_out_rmse: float
    j_terms: Sequence[Mapping[str, object]]
    j_from: str  # Where the J shape is from, if not from the stars' J curves.


class NetworksCard(TypedDict):
    """How the [Fe/H] networks of an RRab model were trained, and how well they do."""

    stars: int
    inputs: Sequence[str]
    cross_validated_mean_error_dex: float
    share_with_a_value: float
    share_on_a_bound: float
    search: NotRequired[Sequence[Mapping[str, object]]]


class BorrowedNetworksCard(TypedDict):
    """The model whose [Fe/H] networks an RRab model took over."""

    networks_from: str


class RRabCard(TypedDict):
    """The card of a newly trained RRab model."""

    kind: Literal["rrab"]
    training_data: dict[str, str]  # The checksum of each file.
    recipe: Mapping[str, object]
    shapes: ShapesCard
    metallicity: NetworksCard | BorrowedNetworksCard
    feh_scale: str
