"""Scores each source."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import Candidate, Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.model_store import load_classifier, model_in_use


class Classify(Step):
    name = "classify"
    needs = ("features",)
    settings = ("THRESHOLD",)
    tables = (Candidate,)

    def signature(self, workspace: Workspace, db: sa.Connection) -> object:
        return super().signature(workspace, db), model_in_use(workspace, db, "classifier").identity

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.catalog import bulk

        model = model_in_use(job.workspace, db, "classifier")
        classifier = load_classifier(model)
        columns = [
            column for column in feature.c if column.name in ("source_id", *classifier.needs)
        ]
        query = sa.select(*columns).join(Source).where(job.sources)
        return model.name, classifier, bulk.read(db, query).sort_values("source_id")

    def compute(self, job: Job, inputs: Any) -> Rows:
        name, classifier, table = inputs
        scores = classifier.score(table, job.workspace.settings.THRESHOLD)
        return {Candidate: scores.assign(source_id=table.source_id, model=name)}
