"""Measures a classifier on a workspace's known variables. It changes nothing in the catalogue."""

from collections.abc import Callable

import pandas as pd
import sqlalchemy as sa

from carpyncho_like.catalog import bulk
from carpyncho_like.catalog.database import snapshot
from carpyncho_like.catalog.models.features import RELEASED_FEATURES, feature
from carpyncho_like.catalog.views import catalog
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.store.model_files import Model
from carpyncho_like.operations.report_subject import bundled_training_tile, subject, training_tiles
from carpyncho_like.repository.labelled import read_labelled
from carpyncho_like.repository.model_store import load_classifier
from carpyncho_like.science.classify import against_labels, caveats, metrics, thinning
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.experiments import Experiments
from carpyncho_like.science.classify.missed_stars import missed_stars
from carpyncho_like.science.classify.reports import Caveat, Evaluation
from carpyncho_like.science.classify.shares import left_out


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
        names = _names_of_known_stars(db, table.tile.unique().tolist())
    stars = table[table.is_primary]
    if stars.label.isna().all():
        raise CarpynchoError(
            "no source is a known RR Lyrae or other variable; add input/known/, or use --inject"
        )

    scores = classifier.score(stars, workspace.settings.THRESHOLD)
    stars = stars.assign(
        name=stars.source_id.map(names),
        probability=scores.probability,
        is_candidate=scores.is_candidate,
        var_type=scores.var_type,
    )
    summary = {
        "recall": against_labels.recall(stars),
        "precision": against_labels.precision(stars),
        "completeness": left_out(
            "known stars are the easier ones to find; add --inject to measure it"
        ),
    }
    overall = metrics.precision_and_recall(stars.is_rr_lyrae, stars.is_candidate)
    overall["precision"] = summary["precision"]["value"]
    report = Evaluation(
        **subject(workspace, model, stars.tile.unique()),
        summary=summary,
        caveats=caveats.too_few_stars(summary) + _caveats(stars, model, classifier),
        overall=overall,
        false_alarms=against_labels.false_alarms(stars),
        tile_figures=against_labels.tile_figures(stars),
        by_type=against_labels.type_figures(stars),
        confusion=metrics.confusion_matrix(stars.label, stars.var_type),
        recall_by=against_labels.recall_panels(stars),
        recalls=metrics.RECALLS.tolist(),
        by_tile=against_labels.precision_curves(stars),
    )
    if trees:
        add_experiments(report, table, trees, say)
    return report


def _names_of_known_stars(db: sa.Connection, tiles: list[str]) -> pd.Series:
    query = sa.select(catalog.c.source_id, catalog.c.name).where(
        catalog.c.tile.in_(tiles), catalog.c.vs_type.is_not(None)
    )
    return bulk.read(db, query).set_index("source_id")["name"]


def _caveats(stars: pd.DataFrame, model: Model, classifier: Classifier) -> list[Caveat]:
    found = []
    # Forests choose the candidates by themselves. Any other model rests on the bundled trees.
    if not classifier.ensemble.are_forests:
        is_corrected = bool(classifier.ensemble.var_types)
        trees = (
            f"The bundled classifier, which {model.name} corrects," if is_corrected else model.name
        )
        training_tile = bundled_training_tile(stars.tile, stars["name"])
        found += caveats.seen_in_training(stars, training_tile, trees)
    found += caveats.cross_validated(stars, classifier, training_tiles(model), model.name)
    found += caveats.own_labels(stars, model.card.get("verdicts", 0), model.name)
    found += caveats.out_of_domain(stars, classifier)
    found += caveats.unlisted_candidates(stars)
    found += caveats.unlike_a_tile(stars)
    return found


def add_experiments(
    report: Evaluation, table: pd.DataFrame, trees: int, say: Callable[[str], None]
) -> None:
    """Run the paper's experiments on a table of labelled features, or say why they cannot run."""
    try:
        experiments = Experiments(table, RELEASED_FEATURES, trees)
    except CarpynchoError as cause:
        say(f"no experiments: {cause}")
        report["no_experiments"] = str(cause)
        return
    report["parts"] = experiments.part_sizes()
    report["trained_on"] = experiments.trained_on
    if thinning.needs_thinning(experiments.sample):
        report["thinned_to"] = thinning.MAX_NEGATIVES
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
