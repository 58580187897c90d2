"""The names that people and archives give to columns, bands and tiles.

Columns are known by their plain names. Of each list, the first that a table has is used.
"""

import re
import unicodedata
from functools import lru_cache

from carpyncho_like.errors import CarpynchoError

# fmt: off
ID = (
    "id", "bmsrcid", "sourceid", "srcid", "starid", "objectid", "objid", "oid", "name", "starname",
    "sourcename", "objectname", "source", "star", "object",
)
TILE = ("tile", "tilename")
RA = (
    "ra", "rak", "raj2000", "raicrs", "radeg", "radegrees", "ra2000", "alpha", "alphaj2000",
    "rightascension",
)
DEC = (
    "dec", "de", "deck", "decl", "dej2000", "decj2000", "deicrs", "dedeg", "decdeg", "decdegrees",
    "dec2000", "delta", "deltaj2000", "declination",
)
TYPE = ("vstype", "type", "cls", "class", "vartype", "bestclassification", "classification")
PERIOD = ("period", "p", "per", "periodls", "perioddays", "ogleperiod", "p1")
BAND = ("band", "filter", "filterid", "passband", "filtername")
MAG = ("mag", "magnitude", "pwpstacksrcmag3", "apermag3", "m", "rawmag")
ERR = (
    "err", "error", "magerr", "emag", "pwpstacksrcmagerr3", "apermag3err", "errmag", "magerror",
    "magnitudeerror", "sigma", "sigmamag", "dmag", "merr", "e", "unc", "uncertainty",
)
_MAG_FORMS = ("{}mag", "{}", "mag{}", "{}apermag3", "{}1apermag3", "phot{}meanmag")
_ERR_FORMS = (
    "e{}mag", "{}err", "magerr{}", "{}magerr", "e{}", "err{}", "{}apermag3err", "{}1apermag3err",
)
# fmt: on
_LETTERS = {"Ks": ("ks", "k"), "J": ("j",), "H": ("h",), "I": ("i",)}
# The columns that name their band.
MAG_IN, ERR_IN = (
    {band: tuple(f.format(x) for f in forms for x in letters) for band, letters in _LETTERS.items()}
    for forms in (_MAG_FORMS, _ERR_FORMS)
)
_BANDS = {"ks": "Ks", "k": "Ks", "5": "Ks", "j": "J", "3": "J", "h": "H", "4": "H"}
# A unit, but not the bands of E(J-Ks); or the offset of `HJD - 2450000`.
_NO_PART_OF_A_NAME = re.compile(r"(?<!\be)(?<!_e)\(.*?\)|\[.*?\]|(?<=jd)[\W_]*24\d{5}(\.\d+)?")


@lru_cache(4096, typed=True)
def plain_name(name: object) -> str:
    """A column's name without case, unit or punctuation: `HJD (d)` is `hjd`."""
    text = unicodedata.normalize("NFKC", str(name)).lower().replace("φ", "phi")
    return re.sub(r"[\W_]", "", _NO_PART_OF_A_NAME.sub("", text)) or re.sub(r"[\W_]", "", text)


def with_angle_unit(name: str, unit: object) -> str:
    """The name of a column of RA or Dec takes up a unit that is stated apart from it."""
    return f"{name} [{unit}]" if plain_name(name) in (*RA, *DEC) and unit else name


def band_name(text: str) -> str | None:
    return _BANDS.get(re.sub("paranal|vista|vircam|vvv|band", "", plain_name(text)))


def tile_name(text: str) -> str:
    """Tiles of the survey are spelled in lower case."""
    if not text.strip() or not text.isprintable() or len(text) > 60:
        raise CarpynchoError(f"a tile's name needs 1 to 60 printable characters, not {text!r}")
    return text.lower() if re.fullmatch(r"[BD]\d{3}", text) else text
