"""A user's rule in both engines: the same counts, the same errors, and never stale code."""

import math
import re
from functools import cached_property
from typing import Literal

import numpy as np
import pytest

import ipdsim
from ipdsim import Game, InputError, Match, Population, Rule
from ipdsim.kernels import engine
from ipdsim.kernels.factory import family_of
from ipdsim.kernels.lanes import Sitting
from ipdsim.players.rules.bush_mosteller import BushMosteller
from ipdsim.population import Graph
from ipdsim.specifications.jobs import Job

ENGINES = "compiled", "mesa"
GAME = Game([[3, 0], [5, 1]], [[3, 5], [0, 1]])


class Paper(Rule):
    alpha: float = 0.8
    beta: float = 1.0

    def start(self, seat):
        return [0.0] * seat.actions

    def logit(self, state, action):
        return self.beta * state[action]

    def learn(self, state, own, other, earnings):
        state[own] += earnings[own]
        for action in range(len(state)):
            state[action] *= self.alpha


class Fragile(Rule):
    """Counts the rounds, and its defections. In round ``at`` it breaks as ``how`` says."""

    how: int = 0
    at: int = 20
    lean: float = 1.0

    def start(self, seat):
        return [1.0, 0.0]

    def weight(self, state, action):
        how = self.how if state[0] == self.at else 0
        if how == 1:
            return -1.0 if action else 2.0
        if how == 2:
            return math.inf - math.inf * state[0]
        if how == 3:
            return 0
        if how == 8:
            return 5e-324  # no fault, but too small for a product
        return self.lean if action else 1.0

    def learn(self, state, own, other, earnings):
        how = self.how if state[0] == self.at else 0
        if how == 4:
            state[2 + own] = 0  # the index
        if how == 5:
            state[1] = earnings[own] / (state[0] - self.at)  # the division
        if how == 6:
            state[1] = 1e308 * state[0]
        if self.how == 7:
            state[1] = 1 / (1 - own)
        state[0] += 1


def counts(match, name="compiled", **run):
    run = {"rounds": 100, "replicates": 4, "seed": 1} | run
    return ipdsim.simulate(match, engine=name, **run).counts.tolist()


def crowd(population, name="compiled", **run):
    run = {"rounds": 30, "replicates": 2, "seed": 1} | run
    return ipdsim.simulate_population(population, engine=name, **run)


def message(play, subject, *arguments, **run):
    with pytest.raises(InputError) as refusal:
        play(subject, *arguments, **run)
    return str(refusal.value)


def line_of(text):
    """The line of this file that a message points at."""
    with open(__file__, encoding="utf-8") as file:
        return file.readlines()[int(re.match(r"test_rule\.py, line (\d+)", text)[1]) - 1]


def test_the_learner_as_a_rule_makes_the_learners_moves():
    rng = np.random.default_rng(1)
    game = Game(rng.normal(size=(3, 11)), rng.normal(size=(3, 11)))
    ours, theirs = (
        Match(one, game=game, noise=(0.02, 0.1)) for one in (Paper(), ipdsim.Learner(0.8, 1))
    )
    assert counts(ours) == counts(theirs, "mesa") == counts(ours, "mesa")


@pytest.mark.parametrize(
    ("how", "line", "cause"),
    [
        (1, "def weight", "gave [2, -1]"),
        (2, "def weight", "gave [nan, nan]"),
        (3, "def weight", "gave [0, 0]"),
        (4, "# the index", "IndexError"),
        (5, "# the division", "ZeroDivisionError"),
        (6, "def learn", "not finite"),
    ],
)
def test_a_fault_is_pythons_own_however_late(how, line, cause):
    match = Match("tft", Fragile(how=how), game=GAME)
    assert message(counts, match) == message(counts, match, "mesa")
    late = message(counts, Match("tft", Fragile(how=how, at=100_000), game=GAME), rounds=10**12)
    assert cause in late
    assert "[100000, 0]" in late
    assert line in line_of(late)


def test_a_fault_after_a_replicates_end_is_none():
    jobs = [
        Job([Match("tft", Fragile(how=1, at=at), game=GAME)], [1], np.full((2, 1), rounds))
        for at, rounds in ((20, 19), (90, 80))
    ]
    assert [record.counts.sum() for record in engine.play(jobs, lambda _: None, 1)] == [38, 160]


@pytest.mark.parametrize("rule", [Fragile(how=7, lean=0), Fragile(how=8)], ids=["probe", "doubt"])
def test_what_is_no_fault_of_real_play_does_not_fail_the_run(rule):
    runs = [
        ipdsim.simulate(Match("tft", rule, game=GAME), rounds=50, replicates=64, seed=1, engine=e)
        for e in ENGINES
    ]
    assert runs[0].counts.tolist() == runs[1].counts.tolist()
    assert runs[0].interval == runs[1].interval
    population = Population(rule, network="ring:6", game=GAME)
    runs = [crowd(population, name, replicates=4, burn_in=5) for name in ENGINES]
    assert runs[0].to_frame().equals(runs[1].to_frame())


