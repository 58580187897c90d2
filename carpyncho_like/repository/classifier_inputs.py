"""Reads the features that a classifier needs of a batch of sources."""

from functools import lru_cache

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import IN_ANY_BATCH
from carpyncho_like.engine.step import Job
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.inputs import Features


def read_features(job: Job, db: sa.Connection, classifier: Classifier) -> Features:
    """Those features and `source_id`, in order of id.

    Most stars were not weighed, and the many columns that they lack or do not need stay NaN.
    """
    names = [name for name in classifier.needs if name in feature.c]
    few_names = [name for name in classifier.needs_without_evidence if name in feature.c]
    weighed = db.execute(_query(tuple(names), were_weighed=True), job.parameters).all()
    others = db.execute(_query(tuple(few_names), were_weighed=False), job.parameters).all()

    ids = np.array([row[0] for row in (*weighed, *others)], np.int64)
    values = np.full((len(ids), len(names)), np.nan)
    if weighed:
        values[: len(weighed)] = [row[1:] for row in weighed]
    if others:
        places = [names.index(name) for name in few_names]
        values[len(weighed) :, places] = [row[1:] for row in others]
    order = np.argsort(ids)
    return {"source_id": ids[order], **dict(zip(names, values[order].T, strict=True))}


@lru_cache
def _query(names: tuple[str, ...], were_weighed: bool) -> sa.Executable:
    scatter = feature.c.scatter_constant
    chosen = scatter.is_not(None) if were_weighed else scatter.is_(None)
    query = sa.select(feature.c.source_id, *feature.c[*names])
    return query.join(Source).where(IN_ANY_BATCH, chosen)
