"""Says in plain words why a report's figures may mislead.

Each function returns a list, which is empty if there is nothing to say. `stars` is as in
`against_labels`.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from carpyncho_like.science.classify import against_labels
from carpyncho_like.science.classify.classifier import DOMAIN_FEATURES, Classifier, matrix
from carpyncho_like.science.classify.reports import Caveat
from carpyncho_like.science.classify.shares import MIN_STARS, Share

# A whole tile has about one RR Lyrae in 2,000 sources. Ten times as many make a chosen sample.
MAX_RR_LYRAE_SHARE_OF_A_TILE = 1 / 200
# Every tile has some stars that are too bright or too faint. This share of them is worth a word.
NOTABLE_SHARE_OUT_OF_DOMAIN = 0.25
# At the recall of 0.9 that good curves give, to find all of this many has a chance of 0.5%.
SUSPICIOUSLY_MANY_FOUND = 50
_DOMAIN_WORDS = {
    "visits": "{:.0f} to {:.0f} visits",
    "span_days": "a span of {:,.0f} to {:,.0f} days",
    "Mean": "Ks from {:.3g} to {:.3g}",
}


def too_few_stars(summary: Mapping[str, Share]) -> list[Caveat]:
    """Flag each of the leading figures that rests on a handful of stars."""
    return [
        Caveat(
            kind="too_few_stars",
            text=f"The {name} rests on too few stars to trust: {share['total']}, and it needs "
            f"{MIN_STARS} or more.",
        )
        for name, share in summary.items()
        if share["too_few"]
    ]


def seen_in_training(stars: pd.DataFrame, training_tile: pd.Series, model: str) -> list[Caveat]:
    """Flag the known RR Lyrae that have a `training_tile`, from which the bundled trees learned."""
    seen_in = training_tile[stars.is_rr_lyrae].dropna()
    if seen_in.empty:
        return []
    text = (
        f"{model} was trained on the real RR Lyrae of {_names(seen_in)}, where {len(seen_in):,} of "
        f"these {stars.is_rr_lyrae.sum():,} lie. Unless yours are simulated it has seen them, so "
        "their recall is no independent test, and is likely to be too high."
    )
    unseen = against_labels.recall(stars[training_tile.isna()])
    if unseen["total"]:
        text += f" Of the others, it finds {unseen['count']:,} of {unseen['total']:,}."
    return [Caveat(kind="seen_in_training", text=text)]


def cross_validated(
    stars: pd.DataFrame, classifier: Classifier, trained_tiles: list[str], model: str
) -> list[Caveat]:
    """Say how a model that was trained in a workspace treats the stars that it learned from."""
    ensemble = classifier.ensemble
    known = stars[stars.label.notna()]
    recognised = known.source_id.isin(ensemble.sources).sum()
    shared_tiles = known.tile[known.tile.isin(trained_tiles)]
    if recognised:
        text = (
            f"{model} was trained on {recognised:,} of these {len(known):,} known variables. Each "
            "is scored only by the model's members that never saw it, so the figures are "
            "cross-validated; other tiles may do worse."
        )
        if ensemble.are_forests:
            text += " Its threshold was chosen to give a set recall on these same stars."
        return [Caveat(kind="cross_validated", text=text)]
    if len(ensemble.sources) and len(shared_tiles):
        text = (
            f"{model} was trained on {_names(shared_tiles)}, but on stars with other ids. If these "
            "are the same stars, it has seen them, and its figures are too high."
        )
        return [Caveat(kind="seen_in_training", text=text)]
    return []


def unlike_a_tile(stars: pd.DataFrame) -> list[Caveat]:
    """Flag a precision that leaves tiles out, or that comes from a sample rich in RR Lyrae."""
    if against_labels.precision(stars)["left_out"]:
        return []
    is_tested = against_labels.can_test_precision(stars.tile, stars.is_rr_lyrae)
    tested, untested = stars[is_tested], stars[~is_tested]
    caveats = []
    if len(untested):
        text = (
            f"The precision leaves out {_names(untested.tile)}, where the candidates number "
            f"{untested.is_candidate.sum():,}. To test it, a tile needs known RR Lyrae and "
            f"{MIN_STARS} other stars."
        )
        caveats.append(Caveat(kind="tiles_left_out", text=text))
    if tested.is_rr_lyrae.mean() > MAX_RR_LYRAE_SHARE_OF_A_TILE:
        text = (
            f"Known RR Lyrae are {tested.is_rr_lyrae.sum():,} of the {len(tested):,} stars that "
            "test the precision, and about 1 in 2,000 of a whole tile's. With more stars to "
            "mistake for them, a whole tile is likely to have more false alarms."
        )
        caveats.append(Caveat(kind="rich_in_rr_lyrae", text=text))
    return caveats


def unlisted_candidates(stars: pd.DataFrame) -> list[Caveat]:
    """Flag a precision that counts possible discoveries as false alarms."""
    tested = stars[against_labels.can_test_precision(stars.tile, stars.is_rr_lyrae)]
    alarms = against_labels.false_alarms(tested)
    if not alarms["unlisted"]:
        return []
    candidates = tested.is_candidate.sum()
    text = (
        f"No catalogue lists {alarms['unlisted']:,} of the {candidates:,} candidates, and they "
        "count against the precision. If they are all RR Lyrae, "
        f"{candidates - alarms['known_other_type']:,} of the {candidates:,} are right."
    )
    return [Caveat(kind="unlisted_candidates", text=text)]


def own_labels(stars: pd.DataFrame, verdicts_in_training: int, model: str) -> list[Caveat]:
    """Flag labels that may stem from a model's own candidates. It also reads `verdict`."""
    caveats = []
    if stars.verdict.notna().any():
        unlisted = stars.verdict[stars.is_candidate & stars.label.isna()]
        text = (
            "Your verdicts are not used as labels: they are mostly on a model's own candidates, "
            "and would flatter its recall. Of the unlisted candidates, you accepted "
            f"{unlisted.isin(['accepted']).sum():,} and rejected "
            f"{unlisted.isin(['rejected']).sum():,}; all still count as unlisted."
        )
        caveats.append(Caveat(kind="verdicts_not_used", text=text))
    if verdicts_in_training:
        text = (
            f"{model} learned from verdicts ({verdicts_in_training:,}) as well as catalogues. The "
            "figures on its card count them as labels, and so may be higher than these."
        )
        caveats.append(Caveat(kind="trained_on_verdicts", text=text))
    is_found = stars.is_candidate[stars.is_rr_lyrae]
    if len(is_found) >= SUSPICIOUSLY_MANY_FOUND and is_found.all():
        text = (
            "Every known RR Lyrae is a candidate. If your list of them was made from this "
            "model's candidates, or from verdicts on them, the recall means nothing."
        )
        caveats.append(Caveat(kind="labels_from_candidates", text=text))
    return caveats


