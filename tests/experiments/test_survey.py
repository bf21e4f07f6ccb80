"""A slice of the survey: draws that are quick, one of them with deep wells."""

import numpy as np
import pytest

from experiments.survey import checks, positive
from experiments.survey.draws import draw
from ipdsim import solve


@pytest.mark.parametrize("index", [0, 1, 3, 8, 9, 16, 23, 26, 46])
def test_answers_hold_within_their_estimates(index):
    match = draw(0, index)
    solution = solve(match)
    frequencies = np.array(list(solution.frequencies.values()))
    assert checks.gap_to_finer(solution, frequencies) <= solution.error <= 1e-6
    assert checks.agrees_with_simulation(match, solution.relaxation_time, seed=index)
    if solution.lock_in:
        least, greatest = positive.bounds(match)
        assert np.all((least <= frequencies) & (frequencies <= greatest))
        assert np.max(greatest - least) < 0.2


def test_a_shallow_well_beside_two_deep_ones():
    """Its crossings once sank to the floor on coarse grids, which left a singular matrix."""
    solution = solve(draw(2, 37))
    assert solution.frequencies["DD"] == pytest.approx(1)
    assert min(state.dwell_time for state in solution.lock_in) == pytest.approx(1360, rel=0.01)
    assert solution.chain_size < 10_000
