"""The built-in rules against their definitions, and what ``Rule`` accepts."""

import math
import random
from itertools import product
from typing import Literal, Optional

import numpy as np
import pytest

import ipdsim
from ipdsim import Game, InputError, Match, Rule
from ipdsim.players import parse_player, steps
from ipdsim.players.rule import RULES

DILEMMA = Game([[3, 0], [5, 1]], [[3, 5], [0, 1]])
WIDE = Game([[3, -1], [0.5, 2], [4, 0]], [[1, 2], [0, 5], [-2, 3]])


def policies(text, game, seat, outcomes):
    """The policy in round 1, and after each of these (own, other)."""
    rule, payoffs = parse_player(text), game.own_payoffs(seat)
    states = [steps.first_state(rule, game, seat)]
    for own, other in outcomes:
        states.append(steps.learned(rule, states[-1], own, other, payoffs[:, other].tolist()))
    return np.array([steps.policy(rule, state, len(payoffs)) for state in states])


def logistic(lead):
    return 1 / (1 + math.exp(-lead))


# The chance of C in round 1, then after CC, CD, DC and DD in turn, which pay 3, 0, 5 and 1.
@pytest.mark.parametrize(
    ("text", "chances"),
    [
        # The greatest surprise is 3, so the stimuli are 1/6, -1/3, 1/2 and -1/6.
        ("bush-mosteller:rate=0.5,aspiration=2", [1 / 2, 7 / 12, 7 / 18, 7 / 36, 71 / 216]),
        # The aspiration goes 2, 3, 0, 5, so the stimuli are 1/6, -1/2, 1/2 and -2/5.
        (
            "bush-mosteller:rate=0.5,aspiration=2,habituation=1,opening=0.4",
            [0.4, 0.5, 0.25, 0.125, 0.475],
        ),
        # Propensities (1, 1), (2.9, 1.1), (1.45, 0.55), (1.725, 4.275), (1.0625, 2.9375).
        (
            "roth-erev:forgetting=0.5,experimentation=0.2",
            [0.5, 2.9 / 4, 1.45 / 2, 1.725 / 6, 1.0625 / 4],
        ),
        # Experience stays 2. Attractions (1.5, 1.25), (0.75, 0.875), (1.125, 2.9375), and
        # (0.5625, 1.96875).
        (
            "ewa:phi=0.5,delta=0.5,kappa=0,sensitivity=2,experience=2",
            [*map(logistic, [0, 0.5, -0.25, -3.625, -2.8125])],
        ),
    ],
)
def test_tables_of_moves(text, chances):
    found = policies(text, DILEMMA, 0, [(0, 0), (0, 1), (1, 0), (1, 1)])
    assert found[:, 0] == pytest.approx(chances, abs=1e-14)


def bush_mosteller(payoffs, outcomes, rate, aspiration, habituation):
    chances = np.full(len(payoffs), 1 / len(payoffs))
    for own, other in outcomes:
        stimulus = rate * (payoffs[own, other] - aspiration) / abs(payoffs - aspiration).max()
        old = chances[own]
        new = old + stimulus * (1 - old if stimulus >= 0 else old)
        chances *= (1 - new) / (1 - old)
        chances[own] = new
        aspiration += habituation * (payoffs[own, other] - aspiration)
    return chances


def roth_erev(payoffs, outcomes, forgetting, experimentation, strength):
    propensities = np.full(len(payoffs), strength)
    for own, other in outcomes:
        parts = np.full(len(payoffs), experimentation / (len(payoffs) - 1))
        parts[own] = 1 - experimentation
        propensities = (1 - forgetting) * propensities + parts * (
            payoffs[own, other] - payoffs.min()
        )
    return propensities / propensities.sum()


def ewa(payoffs, outcomes, phi, delta, kappa, sensitivity, experience):
    attractions = np.zeros(len(payoffs))
    for own, other in outcomes:
        credits = np.where(np.arange(len(payoffs)) == own, 1, delta) * payoffs[:, other]
        after = phi * (1 - kappa) * experience + 1
        attractions, experience = (phi * experience * attractions + credits) / after, after
    return np.exp(sensitivity * attractions) / np.exp(sensitivity * attractions).sum()


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    ("definition", "settings"),
    [
        (bush_mosteller, {"rate": 0.7, "aspiration": 1.2, "habituation": 0.3}),
        (roth_erev, {"forgetting": 0.2, "experimentation": 0.3, "strength": 2.5}),
        (ewa, {"phi": 0.8, "delta": 0.4, "kappa": 0.3, "sensitivity": 0.9, "experience": 3}),
    ],
)
def test_every_history_of_three_rounds(definition, settings, seat):
    name, payoffs = definition.__name__.replace("_", "-"), WIDE.own_payoffs(seat)
    text = f"{name}:" + ",".join(f"{key}={value}" for key, value in settings.items())
    for history in product(np.ndindex(payoffs.shape), repeat=3):
        expected = definition(payoffs, history, **settings)
        assert policies(text, WIDE, seat, history)[-1] == pytest.approx(expected, abs=1e-13)


