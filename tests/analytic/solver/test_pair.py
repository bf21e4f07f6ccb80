"""A pair over a ladder that holds no learner, against closed forms."""

import numpy as np
import pytest

from analytic.core.errors import RoundingError, UnresolvedError
from analytic.markov.chain import Span
from analytic.markov.finite import FiniteChain
from analytic.markov.ladder import DENSITIES, Ladder
from analytic.solver.methods import first_answer
from analytic.solver.pair import Pair


class Coin(Ladder):
    """Independent rounds, with a chance that tends to 0.3 on finer rungs."""

    actions = 2, 1

    def rungs(self, rounds=np.inf, most=np.inf):
        for density in DENSITIES:
            chance = 0.3 + np.exp(-density)
            yield density, FiniteChain(np.log([[chance], [1 - chance]]), np.zeros((2, 1), int))


def test_a_ladder_needs_only_its_rungs():
    pair = Pair(Coin())
    for estimate in pair.frequencies(None), pair.frequencies(Span(7)), pair.shift(3):
        assert abs(estimate.value - [0.3, 0.7]).max() <= estimate.error < 1e-9
    variance, error = pair.variance(Span(100))
    assert (abs(variance - 0.21 / 100) <= error).all()
    assert (error < 0.1 * variance).all()  # the aim for a variance
    assert pair.states is None


def refusing(error):
    def method():
        raise error

    return method


def test_methods_are_tried_in_order():
    large, slow = refusing(UnresolvedError("too large.")), refusing(UnresolvedError())
    assert first_answer({"a": large, "b": lambda: 2, "c": lambda: 3}) == ("b", 2)
    with pytest.raises(UnresolvedError, match=r"a \(too large\); b \(no convergence\)"):
        first_answer({"a": large, "b": slow})
    with pytest.raises(RoundingError):
        first_answer({"a": large, "b": refusing(RoundingError("decides"))})
