"""Which figures of an evaluation are left out or flagged."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.formats.store.model_files import BUNDLED
from carpyncho_like.science.classify import against_labels, caveats, metrics
from carpyncho_like.science.classify.classifier import Classifier
from carpyncho_like.science.classify.var_types import RRAB, RRC

CLASSIFIER = BUNDLED["classifier"].load(Classifier)


def stars(*groups):
    """Each group is a count, a tile, a label and the type given."""
    rows = [group[1:] for group in groups for _ in range(group[0])]
    table = pd.DataFrame(rows, columns=["tile", "label", "var_type"])
    is_candidate = table.var_type.isin([RRAB, RRC])
    return table.assign(
        source_id=table.index,
        is_rr_lyrae=table.label.isin([RRAB, RRC]),
        is_candidate=is_candidate,
        probability=is_candidate.astype(float),
        verdict=None,
    )


def kinds(found):
    return [caveat["kind"] for caveat in found]


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ([(30, "a", RRAB, RRAB), (30, "a", RRC, RRC)], "every star is a known RR Lyrae"),
        ([(30, "a", RRAB, RRAB), (9, "a", None, None)], "10 other stars"),
        ([(30, "a", "LPV", "LPV"), (30, "a", None, RRAB)], "no star is a known RR Lyrae"),
        ([(30, "a", RRAB, RRAB), (30, "b", None, RRAB)], "no tile has both"),
    ],
)
def test_precision_needs_known_stars_and_others_in_one_tile(groups, reason):
    table = stars(*groups)
    rrab = against_labels.type_figures(table)[0]
    assert against_labels.precision(table)["value"] is None
    assert reason in against_labels.precision(table)["left_out"]
    assert rrab["precision"] is None
    assert against_labels.precision_curves(table) == {}


def test_a_card_has_no_precision_without_negatives():
    table = stars((30, "a", RRAB, RRAB), (30, "a", RRC, RRC))
    by_type = metrics.performance_by_type(table.label, table.var_type)
    assert metrics.precision_and_recall(table.is_rr_lyrae, table.is_candidate)["precision"] is None
    assert {row["precision"] for row in by_type} == {None}


def test_a_sample_of_binaries_has_no_precision_of_binaries():
    by_type = against_labels.type_figures(stars((30, "a", "ECL", "ECL-C")))
    assert {row["precision"] for row in by_type} == {None}


def test_a_tile_of_rr_lyrae_alone_does_not_raise_the_precision():
    table = stars(
        (400, "pure", RRAB, RRAB),
        (6, "whole", RRAB, RRAB),
        (1, "whole", "ECL-C", RRC),
        (3, "whole", None, RRAB),
        (5000, "whole", None, None),
    )
    alarms = against_labels.false_alarms(table)
    assert against_labels.precision(table)["value"] == 0.6
    assert against_labels.recall(table)["total"] == 406
    assert kinds(caveats.unlike_a_tile(table)) == ["tiles_left_out"]
    assert "9 of the 10 are right" in caveats.unlisted_candidates(table)[0]["text"]
    assert alarms == {"known_other_type": 1, "unlisted": 3, "by_known_type": {"ECL-C": 1}}


def test_a_sample_rich_in_rr_lyrae_is_flagged():
    table = stars((30, "a", RRAB, RRAB), (30, "a", None, None))
    assert kinds(caveats.unlike_a_tile(table)) == ["rich_in_rr_lyrae"]


@pytest.mark.parametrize(("count", "expected"), [(9, ["too_few_stars"]), (10, [])])
def test_a_share_of_few_stars_is_flagged(count, expected):
    recall = against_labels.recall(stars((count, "a", RRAB, RRAB)))
    assert kinds(caveats.too_few_stars({"recall": recall})) == expected


def test_the_stars_that_the_model_never_saw_have_their_own_recall():
    table = stars((20, "b278", RRAB, RRAB), (3, "new", RRAB, RRAB), (4, "new", RRAB, None))
    (caveat,) = caveats.seen_in_training(table, table.tile.where(table.tile == "b278"), "m")
    assert "20 of these 27" in caveat["text"]
    assert "it finds 3 of 7" in caveat["text"]


@pytest.mark.parametrize(
    ("first_id", "tile", "expected"),
    [(0, "a", ["cross_validated"]), (100, "a", ["seen_in_training"]), (100, "b", [])],
)
def test_a_trained_model_says_whether_it_knows_the_stars(first_id, tile, expected):
    ensemble = replace(CLASSIFIER.ensemble, sources=first_id + np.arange(20))
    trained = replace(CLASSIFIER, ensemble=ensemble)
    table = stars((20, "a", RRAB, RRAB))
    assert kinds(caveats.cross_validated(table, trained, [tile], "m")) == expected


def test_labels_that_may_be_a_models_own_candidates_are_flagged():
    table = stars((50, "a", RRAB, RRAB), (3, "a", None, RRAB))
    table.loc[50:, "verdict"] = ["accepted", "accepted", "rejected"]
    found = caveats.own_labels(table, verdicts_in_training=3, model="m")
    assert kinds(found) == ["verdicts_not_used", "trained_on_verdicts", "labels_from_candidates"]
    assert "accepted 2 and rejected 1" in found[0]["text"]


def test_only_a_tile_outside_the_domain_is_flagged():
    table = stars((20, "sparse", None, None), (20, "usual", None, None))
    table = table.assign(visits=[10] * 21 + [60] * 19, span_days=1500, Mean=14)
    (caveat,) = caveats.out_of_domain(table, CLASSIFIER)
    assert "In sparse, 20 of 20" in caveat["text"]
    assert "15 to 300 visits" in caveat["text"]


def test_every_star_is_in_a_bin():
    found = pd.Series([True, False, True])
    bins = metrics.recall_by(found, pd.Series([-1, 99, np.nan]), metrics.KS_BINS)
    filled = {row["bin"]: row["recall"] for row in bins if row["stars"]}
    assert filled == {"under 13": 1, "16 or more": 0, "no value": 1}
