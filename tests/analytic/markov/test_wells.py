"""The chain of wells, against methods that need no wells."""

import numpy as np
import pytest

from analytic.learners.scores import ScoreLearner
from analytic.learners.window import SharedWindow, window_machine
from analytic.markov.averages import occupation
from analytic.markov.chain import Span
from analytic.markov.crossings import find_crossings
from analytic.markov.finite import FiniteChain
from analytic.markov.models import Direct, Locked
from analytic.markov.variance import run_variance
from analytic.markov.wells import find_wells


@pytest.mark.parametrize("beta", [2, 40])
def test_the_chain_of_wells_agrees_with_elimination_and_squaring(beta):
    """On a window of 3 rounds, whose 85 states can be solved without any subtraction."""
    payoffs = np.array([[2.2, 0], [0.1, 2.19]])
    rules = [ScoreLearner.of(payoffs, seat, 1, beta, window=3) for seat in (0, 1)]
    whole, chain = FiniteChain.of(*(window_machine(r, 3) for r in rules)), SharedWindow(*rules, 3)
    wells = find_wells(chain)
    model = Locked(chain, wells, find_crossings(chain, wells, 24))
    for span in None, Span(10**15), Span(10**9, 10**11), Span(10**6, 3), Span.discounted(1 - 1e-9):
        expected = whole.chances @ occupation(whole, span)
        assert chain.chances @ model.occupation(span) == pytest.approx(expected, abs=1e-8)
        if span is not None:
            variance = run_variance(whole, span, range(4))
            assert model.variance(span) == pytest.approx(variance, rel=0.01, abs=1e-22)
    pairs = Direct(whole).variance(Span(10**9), order=2)
    assert model.variance(Span(10**9), order=2) == pytest.approx(pairs, rel=0.01, abs=1e-22)
