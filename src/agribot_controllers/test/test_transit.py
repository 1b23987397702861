"""A message's time under way, where the sender's clock may differ from the receiver's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agribot_controllers._core import TransitEstimator

NOW = 1.8e9
AHEAD = st.one_of(st.floats(-10, 10), st.floats(-NOW, 1e6))


def heard_for(seconds, ahead):
    """Of a sender that has sent ten messages a second, and the last one's transit."""
    estimator, random = TransitEstimator(), np.random.default_rng(0)
    for sent in NOW + np.arange(-seconds, 0, 0.1):
        transit = estimator.update(sent + random.uniform(0, 0.03), sent + ahead)
    return estimator, transit


@given(AHEAD, st.floats(0.5, 1000), st.floats(0, 0.5))
def test_what_an_outage_held_back_is_never_taken_for_newer_than_it_is(ahead, outage, pace):
    """The queue drains at once, or at up to half the pace at which it filled."""
    estimator, _ = heard_for(3, ahead)
    for sent in np.linspace(0, outage, 50):
        received = outage + pace * sent
        assert estimator.update(NOW + received, NOW + sent + ahead) >= received - sent - 0.1


@given(st.floats(0, 1e6))
def test_a_first_message_is_as_late_as_it_looks(late):
    assert TransitEstimator().update(NOW, NOW - late) == pytest.approx(late, abs=1e-6)


@given(AHEAD, AHEAD)
def test_no_clock_shuts_its_sender_out_for_long_even_after_a_step(before, after):
    estimator, transit = heard_for(3, before)
    assert transit <= (2.0 if before < 0 else 0.04)
    estimator.update(NOW, NOW + after)
    estimator.update(NOW + 2.1, NOW + 2.1 + after)
    assert estimator.update(NOW + 4.2, NOW + 4.2 + after) <= (2.0 if after < 0 else 1e-6)
