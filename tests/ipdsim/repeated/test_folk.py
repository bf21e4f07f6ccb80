"""Payoff sets, and the triggers that sustain a payoff."""

import numpy as np
import pytest

from analytic.repeated import payoff_sets
from ipdsim import Game, InputError, Match, UnsolvableError, simulate, solve
from ipdsim.repeated.equilibrium import equilibrium
from ipdsim.repeated.folk import folk_theorem
from ipdsim.repeated.trigger import trigger

approx = pytest.approx

PD, MILD = "R=3,S=0,T=5,P=1", "R=9,S=1,T=10,P=3"
PENNIES = Game([[1, -1], [-2, 1]], [[-1, 2], [2, 0]])
# Its one stage equilibrium pays (1, 1), and the third action holds the other to 0.
HARSH = Game([[3, 0, -1], [5, 1, 0], [0, 0, -1]])


@pytest.mark.parametrize(
    ("game", "continuation", "vertices"),
    [
        (PD, 0.9, [(1, 1), (13 / 3, 1), (3, 3), (1, 13 / 3)]),
        (PD, 0.5, [(1, 1), (13 / 3, 1), (3, 3), (1, 13 / 3)]),
        (PD, 0.499999, [(1, 1), (4, 1), (1, 4)]),  # only alternation is left
        (PD, 0.2, [(1, 1)]),
        (PD, 0, [(1, 1)]),
        ("R=1,S=-2,T=2,P=0", 0.9, [(0, 0), (4 / 3, 0), (1, 1), (0, 4 / 3)]),
        ("R=1,S=-2,T=2,P=0", 0.5, [(0, 0), (1, 1)]),
        ("R=1,S=-2,T=2,P=0", 0.3, [(0, 0)]),
        (MILD, 0.75, [(3, 3), (9.75, 3), (9, 9), (3, 9.75)]),
        (MILD, 0.2, [(3, 3), (9, 9)]),
        (MILD, 1 / 7, [(3, 3), (9, 9)]),
        (MILD, 0.1, [(3, 3)]),
        (PENNIES, 0.05, []),
        ("R=0,S=0,T=0,P=0", 0.5, [(0, 0)]),
    ],
)
def test_subgame_perfect_sets(game, continuation, vertices):
    assert folk_theorem(game, continuation).equilibrium_payoffs == tuple(vertices)


def test_minmax_and_regions():
    folk = folk_theorem(PD)
    assert folk.feasible == ((0, 5), (1, 1), (5, 0), (3, 3))
    assert folk.equilibrium_payoffs == ((1, 1), (13 / 3, 1), (3, 3), (1, 13 / 3))
    folk = folk_theorem(PENNIES)
    assert (folk.minmax, folk.pure_minmax) == (approx((-1 / 5, 4 / 5)), (1, 2))
    assert folk_theorem(Game([[1, -1], [-1, 1]], [[-1, 1], [1, -1]])).equilibrium_payoffs == (
        (0, 0),
    )


def test_sets_move_with_the_units_of_payoff():
    payoffs = np.random.default_rng(4).normal(size=(2, 3, 3))
    vertices = payoff_sets.subgame_perfect(payoffs, 0.9)
    moved = payoffs * np.reshape([1e9, 1e-7], (2, 1, 1)) + np.reshape([5, 1e-6], (2, 1, 1))
    assert len(vertices) > 2
    assert (payoff_sets.subgame_perfect(moved, 0.9) - [5, 1e-6]) / [1e9, 1e-7] == approx(vertices)


def test_leaps_end_where_single_steps_do(monkeypatch):
    def stepwise(step, points, still):
        while not np.allclose(points, points := step(points), 0, still, equal_nan=True):
            pass
        return points

    games = np.random.default_rng(0).normal(size=(8, 2, 3, 3))
    leaping = [payoff_sets.subgame_perfect(payoffs, 0.98) for payoffs in games]
    monkeypatch.setattr(payoff_sets, "_limit", stepwise)
    for payoffs, vertices in zip(games, leaping, strict=True):
        assert payoff_sets.subgame_perfect(payoffs, 0.98) == approx(vertices, abs=1e-8)


