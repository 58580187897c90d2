"""Rebuilds the bundled classifier: `python -m training.classifier`."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from carpyncho_like.catalog.models.features import FEATURE_VERSION
from carpyncho_like.formats.store.cards import ClassifierCard, TrainingSources
from carpyncho_like.formats.store.model_files import BUNDLED, FEATURE_MODELS, write_model
from carpyncho_like.science.classify.classifier import Classifier, Ensemble, matrix
from carpyncho_like.science.classify.inputs import BASE_INPUTS, base_inputs, has_evidence
from carpyncho_like.science.classify.var_types import CLASSES
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.simulate.variables import KINDS, RR_LYRAE_SHARE
from training.examples import ARTEFACT, CONSTANT, EVENT, IRREGULAR
from training.labelled import make_examples

# Chosen on `benchmarks.classifier`: as low as it can be while under 1% of the binaries pass.
THRESHOLD = 0.2
# The lowest and the highest visits, span in days, and mean Ks.
DOMAIN = np.array([[15, 300, 11], [300, 4500, 17]])

# Each kind's number in a tile, for every RR Lyrae. Cepheids and Miras are far commoner in the
# survey's other tiles than in the eleven that we have counts of, so theirs are guesses.
IN_A_TILE = {name: kind.per_rr_lyrae for name, kind in KINDS.items()} | {
    CONSTANT: 1 / RR_LYRAE_SHARE,
    ARTEFACT: 2,
    EVENT: 0.05,
    IRREGULAR: 0.1,
    "Cep": 0.05,
    "LPV-Mira": 0.05,
}
# Each real star counts for this many simulated ones.
REAL_WEIGHT = 2
# Trees learn badly from weights that differ a thousandfold. So each class's weights are brought
# this far towards 1, on a logarithmic scale, and its score is shifted to make up for that.
EVENING = 0.7
BOOSTING = {
    "learning_rate": 0.1,
    "max_iter": 150,
    "max_leaf_nodes": 24,
    "max_features": 0.25,
    "min_samples_leaf": 80,
    "l2_regularization": 6,
    "early_stopping": False,
    "random_state": 0,
}


def real_mix(examples: pd.DataFrame) -> pd.Series:
    """The weight that makes each example as common as its kind is in a real tile."""
    count = examples.real.map({True: REAL_WEIGHT, False: 1})
    return examples.kind.map(IN_A_TILE) * count / count.groupby(examples.kind).transform("sum")


def train(examples: pd.DataFrame) -> tuple[Classifier, ClassifierCard]:
    """Train on examples, so that a probability holds in a tile with the real mix."""
    table = examples.assign(weight=real_mix(examples))[has_evidence(examples)]
    typical_weight = table.weight.groupby(table.label).mean()[list(CLASSES)]
    class_factor = (typical_weight / typical_weight.median()) ** EVENING
    weight = table.weight / typical_weight.median() / table.label.map(class_factor)

    model = HistGradientBoostingClassifier(**BOOSTING)
    model.fit(matrix(base_inputs(table), BASE_INPUTS), table.label.map(CLASSES.index), weight)
    trees = Trees.from_boosting(model).plus(np.log(class_factor.to_numpy()))

    card = ClassifierCard(
        kind="classifier",
        recipe="bundled",
        description="Boosted trees on the evidence for each type, all on real noise.",
        credit=(
            "Curves from the Carpyncho release of VVV; types from OGLE; shapes from ASAS, "
            "Monson & Pierce (2011) and Dekany & Grebel (2022)."
        ),
        training_data=TrainingSources(tiles=sorted(set(table.tile))),
        examples=examples.kind.replace(CONSTANT, "constant").value_counts().to_dict(),
        features=BASE_INPUTS,
        feature_version=FEATURE_VERSION,
        feature_aids=FEATURE_MODELS.card["checksum"],
        threshold=THRESHOLD,
    )
    return Classifier(trees, BASE_INPUTS, THRESHOLD, DOMAIN, Ensemble.empty()), card


def main() -> None:
    """Replace the bundled classifier."""
    write_model(BUNDLED["classifier"].folder, *train(make_examples()))


if __name__ == "__main__":
    main()
