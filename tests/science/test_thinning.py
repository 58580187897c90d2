"""Fewer negatives for the experiments' forests."""

import numpy as np
import pandas as pd
import pytest

from carpyncho_like.science.classify import thinning

RR_LYRAE = 30
LOOK_ALIKES = 30


@pytest.fixture
def tile():
    """The RR Lyrae come first, and then the look-alikes. Both have a high `signal`."""
    place = np.arange(3000)
    signal = np.random.default_rng(0).normal(8 * (place < RR_LYRAE + LOOK_ALIKES))
    return pd.DataFrame({"signal": signal, "is_rr_lyrae": place < RR_LYRAE})


def test_every_rr_lyrae_and_look_alike_stays(tile, monkeypatch):
    monkeypatch.setattr(thinning, "RANDOM_NEGATIVES", 200)
    monkeypatch.setattr(thinning, "HARD_NEGATIVES", 100)
    monkeypatch.setattr(thinning, "MAX_NEGATIVES", 300)
    kept = thinning.thinned(tile, ["signal"])
    assert len(kept) == RR_LYRAE + 300
    assert kept.index.is_unique
    assert set(range(RR_LYRAE + LOOK_ALIKES)) <= set(kept.index)


def test_a_small_tile_stays_whole(tile):
    assert thinning.thinned(tile, ["signal"]).equals(tile)


def test_a_smaller_sample_is_part_of_a_larger_one(tile):
    smaller = thinning.undersample(tile, 50)
    assert len(smaller) == RR_LYRAE + 50
    assert set(smaller.index) < set(thinning.undersample(tile, 500).index)
