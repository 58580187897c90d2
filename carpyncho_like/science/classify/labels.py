"""Reads the types that catalogues give as labels, for training and evaluation.

A label is one of VAR_TYPES or, where a catalogue says less, a set of them.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from carpyncho_like.science.classify.var_types import CLASSES, OTHER, RRAB, RRC, VAR_TYPES
from carpyncho_like.science.core.star_types import is_vague, rr_lyrae_subtype

ANY_RR_LYRAE = "RRLyr"
ANY_ECLIPSING = "ECL"
ANY_CEPHEID = "Cepheid"
# The label of a rejected candidate, and of a sure type whose spelling we do not know.
NOT_RR_LYRAE = "not RRLyr"

# The classes that a star with each label may have.
CLASSES_OF_LABEL: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in VAR_TYPES},
    ANY_RR_LYRAE: (RRAB, RRC),
    ANY_ECLIPSING: ("ECL-C", "ECL-NC"),
    ANY_CEPHEID: ("Cep", "T2Cep"),
    NOT_RR_LYRAE: tuple(name for name in CLASSES if name not in (RRAB, RRC)),
}

# An overtone dominates RRd and RRe stars, so they look like RRc.
_LABEL_OF_SUBTYPE = {"RRab": RRAB, "RRc": RRC, "RRd": RRC, "RRe": RRC, "RR": ANY_RR_LYRAE}

# How the other types are spelled, in lower case. The first pattern that fits the whole type wins.
_SPELLINGS = {
    "ECL-ELL": [
        r"ecl-ell|ell(/.*)?",  # OGLE; VSX, Gaia and VIVACE
        r"el\*|ellipvar|rotv\*ell|ellipsoidal.*",  # SIMBAD
    ],
    "ECL-C": [
        r"ecl-e?c",  # OGLE
        r"e[wc](/.*)?",  # VSX and VIVACE
        r"wu\*|eb\*wuma|.*\bw ?uma\b.*",  # SIMBAD
    ],
    "ECL-NC": [
        r"ecl-(nc|ed|esd)",  # OGLE
        r"(ea|ed|esd)(/.*)?",  # VSX, and VIVACE's EA/EB
        r"al\*|eb\*algol|.*\balgol\b.*",  # SIMBAD
    ],
    ANY_ECLIPSING: [
        r"ecl",  # OGLE and Gaia
        r"eb?(/.*)?|e[abw](\|e[abw])+",  # VSX, whose EB may be in contact or not
        r"eb\*|bl\*|eb\*betlyr|eclbin|eclipsing.*",  # SIMBAD
    ],
    "T2Cep": [
        r"t2cep(-.*)?|blher|p?wvir|rvtau",  # OGLE, Gaia and VIVACE
        r"cw[ab]?(\(b\)|s|-fu|-fo)?|rv[ab]?",  # VSX
        r"wv\*|rv\*|type2cep|rvtauv\*|pulsv\*(wvir|rvtau)",  # SIMBAD
        r"type ii cepheid.*|.*\b(w vir|rv tau)\b.*",  # SIMBAD's long names
    ],
    "Cep": [
        r"cep-[f123o/]+",  # OGLE, with the modes
        r"dceps?(\(b\)|-fu|-fo)?|cep\(b\)",  # VSX and Gaia
        r"cc\*|classicalcep|deltacep|classical cepheid.*",  # SIMBAD
    ],
    # Anomalous Cepheids lie between our two kinds.
    ANY_CEPHEID: [r"cep|aceps?(-.*|\(b\))?", r"ce\*|cepheid( variable.*)?"],
    "DSCT": [
        r"dsctc?([-|].*)?|(hads|sxphe)(\(b\))?",  # OGLE, VSX, VIVACE and Gaia's DSCT|GDOR|SXPHE
        r"ds\*|sx\*|delsctv\*|pulsv\*delsct|.*\b(delta sct|sx phe)\b.*",  # SIMBAD
    ],
    "LPV": [
        r"lpv(-.*)?|mira|srv|osarg",  # OGLE, Gaia and VIVACE
        r"m|sr[abcds]?|l[bc]?",  # VSX
        r"(lp|mi|sr|lpv|longperiodv)\*|pulsv\*sr|(long-period|semi-regular).*|.*\bmira\b.*",
    ],
    OTHER: [
        # Spotted stars.
        r"rot(-.*)?|by|rs|solar_like|acv(\|.*)?|(ro|by|rs|rotv|rscvnv)\*|bydra(v\*)?|rscvn",
        # Eruptions, young stars and microlensing.
        r"cv(-.*)?|ug(ss|su|z|wz)?|n[abclr]?|nova|zand|syst|rcb|uv|gcas|be(\|.*)?|sn",
        r"yso|[cw]?tts|in[abst]*|microlens(ing)?|(cv|no|sy|cataclyv|tt|ttauri|or|orionv)\*|y\*o",
        # Pulsators of other kinds.
        r"blap|bceps?|gdor|spb|acyg|zz[abo]?|(bc|bcepv|gd|gammadorv)\*",
    ],
}


def label_of_type(vs_type: pd.Series) -> pd.Series:
    """The label that each known type gives. It is missing for a vague type, and for none.

    >>> label_of_type(pd.Series(["RRd", "EA/EB", "Mi*", "CEP", "EW:", "QSO"])).fillna("").tolist()
    ['RRLyr-RRc', 'ECL-NC', 'LPV', 'Cepheid', '', 'not RRLyr']
    """
    labels = _labels_of_spellings(tuple(vs_type.dropna().unique()))
    return vs_type.map(labels).astype("str")


@lru_cache  # Batch after batch has the same few spellings, and most have none.
def _labels_of_spellings(distinct: tuple[str, ...]) -> pd.Series:
    spellings = pd.Series(distinct, dtype="str")
    labels = label_of_subtype(rr_lyrae_subtype(spellings))
    labels = labels.fillna(spellings.where(spellings.isin(VAR_TYPES)))
    # VSX joins the types of one star with `+`, and the main one is first.
    words = spellings.str.lower().str.replace(r"^sp_|\+.*", "", regex=True).str.strip()
    for label, patterns in _SPELLINGS.items():
        fits = words.str.fullmatch(f"(?:{'|'.join(patterns)})")
        labels = labels.mask(labels.isna() & fits, label)
    labels = labels.fillna(NOT_RR_LYRAE).mask(is_vague(spellings))
    return labels.set_axis(spellings)


def label_of_subtype(subtype: pd.Series) -> pd.Series:
    """The label of each subtype of RR Lyrae, as `rr_lyrae_subtype` names them."""
    return subtype.map(_LABEL_OF_SUBTYPE).astype("str")


def allowed_classes(labels: pd.Series) -> np.ndarray:
    """For each star, which of CLASSES its label allows. With no label, it allows all."""
    allowed = np.ones((len(labels), len(CLASSES)), bool)
    for label, classes in CLASSES_OF_LABEL.items():
        allowed[labels.isin([label])] = np.isin(CLASSES, classes)
    return allowed
