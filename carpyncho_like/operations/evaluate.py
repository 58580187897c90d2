"""Measures a classifier on a workspace. Nothing here writes to the catalogue."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models import LightCurve, Source
from carpyncho_like.catalog.models.features import RELEASED_FEATURES, feature
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH, in_tile, tile_names
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.arrays import load_arrays
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.labelled import read_labelled
from carpyncho_like.repository.model_store import load_classifier
from carpyncho_like.repository.options import feature_options
from carpyncho_like.science.classify import metrics as measures
from carpyncho_like.science.classify.experiments import Experiments
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.simulate import injection

EXPERIMENTS = (
    "across_tiles",
    "classifiers",
    "feature_subsets",
    "undersampling",
    "mistakes",
    "missed_stars",
)
VARIES_BELOW_LOG_FAP = -3


def evaluate(
    workspace: Workspace,
    model: Model,
    tiles: list[str],
    trees: int | None,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """The model against the known variables, then with `trees` the paper's experiments."""
    classifier = load_classifier(model)
    features = sorted({*classifier.needs, "cnt", *(RELEASED_FEATURES if trees else ())})
    with workspace.database.connect() as db, snapshot(db):
        table = read_labelled(workspace, db, tiles, features)
    stars = table[table.is_primary]
    if not stars.is_rr_lyrae.any():
        raise CarpynchoError("no source is a known RR Lyrae; add input/known/, or use --inject")
    scores = classifier.score(stars, workspace.settings.THRESHOLD)
    stars = stars.join(scores[["probability"]]).fillna({"probability": 0})
    found = stars.index.to_series().isin(scores.index[scores.is_candidate])
    known = stars[stars.is_rr_lyrae]
    report: dict[str, Any] = {"model": model.name, "recalls": measures.RECALLS.tolist()}
    report["overall"] = measures.precision_and_recall(stars.is_rr_lyrae, found)
    report["recall_by"] = {
        "subtype": measures.recall_by(found[known.index], known.subtype),
        "Ks": measures.recall_by(found[known.index], known.Mean, measures.KS_BINS),
        "visits": measures.recall_by(
            found[known.index], known.visits.fillna(0), measures.VISIT_BINS
        ),
    }
    report["by_tile"] = {
        name: measures.precision_curve(tile.is_rr_lyrae, tile.probability)
        for name, tile in stars.groupby("tile")
        if tile.is_rr_lyrae.any()
    }
    if trees:
        try:
            experiments = Experiments(table, RELEASED_FEATURES, trees)
        except CarpynchoError as cause:
            say(f"no experiments: {cause}")
            return report | {"no_experiments": str(cause)}
        report["trained_on"] = experiments.home
        for name in EXPERIMENTS:
            say(f"experiment: {name.replace('_', ' ')}")
            report[name] = getattr(experiments, name)()
    return report


def completeness(
    workspace: Workspace, model: Model, tiles: list[str], count: int
) -> dict[str, Any]:
    """For each tile, the share recovered of `count` stars added to curves drawn at random."""
    classifier = load_classifier(model)
    options = feature_options(workspace.settings)
    report = {}
    with workspace.database.connect() as db, snapshot(db):
        require_finished(workspace, db, tiles := tile_names(db, tiles), until="features")
        for tile in tiles:
            query = (
                sa.select(*feature.c["source_id", "PeriodLS", "log_fap"])
                .join(Source)
                .join(LightCurve)
            )
            sources = bulk.read(
                db, query.where(in_tile(tile), LightCurve.band == "Ks").order_by(Source.id)
            )
            if sources.empty:
                continue
            job = Job(
                workspace, workspace.pipeline["trends"], tile, WHOLE_TILE, Ledger(db, tile).digests
            )
            trends = load_arrays(Trends, job.stored("trends"))
            rng = np.random.default_rng(0)
            parts = []
            for first in range(0, count, SOURCES_PER_BATCH):
                drawn = sources.sample(
                    min(count - first, SOURCES_PER_BATCH), replace=True, random_state=rng
                )
                ids, curves = read_curves(db, Source.id.in_(drawn.source_id.unique().tolist()))
                hosts = curves.take(np.searchsorted(ids, drawn.source_id))
                own = drawn.PeriodLS.where(drawn.log_fap < VARIES_BELOW_LOG_FAP).to_numpy()
                parts.append(
                    injection.inject(
                        rng, hosts, own, trends, options, classifier, workspace.settings.THRESHOLD
                    )
                )
            report[tile] = _selection_function(pd.concat(parts, ignore_index=True))
    if not report:
        raise CarpynchoError("the catalogue has no light curves to add stars to")
    return {"model": model.name, "completeness": report}


def _selection_function(stars: pd.DataFrame) -> dict[str, Any]:
    bins = {
        "ks": measures.KS_BINS,
        "period": injection.PERIOD_BINS,
        "amplitude": injection.AMPLITUDE_BINS,
    }
    result = {"type": measures.recall_by(stars.recovered, stars.type)}
    for kind, own in stars.groupby(stars.type.str.removeprefix("RRLyr-")):
        result |= {
            f"{kind} by {name}": measures.recall_by(own.recovered, own[name], bins[name])
            for name in bins
        }
    return result
