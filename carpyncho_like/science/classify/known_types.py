"""Chooses a star's type where several catalogues of known variables list it."""

from collections.abc import Sequence

import pandas as pd

from carpyncho_like.science.core.star_types import NO_STATED_TYPE, is_vague, rr_lyrae_subtype

# The "catalogue" of a type that was given with the star. No catalogue's file is named like this.
GIVEN = "(given)"


def choose_among_catalogues(entries: pd.DataFrame, priority: Sequence[str]) -> pd.DataFrame:
    """Keep one entry for each star and catalogue, and mark each star's best with `is_best`.

    `entries` has the columns `source_id`, `catalog` and `vs_type`. A type given with the star
    goes first. Then a sure type goes before a vague one, so that a list that says less never hides
    what another says. Then `priority`, a list of catalogues, decides.

    >>> entries = pd.DataFrame({"source_id": 1, "catalog": ["a", "b"], "vs_type": ["RR?", "EW"]})
    >>> choose_among_catalogues(entries, priority=["a"])
       source_id catalog vs_type  is_best
    1          1       b      EW     True
    0          1       a     RR?    False
    """
    entries = _best_first(entries, priority).drop_duplicates(["source_id", "catalog"])
    entries = entries[~_is_confirmed_given_type(entries)]
    return entries.assign(is_best=~entries.duplicated("source_id"))


def _best_first(entries: pd.DataFrame, priority: Sequence[str]) -> pd.DataFrame:
    order = [GIVEN, *priority]
    ranks = [order.index(name) if name in order else len(order) for name in entries.catalog]
    vague = is_vague(entries.vs_type) & (entries.catalog != GIVEN)
    # Each counts against an entry, and outweighs all those below it.
    drawbacks = {
        "is_vague": vague,
        "states_no_type": vague & (entries.vs_type == NO_STATED_TYPE),
        "rank": ranks,
        "lacks_subtype": rr_lyrae_subtype(entries.vs_type) == "RR",
    }
    judged = entries.assign(**drawbacks)
    judged = judged.sort_values(["source_id", *drawbacks, "catalog"], kind="stable")
    return judged.drop(columns=list(drawbacks))


def _is_confirmed_given_type(entries: pd.DataFrame) -> pd.Series:
    """Tell where the star's next entry agrees with a given type.

    That entry then leads, because it also brings an id and a period.
    """
    meaning = rr_lyrae_subtype(entries.vs_type).fillna(entries.vs_type)
    next_meaning = meaning.groupby(entries.source_id).shift(-1)
    return (entries.catalog == GIVEN) & (meaning == next_meaning)
