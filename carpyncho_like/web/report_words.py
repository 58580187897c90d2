"""The words of a report, which the page and the terminal share."""

from collections.abc import Mapping

from carpyncho_like.science.classify.reports import (
    Evaluation,
    FalseAlarms,
    NamedCurves,
    PartSize,
    RecallPanels,
    Subject,
    TileFigures,
    TunedClassifier,
)
from carpyncho_like.science.classify.shares import Share

# What each of the leading figures is a share of.
OF_KNOWN_STARS = {
    "recall": "known RR Lyrae are candidates",
    "precision": "candidates are known RR Lyrae",
}
OF_INJECTED_STARS = {
    "recall": "injected RR Lyrae are candidates",
    "completeness": "injected RR Lyrae get their type and period",
}
_QUANTITIES = {
    "Ks": "Ks (mag)",
    "ks": "Ks (mag)",
    "period": "period (days)",
    "amplitude": "amplitude (mag)",
    "visits": "number of visits",
    "kind": "kind of simulated star",
}
_SETTINGS = {
    "C": "penalty (C) {}",
    "gamma": "kernel coefficient (gamma) {}",
    "n_neighbors": "{} neighbours",
    "p": "distance of power {}",
    "weights": "{} weights",
    "max_features": "{} of the features at each split",
    "min_samples_leaf": "at least {} stars in a leaf",
}


def percent(value: float) -> str:
    """A share as a percentage. Only all is 100%, and only none is 0%.

    >>> [percent(value) for value in (0, 0.0001, 0.7712, 0.9999, 1)]
    ['0%', '0.1%', '77.1%', '99.9%', '100%']
    """
    value = round(value, 9)  # An interval's end may miss 0 or 1 by a rounding error.
    if value in (0, 1):
        return f"{value:.0%}"
    return f"{min(max(value, 0.001), 0.999):.1%}"


def counts(share: Share) -> str:
    """Such as `3 of 4`."""
    return f"{share['count']:,} of {share['total']:,}"


def interval(share: Share) -> str:
    """Such as `50.0% to 90.0%`."""
    if share["low"] is None or share["high"] is None:
        return ""
    return f"{percent(share['low'])} to {percent(share['high'])}"


def in_a_line(share: Share) -> str:
    """A share with its counts and interval, or the reason why it is left out."""
    if share["value"] is None:
        return f"left out: {share['left_out']}"
    warning = "; too few stars" if share["too_few"] else ""
    return f"{percent(share['value'])} ({counts(share)}; {interval(share)}{warning})"


def subject(report: Subject) -> dict[str, str]:
    """What was measured, and when, under the name of each fact."""
    origin = "from THRESHOLD" if report["threshold_from"] == "settings" else "the model's own"
    return {
        "Model": report["model"],
        "Threshold": f"{report['threshold']:.3g} ({origin})",
        "Tiles": ", ".join(report["tiles"]),
        "Date": f"{report['date']} (UTC)",
    }


def may_have_false_alarms(report: Evaluation) -> bool:
    """Whether their count says anything. A zero does not, if there are no stars to mistake."""
    alarms = report["false_alarms"]
    return bool(alarms["known_other_type"] or alarms["unlisted"] or report["by_tile"])


def false_alarms(alarms: FalseAlarms) -> dict[str, str]:
    """The two kinds of candidate that are no known RR Lyrae, and how many there are of each."""
    known = f"{alarms['known_other_type']:,}"
    if alarms["by_known_type"]:
        types = [f"{count:,} {name}" for name, count in alarms["by_known_type"].items()]
        known += f" ({', '.join(types)})"
    return {
        "False alarms of a known other type": known,
        "Unlisted candidates, which may be new RR Lyrae": f"{alarms['unlisted']:,}",
    }


def panel_title(key: str) -> str:
    """The title of a panel of bars.

    >>> panel_title("RRab by ks"), panel_title("subtype")
    ('RRab by Ks (mag)', 'By subtype')
    """
    stars, _, quantity = key.rpartition(" by ")
    quantity = _QUANTITIES.get(quantity, quantity)
    return f"{stars} by {quantity}" if stars else f"By {quantity}"


def rr_lyrae_panels(panels: RecallPanels) -> RecallPanels:
    """The panels of a tile's completeness that are on RRab or RRc stars."""
    return {key: bins for key, bins in panels.items() if key.startswith(("RRab", "RRc"))}


def other_panels(panels: RecallPanels) -> RecallPanels:
    """The rest of a tile's panels."""
    of_rr_lyrae = rr_lyrae_panels(panels)
    return {key: bins for key, bins in panels.items() if key not in of_rr_lyrae}


def chosen_settings(chosen: Mapping[str, float | str]) -> str:
    """The settings that a search chose.

    >>> chosen_settings({"n_neighbors": 3, "weights": "uniform"})
    '3 neighbours, uniform weights'
    """
    return ", ".join(_SETTINGS[name].format(value) for name, value in chosen.items())


def size(part: PartSize) -> str:
    """Such as `30 RR Lyrae and 900 other stars`."""
    return f"{part['rr_lyrae']:,} RR Lyrae and {part['others']:,} other stars"


def tile_curves(curves: NamedCurves, tiles: Mapping[str, TileFigures]) -> NamedCurves:
    """Name each tile's curve with the number of stars that it rests on."""
    return {
        f"{name}: {tiles[name]['recall']['total']:,} known RR Lyrae": curve
        for name, curve in curves.items()
    }


def forest_curves(curves: NamedCurves) -> NamedCurves:
    """Name the curves of one tile's test. The ensemble of a single forest would only repeat it."""
    named = {f"trained on {name}": curve for name, curve in curves.items() if name != "ensemble"}
    if len(named) > 1:
        named["ensemble: the mean of the forests"] = curves["ensemble"]
    return named


def classifier_curves(classifiers: Mapping[str, TunedClassifier]) -> NamedCurves:
    """The curve of each kind of classifier, under its name."""
    return {name: result["curve"] for name, result in classifiers.items()}
