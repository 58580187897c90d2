"""A tile's trends: those of each of its cadence groups, which know nothing of each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from carpyncho_like.science.core.curves import Curves
from carpyncho_like.science.core.trees import Trees
from carpyncho_like.science.core.visits import NO_VISIT, Cadence
from carpyncho_like.science.periods.grid import PeriodRange
from carpyncho_like.science.periods.group_trends import GroupTrends, find_group_trends
from carpyncho_like.science.periods.groups import (
    NO_GROUP,
    best_cadence,
    find_groups,
    overlapping_fields,
)
from carpyncho_like.science.periods.patterns import MAX_MODES
from carpyncho_like.science.periods.search import Modes


@dataclass(frozen=True)
class Trends:
    """The groups' arrays laid end to end, so that they can be stored.

    Group `i` owns the visits from `visit_starts[i]` to `visit_starts[i + 1]`, and likewise the
    `origins`, which are the numbers of its chip exposures. It has a row of `mode_strength`, which
    is 0 for the modes that it lacks. The fields' names are the keys of the stored file.
    """

    width_days: float
    visit_starts: np.ndarray
    visit_hmjd: np.ndarray
    visit_weight: np.ndarray
    visit_mag: np.ndarray
    mode_shapes: np.ndarray
    mode_strength: np.ndarray
    origin_starts: np.ndarray
    origins: np.ndarray
    origin_mag: np.ndarray

    @classmethod
    def of_groups(cls, groups: Sequence[GroupTrends], width_days: float) -> Self:
        """Lay these groups end to end."""
        visit_starts = np.cumsum([0] + [len(group.visit_mag) for group in groups])
        shapes = np.zeros((MAX_MODES, visit_starts[-1]))
        strength = np.zeros((len(groups), MAX_MODES))
        for number, group in enumerate(groups):
            modes = len(group.modes.strength)
            shapes[:modes, visit_starts[number] : visit_starts[number + 1]] = group.modes.shapes
            strength[number, :modes] = group.modes.strength
        return cls(
            width_days=width_days,
            visit_starts=visit_starts,
            visit_hmjd=_joined([group.cadence.hmjd for group in groups]),
            visit_weight=_joined([group.cadence.weight for group in groups]),
            visit_mag=_joined([group.visit_mag for group in groups]),
            mode_shapes=shapes,
            mode_strength=strength,
            origin_starts=np.cumsum([0] + [len(group.chip_exposures) for group in groups]),
            origins=_joined([group.chip_exposures for group in groups]).astype(np.int32),
            origin_mag=_joined([group.chip_mag for group in groups]),
        )

    @cached_property
    def groups(self) -> list[GroupTrends]:
        """The trends of each cadence group."""
        return [self._group(number) for number in range(len(self.mode_strength))]

    def split(self, curves: Curves) -> Iterator[tuple[np.ndarray, GroupTrends]]:
        """The stars of each group, with its trends. The stars of no group come with none."""
        best = best_cadence(curves, [group.cadence for group in self.groups])
        no_trends = GroupTrends.none(Cadence.none(self.width_days))
        for number in np.unique(best):
            group = no_trends if number == NO_GROUP else self.groups[number]
            yield np.flatnonzero(best == number), group

    def zero_points(self, curves: Curves) -> np.ndarray:
        """The magnitude to subtract from each point, before the modes."""
        offset = np.zeros(len(curves.hmjd))
        for stars, group in self.split(curves):
            offset[curves.points_of(stars)] = self.zero_points_in(group, curves.take(stars))
        return offset

    def zero_points_in(self, group: GroupTrends, curves: Curves) -> np.ndarray:
        """The zero points of stars that `split` gave with this group.

        Stars where fields overlap may be too few for trends of their own. They take each field's
        zero points at its visits.
        """
        if group.has_zero_points:
            return group.zero_points(curves)
        lenders = [other for other in self.groups if other.has_zero_points]
        total = np.zeros(len(curves.hmjd))
        fields = np.zeros(len(curves.hmjd))
        for number, stars in overlapping_fields(curves, [other.cadence for other in lenders]):
            inside, points = curves.take(stars), curves.points_of(stars)
            total[points] += lenders[number].zero_points(inside)
            fields[points] += lenders[number].cadence.locate(inside.hmjd) != NO_VISIT
        return total / np.maximum(fields, 1)

    def _group(self, number: int) -> GroupTrends:
        visits = slice(self.visit_starts[number], self.visit_starts[number + 1])
        origins = slice(self.origin_starts[number], self.origin_starts[number + 1])
        modes = self.mode_strength[number] > 0
        return GroupTrends(
            Cadence(self.visit_hmjd[visits], self.visit_weight[visits], self.width_days),
            self.visit_mag[visits],
            self.origins[origins],
            self.origin_mag[origins],
            Modes(self.mode_shapes[modes, visits], self.mode_strength[number, modes]),
        )


def find_trends(
    sample: Curves, periods: PeriodRange, ranker: Trees | None = None, remove: bool = True
) -> Trends:
    """Group a sample of a tile's stars by their visits, and find the trends of each group.

    Here 100 constant stars share an offset on each night, which the zero points recover:

    >>> rng = np.random.default_rng(0)
    >>> star, night = np.divmod(np.arange(100 * 40), 40)
    >>> days = np.sort(rng.uniform(0, 300, 40))[night]
    >>> offset = rng.normal(0, 0.04, 40)
    >>> mag = rng.normal(14, 0.02, len(star)) + offset[night]
    >>> curves = Curves.from_points(star, days, mag, np.full(len(star), 0.02))
    >>> found = find_trends(curves, PeriodRange(0.2, 100))
    >>> bool(np.std(found.visit_mag - offset) < 0.005)
    True
    """
    groups = [
        find_group_trends(stars, periods, ranker, remove)
        for stars in find_groups(sample, periods.visit_days)
    ]
    return Trends.of_groups(groups, periods.visit_days)


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0), *arrays])
