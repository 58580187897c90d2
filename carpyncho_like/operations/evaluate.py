"""Measures a classifier on a workspace. Nothing here writes to the catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import replace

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
from carpyncho_like.science.classify import metrics
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.experiments import Experiments
from carpyncho_like.science.classify.missed_stars import missed_stars
from carpyncho_like.science.classify.reports import Completeness, Evaluation, RecallPanels
from carpyncho_like.science.classify.var_types import RRAB, RRC, VAR_TYPES
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.simulate import injection

# A host whose false-alarm probability is below a thousandth has a signal of its own.
VARIES_BELOW_LOG_FAP = -3


def evaluate(
    workspace: Workspace,
    model: Model,
    tiles: list[str],
    trees: int | None,
    say: Callable[[str], None],
) -> Evaluation:
    """Compare the model's candidates and types with the known variables.

    Given `trees`, the size of their forests, it also runs the experiments of Cabral et al. (2020).
    """
    classifier = load_classifier(model)
    features = {*classifier.needs, "cnt"}
    if trees:
        features.update(RELEASED_FEATURES)
    with workspace.database.connect() as db, snapshot(db):
        table = read_labelled(workspace, db, tiles, sorted(features))
    stars = table[table.is_primary]
    if stars.label.isna().all():
        raise CarpynchoError(
            "no source is a known RR Lyrae or other variable; add input/known/, or use --inject"
        )

    scores = classifier.score(stars, workspace.settings.THRESHOLD)
    stars = stars.assign(probability=scores.probability.fillna(0), found=scores.is_candidate)
    rr_lyrae = stars[stars.is_rr_lyrae]
    visits = rr_lyrae.visits.fillna(0)
    report = Evaluation(
        model=model.name,
        recalls=metrics.RECALLS.tolist(),
        overall=metrics.precision_and_recall(stars.is_rr_lyrae, stars.found),
        recall_by={
            "subtype": metrics.recall_by(rr_lyrae.found, rr_lyrae.subtype),
            "Ks": metrics.recall_by(rr_lyrae.found, rr_lyrae.Mean, metrics.KS_BINS),
            "visits": metrics.recall_by(rr_lyrae.found, visits, metrics.VISIT_BINS),
        },
        by_tile={
            name: metrics.precision_curve(tile.is_rr_lyrae, tile.probability)
            for name, tile in stars.groupby("tile")
            if tile.is_rr_lyrae.any()
        },
        by_type=metrics.performance_by_type(stars.label, scores.var_type),
        confusion=metrics.confusion_matrix(stars.label, scores.var_type),
    )
    if trees:
        _add_experiments(report, table, trees, say)
    return report


def _add_experiments(
    report: Evaluation, table: pd.DataFrame, trees: int, say: Callable[[str], None]
) -> None:
    try:
        experiments = Experiments(table, RELEASED_FEATURES, trees)
    except CarpynchoError as cause:
        say(f"no experiments: {cause}")
        report["no_experiments"] = str(cause)
        return
    report["trained_on"] = experiments.trained_on
    say("experiment: across tiles")
    report["across_tiles"] = experiments.across_tiles()
    say("experiment: classifiers")
    report["classifiers"] = experiments.classifiers()
    say("experiment: feature subsets")
    report["feature_subsets"] = experiments.feature_subsets()
    say("experiment: undersampling")
    report["undersampling"] = experiments.undersampling()
    say("experiment: mistakes")
    report["mistakes"] = experiments.mistakes()
    say("experiment: missed stars")
    described = {name: _description(feature.c[name]) for name in experiments.features}
    report["missed_stars"] = missed_stars(experiments.sample, described, trees)


def _description(column: sa.Column) -> str:
    description, unit = column.info["description"], column.info["unit"]
    return f"{description} ({unit})" if unit else description


def completeness(workspace: Workspace, model: Model, tiles: list[str], count: int) -> Completeness:
    """For each tile, add `count` variables to curves drawn at random, and count those recovered."""
    classifier = load_classifier(model)
    injected = {}
    with workspace.database.connect() as db, snapshot(db):
        tiles = tile_names(db, tiles)
        require_finished(workspace, db, tiles, until="features")
        for tile in tiles:
            sources = _possible_hosts(db, tile)
            if not sources.empty:
                search = _search_of_tile(workspace, db, tile, classifier)
                injected[tile] = _inject(db, sources, count, search)
    if not injected:
        raise CarpynchoError("the catalogue has no light curves to add stars to")
    stars = pd.concat(injected.values(), ignore_index=True)
    outcomes = [*VAR_TYPES, injection.WRONG_PERIOD]
    return Completeness(
        model=model.name,
        completeness={tile: _shares_recovered(of_tile) for tile, of_tile in injected.items()},
        confusion=metrics.confusion_matrix(stars.type, stars.outcome, outcomes),
    )


def _possible_hosts(db: sa.Connection, tile: str) -> pd.DataFrame:
    query = (
        sa.select(feature.c.source_id, feature.c.PeriodLS, feature.c.log_fap)
        .join(Source)
        .join(LightCurve)
        .where(in_tile(tile), LightCurve.band == "Ks")
        .order_by(Source.id)
    )
    return bulk.read(db, query)


def _search_of_tile(
    workspace: Workspace, db: sa.Connection, tile: str, classifier: Classifier
) -> injection.Search:
    """The search that `run` makes, with the trends that it found in this tile."""
    job = Job(workspace, workspace.pipeline["trends"], tile, WHOLE_TILE, Ledger(db, tile).digests)
    options = feature_options(workspace.settings)
    return injection.Search(
        trends=load_arrays(Trends, job.stored("trends")),
        # Only the paper's forests read the features of the second and third frequency.
        options=replace(options, residual_searches=classifier.ensemble.are_forests),
        classifier=classifier,
        threshold=workspace.settings.THRESHOLD,
    )


def _inject(
    db: sa.Connection, sources: pd.DataFrame, count: int, search: injection.Search
) -> pd.DataFrame:
    """Inject a batch at a time, so that memory does not grow with `count`."""
    rng = np.random.default_rng(0)
    batches = []
    for first in range(0, count, SOURCES_PER_BATCH):
        size = min(count - first, SOURCES_PER_BATCH)
        drawn = sources.sample(size, replace=True, random_state=rng)
        ids, curves = read_curves(db, Source.id.in_(drawn.source_id.unique().tolist()))
        hosts = curves.take(np.searchsorted(ids, drawn.source_id))
        host_period = drawn.PeriodLS.where(drawn.log_fap < VARIES_BELOW_LOG_FAP).to_numpy()
        batches.append(injection.inject(rng, hosts, host_period, search))
    return pd.concat(batches, ignore_index=True)


def _shares_recovered(injected: pd.DataFrame) -> RecallPanels:
    """By type, and by Ks within each. The RR Lyrae, which are many, by period and amplitude too."""
    types = injected.type.astype(pd.CategoricalDtype(VAR_TYPES))
    panels = {
        "type": metrics.recall_by(injected.recovered, types),
        "kind": metrics.recall_by(injected.recovered, injected.kind),
    }
    for var_type, stars in injected.groupby(types, observed=True):
        bins: dict[str, Sequence[float]] = {"ks": metrics.KS_BINS}
        if var_type in (RRAB, RRC):
            bins.update(period=injection.PERIOD_BINS, amplitude=injection.AMPLITUDE_BINS)
        for name, edges in bins.items():
            title = f"{var_type.removeprefix('RRLyr-')} by {name}"
            panels[title] = metrics.recall_by(stars.recovered, stars[name], edges)
    return panels
