"""What a user already knows of some stars, which then replaces what we would find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.classify.labels import ANY_RR_LYRAE, NOT_RR_LYRAE
from carpyncho_like.science.classify.var_types import RRAB
from carpyncho_like.science.core.records import fill
from carpyncho_like.science.properties.fit_types import stated_label
from carpyncho_like.science.rrlyrae.metallicity import CARRETTA_SCALE

# The least and the greatest that each value can be.
POSSIBLE = {
    "feh": (-4, 1),
    "feh_err": (0, 2),
    "e_jk": (0, 20),
    "e_jk_err": (0, 5),
    "j_mean": (-5, 40),
    "j_mean_err": (0, 5),
    "h_mean": (-5, 40),
    "h_mean_err": (0, 5),
}
# The errors of values that come with none.
FEH_ERR_DEX = 0.15
EXCESS_ERR_SHARE = 0.1
MEAN_ERR_MAG = 0.03


@dataclass(frozen=True)
class Given:
    """Each star's label, or None; and for each name in POSSIBLE its value, or NaN.

    `feh` is on Carretta's scale, and `e_jk` is E(J-Ks) in the VISTA system.
    """

    label: np.ndarray
    values: Mapping[str, np.ndarray]

    def take(self, stars: np.ndarray) -> "Given":
        """What is known of these stars."""
        return Given(
            self.label[stars], {name: of_all[stars] for name, of_all in self.values.items()}
        )

    def fit_type(self) -> np.ndarray:
        """A star counts as an RRab unless its type says otherwise."""
        return np.where(self._has_type(), self.label, RRAB)

    def apply_to(self, fits: np.recarray) -> None:
        """Put the given values into the stars' rows."""
        if np.isnan(list(self.values.values())).all():
            return
        feh, has_feh = self._with_mask("feh")
        abundance = {
            "feh": feh,
            "feh_c09": feh,
            "feh_err": np.nan_to_num(self.values["feh_err"][has_feh], nan=FEH_ERR_DEX),
            "feh_scale": CARRETTA_SCALE,
            **dict.fromkeys(["feh_spread", "feh_noise", "feh_in_range"], np.nan),
        }
        fill(fits, abundance, has_feh)

        excess, has_excess = self._with_mask("e_jk")
        stated_err = self.values["e_jk_err"][has_excess]
        excess_err = np.where(np.isnan(stated_err), EXCESS_ERR_SHARE * excess, stated_err)
        fill(
            fits, {"e_jk": excess, "e_jk_err": excess_err, "reddening_origin": "given"}, has_excess
        )

        for band in ("j", "h"):
            mean, has_mean = self._with_mask(f"{band}_mean")
            mean_err = np.nan_to_num(self.values[f"{band}_mean_err"][has_mean], nan=MEAN_ERR_MAG)
            means = {f"{band}_mean": mean, f"{band}_mean_err": mean_err, f"{band}_mag_mean": np.nan}
            fill(fits, means, has_mean)

    def in_words(self, fits: np.recarray, fix_period: bool) -> list[str | None]:
        """For each star, the columns of its row that hold the user's values, and not our own."""
        is_given = {"period": np.full(len(fits), fix_period), "type": self._has_type()}
        for name in ("feh", "e_jk"):
            is_given[name] = np.isfinite(self.values[name])
        for band in ("j", "h"):
            has_no_points = fits[f"n_{band}"] == 0
            is_undated = has_no_points & np.isfinite(fits[f"{band}_mean"])
            is_given[f"{band}_mean"] = np.isfinite(self.values[f"{band}_mean"]) | is_undated
        return [
            ", ".join(name for name, flags in is_given.items() if flags[star]) or None
            for star in range(len(fits))
        ]

    def _has_type(self) -> np.ndarray:
        return np.array([label not in (None, ANY_RR_LYRAE) for label in self.label], bool)

    def _with_mask(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        is_given = np.isfinite(self.values[name])
        return self.values[name][is_given], is_given


def checked_labels(types: pd.Series, places: Sequence[str]) -> np.ndarray:
    """The label of each stated type. `places` names each star and the column, for an error."""
    labels = stated_label(types)
    for star in np.flatnonzero(labels.eq(NOT_RR_LYRAE)).tolist():
        raise CarpynchoError(
            f"{places[star]} is {types.iloc[star]!r}, which is no type that we know; "
            "give one such as RRab, RRc, RRd, EW or T2Cep"
        )
    return labels.to_numpy(object, na_value=None)


def require_possible(name: str, values: np.ndarray, places: Sequence[str]) -> None:
    """Refuse a value that no star has. `places` names each star and the column."""
    least, greatest = POSSIBLE[name]
    for star in np.flatnonzero((values < least) | (values > greatest)).tolist():
        raise CarpynchoError(
            f"{places[star]} is {values[star]:g}, but must be from {least} to {greatest}"
        )


def of_one_star(
    var_type: str | None, values: Mapping[str, float | None], prefix: str = ""
) -> Given:
    """What is known of a single star. An error calls each value by its name, after `prefix`."""
    label = np.array([None])
    if var_type is not None:
        label = checked_labels(pd.Series([var_type]), [f"{prefix}type"])
    arrays = {name: np.array([values.get(name)], float) for name in POSSIBLE}
    for name, array in arrays.items():
        if values.get(name) is not None:
            require_possible(name, array, [prefix + (name.replace("_", "-") if prefix else name)])
    return Given(label, arrays)
