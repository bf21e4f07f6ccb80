"""Exact answers follow an edit, and are refused for a rule that its state does not decide."""

import pytest

import ipdsim
from ipdsim import Match, UnsolvableError

SOURCE = """
import random
import ipdsim
import numpy as np
LEAN, SEEN, RNG = 1, [], np.random.default_rng(1)
def squash(x):
    return x
class Leaning(ipdsim.Rule):
    def start(self, seat):
        return [0]
    def weight(self, state, action):
        return 1 if action else squash(LEAN + state[0])
    def learn(self, state, own, other, earnings):
        {}
"""


def defined(learn="pass"):
    exec(SOURCE.format(learn), scope := {"__name__": "leaning"})
    return scope, Match(scope["Leaning"], "allc", game="pd")


def test_an_edit_never_gets_a_kept_answer():
    scope, match = defined()
    for edit, chance in (("", 1 / 2), ("LEAN = 3", 3 / 4), ("squash = lambda x: x * x", 9 / 10)):
        exec(edit, scope)
        assert ipdsim.solve(match).frequencies["CC"] == pytest.approx(chance)
        assert ipdsim.validate(match, rounds=200, replicates=4, engine="mesa", seed=1).agrees


def test_states_that_are_read_after_an_edit_are_not_the_edited_rules():
    scope, match = defined()
    read, unread = ipdsim.solve(match), ipdsim.solve(match)
    before = read.to_dict()
    scope["LEAN"] = 3
    assert read.to_dict() == before
    assert "has changed since" in str(unread)
    for name in "lock_in", "relaxation_time":
        with pytest.raises(UnsolvableError, match="Solve again"):
            getattr(unread, name)
    scope["LEAN"] = 1
    assert unread.to_dict() == before


@pytest.mark.parametrize(
    "learn",
    [
        "state[0] = random.random() < 1e-9",
        "state[0] = np.random.rand() < 1e-9",
        "state[0] = RNG.random() < 1e-9",
        "state[0] = np.random.default_rng().random()",
        "SEEN.append(own); state[0] = len(SEEN) > 1e6",
    ],
)
def test_draws_and_hidden_memory_have_no_exact_answer(learn):
    with pytest.raises(UnsolvableError, match=r"Leaning draws random numbers.*--engine mesa"):
        ipdsim.solve(defined(learn)[1], rounds=3)


def test_draws_have_no_mean_dynamics():
    with pytest.raises(UnsolvableError, match="draws random numbers"):
        ipdsim.dynamics(defined("state[0] = random.random()")[1], rounds=5)
