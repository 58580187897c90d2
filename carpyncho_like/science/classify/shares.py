"""A share of some stars, with its counts and its interval; or the reason why there is none."""

from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

# A share of fewer stars than this is flagged: its interval can be over 30 points wide.
MIN_STARS = 10


class Share(TypedDict):
    """`count` of `total` stars is `value`, with a 68% interval from `low` to `high`.

    A share that would mean nothing has no numbers, and `left_out` says why.
    """

    count: int | None
    total: int | None
    value: float | None
    low: float | None
    high: float | None
    too_few: bool
    left_out: str | None


def share_of(count: int, total: int, if_no_stars: str = "no stars") -> Share:
    """The share count / total. That of no stars is left out, and is not zero.

    >>> share_of(3, 4)["value"], share_of(0, 4)["value"], share_of(0, 0)["value"]
    (0.75, 0.0, None)
    """
    if not total:
        return left_out(if_no_stars)
    low, high = np.clip(share_interval(count, total), 0, 1)
    return Share(
        count=int(count),
        total=int(total),
        value=float(count / total),
        low=float(low),
        high=float(high),
        too_few=bool(total < MIN_STARS),
        left_out=None,
    )


def left_out(reason: str) -> Share:
    """Stands in for a share that would mean nothing."""
    return Share(
        count=None, total=None, value=None, low=None, high=None, too_few=False, left_out=reason
    )


def share_interval(count: ArrayLike, total: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval of one sigma (68%) about count / total. It has a width at 0 and 1 too.

    >>> np.round(share_interval(0, 9), 2).tolist()
    [0.0, 0.1]
    """
    count, total = np.asarray(count), np.asarray(total)
    middle = (count + 1 / 2) / (total + 1)
    half_width = np.sqrt(count * (total - count) / total + 1 / 4) / (total + 1)
    return middle - half_width, middle + half_width
