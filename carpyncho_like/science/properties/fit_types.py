"""The type as which a star is fitted, where a reviewer, a catalogue and the classifier differ."""

from functools import lru_cache

import pandas as pd

from carpyncho_like.science.classify.labels import CLASSES_OF_LABEL, label_of_type
from carpyncho_like.science.classify.var_types import RRAB, RRC, VAR_TYPES
from carpyncho_like.science.core.star_types import rr_lyrae_subtype

# The classifier counts a double-mode star as an RRc, but a list may give either of its periods.
RRD = "RRLyr-RRd"
CONTACT_BINARY = "ECL-C"
TYPE_II_CEPHEID = "T2Cep"
RR_LYRAE = (RRAB, RRC, RRD)
# The types that have a period-luminosity relation.
DISTANCE_TYPES = (*RR_LYRAE, CONTACT_BINARY, TYPE_II_CEPHEID)


def stated_label(vs_type: pd.Series) -> pd.Series:
    """As `label_of_type`, but an RRd stays one, and a doubted subtype counts.

    >>> stated_label(pd.Series(["RRd", "RRC:", "EW", "RR?", "VAR"])).fillna("").tolist()
    ['RRLyr-RRd', 'RRLyr-RRc', 'ECL-C', '', '']
    """
    subtype = rr_lyrae_subtype(vs_type)
    of_subtype = subtype.map({"RRab": RRAB, "RRc": RRC, "RRd": RRD})
    return of_subtype.astype("str").fillna(label_of_type(vs_type))


def adopt_types(reviewed: pd.Series, known: pd.Series, classified: pd.Series) -> pd.DataFrame:
    """Each star's `fit_type` and `type_origin`, from the first of the three that names one type.

    A catalogue that says less, such as "eclipsing", only rules out the classifier's other types.

    >>> known = pd.Series(["RRc", "ECL", "ECL", None])
    >>> classified = pd.Series(["ECL-C", "ECL-C", "RRLyr-RRc", "RRLyr-RRab"])
    >>> adopt_types(pd.Series([None] * 4), known, classified).fit_type.fillna("").tolist()
    ['RRLyr-RRc', 'ECL-C', '', 'RRLyr-RRab']
    """
    stated = zip(_labels(reviewed), _labels(known), _texts(classified), strict=True)
    adopted = [_adopted(*of_star) for of_star in stated]
    return pd.DataFrame(adopted, known.index, ["fit_type", "type_origin"], "str")


def _adopted(
    verdict: str | None, label: str | None, classified: str | None
) -> tuple[str | None, str | None]:
    automatic: tuple[str | None, str | None] = None, None
    if label in (*VAR_TYPES, RRD):
        automatic = label, "catalogue"
    elif classified is not None and (label is None or classified in CLASSES_OF_LABEL[label]):
        automatic = classified, "classifier"
    return automatic if verdict in (None, automatic[0]) else (verdict, "reviewer")


def _labels(vs_type: pd.Series) -> list[str | None]:
    spellings = _texts(vs_type)
    label_of = _labels_of_spellings(frozenset(spellings) - {None})
    return [label_of.get(spelling) for spelling in spellings]


@lru_cache  # Batch after batch has the same few spellings, and pandas is slow to read them.
def _labels_of_spellings(spellings: frozenset[str | None]) -> dict[str | None, str | None]:
    labels = stated_label(pd.Series(list(spellings), dtype="str"))
    return dict(zip(spellings, _texts(labels), strict=True))


def _texts(column: pd.Series) -> list[str | None]:
    return column.to_numpy(object, na_value=None).tolist()
