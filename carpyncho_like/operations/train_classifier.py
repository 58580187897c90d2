"""Trains a classifier on a workspace, and writes its card."""

from dataclasses import dataclass

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models.features import FEATURE_VERSION, RELEASED_FEATURES
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store.cards import ClassifierCard, TrainingSources
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.repository.labelled import read_labelled
from carpyncho_like.repository.model_store import load_classifier
from carpyncho_like.science.classify import train
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.metrics import performance_by_type, precision_and_recall
from carpyncho_like.science.classify.var_types import RRAB, RRC


@dataclass(frozen=True)
class Recipe:
    """The options of `train`. Only the recipe named cabral2020 uses `recall` and `trees`."""

    name: str
    recall: float
    trees: int
    use_verdicts: bool


def train_classifier(
    workspace: Workspace, tiles: list[str], recipe: Recipe
) -> tuple[Classifier, ClassifierCard]:
    """Train on the known variables of these tiles, or of all. Nothing is stored yet."""
    base = load_classifier(BUNDLED["classifier"])
    is_papers = recipe.name == "cabral2020"
    further_features = RELEASED_FEATURES if is_papers else train.COLOURS
    features = sorted({*base.needs, "cnt", *further_features})
    with workspace.database.connect() as db, snapshot(db):
        table = read_labelled(
            workspace,
            db,
            tiles,
            features,
            only_possible=not is_papers,
            verdicts=recipe.use_verdicts,
        )
    if is_papers:
        classifier = train.train_papers(table, RELEASED_FEATURES, base, recipe.recall, recipe.trees)
    else:
        classifier = train.train_ours(table, base)

    # Each star is scored by members that never saw it. Undiscovered variables count as false.
    stars = table[table.is_primary]
    scores = classifier.score(stars)
    ensemble = classifier.ensemble
    card = ClassifierCard(
        kind="classifier",
        recipe=recipe.name,
        training_data=TrainingSources(tiles=sorted(set(table.tile)), sources=len(ensemble.sources)),
        verdicts=int(table.verdict.count()) if recipe.use_verdicts else 0,
        features=ensemble.features,
        feature_version=FEATURE_VERSION,
        threshold=ensemble.thresholds.mean(),
        learned_types=[RRAB, RRC] if is_papers else ensemble.var_types,
        performance=precision_and_recall(stars.is_rr_lyrae, scores.is_candidate),
        performance_by_type=performance_by_type(stars.label, scores.var_type),
    )
    return classifier, card
