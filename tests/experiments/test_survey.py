"""A slice of the survey: draws that are quick, one of them with deep wells."""

import numpy as np
import pytest

from analytic.learners.transfer import Transfer
from analytic.markov.crossings import find_crossings
from analytic.markov.wells import find_wells
from experiments.survey import checks, escapes, positive
from experiments.survey.draws import draw
from experiments.survey.dynamics import attractors_of
from ipdsim import Horizon, Learner, Match, solve
from ipdsim.solution import expected_frequencies
from ipdsim.solution.translation import solving


@pytest.mark.parametrize("index", [0, 1, 3, 8, 9, 16, 23, 26, 46])
def test_answers_hold_within_their_estimates(index):
    match = draw(0, index)
    solution = solve(match)
    frequencies = np.array(list(solution.frequencies.values()))
    assert np.abs(checks.on_finer_grid(solution) - frequencies).max() <= solution.error <= 1e-6
    assert checks.agrees_with_simulation(match, solution.relaxation_time, seed=index)
    stays = checks.compared_stays(match)
    assert len(stays) >= len(solution.lock_in)
    for solver, paths in stays:
        assert max(solver[0], paths[0]) <= min(solver[1], paths[1])


def test_the_positive_scheme_bounds_shallow_wells():
    match = draw(0, 3)
    frequencies, _ = expected_frequencies(match, Horizon())
    least, greatest = positive.bounds(match)
    assert np.all((least <= frequencies) & (frequencies <= greatest))
    assert np.max(greatest - least) < 0.2


def test_a_shallow_well_beside_two_deep_ones():
    """Its crossings once sank to the floor on coarse grids, which left a singular matrix."""
    solution = solve(draw(2, 37))
    assert solution.frequencies["DD"] == pytest.approx(1)
    assert min(state.dwell_time for state in solution.lock_in) == pytest.approx(1360, rel=0.01)
    assert solution.chain_size < 10_000


def test_the_drift_shows_an_error_that_the_next_grid_shares():
    """Densities 24 and 30 agree to 0.1%, and are 21% above the share that 64 and 100 give."""
    with solving(draw(77, 109)) as pair:
        chain = Transfer(*pair.ladder.players, 24)
        crossings = find_crossings(chain, find_wells(chain), 24)
    first, later = (c.log_shares(np.ones(2)).min() for c in (crossings, crossings.later))
    assert 0.1 < abs(first - np.log(1.491e-4)) < crossings.drift_factor * abs(later - first)


def test_the_cheapest_escape_against_a_closed_form():
    match = Match(Learner(0.5, 100), game="R=1,S=0,T=0,P=1")
    least, greatest = escapes.log_stay(match, attractors_of(match), 0)
    # Leads of 100 halve with each round of CD or DC, which costs what is left: 100 + 50 + ...
    # Both switching at once costs the same 200, and leaves the leads at 0.
    assert least <= 200 <= greatest < least + 25


def test_the_positive_scheme_abstains_where_it_has_not_converged():
    match = draw(77, 62)
    assert positive.bounds(match) is None
    attractors = attractors_of(match)
    stays = sorted(escapes.log_stay(match, attractors, own) for own in range(3))
    assert stays[0][1] < stays[1][0] < stays[1][1] < stays[2][0]
