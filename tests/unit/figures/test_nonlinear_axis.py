"""When the figure of a non-linear formula takes a log axis."""

import numpy as np

from priorline.figures.nonlinear import DoseAxis


def test_dilutions_get_a_log_axis_with_zero_apart():
    axis = DoseAxis(np.array([0, 1, 10, 100, 1000.0]))
    places, labels = zip(*axis.ticks(4).items(), strict=True)
    assert labels == ("0", "1", "10", "100", "1000")
    assert places[0] < 0 and places[1:] == (0, 1, 2, 3)


def test_even_steps_keep_a_plain_axis():
    assert not DoseAxis(np.arange(0, 101.0, 5)).logarithmic