def test_a_set_settles_although_a_nearly_level_edge_magnifies_rounding():
    game = Game([[1, 0, -3], [-1, -3, -1], [-3, -3, -3]], [[0, 1, 0], [2, 0, -3], [-2, -2, -2]])
    (row, column), *others = folk_theorem(game, 0.9999).subgame_perfect
    assert row == -1
    assert -2 < column < -1.998  # within a few rounds' payoffs of the minmax
    assert others[1:] == [(1, 0), approx((-0.9998, 1.9998)), approx((-1, 1.9996))]


def test_grim_is_the_trigger_for_mutual_cooperation():
    found = trigger(PD, (3, 3))
    assert (found.cycle, found.continuation, found.check.subgame_perfect) == (("CC",), 0.5, True)
    assert trigger(PD, "2.5,2.5").continuation == 0.25  # taking turns
    assert trigger(PD, (1, 1)).continuation == 0
    assert not trigger(PD, (3, 3), continuation=0.4).check.nash


@pytest.mark.parametrize(
    ("game", "target", "perfect"),
    [
        (PD, (2.5, 3), True),
        (PD, (2, 2), True),
        (PD, (1.1, 4.2), True),
        (PENNIES, (0, 1), True),  # punished by the mixed stage equilibrium
        (HARSH, (0.5, 2), False),  # below what any stage equilibrium pays
        (Game([[4, 0, 1], [5, 1, 0]], [[3, 4, 0], [0, 1, 0.5]]), (3, 2.5), True),
    ],
)
def test_triggers_reach_the_target_and_need_what_they_say(game, target, perfect):
    found = trigger(game, target)
    assert solve(found.match).payoffs == approx(target)
    assert (found.check.nash, found.check.subgame_perfect) == (True, perfect)
    assert equilibrium(found.match, continuation=(1 + found.continuation) / 2).nash
    assert not equilibrium(found.match, continuation=found.continuation - 1e-6).nash


def test_a_target_that_no_short_cycle_averages_is_approached():
    found = trigger(PD, (np.e, np.pi))
    assert found.payoffs == approx((np.e, np.pi), abs=1e-3)
    run = simulate(found.match, rounds=len(found.cycle), replicates=1, engine="mesa")
    assert found.payoffs == approx(run.payoffs)
    assert found.check.nash


@pytest.mark.parametrize(
    ("target", "error", "words"),
    [
        ((4, 4), InputError, r"feasible, within \(0, 5\), \(1, 1\)"),
        ((0.5, 4), InputError, r"at least its minmax \(1, 1\)"),
        ("3", InputError, "two payoffs"),
        ("3,x", InputError, "finite number"),
        ((1, 3), UnsolvableError, "further inside"),
    ],
)
def test_refused_targets(target, error, words):
    with pytest.raises(error, match=words):
        trigger(PD, target)


def test_the_value_of_a_zero_sum_game_needs_no_trigger():
    with pytest.raises(UnsolvableError, match=r"needs no trigger: 1/2 heads \+ 1/2 tails against"):
        trigger("matching-pennies", (0, 0))


def test_marks_and_presentation():
    match = Match("extort:chi=3", "allc", game=PD)
    folk = folk_theorem(PD, 0.9, target=(3, 3), marks=[match, solve(match)])
    assert np.array([payoffs for _, payoffs in folk.marks]) == approx(
        np.array([[3.576, 2.136], [41 / 11, 21 / 11]])
    )
    labels = [text.get_text() for text in folk.plot().axes[0].get_legend().get_texts()]
    assert {"subgame perfect at 0.9", "extort:chi=3 against allc", "trigger cycle"} <= {*labels}
    assert len(folk.to_frame()) == 12
    assert '"trigger"' in folk.to_json()
    assert "empty" in str(folk_theorem(PENNIES, 0.05))
    with pytest.raises(InputError, match="must be a match in"):
        folk_theorem(MILD, marks=[match])
