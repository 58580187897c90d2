"""Gives each source its type, its true period, and the probability that it is an RR Lyrae."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sa

from carpyncho_like.catalog.models import Candidate
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository import classifier_inputs
from carpyncho_like.repository.model_store import load_classifier, model_in_use
from carpyncho_like.science.classify import decision

if TYPE_CHECKING:
    from carpyncho_like.science.classify.classifier import Classifier
    from carpyncho_like.science.classify.inputs import Features


@dataclass(frozen=True)
class ClassifyInputs:
    """The classifier in use, and the features that it needs of a batch of sources."""

    model_name: str
    classifier: Classifier
    features: Features


class Classify(Step[ClassifyInputs]):
    """Scores each source with the classifier in use. Choosing another one redoes the step."""

    name = "classify"
    version = 2
    needs = ("features",)
    settings = ("THRESHOLD",)
    tables = (Candidate,)
    joins = True

    def signature(self, workspace: Workspace, db: sa.Connection) -> object:
        model = model_in_use(workspace, db, "classifier")
        return super().signature(workspace, db), model.identity

    def read(self, job: Job, db: sa.Connection) -> ClassifyInputs:
        model = model_in_use(job.workspace, db, "classifier")
        classifier = load_classifier(model)
        features = classifier_inputs.read_features(job, db, classifier)
        return ClassifyInputs(model.name, classifier, features)

    def compute(self, job: Job, inputs: ClassifyInputs) -> Rows:
        scores = inputs.classifier.score_arrays(inputs.features, job.workspace.settings.THRESHOLD)
        ids = inputs.features["source_id"]
        rows = decision.as_frame(scores | {"source_id": ids})
        return {Candidate: rows.assign(model=inputs.model_name)}
