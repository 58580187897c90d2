import pandas as pd
import pytest

from carpyncho_like.science.classify.known_types import GIVEN, choose_among_catalogues


@pytest.mark.parametrize(
    ("types", "best"),
    [
        ({"other": "EW", "preferred": "RRab"}, "preferred"),
        ({"other": "EW", "preferred": "RR?"}, "other"),
        ({"other": "RR?", "preferred": "variable"}, "other"),
        ({"a": "RR", "b": "RRc"}, "b"),
        ({"preferred": "RRab", GIVEN: "variable"}, GIVEN),
        ({"preferred": "RRLyr-RRab", GIVEN: "RRab"}, "preferred"),
    ],
    ids=["priority", "sure", "stated", "subtype", "given", "given and confirmed"],
)
def test_the_best_entry_of_a_star(types, best):
    entries = pd.DataFrame({"source_id": 1, "catalog": list(types), "vs_type": types.values()})
    chosen = choose_among_catalogues(entries, priority=["preferred"])
    assert chosen.catalog[chosen.is_best].tolist() == [best]


def test_one_stars_entry_does_not_confirm_anothers_given_type():
    entries = pd.DataFrame({"source_id": [1, 2], "catalog": [GIVEN, "a"], "vs_type": "RRab"})
    assert choose_among_catalogues(entries, priority=[]).is_best.tolist() == [True, True]
