"""Reads the features that a classifier needs of a batch of sources."""

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.engine.step import Job
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.inputs import Features


def read_features(job: Job, db: sa.Connection, classifier: Classifier) -> Features:
    """Those features and `source_id`, in order of id.

    Most stars were not weighed, and the many columns that they lack or do not need stay NaN.
    """
    names = [name for name in classifier.needs if name in feature.c]
    few_names = [name for name in classifier.needs_without_evidence if name in feature.c]
    was_weighed = feature.c.scatter_constant.is_not(None)
    weighed = db.execute(_query(names).where(job.sources, was_weighed)).all()
    others = db.execute(_query(few_names).where(job.sources, ~was_weighed)).all()

    ids = np.array([row[0] for row in (*weighed, *others)], np.int64)
    values = np.full((len(ids), len(names)), np.nan)
    if weighed:
        values[: len(weighed)] = [row[1:] for row in weighed]
    if others:
        places = [names.index(name) for name in few_names]
        values[len(weighed) :, places] = [row[1:] for row in others]
    order = np.argsort(ids)
    return {"source_id": ids[order], **dict(zip(names, values[order].T, strict=True))}


def _query(names: list[str]) -> sa.Select:
    return sa.select(feature.c.source_id, *feature.c[*names]).join(Source)
