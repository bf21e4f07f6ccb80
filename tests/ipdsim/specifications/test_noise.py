"""Noise that differs between the seats."""

import numpy as np
import pytest

from ipdsim import InputError, Match, simulate
from ipdsim.specifications.match import write_noise


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("0.01,0.05", (0.01, 0.05)),
        ("0, 1/4", (0.0, 0.25)),
        ([0, 1], (0.0, 1.0)),
        (np.array([0.1, 0.1]), 0.1),
        ("0,0", 0.0),
        ("0.2", 0.2),
    ],
)
def test_noise_is_one_number_unless_the_seats_differ(given, kept):
    match = Match("tft", noise=given)
    assert match.noise == kept
    assert match.noises == tuple(np.broadcast_to(kept, 2))
    assert Match("tft", noise=write_noise(match.noise)) == match


@pytest.mark.parametrize(
    ("given", "cause"),
    [("0,05", "Write 0.05"), ("0,1", "decimal comma"), ("0,01;0,05", "got 5"), ([], "0 numbers")],
)
def test_unclear_noise_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        Match("tft", noise=given)


@pytest.mark.parametrize("noise", [(0.1, 0.3), (0, 0.3)])
def test_each_seat_slips_at_its_own_rate_in_both_engines(noise):
    match = Match("allc", noise=noise)
    runs = [
        simulate(match, rounds=1000, replicates=4, seed=1, engine=e) for e in ("compiled", "mesa")
    ]
    assert np.array_equal(runs[0].counts, runs[1].counts)
    chances = np.outer([1 - noise[0], noise[0]], [1 - noise[1], noise[1]]).ravel()
    spread = np.sqrt(chances * (1 - chances) / 4000)
    assert (abs(runs[0].counts.sum(axis=0) / 4000 - chances) <= 4 * spread).all()
