import math

import numba
import numpy as np
import pytest
from scipy.special import expit

import ipdsim
from ipdsim import Game, Learner, Match
from ipdsim.kernels import factory, screen, starts
from ipdsim.kernels.arithmetic import next_word, step_back

ASYMMETRIC = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])


class Logit(ipdsim.Rule):
    """After ``at`` rounds, and for one only, its logits are ``blip`` times 1e300."""

    beta: float = 1.0
    at: int = -1
    blip: float = 0.0

    def start(self, seat):
        return [0.0, 0.0, 0.0]

    def logit(self, state, action):
        return self.blip * 1e300 if state[2] == self.at else self.beta * state[action]

    def learn(self, state, own, other, earnings):
        state[own] += 0.2 * (earnings[own] - state[own])
        state[2] += 1


class WrittenOut(ipdsim.Rule):
    beta: float = 1.0
    at: int = -1
    blip: float = 0.0
    start, learn = Logit.start, Logit.learn

    def weight(self, state, action):
        return math.exp(Logit.logit(self, state, action))


@numba.njit
def screened(leads, draws, noises):
    acts, doubts = np.zeros((2, len(leads)), np.bool_)
    for i in range(len(leads)):
        gap, doubts[i] = screen.gap(np.float32(leads[i]), draws[i], np.float32(noises[i]))
        acts[i] = gap >= 0
    return acts, doubts


def test_a_sure_action_is_the_exact_one_however_near_the_draw():
    generator, size = np.random.default_rng(0), 1_000_000
    leads = generator.normal(size=size) * generator.choice([1e-9, 0.3, 1, 5, 40, 1e60], size)
    noises = generator.choice([0, 0, 1e-9, 0.01, 0.3, 0.5, 0.9, 1], size)
    chances = noises + (1 - 2 * noises) * expit(-leads * math.log(2))
    uniforms = np.clip(chances + generator.uniform(-4e-5, 4e-5, size), 0, 1 - 2**-53)
    acts, doubts = screened(leads, (uniforms * 2**32).astype(np.uint32), noises)
    assert (acts == (uniforms >= chances))[~doubts].all()
    assert (acts != (uniforms >= chances)).sum() > 1000  # so the margin is needed
    assert not doubts[abs(uniforms - chances) > 2 * screen.MARGIN].any()
    assert (~doubts).sum() > size / 10


def test_the_generator_steps_back():
    words = np.random.default_rng(0).integers(-(2**63), 2**63, 400)
    moved = words.copy()

    @numba.njit
    def there_and_back(words):
        for lane in range(100):
            next_word(words, lane, 100)
            step_back(words, lane, 100)

    there_and_back(moved)
    assert (moved == words).all()


@pytest.mark.parametrize(
    "matches",
    [
        [
            Match(Learner(0.8, 1)),
            Match(
                Learner(0.6, 0.4, None, 1, 0.3),
                Learner(1, 0.01),
                game=ASYMMETRIC,
                noise=(0.05, 0.8),
            ),
            Match(Learner(0.1, 1e15, foregone=0.3), game="R=0.3,S=0.1,T=0.2,P=0.2", noise=0.2),
        ],
        [Match(Logit(), WrittenOut(beta=2), noise=0.01)],
    ],
    ids=["learners", "rules"],
)
def test_screening_changes_no_count(matches, monkeypatch):
    """Of these rounds, over 100 are in doubt, and about 10 would go wrong without the margin."""

    def results():
        run = {"rounds": 20_000, "replicates": 70, "seed": 5, "trajectory": 4}
        return [ipdsim.simulate(match, **run).trajectory for match in matches]

    def unscreened(player, sitting):
        family = factory.family_of(player, sitting)
        assert family.lead
        return family._replace(lead=None)

    quick = results()
    monkeypatch.setattr(starts, "family_of", unscreened)
    for ours, exact in zip(quick, results(), strict=True):
        assert (ours.counts == exact.counts).all()
        assert (ours.cooperation == exact.cooperation).all()


@pytest.mark.parametrize(
    ("players", "cause"),
    [
        ((Logit(at=37, blip=1e15), WrittenOut()), r"gave \[inf, inf\]"),
        ((Logit(), WrittenOut(at=37, blip=1e-297)), "OverflowError"),
        ((Logit(), WrittenOut(at=37, blip=-1e-297)), r"gave \[0, 0\]"),
    ],
)
def test_a_fault_in_one_screened_round_is_found(players, cause):
    for engine in "compiled", "mesa":
        with pytest.raises(ipdsim.InputError, match=cause):
            ipdsim.simulate(Match(*players), rounds=100, replicates=2, seed=1, engine=engine)
