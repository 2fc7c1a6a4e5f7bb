import numpy as np
import pytest
from scipy import ndimage

from gridwhy.grid.smoothing import highest, moving_median


@pytest.mark.parametrize("reach", [1, 2, 7, 50])
def test_moving_filters_agree_with_scipy(reach):
    values = np.random.default_rng(reach).standard_normal(200)
    assert np.array_equal(moving_median(values, reach), ndimage.median_filter(values, 2 * reach + 1, mode="mirror"))
    assert np.array_equal(highest(values, reach, reach - 1), ndimage.maximum_filter1d(values, 2 * reach))
    assert np.array_equal(highest(values, 0, reach), [values[at : at + reach + 1].max() for at in range(200)])
