"""Exact answers for learning rules. The values come from dense collocation, written separately."""

import pytest

import ipdsim

MILD, TEXTBOOK = "R=3,S=0,T=4,P=1", "R=3,S=0,T=5,P=1"
BUSH = "bush-mosteller:rate=0.5,aspiration="


class Satisficer(ipdsim.Rule):
    rate: float = 0.3
    aspiration: float = 2.0

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        pleased = earnings[own] > self.aspiration
        state[0] += self.rate * ((pleased == (own == 0)) - state[0])


def assert_solved(match, expected, trust, most, **horizon):
    solution = ipdsim.solve(match, **horizon)
    assert solution.error < most
    found = list(solution.frequencies.values())[: len(expected)]
    assert found == pytest.approx(expected, abs=trust + solution.error, rel=0)


@pytest.mark.parametrize(
    ("players", "game", "noise", "long_run", "hundred"),
    [
        ([BUSH + "2"], MILD, 0.01, [0.3908441634, 0.15638918], [0.3256659128, 0.1732330366]),
        (
            [
                "bush-mosteller:rate=0.4,aspiration=1.5",
                "bush-mosteller:rate=0.7,aspiration=2.5,opening=0.8",
            ],
            MILD,
            0.02,
            [0.1945018497, 0.1431668567, 0.2654511736],
            [0.1999714166, 0.1462204415, 0.2643277826],
        ),
        ([BUSH + "0.5"], MILD, 0, [0.1037558613, 0, 0], []),
        ([BUSH + "2"], MILD, 0, [1, 0, 0], []),
        ([BUSH + "2", "tft"], TEXTBOOK, 0.01, [0.1723317208, 0.2041421117, 0.2066126351], []),
        (
            [BUSH + "2", "learner:alpha=0.6,beta=0.5"],
            TEXTBOOK,
            0.01,
            [0.1302937005, 0.2283855338, 0.1985818379],
            [],
        ),
        ([Satisficer()], TEXTBOOK, 0.02, [0.5599919385, 0.1438383772], [0.5099575558]),
    ],
)
def test_one_coordinate(players, game, noise, long_run, hundred):
    match = ipdsim.Match(*players, game=game, noise=noise)
    assert_solved(match, long_run, 1e-9, 1e-8)
    if hundred:
        assert_solved(match, hundred, 1e-9, 1e-8, rounds=100)


def test_two_coordinates():
    match = ipdsim.Match(
        "ewa:phi=0.8,delta=0.5,kappa=0.25,sensitivity=1",
        "ewa:phi=0.6,delta=0.2,kappa=0.5,sensitivity=0.8",
        game=TEXTBOOK,
    )
    assert_solved(match, [0.0121612875, 0.0514041366, 0.2147959916], 1e-8, 1e-6)
    assert_solved(match, [0.0197537184, 0.0628615682, 0.2145502748], 1e-8, 1e-6, rounds=100)