def out_of_domain(stars: pd.DataFrame, classifier: Classifier) -> list[Caveat]:
    """Flag each tile with many curves unlike the model's. It reads `tile` and DOMAIN_FEATURES."""
    lowest, highest = classifier.domain
    caveats = []
    for name, tile in stars.groupby("tile"):
        extent = matrix(tile, DOMAIN_FEATURES)
        is_outside = (extent < lowest) | (extent > highest)
        for column, feature in enumerate(DOMAIN_FEATURES):
            outside = is_outside[:, column].sum()
            if outside >= NOTABLE_SHARE_OUT_OF_DOMAIN * len(tile):
                domain = _DOMAIN_WORDS[feature].format(lowest[column], highest[column])
                text = (
                    f"In {name}, {outside:,} of {len(tile):,} stars are outside the model's "
                    f"domain: it was trained for {domain}. Their probabilities cannot be trusted, "
                    "and their figures say little of other tiles."
                )
                caveats.append(Caveat(kind="out_of_domain", text=text))
    return caveats


def simulated() -> list[Caveat]:
    """What holds for any injected stars."""
    text = (
        "The stars are simulated, as were many of those that the bundled classifier learned from, "
        "so real ones may be harder to find. They take their hosts' magnitudes: for a real "
        "population, weight the figures by Ks."
    )
    return [Caveat(kind="simulated", text=text)]


def few_hosts(hosts_of_tile: Mapping[str, int], injected: int) -> list[Caveat]:
    """Flag the tiles that have no curves, or so few that each is used more than once."""
    caveats = []
    empty = [tile for tile, hosts in hosts_of_tile.items() if not hosts]
    if empty:
        text = f"There is no Ks curve to add stars to in {_names(empty)}."
        caveats.append(Caveat(kind="tiles_left_out", text=text))
    small = [f"{tile} ({hosts:,})" for tile, hosts in hosts_of_tile.items() if 0 < hosts < injected]
    if small:
        text = (
            f"There are fewer curves in {_names(small)} than the {injected:,} stars added to each "
            "tile, so curves are reused. The intervals hold for these curves, and are too narrow "
            "for others."
        )
        caveats.append(Caveat(kind="hosts_reused", text=text))
    return caveats


def seen_hosts(tiles: Iterable[str]) -> list[Caveat]:
    """Flag the tiles whose noise the bundled trees learned from."""
    names = _names(tiles)
    if not names:
        return []
    text = (
        f"The bundled classifier was trained on the cadence and noise of real stars of {names}. "
        "Unless your curves are simulated, stars added to them are no fully independent test."
    )
    return [Caveat(kind="seen_in_training", text=text)]


def _names(tiles: Iterable[str]) -> str:
    return ", ".join(sorted(set(tiles)))
