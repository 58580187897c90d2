"""The default recipe, on stars whose true probabilities are known.

A star has one feature, `Skew`, which is normal about a centre that depends on its class.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify import train
from carpyncho_like.science.classify.classifier import Classifier, Ensemble
from carpyncho_like.science.classify.labels import NOT_RR_LYRAE
from carpyncho_like.science.classify.var_types import CLASSES, RRAB
from carpyncho_like.science.core.trees import Trees

CENTRES = {"constant": 0, RRAB: 4, "T2Cep": 7, "ECL-C": 12, "ECL-NC": 15, "LPV": 25}
STARS_OF_EACH = 500


class ExactClassifier(Classifier):
    def _base_probabilities(self, features):
        centres = np.array([CENTRES.get(name, np.inf) for name in CLASSES])
        return softmax(-((features["Skew"][:, None] - centres) ** 2) / 2, axis=1)


BASE = ExactClassifier(Trees.side_by_side([]), ["Skew"], 0.3, np.zeros((2, 3)), Ensemble.empty())


@pytest.fixture
def stars():
    truth = pd.Series(np.repeat(list(CENTRES), STARS_OF_EACH))
    table = pd.DataFrame(0.55, truth.index, BASE.needs)
    table[train.COLOURS] = np.nan
    skew = np.random.default_rng(0).normal(truth.map(CENTRES))
    return table.assign(Skew=skew, truth=truth, source_id=truth.index, star=truth.index, tile="a")


def scores_after_training(stars, label):
    return train.train_ours(stars.assign(label=label), BASE).score(stars)


def test_a_list_of_rr_lyrae_leaves_the_other_types_alone(stars):
    """A few binaries are listed too, and wrongly."""
    label = stars.truth.where(stars.truth == RRAB)
    label[stars.index[stars.truth == "ECL-C"][:5]] = "ECL-NC"
    before = BASE.score(stars)
    has_other_type = before.var_type.notna() & ~before.is_candidate
    after = scores_after_training(stars, label)
    assert set(before.var_type[has_other_type]) == {"T2Cep", "ECL-C", "ECL-NC", "LPV", "other"}
    pd.testing.assert_frame_equal(after[has_other_type], before[has_other_type])


@pytest.mark.parametrize("listed_share", [0.05, 0.5, 1])
def test_right_probabilities_stay_right_however_complete_the_list(stars, listed_share):
    is_listed = np.random.default_rng(1).random(len(stars)) < listed_share
    after = scores_after_training(stars, stars.truth.where(is_listed & (stars.truth != "constant")))
    before = BASE.score(stars)
    assert after.probability.sum() == pytest.approx(STARS_OF_EACH, rel=0.03)
    assert (after.probability - before.probability).abs().mean() < 0.01
    assert (after.var_type == stars.truth).mean() > (before.var_type == stars.truth).mean() - 0.01


def test_colours_tell_apart_types_that_look_alike(stars):
    is_binary = stars.truth.isin(["ECL-C", "ECL-NC"])
    stars.loc[is_binary, "Skew"] = 13.5
    stars["n09_jk_color"] = (stars.truth == "ECL-C").astype(float)
    after = scores_after_training(stars, stars.truth.where(is_binary))
    assert (after.var_type == stars.truth)[is_binary].mean() > 0.95


def test_rejections_alone_teach_what_is_no_rr_lyrae(stars):
    is_artefact = (stars.truth == RRAB) & (stars.index % 4 == 0)
    stars["n09_jk_color"] = is_artefact.astype(float)
    after = scores_after_training(stars, is_artefact.map({True: NOT_RR_LYRAE}))
    assert BASE.score(stars).is_candidate[is_artefact].mean() > 0.9
    assert after.is_candidate[is_artefact].mean() < 0.3
    assert after.is_candidate[(stars.truth == RRAB) & ~is_artefact].mean() > 0.9


def test_nine_labels_are_too_few(stars):
    with pytest.raises(CarpynchoError, match="there are 9"):
        scores_after_training(stars, stars.truth.where(stars.index >= len(stars) - 9))
