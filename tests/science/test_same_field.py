import numpy as np
import pytest

from carpyncho_like.science.detections.same_field import Agreement, StarList, compare_fields

ARCSEC = 1 / 3600
SIDE_DEG = 0.1
# As crowded as the inner bulge: a third of all positions have a star within 1".
STARS = 16_000


def stars(kept=slice(None), east_deg=0.0, north_deg=0.0, seed=1):
    """Some of one field's stars, as measured once."""
    ra, dec = np.random.default_rng(0).uniform(0, SIDE_DEG, (2, STARS))
    by_ra = np.argsort(ra)
    noise = np.random.default_rng(seed).normal(0, 0.1 * ARCSEC, (2, STARS))
    ra, dec = np.array([ra[by_ra] + 270 + east_deg, dec[by_ra] - 30 + north_deg]) + noise
    return StarList(ra[kept], dec[kept])


@pytest.mark.parametrize(
    ("master", "expected"),
    [
        (stars(), Agreement.SAME_STARS),
        (stars(slice(None, None, 50)), Agreement.SAME_STARS),
        (stars(slice(STARS // 10)), Agreement.SAME_STARS),
        (stars(north_deg=0.4 * ARCSEC), Agreement.SAME_STARS),
        (stars(north_deg=1.1 * ARCSEC), Agreement.SHIFTED),
        (stars(east_deg=5 * ARCSEC), Agreement.SHIFTED),
        (stars(east_deg=7), Agreement.ELSEWHERE),
    ],
    ids=["deeper", "shallower", "a strip", "a little off", "just too far", "far off", "elsewhere"],
)
def test_a_master_against_a_crowded_pawprint(master, expected):
    assert compare_fields(master, stars(slice(None, None, 2), seed=2)) is expected
