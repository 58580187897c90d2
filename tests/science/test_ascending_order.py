"""The kernels' own sort."""

import numpy as np
import pytest

from carpyncho_like.science.core.kernels import ascending_order


@pytest.mark.parametrize("size", [0, 1, 2, 3, 70, 3000])
def test_it_orders_as_numpy_does(size):
    values = np.random.default_rng(0).normal(size=size)
    assert ascending_order(values).tolist() == np.argsort(values).tolist()
