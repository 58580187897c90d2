import pandas as pd
import pytest

from carpyncho_like.science.classify import metrics
from carpyncho_like.science.classify.labels import label_of_type
from carpyncho_like.science.classify.var_types import VAR_TYPES

SPELLINGS = {
    "RRLyr-RRab": ["RRab", "RRAB/BL", "RRAB+EA"],
    "RRLyr-RRc": ["RRcd", "RRLyr-RRd", "RR1"],
    "RRLyr": ["RR", "RR*", "RRLyrae"],
    "ECL-C": ["EW", "EW/KW", "ECL-EC", "SP_ECL-C", "WU*"],
    "ECL-NC": ["EA", "EA/EB", "EA/SD+DSCT", "ECL-ESD", "Al*"],
    "ECL-ELL": ["ELL", "Ell", "El*", "EllipVar"],
    "ECL": ["ECL", "E", "EB", "EB*", "EclBin", "EA|EW", "Eclipsing Binary"],
    "Cep": ["Cep-F", "Cep-12", "DCEP", "DCEPS", "cC*", "ClassicalCep"],
    "T2Cep": ["T2Cep-BLHer", "T2CEP", "CWB", "RVA", "WV*", "Type2Cep"],
    "Cepheid": ["CEP", "Ce*", "aCep-F", "ACEP"],
    "DSCT": ["DSCT|GDOR|SXPHE", "HADS(B)", "dS*", "delSctV*", "DSCT-singlemode"],
    "LPV": ["LPV-OSARG", "LPV-Mira", "M", "SRB", "Mi*", "LongPeriodV*"],
    "other": ["CV-DN", "BLAP", "BCEP", "ROT", "MICROLENSING", "BE|GCAS|SDOR|WR"],
    "not RRLyr": ["QSO", "EP", "CST"],
}


@pytest.mark.parametrize(("label", "spellings"), SPELLINGS.items())
def test_each_catalogues_spelling_gives_its_label(label, spellings):
    assert label_of_type(pd.Series(spellings)).tolist() == [label] * len(spellings)


def test_our_own_types_are_their_own_labels():
    types = [name for name in VAR_TYPES if name != "other"]
    assert label_of_type(pd.Series(types)).tolist() == types


@pytest.mark.parametrize("vs_type", [None, "variable", "V*", "OTHER", "EW:", "EB?", "RRC|EW"])
def test_a_vague_type_is_no_label(vs_type):
    assert label_of_type(pd.Series([vs_type])).isna().all()


def test_a_wide_label_confirms_any_of_its_types():
    label = pd.Series(["ECL", "ECL", "ECL-C", None, None])
    given = pd.Series(["ECL-NC", "LPV", "ECL-NC", "ECL-NC", None])
    by_type = {row["type"]: row for row in metrics.performance_by_type(label, given)}
    assert by_type["ECL"]["recall"] == 0.5
    assert by_type["ECL-C"]["recall"] == 0
    assert by_type["ECL-NC"]["precision"] == pytest.approx(1 / 3)
    assert by_type["LPV"]["precision"] is None
