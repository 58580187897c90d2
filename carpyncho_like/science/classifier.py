"""Scores features for being those of an RR Lyrae."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from carpyncho_like.science.trees import Trees


@dataclass(frozen=True)
class Classifier:
    trees: Trees
    features: list[str]
    threshold: float

    def score(self, table: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        probability = self.trees.score(table[self.features].to_numpy(float))[:, 0]
        passes = probability >= (threshold or self.threshold)
        overtone = (table.PeriodLS < 0.45) & (table.Freq1_harmonics_amplitude_0 < 0.07)
        subtype = pd.Series(np.where(overtone, "RRc", "RRab"), dtype="str").where(passes)
        return pd.DataFrame(
            {"probability": probability, "is_candidate": passes, "subtype": subtype}
        )
