"""Measures the share of injected stars that a classifier recovers. It changes no catalogue."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import sqlalchemy as sa
from numpy.random import Generator

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models import LightCurve, Source
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.catalog.queries import SOURCES_PER_BATCH, in_tile, tile_names
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.status import require_finished
from carpyncho_like.engine.step import Job
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.arrays import load_arrays
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.operations.report_subject import bundled_training_tile, subject
from carpyncho_like.repository.curves import read_curves
from carpyncho_like.repository.model_store import load_classifier
from carpyncho_like.repository.options import feature_options
from carpyncho_like.science.classify import caveats, metrics
from carpyncho_like.science.classify.classifier import DOMAIN_FEATURES, Classifier
from carpyncho_like.science.classify.reports import Completeness, RecallPanels
from carpyncho_like.science.classify.shares import Share, left_out, share_of
from carpyncho_like.science.classify.var_types import RRAB, RRC, VAR_TYPES
from carpyncho_like.science.periods.trends import Trends
from carpyncho_like.science.simulate import injection

# A host whose false-alarm probability is below a thousandth has a signal of its own.
VARIES_BELOW_LOG_FAP = -3


def completeness(workspace: Workspace, model: Model, tiles: list[str], count: int) -> Completeness:
    """For each tile, add `count` variables to curves drawn at random, and count those recovered."""
    classifier = load_classifier(model)
    # One stream for all tiles: the same stars in each would make the joint interval too narrow.
    rng = np.random.default_rng(0)
    injected = {}
    hosts_of_tile = {}
    host_caveats = []
    seen_tiles: set[str] = set()
    with workspace.database.connect() as db, snapshot(db):
        tiles = tile_names(db, tiles)
        require_finished(workspace, db, tiles, until="features")
        for tile in tiles:
            hosts = _possible_hosts(db, tile).assign(tile=tile)
            hosts_of_tile[tile] = len(hosts)
            if hosts.empty:
                continue
            search = _search_of_tile(workspace, db, tile, classifier)
            injected[tile] = _inject(rng, db, hosts, count, search)
            host_caveats += caveats.out_of_domain(hosts, classifier)
            seen_tiles.update(bundled_training_tile(hosts.tile, hosts["name"]).dropna())
    if not injected:
        raise CarpynchoError("the catalogue has no light curves to add stars to")

    stars = pd.concat(injected.values(), ignore_index=True)
    summary = _summary(stars)
    return Completeness(
        **subject(workspace, model, list(injected)),
        summary=summary,
        caveats=[
            *caveats.too_few_stars(summary),
            *host_caveats,
            *caveats.seen_hosts(seen_tiles),
            *caveats.few_hosts(hosts_of_tile, count),
            *caveats.simulated(),
        ],
        summary_by_tile={tile: _summary(of_tile) for tile, of_tile in injected.items()},
        completeness={tile: _shares_recovered(of_tile) for tile, of_tile in injected.items()},
        confusion=metrics.confusion_matrix(
            stars.type, stars.outcome, [*VAR_TYPES, injection.WRONG_PERIOD]
        ),
    )


def _summary(injected: pd.DataFrame) -> dict[str, Share]:
    rr_lyrae = injected[injected.type.isin([RRAB, RRC])]
    # A star with the wrong period was given its own type, and so is a candidate.
    is_candidate = rr_lyrae.outcome.isin([RRAB, RRC, injection.WRONG_PERIOD])
    if_none = "no RR Lyrae was injected; raise --count"
    return {
        "recall": share_of(is_candidate.sum(), len(rr_lyrae), if_none),
        "precision": left_out(
            "every injected star is a variable, unlike a tile's stars; measure it without --inject"
        ),
        "completeness": share_of(rr_lyrae.recovered.sum(), len(rr_lyrae), if_none),
    }


def _possible_hosts(db: sa.Connection, tile: str) -> pd.DataFrame:
    columns = ("source_id", "PeriodLS", "log_fap", *DOMAIN_FEATURES)
    query = (
        sa.select(*feature.c[columns], Source.name)
        .select_from(feature)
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
    rng: Generator, db: sa.Connection, sources: pd.DataFrame, count: int, search: injection.Search
) -> pd.DataFrame:
    """Inject a batch at a time, so that memory does not grow with `count`."""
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
