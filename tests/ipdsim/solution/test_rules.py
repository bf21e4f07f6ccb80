"""Exact answers for learning rules. The values come from dense collocation, written separately."""

import pytest

import ipdsim
from ipdsim.solution import run_moments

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


class Propensities(ipdsim.Rule):
    """Roth and Erev's rule as it is usually written. The box round its states holds 0/0."""

    forgetting: float
    spill: float

    def start(self, seat):
        return [1.0, 1.0]

    def weight(self, state, action):
        return state[action]

    def learn(self, state, own, other, earnings):
        for action in range(2):
            share = 1 - self.spill if action == own else self.spill
            state[action] = (1 - self.forgetting) * state[action] + share * earnings[own]


Q = "q-learner:memory=0,discount="


@pytest.mark.parametrize(
    ("players", "game", "noise", "expected", "trust"),
    [
        (
            [Propensities(forgetting=0.2, spill=0.2), Propensities(forgetting=0.3, spill=0.1)],
            TEXTBOOK,
            0,
            [0.06256, 0.19541, 0.12008],
            2e-5,
        ),
        (
            [Q + "0,rate=0.3,temperature=1", Q + "0,rate=0.5,temperature=1.5"],
            TEXTBOOK,
            0,
            [0.0974591279, 0.1527050945, 0.2370469587],
            1e-8,
        ),
        ([Q + "0.5,rate=0.5,temperature=2"], TEXTBOOK, 0, [0.1345], 1e-4),
        ([BUSH + "2,habituation=0.2"], MILD, 0.01, [0.1641], 3e-4),
    ],
    ids=["an undefined corner", "q-learner", "a kink in a q-learner", "a kink from habituation"],
)
def test_awkward_coordinates(players, game, noise, expected, trust):
    match = ipdsim.Match(*players, game=game, noise=noise)
    assert_solved(match, expected, trust, 1e-3, tolerance=1e-3)


def test_absorbing_ends_are_listed():
    solution = ipdsim.solve(ipdsim.Match(BUSH + "0.5", game=MILD))
    assert [(state.name, state.dwell) for state in solution.lock_in] == [
        ("mostly DD", "for ever"),
        ("mostly CC", "for ever"),
    ]
    assert solution.lock_in[1].first_reached == pytest.approx(0.1037558613, abs=1e-4)
    late = {"rounds": 1, "burn_in": 10**15}
    assert_solved(solution.match, [0.1037558613, 0, 0], 1e-9, 1e-8, **late)


def test_one_round_alone():
    assert_solved(
        ipdsim.Match(BUSH + "2", game=MILD), [0.2515237058], 1e-9, 1e-8, rounds=1, burn_in=9
    )


class TestTheLearnerAsARule:
    """EWA with kappa 1 is the paper's learner, whose own solver shares no formula with it."""

    @staticmethod
    def both(alpha):
        texts = (
            f"ewa:phi={alpha},delta=0,kappa=1,sensitivity={alpha}",
            f"learner:alpha={alpha},beta=1",
        )
        return [ipdsim.Match(text) for text in texts]

    @pytest.mark.parametrize(
        "asked",
        [{"continuation": 0.9, "order": 2}, {"method": "shift"}, {"rounds": 300, "burn_in": 7}],
        ids=str,
    )
    def test_questions(self, asked):
        rule, learner = self.both(0.7)
        expected = list(ipdsim.solve(learner, **asked).frequencies.values())
        assert_solved(rule, expected, 1e-9, 1e-7, **asked)

    def test_variance(self):
        rule, learner = (run_moments(m, ipdsim.Horizon(rounds=1000)) for m in self.both(0.7))
        assert (abs(rule.variance - learner.variance) <= rule.variance_error).all()
        assert (rule.variance_error < 0.1 * rule.variance).all()

    def test_lock_in(self):
        rule, learner = (ipdsim.solve(match, tolerance=1e-5) for match in self.both(0.9))
        assert rule.frequencies == pytest.approx(learner.frequencies, abs=2e-5)
        assert len(rule.lock_in) == 2
        for found, known in zip(rule.lock_in, learner.lock_in, strict=True):
            assert abs(found.first_reached - known.first_reached) <= found.error < 0.01
            assert found.dwell_time == pytest.approx(known.dwell_time, rel=0.3)


def test_validate_says_that_a_rules_formula_is_shared():
    run = {"rounds": 50, "replicates": 20, "seed": 1, "engine": "mesa", "progress": False}
    validation = ipdsim.validate(ipdsim.Match(Satisficer(), "tft", noise=0.05), **run)
    assert validation.agrees
    assert validation.to_dict()["shared_formulas"] == ["satisficer"]
    assert "share the formula of satisficer" in " ".join(str(validation).split())
    written_twice = ipdsim.validate(ipdsim.Match(Q + "0,temperature=2,rate=0.5", "tft"), **run)
    assert written_twice.agrees
    assert written_twice.shared_formulas == []
