"""Any rule: its formulas against plain sums, and maps whose endings are known."""

import math

import numpy as np
import pytest

import ipdsim
from analytic.dynamics.coordinates import Coordinates
from analytic.dynamics.maps import SummedMap
from ipdsim import Game, Match, dynamics
from ipdsim.mean_dynamics.formulas import TapedMap
from ipdsim.mean_dynamics.translation import Seated, mean_map


class AllScores(ipdsim.Rule):
    """The learner with foregone=1, but with a constant, and a shift of all scores that grows."""

    def start(self, seat):
        return [7.0, 0.0, 0.0]

    def logit(self, state, action):
        return 5 * state[1 + action]

    def learn(self, state, own, other, earnings):
        level = (state[1] + state[2]) / 2
        for action in range(2):
            state[1 + action] = level + 0.5 * (state[1 + action] - level + earnings[action])


class Uncompiled(AllScores):
    def logit(self, state, action):
        return 5 * state[1 + action] + 0 * math.lgamma(3 + abs(state[0]))


class Curved(ipdsim.Rule):
    def start(self, seat):
        return [0.3, 0.2]

    def weight(self, state, action):
        return math.exp(-state[0] * action) + abs(math.sin(state[1])) ** 1.5

    def learn(self, state, own, other, earnings):
        state[0] = math.tanh(state[0] * earnings[own] - other) / math.sqrt(2 + own + state[1] ** 2)
        state[1] = math.log1p(state[1] % 0.7) * math.cos(max(earnings)) + math.log(2 + state[0])
        state[1] += math.expm1(state[0]) * (own == other) / (1 + math.floor(state[0] + 2.5))


class Logistic(ipdsim.Rule):
    growth: float

    def start(self, seat):
        return [0.3]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        state[0] = self.growth * state[0] * (own == 1)


class Threshold(ipdsim.Rule):
    def start(self, seat):
        return [0.1]

    def weight(self, state, action):
        chance = 0.9 if state[0] > 0 else 0.2
        return chance if action == 0 else 1 - chance

    def learn(self, state, own, other, earnings):
        state[0] += 0.3 * ((earnings[own] - 2.1) * (1 if own == 0 else -1) - state[0])


class Patient(ipdsim.Rule):
    """Moves its chance halfway to 0.9, once in so many rounds."""

    wait: int

    def start(self, seat):
        return [0.5, 0.0]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        state[1] += 1
        if state[1] >= self.wait:
            state[0], state[1] = (state[0] + 0.9) / 2, 0.0


def test_a_coordinate_that_moves_only_late_is_kept():
    result = dynamics(Match(Patient(wait=100), "alld"))
    assert (result.attractor, result.period) == ("cycle", 100)
    assert result.lyapunov == pytest.approx(math.log(0.5) / 100)
    assert dynamics(Match(Patient(wait=6000), "alld")).attractor != "rest"
    late = dynamics(Match(Patient(wait=6000), "alld"), rounds=13_000)
    assert late.orbit[0][[5999, 6000, 12_000], 0] == pytest.approx([0.5, 0.7, 0.8])


@pytest.mark.parametrize(
    "player",
    [
        "learner:alpha=0.8,beta=0.7,foregone=0.3",
        "bush-mosteller:rate=0.5,aspiration=0.2,habituation=0.1",
        "roth-erev:forgetting=0.2,experimentation=0.1",
        "ewa:phi=0.8,delta=0.5,kappa=0.25,sensitivity=1",
        "q-learner:memory=0,temperature=1,discount=0.5",
        Curved(),
    ],
    ids=str,
)
def test_the_tape_is_the_sum_over_outcomes(player):
    random = np.random.default_rng(0)
    game = Game(random.normal(size=(3, 4)), random.normal(size=(3, 4)))
    match = Match(player, game=game, noise=(0.02, 0.1))
    taped = mean_map([Seated.of(match, seat) for seat in (0, 1)])
    assert isinstance(taped, TapedMap)
    space = Coordinates.of(taped)
    states = space.samples[-40:].reshape(4, 10, -1).mean(axis=1)
    images, slopes = taped.images(states, space.spread)
    summed, differences = SummedMap(taped.sides).images(states, space.spread)
    assert images == pytest.approx(summed, abs=1e-12)
    assert slopes == pytest.approx(differences, abs=1e-7)


