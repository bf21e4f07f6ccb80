"""Crossings on finer grids than their wells, against methods that have one grid or no wells."""

import numpy as np
import pytest

from analytic.learners.ladder import LearnerLadder
from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.markov.averages import occupation
from analytic.markov.chain import Span
from analytic.markov.finite import Machine
from analytic.solver import climbing, well_ladder
from analytic.solver.pair import Pair

PAYOFFS = np.array([[1, 0], [0, 0.97]])


def learner(seat, beta=1.0, alpha=0.86):
    return ScoreLearner.of(PAYOFFS, seat, alpha, beta, noise=0.01)


def tit_for_tat():
    transitions = np.broadcast_to([0, 1], (2, 2, 2)).copy()
    return Machine.from_tables(np.eye(2), transitions, 0, seat=1, noise=0.01)


PLAYERS = {
    "unequal": lambda: (learner(0, 0.7), learner(1, 0.9, 0.82)),
    "alike": lambda: (learner(0, 0.65), learner(1, 0.65)),
    "against a machine": lambda: (learner(0, 0.3, 0.93), tit_for_tat()),
}


@pytest.fixture
def searched(monkeypatch):
    """The sizes of the grids that are searched. Even a cheap one may guide."""
    monkeypatch.setattr(well_ladder, "COSTLY", 0)
    sizes, find = [], well_ladder.find_wells
    monkeypatch.setattr(well_ladder, "find_wells", lambda c: sizes.append(c.size) or find(c))
    return sizes


@pytest.mark.parametrize("name", PLAYERS)
def test_the_long_run_agrees_with_following_the_chain(name, searched, monkeypatch):
    """These wells are so shallow that a grid resolves them directly."""
    monkeypatch.setattr(climbing, "DIRECT", 1e3)
    players = PLAYERS[name]()
    pair = Pair(LearnerLadder(*players))
    estimate = pair.frequencies(None, tolerance=1e-9)
    assert max(searched) < estimate.size
    chain = Transfer(*players, 45)
    direct = chain.chances @ occupation(chain, None)
    assert np.abs(estimate.value - direct).max() <= estimate.error + 1e-14 * pair.relaxation_time
    span = Span(int(pair.relaxation_time))
    finite, direct = pair.frequencies(span, tolerance=1e-6), occupation(chain, span)
    assert np.abs(finite.value - chain.chances @ direct).max() <= finite.error


def test_deep_wells_agree_with_one_grid_for_all_and_with_any_order_of_asking(searched, monkeypatch):
    def fresh():
        return Pair(LearnerLadder(learner(0, 2.5, 0.88), learner(1, 2.2, 0.9)))

    pair = fresh()
    apart, states = pair.frequencies(None, tolerance=1e-7), pair.states
    assert max(searched) < apart.size
    assert np.array_equal(fresh().states.log_dwell_times, states.log_dwell_times)
    monkeypatch.setattr(well_ladder, "COSTLY", np.inf)
    pair = fresh()
    together = pair.frequencies(None, tolerance=1e-8)
    assert np.abs(apart.value - together.value).max() <= apart.error
    errors = states.errors + pair.states.errors
    assert (np.abs(states.first_reached - pair.states.first_reached) <= errors).all()
