"""The range of the period search, and its grid of trial frequencies."""

from typing import NamedTuple

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.core.visits import VISIT_DAYS

# A peak is about 1/span wide; a parabola through three samples this far apart finds its top.
STEP_PER_SPAN = 0.45
# The narrowest range still gets the three frequencies that make a peak.
MIN_STEPS = 2.5
MAX_FREQUENCIES = 5_000_000
# Averaging over a twentieth of a cycle lowers a sine's amplitude by under half a percent.
VISITS_PER_CYCLE = 20


class Grid(NamedTuple):
    """Evenly spaced trial frequencies, in cycles a day."""

    low: float
    step: float
    size: int


class PeriodRange(NamedTuple):
    """The shortest and the longest period that the search tries."""

    min_days: float
    max_days: float

    @property
    def min_frequency(self) -> float:
        """The frequency of the longest period, in cycles a day."""
        return 1 / self.max_days

    @property
    def max_frequency(self) -> float:
        """The frequency of the shortest period, in cycles a day."""
        return 1 / self.min_days

    @property
    def visit_days(self) -> float:
        """Points this close in time can be averaged without blurring the shortest period."""
        return min(self.min_days / VISITS_PER_CYCLE, VISIT_DAYS)

    def grid(self, span_days: float) -> Grid:
        """The trial frequencies for a curve that spans so many days.

        The steps count down from the highest, so a longer `max_days` adds trial frequencies and
        moves none.
        """
        low, high = self.min_frequency, self.max_frequency
        step = 1 / max(span_days / STEP_PER_SPAN, MIN_STEPS / (high - low))
        count = int((high - low) / step) + 1
        if count > MAX_FREQUENCIES:
            raise CarpynchoError(
                f"periods from {self.min_days} days over {span_days:,.0f} days need {count:,} "
                f"frequencies, and the limit is {MAX_FREQUENCIES:,}; raise MIN_PERIOD_DAYS"
            )
        return Grid(high - (count - 1) * step, step, count)
