"""Periodic curves as Fourier coefficients: sin 1, cos 1, sin 2, ... along the last axis."""

import numpy as np

HARMONICS = 12


def fourier_basis(phase: np.ndarray) -> np.ndarray:
    """The rows sin 1, cos 1, sin 2, ... cos 12, with a column for each phase."""
    angles = 2 * np.pi * np.arange(1, HARMONICS + 1)[:, None] * phase
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(2 * HARMONICS, -1)


def from_pi_to_3_pi(angle: np.ndarray) -> np.ndarray:
    """The same angle between pi and 3 pi, where the phase differences of RRab stars do not wrap."""
    return (angle - np.pi) % (2 * np.pi) + np.pi


def at_phases(waves: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Each curve (rows) at each phase (columns)."""
    return np.einsum("...k,kp->...p", waves, fourier_basis(phase))


def shifted(waves: np.ndarray, cycles: np.ndarray | float) -> np.ndarray:
    """The curves that have at phase 0 what these have at phase `cycles`."""
    angle = 2 * np.pi * np.multiply.outer(cycles, np.arange(1, HARMONICS + 1))
    sines, cosines = waves[..., ::2], waves[..., 1::2]
    moved = np.empty_like(waves)
    moved[..., ::2] = sines * np.cos(angle) - cosines * np.sin(angle)
    moved[..., 1::2] = sines * np.sin(angle) + cosines * np.cos(angle)
    return moved


def fourier_parameters(waves: np.ndarray) -> dict[str, np.ndarray]:
    """A1 to A3, phi21 and phi31 of each curve, written as a cosine series.

    The series is the sum of A_k cos(2 pi k phase + phi_k), and phi_k1 = phi_k - k phi_1.
    """
    sines, cosines = waves[..., 0:6:2], waves[..., 1:6:2]
    amplitude = np.hypot(sines, cosines)
    phi = np.arctan2(-sines, cosines)
    return {
        "a1": amplitude[..., 0],
        "a2": amplitude[..., 1],
        "a3": amplitude[..., 2],
        "phi21": from_pi_to_3_pi(phi[..., 1] - 2 * phi[..., 0]),
        "phi31": from_pi_to_3_pi(phi[..., 2] - 3 * phi[..., 0]),
    }