@pytest.mark.parametrize(
    "player",
    [
        "learner:alpha=0.8,beta=0.7,foregone=0.3,initial=1",
        "q-learner:memory=0,temperature=1,rate=0.5",
    ],
)
def test_the_first_step_is_the_mean_of_what_the_agents_do(player):
    match = Match(player, game="pd", noise=(0.1, 0.2))
    result = dynamics(match, rounds=1)
    first, logits = next(iter(ipdsim.MatchModel(match).agents)).policy()[0], 0.0
    mutual = (0.1 + 0.8 * first) * (0.2 + 0.6 * first)
    assert result.orbit_frequencies["CC"] == pytest.approx(mutual)
    for (own, other), chance in zip(np.ndindex(2, 2), result.frequencies.values(), strict=True):
        agent = next(iter(ipdsim.MatchModel(match).agents))
        agent.learn(own, other, agent.payoffs[own][other])
        logits += chance * np.diff(np.log(agent.policy()))
    assert np.diff(np.log(dynamics(match, rounds=2).orbit[0][1])) == pytest.approx(logits)


@pytest.mark.parametrize("rule", [AllScores(), Uncompiled()], ids=str)
def test_constants_and_a_shift_add_no_eigenvalue(rule):
    result = dynamics(Match(rule, game="R=4,S=0,T=3,P=2"))
    assert result.attractor == "rest"
    radii = [point.radius for point in result.rest_points]
    assert radii == pytest.approx([0.50034, 1.96255, 0.55569], abs=1e-5)
    assert {len(point.eigenvalues) for point in result.rest_points} == {2}


@pytest.mark.parametrize(
    ("growth", "attractor", "period", "exponent"),
    [
        (2.5, "rest", None, math.log(0.5)),
        (3.2, "cycle", 2, math.log(4 + 2 * 3.2 - 3.2**2) / 2),
        (3.999999, "chaos", None, math.log(2)),
    ],
)
def test_the_logistic_map(growth, attractor, period, exponent):
    result = dynamics(Match(Logistic(growth=growth), "alld"))
    assert (result.attractor, result.period) == (attractor, period)
    assert result.lyapunov == pytest.approx(exponent, abs=2e-3 if attractor == "chaos" else 1e-9)
    assert [p.chances[0][0] for p in result.rest_points] == pytest.approx([0, 1 - 1 / growth])


def test_a_window_of_period_three_is_no_chaos():
    assert dynamics(Match(Logistic(growth=3.83), "alld")).period == 3


def test_an_orbit_that_leaves_the_rule_names_its_line():
    with pytest.raises(ipdsim.UnsolvableError, match=r"in round 2: test_rules.py, line \d+"):
        dynamics(Match(Logistic(growth=5), "alld"))


@pytest.mark.parametrize(
    ("match", "words"),
    [
        (Match(Threshold(), game="pd"), "jumps"),
        (Match("q-learner:memory=0,temperature=1", game=Game(np.eye(2))), "one-sided"),
        (Match("learner:alpha=1,beta=1"), "fill a curve"),
        (Match("learner:alpha=1,beta=1,foregone=1"), "without bound"),
        (Match("roth-erev:forgetting=0,experimentation=0.2"), "without bound"),
        (Match("learner:alpha=0.99999,beta=1e-5,foregone=1"), "has not shown"),
        (Match("bush-mosteller:rate=0.2,aspiration=-1,opening=0.5", game="rps"), "rounds to 0"),
    ],
)
def test_what_is_uncertain_is_said(match, words):
    assert words in " ".join(dynamics(match, rounds=50_000).cautions)


@pytest.mark.parametrize("player", ["tft", "q-learner", "learner:alpha=0.8,beta=1,memory=3"])
def test_players_without_mean_dynamics(player, cli):
    finished = cli(f"dynamics learner:alpha=0.8,beta=1 {player}")
    assert finished.status
    assert "has no mean dynamics" in finished.err
    assert finished.err.count("\n") == 1


def test_a_large_game_prints_a_summary():
    row, column = np.random.default_rng(0).normal(size=(2, 20, 15))
    result = dynamics(Match("learner:alpha=0.9,beta=0.1,foregone=1", game=Game(row, column)))
    p, q = result.rest_points[0].chances
    assert np.ptp(np.log(p) - 0.9 * row @ q) < 1e-10
    assert len(str(result).splitlines()) < 40
