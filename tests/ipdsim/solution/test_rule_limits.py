"""Rules that are awkward to solve get the right answer or a refusal, whose advice works."""

import re
from collections import defaultdict
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import ipdsim
from ipdsim.players.steps import first_state, learned, policy
from ipdsim.solution import cooperation_distribution, expected_path, run_moments

TEXTBOOK = "R=3,S=0,T=5,P=1"


class Wide(ipdsim.Rule):
    """Three moving coordinates, and ``padding`` that never move."""

    padding: int = 0

    def start(self, seat):
        return [0.0] * (3 + self.padding)

    def logit(self, state, action):
        return state[min(action, 1)] + action * state[2]

    def learn(self, state, own, other, earnings):
        state[min(own, 1)] += 0.3 * (earnings[own] - state[min(own, 1)])
        state[2] += 0.41 * (other - state[2])


class Urn(ipdsim.Rule):
    """Counts its own actions without bound. Each keeps the chance that it started with."""

    def start(self, seat):
        return [1.0, 3.0]

    def weight(self, state, action):
        return state[action]

    def learn(self, state, own, other, earnings):
        state[own] += 1


class Ruin(ipdsim.Rule):
    """A fair walk on 0 to 4 from 1, by the other's coin. Its five numbers say where it is."""

    def start(self, seat):
        return [0, 1, 0, 0, 0]

    def weight(self, state, action):
        return state[4] if action == 0 else 1 - state[4]

    def learn(self, state, own, other, earnings):
        place = state.index(1)
        if 0 < place < 4:
            state[place], state[place + 1 - 2 * other] = 0, 1


class Convert(ipdsim.Rule):
    """Cooperates for ever once the other has done so some 17 times in a row."""

    def start(self, seat):
        return [0.0]

    def weight(self, state, action):
        return 1.0 if state[0] == 1 and action == 0 else float(state[0] < 1)

    def learn(self, state, own, other, earnings):
        if state[0] < 1:
            state[0] += 0.3 * (0.99 * (other == 0) - state[0])
        if state[0] > 0.9877:
            state[0] = 1.0


class Threshold(ipdsim.Rule):
    rate: float

    def start(self, seat):
        return [0.1]

    def weight(self, state, action):
        chance = 0.9 if state[0] > 0 else 0.2
        return chance if action == 0 else 1 - chance

    def learn(self, state, own, other, earnings):
        state[0] += self.rate * ((1 - 2 * own) * (earnings[own] - 2.1) - state[0])


class Drifter(ipdsim.Rule):
    """Its second weight turns negative in round 52."""

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return state[0] if action == 0 else 1.005 - state[0]

    def learn(self, state, own, other, earnings):
        state[0] += 0.01


def histories(match, rounds):
    """Each sequence of outcomes with its chance, by playing every one."""
    game, paths = match.game, {}
    paths[()] = 1.0, [first_state(rule, game, seat) for seat, rule in enumerate(match.seated)]
    for _ in range(rounds):
        earlier, paths = paths, {}
        for path, (chance, states) in earlier.items():
            for x, actions in enumerate(product(*map(range, game.shape))):
                step, after = chance, []
                for seat, rule in enumerate(match.seated):
                    own, other, count = actions[seat], actions[1 - seat], game.shape[seat]
                    chosen, noise = policy(rule, states[seat], count)[own], match.noises[seat]
                    step *= (1 - noise) * chosen + noise * (1 - chosen) / (count - 1)
                    earnings = game.own_payoffs(seat)[:, other]
                    after.append(learned(rule, states[seat], own, other, earnings))
                paths[*path, x] = step, after
    return {path: chance for path, (chance, _) in paths.items()}


def values(solution):
    return np.array(list(solution.frequencies.values()))


def test_a_short_match_is_exact_whatever_the_state():
    game = ipdsim.Game([[3, 0, 1], [5, 1, 2]], [[3, 5, 0], [0, 1, 4]])
    match = ipdsim.Match(Wide(), Wide(padding=2), game=game, noise=(0.02, 0.1))
    paths = histories(match, 4)
    chances = np.array(list(paths.values()))
    shares = np.array([np.bincount(path[1:], minlength=6) / 3 for path in paths])
    moments = run_moments(match, ipdsim.Horizon(rounds=3, burn_in=1))
    np.testing.assert_allclose(moments.mean, chances @ shares, atol=1e-12)
    np.testing.assert_allclose(moments.variance, chances @ (shares - moments.mean) ** 2, atol=1e-12)
    pairs = defaultdict(float)
    for path, chance in paths.items():
        pairs[path[2:]] += chance
    found = ipdsim.solve(match, rounds=1, burn_in=2, order=2)
    np.testing.assert_allclose(values(found), [pairs[key] for key in sorted(pairs)], atol=1e-12)
    assert found.solved_by == "enumeration"