def test_a_fault_in_a_population_is_pythons_own():
    population = Population(Fragile(how=5), network="ring:6", game=GAME)
    assert message(crowd, population) == message(crowd, population, "mesa")


def test_a_logit_may_rule_an_action_out():
    class Stern(Paper):
        def logit(self, state, action):
            return -math.inf if state[action] > 6 * self.beta else math.exp(-900 * state[action])

    match = Match(Stern(), "tft", game=GAME)
    assert counts(match) == counts(match, "mesa")
    assert "gave [-inf, -inf]" in message(counts, Match(Stern(beta=-1), "tft", game=GAME))


def test_rules_learn_from_the_weighted_means_over_neighbours():
    wheel = [(rim, other) for rim in range(1, 7) for other in (0, rim % 6 + 1)]
    graph = Graph(range(7), wheel, weights=[1 + sum(link) for link in wheel])
    others = "roth-erev:forgetting=0.1,experimentation=0.2"
    found = [
        crowd(
            Population([one, others], network=graph, noise=0.05), name
        ).snapshot.cooperation.tolist()
        for one, name in (
            (Paper(), "compiled"),
            (Paper(), "mesa"),
            (ipdsim.Learner(0.8, 1), "mesa"),
        )
    ]
    assert found[0] == found[1] == found[2]


def test_a_rule_that_reads_other_needs_a_single_opponent():
    class Copier(Paper):
        def learn(self, state, mine, theirs, earnings):
            state[theirs] += 1

    class Heir(BushMosteller):
        def learn(self, state, own, other, earnings):
            super().learn(state, own, other, [2 * earning for earning in earnings])

    with pytest.raises(InputError, match="single opponent"):
        Population(Copier(), network="ring:6")
    Population(Heir(rate=0.5, aspiration=1), network="ring:6")
    pairs = Population(Copier(), network="random-pairing:6")
    assert crowd(pairs).cooperation == crowd(pairs, "mesa").cooperation


SOURCE = """
from math import tanh
import ipdsim
PULL = 0.5
def squash(x):
    return tanh(x)
class Edited(ipdsim.Rule):
    def start(self, seat):
        return [0.0]
    def logit(self, state, action):
        return state[0] * action
    def learn(self, state, own, other, earnings):
        state[0] = PULL * state[0] + squash(earnings[own] - 2)
"""


def test_an_edit_never_runs_stale_code():
    scope, seen = {}, []
    for edit in (SOURCE, "PULL = -0.9", "def squash(x): return 3 * x"):
        exec(edit, scope)
        match = Match(scope["Edited"], "tft", game=GAME)
        assert counts(match) == counts(match, "mesa") not in seen
        seen.append(counts(match))


def test_only_parameters_that_shape_the_code_compile_again():
    class Shaped(Paper):
        turns: int = 1
        keen: bool = False
        cap: float | None = None

        @cached_property
        def step(self):
            return self.alpha / 2

        def learn(self, state, own, other, earnings):
            for _ in range(self.turns):
                state[own] += self.step if self.keen else earnings[own]
            if self.cap is not None:
                state[own] = min(state[own], self.cap)

    sitting = Sitting(GAME, 0, 64)
    rules = (
        Shaped(),
        Shaped(alpha=0.1, beta=3, keen=True),
        Shaped(turns=2),
        Shaped(cap=1),
        Shaped(cap=2),
    )
    families = [family_of(rule, sitting) for rule in rules]
    assert [families.index(family) for family in families] == [0, 0, 2, 3, 3]
    match = Match(rules[1], Shaped(turns=3, cap=4), game=GAME)
    assert counts(match) == counts(match, "mesa")


def test_code_that_cannot_be_compiled_runs_in_mesa():
    class Sorter(Paper):
        def logit(self, state, action):
            scale = 2
            return float(np.median(state)) * action / scale

    text = message(counts, Match(Sorter()))
    assert "np.median" in line_of(text)
    assert "--engine mesa" in text
    assert np.sum(counts(Match(Sorter()), "mesa")) == 400


def test_mesa_is_not_advised_where_it_would_fail_too():
    class Hoarder(Paper):
        def learn(self, state, own, other, earnings):
            self.last = own

    assert "cannot assign to field 'last'" in message(counts, Match(Hoarder()))


def test_a_parameter_reaches_the_code_by_every_way():
    class Base(Paper):
        @property
        def step(self):
            return self.alpha

    class Heir(Base):
        mode: Literal["Own", "all"] = "Own"

        @property
        def step(self):
            return super().step / 2

        def learn(self, state, own, other, earnings):
            super().learn(state, own, other, earnings)
            state[own] -= self.step * (
                earnings[own] if self.mode == "Own" else self.__dict__["beta"]
            )

    sitting = Sitting(GAME, 0, 64)
    rules = Heir(), Heir(alpha=0.1, beta=2), Heir(mode="all"), Heir(mode="all", beta=2)
    families = [family_of(rule, sitting) for rule in rules]
    assert [families.index(family) for family in families] == [0, 0, 2, 3]
    match = Match(rules[1], rules[3], game=GAME)
    assert counts(match) == counts(match, "mesa")
