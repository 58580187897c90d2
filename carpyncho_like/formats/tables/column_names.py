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
    "sourcename", "objectname", "source", "star", "object", "target", "targetname",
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
BAND = (
    "band", "filter", "filtercode", "filterid", "passband", "filtername", "filt", "bandpass",
    "bandname", "photfilter", "fid",
)
MAG = ("mag", "magnitude", "pwpstacksrcmag3", "apermag3", "hfadmag", "magpsf", "m", "rawmag")
ERR = (
    "err", "error", "magerr", "emag", "pwpstacksrcmagerr3", "apermag3err", "errmag", "magerror",
    "magnitudeerror", "sigma", "sigmamag", "dmag", "merr", "e", "unc", "uncertainty",
    "hfademag", "sigmapsf", "magnitudeerr",
)
_MAG_FORMS = ("{}mag", "{}", "mag{}", "{}apermag3", "{}1apermag3", "phot{}meanmag")
_ERR_FORMS = (
    "e{}mag", "{}err", "magerr{}", "{}magerr", "e{}", "err{}", "{}apermag3err", "{}1apermag3err",
)
# fmt: on
_LETTERS = {
    "Ks": ("ks", "k"),
    **{band: (band.lower(),) for band in ("J", "H", "Y", "Z", "U", "B", "V", "R", "I", "G")},
    **{band: (band.lower(),) for band in ("BP", "RP", "W1", "W2")},
}


def _in_each_band(forms: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {
        band: tuple(form.format(spelling) for form in forms for spelling in letters)
        for band, letters in _LETTERS.items()
    }


# The columns that name their band.
MAG_IN = _in_each_band(_MAG_FORMS)
ERR_IN = _in_each_band(_ERR_FORMS)
MAX_TILE_CHARACTERS = 60
# A unit, but not the bands of E(J-Ks); or the offset of `HJD - 2450000`.
_NO_PART_OF_A_NAME = re.compile(r"(?<!\be)(?<!_e)\(.*?\)|\[.*?\]|(?<=jd)[\W_]*24\d{5}(\.\d+)?")


@lru_cache(4096, typed=True)
def plain_name(name: object) -> str:
    """A column's name without case, unit or punctuation: `HJD (d)` is `hjd`."""
    text = unicodedata.normalize("NFKC", str(name)).lower().replace("φ", "phi")
    return re.sub(r"[\W_]", "", _NO_PART_OF_A_NAME.sub("", text)) or re.sub(r"[\W_]", "", text)


def band_name(text: str) -> str:
    """Ks, J and H in any spelling. Other bands keep theirs, since `i` is not `I`."""
    letters = re.sub("paranal|vista|vircam|vvv|band", "", plain_name(text))
    is_vista = letters != plain_name(text).replace("band", "")
    if letters in ("j", "h") or (is_vista and letters in ("y", "z")):
        return letters.upper()
    return "Ks" if letters in _LETTERS["Ks"] else text.strip()


def with_unit(name: str, unit: object) -> str:
    """A column's name takes up a unit that is stated apart from it, where the unit matters."""
    matters = plain_name(name) in (*RA, *DEC) or str(unit) == "mmag"
    return f"{name} [{unit}]" if unit and matters else name


def tile_name(text: str) -> str:
    """Tiles of the survey are spelled in lower case."""
    if not text.strip() or not text.isprintable() or len(text) > MAX_TILE_CHARACTERS:
        raise CarpynchoError(
            f"a tile's name needs 1 to {MAX_TILE_CHARACTERS} printable characters, not {text!r}"
        )
    if {"", ".", ".."} & set(text.split("/")):
        raise CarpynchoError(f"{text!r} is a path, and cannot name a tile")
    return text.lower() if re.fullmatch(r"[BD]\d{3}", text) else text