def test_polynomials_agree_with_enumeration_round_by_round():
    match = ipdsim.Match("bush-mosteller:rate=0.4,aspiration=2", noise=(0.01, 0.2), game=TEXTBOOK)
    paths = histories(match, 4)
    fourth = np.bincount([path[3] for path in paths], list(paths.values()))
    np.testing.assert_allclose(expected_path(match, [4, 500], running=False)[0], fourth, atol=1e-4)


def test_the_advice_of_a_refusal_works():
    match = ipdsim.Match(Wide(padding=900), game=TEXTBOOK)
    with pytest.raises(ipdsim.UnsolvableError, match="wide has 3 moving coordinates") as refusal:
        ipdsim.solve(match, rounds=1000)
    rounds = int(re.search(r"up to (\d+)", str(refusal.value))[1])
    padded = ipdsim.solve(match, rounds=rounds)
    plain = ipdsim.solve(ipdsim.Match(Wide(), game=TEXTBOOK), rounds=rounds)
    np.testing.assert_allclose(values(padded), values(plain), atol=1e-12)


def test_a_counter_has_horizons_and_no_long_run():
    match = ipdsim.Match(Urn(), "random")
    with pytest.raises(ipdsim.UnsolvableError, match=r"state\[0\] of urn is still growing"):
        ipdsim.solve(match)
    solution = ipdsim.solve(match, rounds=60)
    assert np.abs(values(solution) - [1 / 8, 1 / 8, 3 / 8, 3 / 8]).max() <= solution.error < 1e-6


def test_finitely_many_states_are_exact_in_the_long_run():
    solution = ipdsim.solve(ipdsim.Match(Ruin(), "random"))
    assert solution.solved_by == "enumeration"
    np.testing.assert_allclose(values(solution), [1 / 8, 1 / 8, 3 / 8, 3 / 8], atol=1e-12)
    assert [state.first_reached for state in solution.lock_in] == pytest.approx([0.75, 0.25])
    assert {state.dwell for state in solution.lock_in} == {"for ever"}


@pytest.mark.parametrize(
    ("match", "truth", "trust"),
    [
        (ipdsim.Match(Threshold(rate=0.3), Threshold(rate=0.4), game=TEXTBOOK), 0.4728, 4e-4),
        (ipdsim.Match(Convert(), "random"), 0.5, 0),
    ],
    ids=["a jump in the policy", "a trap that play takes an age to find"],
)
def test_a_jump_is_never_quietly_wrong(match, truth, trust):
    """Either may be refused, and with so loose a tolerance the first is answered."""
    solution = None
    with suppress(ipdsim.UnsolvableError):
        solution = ipdsim.solve(match, tolerance=0.05)
    assert solution or not trust
    assert solution is None or abs(solution.frequencies["CC"] - truth) <= solution.error + trust


def test_a_rule_need_only_be_defined_in_the_rounds_that_are_played():
    match = ipdsim.Match(Drifter(), "allc")
    mean = (0.5 + 0.01 * np.arange(40)).mean() / 1.005
    assert ipdsim.solve(match, rounds=40).frequencies["CC"] == pytest.approx(mean, abs=1e-8)
    with pytest.raises(ipdsim.InputError, match=r"line \d+: Drifter.weight gave"):
        ipdsim.solve(match)


def test_the_picture_of_chances_has_the_right_means():
    match = ipdsim.Match("bush-mosteller:rate=0.3,aspiration=2", noise=(0.05, 0.2), game=TEXTBOOK)
    histogram, centres = cooperation_distribution(match, 20), (np.arange(20) + 0.5) / 20
    joint = values(ipdsim.solve(match)).reshape(2, 2)
    for seat, noise in enumerate(match.noises):
        chosen = (joint.sum(axis=1 - seat)[0] - noise) / (1 - 2 * noise)
        assert histogram.sum(axis=1 - seat) @ centres == pytest.approx(chosen, abs=0.01)
