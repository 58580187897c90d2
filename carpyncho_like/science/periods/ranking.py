"""Chooses among periodogram peaks that fit a star nearly equally well.

Such peaks are mostly daily aliases of each other. A ranker, learned from simulated stars, knows
which frequencies, amplitudes and shapes real stars have.
"""

import numpy as np

from carpyncho_like.science.core.fourier import Series
from carpyncho_like.science.core.trees import Trees

# Turns of the Earth in a day.
SIDEREAL_FREQUENCY = 1.0027379
# Peaks whose log evidence is further than this behind the best are never chosen.
CLOSE_EVIDENCE = 8
# Puts those peaks below any score that the ranker gives.
PENALTY_IF_NOT_CLOSE = 100
MIN_AMPLITUDE_ERROR_MAG = 1e-9
# Places in the last axis of what `describe_peaks` returns.
FREQUENCY_COLUMN = 0
BEHIND_COLUMN = 1


def alias_distance(frequency: np.ndarray) -> np.ndarray:
    """The distance from a whole number of cycles in a sidereal day, where slow drifts show."""
    return np.abs(frequency - np.rint(frequency / SIDEREAL_FREQUENCY) * SIDEREAL_FREQUENCY)


def describe_peaks(peaks: Series, evidence: np.ndarray, amplitude_error: np.ndarray) -> np.ndarray:
    """What the ranker sees of each star's peaks: frequency, evidence, and the wave's shape."""
    behind = evidence.max(axis=1, keepdims=True) - evidence
    lead_of_best = np.sort(behind, axis=1)[:, 1:2]
    amplitude = peaks.amplitude(1)
    error = amplitude_error[:, None] + MIN_AMPLITUDE_ERROR_MAG
    second = peaks.wave(2) / error
    third = peaks.wave(3) / error
    columns = (
        peaks.frequency,
        behind,
        lead_of_best.repeat(behind.shape[1], axis=1),
        alias_distance(peaks.frequency),
        amplitude,
        amplitude / error,
        second.real,
        second.imag,
        third.real,
        third.imag,
    )
    return np.stack(columns, axis=-1)


def are_contested(described: np.ndarray) -> np.ndarray:
    """Marks the peaks that are close to the best, in the stars that have several such."""
    close = described[..., BEHIND_COLUMN] < CLOSE_EVIDENCE
    return close & (close.sum(axis=1, keepdims=True) > 1)


def score_peaks(described: np.ndarray, ranker: Trees | None) -> np.ndarray:
    """A score for each peak: its evidence, or the ranker's opinion where peaks are contested."""
    score = -described[..., BEHIND_COLUMN]
    if ranker is None:
        return score
    contested = are_contested(described)
    left_out = contested.any(axis=1, keepdims=True) & ~contested
    score[left_out] -= PENALTY_IF_NOT_CLOSE
    score[contested] = ranker.score(described[contested])[:, 0]
    return score
