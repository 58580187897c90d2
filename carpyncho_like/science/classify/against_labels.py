"""Compares a classifier's answers with the known variables, and leaves out what means nothing.

Each function takes a row for each star, with its `tile`, `label` and `is_rr_lyrae`, and the
classifier's `probability`, `is_candidate` and `var_type`.
"""

import pandas as pd

from carpyncho_like.science.classify import metrics
from carpyncho_like.science.classify.labels import ANY_RR_LYRAE, CLASSES_OF_LABEL
from carpyncho_like.science.classify.reports import (
    FalseAlarms,
    NamedCurves,
    RecallPanels,
    TileFigures,
    TypeFigures,
)
from carpyncho_like.science.classify.shares import MIN_STARS, Share, left_out, share_of

RR_LYRAE = "RR Lyrae"


def recall(stars: pd.DataFrame) -> Share:
    """The share of the known RR Lyrae that are candidates."""
    is_found = stars.is_candidate[stars.is_rr_lyrae]
    return share_of(is_found.sum(), len(is_found), f"no star is a known {RR_LYRAE}")


def precision(stars: pd.DataFrame) -> Share:
    """The share of the candidates that are known RR Lyrae, in the tiles that can test it."""
    is_known = stars.is_rr_lyrae
    return _precision(stars.tile, is_known, stars.is_candidate, is_known, RR_LYRAE)


def can_test_precision(tile: pd.Series, is_known: pd.Series) -> pd.Series:
    """Whether each star's tile has both known stars of a type and enough others.

    With no known star every answer would count as wrong, and with no others as right.
    """
    known = is_known.groupby(tile).transform("sum")
    others = (~is_known).groupby(tile).transform("sum")
    return (known > 0) & (others >= MIN_STARS)


def _precision(
    tile: pd.Series, is_known: pd.Series, is_given: pd.Series, is_right: pd.Series, name: str
) -> Share:
    if not is_known.any():
        return left_out(f"no star is a known {name}, so no answer can be confirmed")
    if is_known.all():
        return left_out(f"every star is a known {name}, so there can be no false alarm")
    is_tested = can_test_precision(tile, is_known)
    if not is_tested.any():
        return left_out(
            f"no tile has both a known {name} and {MIN_STARS} other stars, "
            "so there can be few false alarms or none"
        )
    answers = is_right[is_given & is_tested]
    where = "" if is_tested.all() else ", in the tiles that can test it"
    return share_of(answers.sum(), len(answers), f"no star was given the type{where}")


def false_alarms(stars: pd.DataFrame) -> FalseAlarms:
    """The candidates that are no known RR Lyrae: those of another type, and the unlisted."""
    labels = stars.label[stars.is_candidate & ~stars.is_rr_lyrae]
    return FalseAlarms(
        known_other_type=int(labels.notna().sum()),
        unlisted=int(labels.isna().sum()),
        by_known_type=labels.value_counts().to_dict(),
    )


def recall_panels(stars: pd.DataFrame) -> RecallPanels:
    """The recall by subtype, magnitude and visits. It also reads `subtype`, `Mean` and `visits`."""
    known = stars[stars.is_rr_lyrae]
    return {
        "subtype": metrics.recall_by(known.is_candidate, known.subtype),
        "Ks": metrics.recall_by(known.is_candidate, known.Mean, metrics.KS_BINS),
        "visits": metrics.recall_by(known.is_candidate, known.visits.fillna(0), metrics.VISIT_BINS),
    }


def tile_figures(stars: pd.DataFrame) -> dict[str, TileFigures]:
    """The figures for RR Lyrae in each tile."""
    return {
        name: TileFigures(
            stars=len(tile),
            recall=recall(tile),
            precision=precision(tile),
            false_alarms=false_alarms(tile),
        )
        for name, tile in stars.groupby("tile")
    }


def precision_curves(stars: pd.DataFrame) -> NamedCurves:
    """The curve of each tile that can test precision."""
    tested = stars[can_test_precision(stars.tile, stars.is_rr_lyrae)]
    return {
        name: metrics.precision_curve(tile.is_rr_lyrae, tile.probability.fillna(0))
        for name, tile in tested.groupby("tile")
    }


def type_figures(stars: pd.DataFrame) -> list[TypeFigures]:
    """The recall and precision of each type, and of each wider label that some star has."""
    is_right = metrics.is_confirmed(stars.label, stars.var_type)
    rows = []
    for counts in metrics.performance_by_type(stars.label, stars.var_type):
        name = counts["type"]
        is_given = stars.var_type.isin(CLASSES_OF_LABEL[name])
        is_kin = stars.label.isin(metrics.kindred_labels(name))
        kin = RR_LYRAE if name.startswith(ANY_RR_LYRAE) else f"variable of type {name}"
        purity = _precision(stars.tile, is_kin, is_given, is_right, kin)
        if counts["precision"] is None and not purity["left_out"]:
            purity = left_out(f"no star is a known {name}, so no answer can be confirmed")
        row = TypeFigures(
            type=name,
            stars=counts["stars"],
            found=counts["found"],
            recall=counts["recall"],
            given=counts["given"],
            precision=purity["value"],
            recall_share=share_of(counts["found"], counts["stars"], "no known star"),
            precision_share=purity,
        )
        rows.append(row)
    return rows