class Typed(Rule):
    count: int = 2
    keen: bool = False
    cap: Optional[int] = 3  # noqa: UP045
    rate: float = ipdsim.parameter(0, 1, default=0.5)

    def start(self, seat):
        return []

    def weight(self, state, action):
        return 1

    def learn(self, state, own, other, earnings):
        pass


def test_parameters_keep_their_types_through_text():
    rule = parse_player("typed:count=4,keen=true,cap=none,rate=1")
    assert [type(value) for value in rule.parameters.values()] == [int, bool, type(None), float]
    assert parse_player(str(rule)) == rule


@pytest.mark.parametrize("settings", ["count=1.5", "keen=2", "cap=0.5", "rate=2", "rate=none"])
def test_a_parameter_is_checked(settings):
    with pytest.raises(InputError, match=settings.partition("=")[0]):
        parse_player(f"typed:{settings}")


def test_a_default_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="rate: float"):
        type("Faster", (Typed,), {"rate": 0.9})


@pytest.mark.parametrize(
    ("base", "arguments"),
    [
        (ipdsim.Learner, (0.5, 1)),
        (ipdsim.QLearner, ()),
        (ipdsim.Automaton, ([[1, 0]], np.zeros((1, 2, 2)))),
    ],
)
@pytest.mark.parametrize("seat", [Match, lambda one: ipdsim.Population(one, network="pairs:2")])
def test_a_subclass_of_a_built_in_player_is_refused(base, arguments, seat):
    with pytest.raises(InputError, match=rf"Mine is a subclass of {base.__name__}.*ipdsim\.Rule"):
        seat(type("Mine", (base,), {})(*arguments))


def test_a_class_of_the_same_name_leaves_a_built_in_rules_text_alone(monkeypatch):
    monkeypatch.setitem(RULES, "roth-erev", built_in := RULES["roth-erev"])
    type("RothErev", (Typed,), {})
    assert type(parse_player("roth-erev:forgetting=0,experimentation=0")) is built_in


class Still(Rule):
    def start(self, seat):
        return [1.0, 1.0]

    def weight(self, state, action):
        return state[action]

    def learn(self, state, own, other, earnings, step=1):
        state += []


def test_words_are_parameters_and_a_rules_own_check_sees_numbers():
    class Worded(Still):
        mode: Literal["Mean", "last"] = "last"
        label: str = "a"
        rate: float = 1

        def __post_init__(self):
            assert self.rate > 0

    rule = parse_player("worded:mode=mean,label=Two,rate=2")
    assert rule.parameters == {"mode": "Mean", "label": "Two", "rate": 2.0}
    assert parse_player(str(rule)) == rule
    with pytest.raises(InputError, match="last"):
        Worded(mode="least")


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("def learn(self, s, own, other, earnings): s = [1, 2]", r"line 2.*Assign to s\[:\]"),
        ("def start(self, seat): return [random.random(), 1]", "line 2.*another state each time"),
        ("def start(self, seat): self.size = 2", "line 2.*keep this in the state"),
        ("def __init__(self, rate): self.rate = rate", "annotated field"),
        ("rate: list = [1, 2]", "remove its annotation"),
    ],
)
def test_a_habit_that_cannot_work_is_refused_with_its_remedy(body, advice):
    source = f"class Habit(Still):\n    {body}\nMatch(Habit())"
    with pytest.raises(InputError, match=advice):
        exec(source, globals() | {"random": random})


def test_a_constant_is_no_keyword():
    class Fixed(Still):
        rate = 0.5

    with pytest.raises(InputError, match="annotate it"):
        Fixed(rate=0.2)


def test_an_index_from_the_state_is_told_to_be_made_whole():
    class Indexed(Still):
        def weight(self, state, action):
            return state[state[0]]

    with pytest.raises(InputError, match=r"write int\(state"):
        steps.policy(Indexed(), [1.0, 1.0], 2)
