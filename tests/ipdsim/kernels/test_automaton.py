"""Both forms of the compiled automaton make the moves of the Mesa agent."""

import numpy as np
import pytest

from ipdsim import Automaton, Game, Match, simulate
from ipdsim.kernels.automaton import AUTOMATON, FEW_STATES, SMALL, family


def test_either_side_of_the_size_at_which_the_store_takes_over():
    generator = np.random.default_rng(0)
    row, column = (
        Automaton(
            generator.dirichlet(np.ones(shape[0]), states),
            generator.integers(states, size=(states, *shape)),
            start=states - 1,
        )
        for states, shape in ((FEW_STATES, (3, 2)), (FEW_STATES + 1, (2, 3)))
    )
    assert (family(row, None), family(column, None)) == (SMALL, AUTOMATON)
    match = Match(row, column, game=Game(*generator.normal(size=(2, 3, 2))), noise=0.05)
    compiled, mesa = (
        simulate(match, rounds=500, replicates=3, seed=1, trajectory=20, engine=engine).trajectory
        for engine in ("compiled", "mesa")
    )
    assert np.array_equal(compiled.counts, mesa.counts)
    assert compiled.cooperation == pytest.approx(mesa.cooperation)
