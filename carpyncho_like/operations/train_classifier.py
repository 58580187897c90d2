"""Trains a classifier on a workspace, and writes its card."""

from typing import Any

from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models.features import FEATURE_VERSION, RELEASED_FEATURES
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.repository.labelled import read_labelled
from carpyncho_like.repository.model_store import load_classifier
from carpyncho_like.science.classify import train as recipes
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.metrics import precision_and_recall


def train_classifier(
    workspace: Workspace, tiles: list[str], recipe: str, recall: float, trees: int, verdicts: bool
) -> tuple[Classifier, dict[str, Any]]:
    general = load_classifier(BUNDLED["classifier"])
    papers = recipe == "cabral2020"
    features = sorted({*general.needs, "cnt", *(RELEASED_FEATURES if papers else recipes.COLOURS)})
    with workspace.database.connect() as db, snapshot(db):
        table = read_labelled(workspace, db, tiles, features, not papers, verdicts)
    if papers:
        classifier = recipes.train_papers(table, RELEASED_FEATURES, general, recall, trees)
    else:
        classifier = recipes.train_ours(table, general)
    stars = table[table.is_primary]
    card = {
        "kind": "classifier",
        "recipe": recipe,
        "training_data": {
            "tiles": sorted(set(table.tile)),
            "sources": len(classifier.members.sources),
        },
        "verdicts": int(table.verdict.count()) * verdicts,
        "features": classifier.members.features,
        "feature_version": FEATURE_VERSION,
        "threshold": classifier.members.thresholds.mean(),
        # Each star is scored by members that never saw it. Undiscovered RR Lyrae count as false.
        "performance": precision_and_recall(
            stars.is_rr_lyrae, classifier.score(stars).is_candidate
        ),
    }
    return classifier, card
