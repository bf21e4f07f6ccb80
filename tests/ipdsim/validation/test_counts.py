"""Counts that are handed to ``judge``."""

import json
from dataclasses import replace

import numpy as np
import pytest

import ipdsim
from ipdsim import InputError, Match


def test_a_validation_shows_the_counts_that_it_tests():
    simulation = ipdsim.simulate(Match("tft", noise=0.1), rounds=100, replicates=8, seed=1)
    counts = np.tile([100, 0, 0, 0], (8, 1))
    data = json.loads(ipdsim.judge(replace(simulation, counts=counts)).to_json())
    assert (data["verdict"], data["frequencies"]["CC"], data["payoffs"]) == ("disagree", 1, [1, 1])
    uneven = simulation.counts.copy()
    uneven[:2, 0] += [1, -1]
    assert "A run's length" in str(ipdsim.judge(replace(simulation, counts=uneven)))
    for wrong in (-counts, counts / 3, counts[:, :3], 0 * counts):
        with pytest.raises(InputError, match="counts must"):
            ipdsim.judge(replace(simulation, counts=wrong))
