"""The type as which a star is fitted, where a reviewer, a catalogue and the classifier differ."""

import numpy as np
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
    label = stated_label(known)
    listed = label.where(label.isin([*VAR_TYPES, RRD]))
    is_allowed = label.isna()
    for name, classes in CLASSES_OF_LABEL.items():
        is_allowed |= label.eq(name) & classified.isin(classes)
    automatic = listed.fillna(classified.where(is_allowed).astype("str"))

    verdict = stated_label(reviewed)
    is_overruled = verdict.notna() & verdict.ne(automatic)
    fit_type = automatic.mask(is_overruled, verdict)
    origin = np.select([is_overruled, listed.notna()], ["reviewer", "catalogue"], "classifier")
    type_origin = pd.Series(origin, fit_type.index, "str").where(fit_type.notna())
    return pd.DataFrame({"fit_type": fit_type, "type_origin": type_origin})
