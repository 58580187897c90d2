"""What a Fourier series may assume of each type of variable."""

from dataclasses import dataclass

import numpy as np

from carpyncho_like.science.classify.var_types import RRAB, RRC
from carpyncho_like.science.properties.fit_types import CONTACT_BINARY, RRD, TYPE_II_CEPHEID


@dataclass(frozen=True)
class Form:
    """A type's curve in Ks, and how its curve in J differs."""

    # The usual size of each harmonic's sine and cosine. It steadies a fit to few points.
    harmonics_mag: tuple[float, ...]
    # Points further than this from the median are cut. With no limit, none is clipped either.
    max_from_median_mag: float
    j_over_ks_amplitude: float = 1
    j_lead_cycles: float = 0


# The lead of J over Ks is that of the templates of Braga et al. (2019). The ratio of amplitudes is
# that of the field stars of Monson et al. (2017).
_OVERTONE = Form((0.04, 0.012, 0.005), 0.5, j_over_ks_amplitude=1.9, j_lead_cycles=0.06)
_FORMS = {
    # Only for curves that are too sparse for the principal shapes.
    RRAB: Form((0.08, 0.03, 0.02, 0.012), 0.5, j_over_ks_amplitude=1.3, j_lead_cycles=0.08),
    RRC: _OVERTONE,
    RRD: _OVERTONE,
    # The two minima of an orbit make the even harmonics the large ones.
    CONTACT_BINARY: Form((0.03, 0.15, 0.015, 0.04, 0.007, 0.015), 1),
    "ECL-ELL": Form((0.02, 0.05, 0.007, 0.007), 1),
    "ECL-NC": Form((0.04, 0.08, 0.03, 0.05, 0.025, 0.04, 0.02, 0.03, 0.015, 0.02), np.inf),
    TYPE_II_CEPHEID: Form((0.2, 0.07, 0.03, 0.015), 1.5),
}
_ANY_OTHER = Form((0.4, 0.1, 0.04), np.inf)


def form_of(fit_type: str | None) -> Form:
    """The form of a type's curve."""
    return _FORMS.get(fit_type or "", _ANY_OTHER)
