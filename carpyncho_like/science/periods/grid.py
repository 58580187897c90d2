"""The range of the period search, and its grid of trial frequencies."""

from typing import NamedTuple

from carpyncho_like.errors import CarpynchoError

# A peak is about 1/span wide; a parabola through three samples this far apart finds its top.
STEP_PER_SPAN = 0.45
MAX_FREQUENCIES = 5_000_000


class PeriodRange(NamedTuple):
    min_days: float = 0.1
    max_days: float = 1000.0

    @property
    def visit_days(self) -> float:
        """Points this close in time can be averaged without blurring the shortest period."""
        return min(self.min_days, 0.1) / 20

    def grid(self, span_days: float) -> tuple[float, float, int]:
        """The first frequency, the step and the number of frequencies.

        The steps count down from the highest, so a longer `max_days` adds trial frequencies and
        moves none.
        """
        low, high = 1 / self.max_days, 1 / self.min_days
        # The narrowest range still gets the three frequencies that make a peak.
        step = 1 / max(span_days / STEP_PER_SPAN, 2.5 / (high - low))
        count = int((high - low) / step) + 1
        if count > MAX_FREQUENCIES:
            raise CarpynchoError(
                f"periods from {self.min_days} days over {span_days:,.0f} days need {count:,} "
                f"frequencies, and the limit is {MAX_FREQUENCIES:,}; raise MIN_PERIOD_DAYS"
            )
        return high - (count - 1) * step, step, count
