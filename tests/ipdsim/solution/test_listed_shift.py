"""The k-shift where its matrix underflows, against every sequence in decimals."""

from decimal import MIN_EMIN, Decimal, localcontext
from itertools import combinations, product
from math import prod

import pytest

from ipdsim import Game, Learner, Match, UnsolvableError, solve

OUTCOMES = list(product((0, 1), repeat=2))


def shift_in_decimals(match, k):
    """Its stationary vector is a sum over spanning trees, so nothing is subtracted."""

    def chance(history, outcome):
        total = Decimal(1)
        for seat, player in enumerate(match.seated):
            scores, alpha = [Decimal(0), Decimal(0)], Decimal(player.alpha)
            for past in history[-(player.memory or len(history)) :]:
                scores[past[seat]] += Decimal(match.game.payoffs[seat][past])
                scores = [alpha * score for score in scores]
            lead = Decimal(player.beta) * (scores[outcome[seat]] - scores[1 - outcome[seat]])
            total *= min(lead, Decimal(0)).exp() / (1 + (-abs(lead)).exp())
        return total

    def is_tree(edges, root):
        onward = dict(edges)
        places = OUTCOMES
        for _ in OUTCOMES:
            places = [onward.get(place, place) for place in places]
        return root not in onward and set(places) == {root}

    with localcontext(prec=40, Emin=MIN_EMIN):
        moves = dict.fromkeys(product(OUTCOMES, repeat=2), Decimal(0))
        for path in product(OUTCOMES, repeat=k + 1):
            moves[path[0], path[-1]] += prod(chance(path[:t], path[t]) for t in range(1, k + 1))
        weights = [
            sum(prod(map(moves.get, e)) for e in combinations(moves, 3) if is_tree(e, root))
            for root in OUTCOMES
        ]
        return [float(weight / sum(weights)) for weight in weights]


@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize(
    ("players", "game"),
    [
        ([Learner(0.75, 1e6)], "pd"),
        ([Learner(0.75, 1e6)], "matching-pennies"),
        ([Learner(0.75, 2**20), Learner(0.5, 2**21)], Game.symmetric(R=1 + 2**-20, S=0, T=0, P=1)),
        ([Learner(0.5, 1e12, memory=2)], "R=2,S=0,T=0,P=2"),
        ([Learner(0.875, 64)], Game.symmetric(R=1 + 2**-6, S=0, T=0, P=1)),
    ],
)
def test_a_short_shift_is_answered_at_any_beta(players, game, k):
    match = Match(*players, game=game)
    solution = solve(match, method="shift", k=k)
    assert solution.error < 1e-9
    expected = shift_in_decimals(match, k)
    assert list(solution.frequencies.values()) == pytest.approx(expected, abs=solution.error)


def test_a_longer_one_is_refused():
    with pytest.raises(UnsolvableError, match="too abrupt"):
        solve(Match(Learner(0.75, 1e6)), method="shift", k=9)
