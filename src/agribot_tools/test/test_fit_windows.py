"""How a log is cut for a fit."""

import numpy as np

from agribot_tools.calibration.fitting.log import Stretch
from agribot_tools.calibration.fitting.windows import staggered, whole


def test_a_move_counts_about_the_same_wherever_it_falls_in_staggered_windows():
    at = np.arange(3001.0)
    stretch = Stretch("made", 0.0, 0.01, np.zeros(3000), {}, at, np.zeros(3001), 0.0)
    windows = staggered(whole([stretch]))
    # The squared error that a unit step leaves, once each window has found its offset
    weights = [
        sum(np.var(each.at > moment) * len(each.at) for each in windows)
        for moment in range(300, 2700, 25)
    ]
    assert min(weights) > 0.6 * max(weights)
