"""Exact values against known answers, plain value iteration and brute force."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from analytic.stage import equilibria
from ipdsim import InputError, UnsolvableError
from ipdsim.stochastic import CycleError, StochasticGame, evaluate, load, solve

DILEMMA = "R=3,S=0,T=5,P=1"


def dense(game):
    return game.transitions.toarray().reshape(*game.shape, -1)


def dense_values(game, row, column):
    moves = np.einsum("si,sj,sijt->st", row, column, dense(game))
    rewards = np.einsum("si,sj,psij->sp", row, column, game.rewards)
    return np.linalg.solve(np.eye(len(moves)) - game.discount * moves, rewards).T


def stage_value(table):
    shift = 1 - table.min()
    return -1 / linprog(-np.ones(table.shape[1]), table + shift, np.ones(len(table))).fun - shift


def test_soccer():
    solution = solve("soccer")
    assert len(solution.game.states) == 760
    assert solution.error < 1e-10
    assert solution.start_values == pytest.approx((0, 0), abs=1e-10)
    assert solution.value("A1,3* B2,1")[0] == pytest.approx(0.218484, abs=1e-6)
    assert solution.value("A1,1* B1,0")[0] == pytest.approx(0.315219, abs=1e-6)
    mixed = {"N": 0, "S": 0.5, "E": 0, "W": 0, "stand": 0.5}
    assert solution.policy("A1,1* B1,0")[0] == pytest.approx(mixed, abs=1e-9)


def test_stalemates_do_not_slow_a_discount_near_one():
    solution = solve("soccer", discount=0.9999)
    assert solution.sweeps < 500  # plain iteration needs tens of thousands
    assert evaluate(solution.game, *solution.policies).largest_gain < 1e-8


@pytest.mark.parametrize("discount", [0, 0.5, 0.9, 0.999, 0.999999])
def test_big_match(discount):
    solution = solve("big-match", discount=discount)
    value = 1 / (2 * (1 - discount))
    assert abs(solution.start_values[0] - value) <= solution.error < 1e-8 * value
    bottom = solution.policy("play")[0]["bottom"]
    assert bottom == pytest.approx((1 - discount) / (2 - discount), rel=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_shapley_values_are_the_values_of_their_own_stage_games(random_game, seed):
    game = random_game(seed, (6, 4, 3), 0.95, whole=seed % 2, terminal=seed > 3)
    solution = solve(game)
    tables = game.rewards[0] + game.discount * dense(game) @ solution.values[0]
    for table, rows, columns, value in zip(tables, *game.legal, solution.values[0], strict=True):
        expected = stage_value(table[np.ix_(rows, columns)]) if rows.any() else 0
        assert value == pytest.approx(expected, abs=1e-9)
    assert evaluate(game, *solution.policies).largest_gain <= 2 * solution.error < 1e-9


@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_values_follow_the_scale_and_the_sum_of_the_rewards(random_game, scale):
    game = random_game(1)
    rewards = scale * game.rewards[0], scale * (3 - game.rewards[0])
    scaled = StochasticGame(*rewards, transitions=game.transitions, legal=game.legal, discount=0.7)
    values, solution = solve(game).values[0], solve(scaled)
    assert solution.method == "shapley"
    assert solution.values == pytest.approx(
        scale * np.array([values, 10 - values]), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("seed", range(4))
def test_best_replies_are_the_best_of_all_pure_policies(random_game, seed):
    game = random_game(seed, zero_sum=False, terminal=seed % 2)
    found = evaluate(game, "random", "random")
    assert found.values == pytest.approx(dense_values(game, *found.policies))

    def worth(seat, policy):
        pair = (found.policies[0], policy) if seat else (policy, found.policies[1])
        return dense_values(game, *pair)[seat]

    for seat, legal in enumerate(game.legal):
        pure = product(*(np.diag(1.0 * row)[row] if row.any() else [0.0 * row] for row in legal))
        best = np.max([worth(seat, np.array(policy)) for policy in pure], axis=0)
        assert found.best_values[seat] == pytest.approx(best)
        assert worth(seat, found.best_replies[seat]) == pytest.approx(best)


@pytest.mark.parametrize("discount", [0.5, 0.9999])
def test_sparse_evaluation_equals_dense(random_game, discount):
    mixing = random_game(1, (300, 2, 2), discount, zero_sum=False)
    ring = np.roll(np.eye(900), 1, axis=1)[:, None, None]
    slow = StochasticGame(np.eye(900)[0, :, None, None], transitions=ring, discount=discount)
    for game in (mixing, slow):
        found = evaluate(game, "random", "random")
        assert found.values == pytest.approx(dense_values(game, *found.policies), 1e-9, 1e-12)


@pytest.mark.parametrize(
    ("name", "selection", "values"),
    [
        ("grid-1", "welfare", (97.0299, 97.0299)),
        ("grid-1", "first", (97.0299, 97.0299)),
        ("grid-2", "row", (98.01, 49.005)),
        ("grid-2", "column", (49.005, 98.01)),
    ],
)
def test_grid_games(name, selection, values):
    solution = solve(name, selection=selection)
    assert solution.start_values == pytest.approx(values, abs=1e-9)
    assert evaluate(name, *solution.policies).largest_gain < 1e-9


def test_the_mixed_equilibrium_of_the_second_grid_game():
    solution = solve("grid-2")
    game, start = solution.game, solution.game.number("0,2")
    rows, columns = (legal[start] for legal in game.legal)
    values, policies = solution.values.copy(), [policy.copy() for policy in solution.policies]
    values[:, start] = 0
    for _ in range(60):  # a collision leads back to the start, whose value is being sought
        tables = game.rewards[:, start] + 0.99 * np.einsum(
            "ijt,pt->pij", dense(game)[start], values
        )
        mixed = equilibria(*tables[:, rows][:, :, columns]).extreme[-1]
        policies[0][start, rows], policies[1][start, columns], values[:, start] = mixed
    found = evaluate(game, *policies)
    assert found.start_values == pytest.approx((49.369043, 49.369043), abs=1e-6)
    assert found.largest_gain < 1e-9


def test_nosde_cycles_although_it_has_an_equilibrium():
    with pytest.raises(CycleError, match="cycled with a period of 5 sweeps"):
        solve("nosde")
    row, column = {"1": {"keep": "1/3", "send": "2/3"}}, {"2": {"keep": "7/12", "send": "5/12"}}
    found = evaluate("nosde", row, column)
    assert found.values == pytest.approx(np.array([[4, 16 / 3], [16 / 3, 4]]))
    assert found.largest_gain < 1e-12
    for first, second in product(("keep", "send"), repeat=2):
        assert evaluate("nosde", {"1": first}, {"2": second}).largest_gain > 0.1


def test_nash_iteration_gives_an_equilibrium_or_cycles(random_game):
    solved = 0
    for seed in range(12):
        game = random_game(seed, discount=0.6, zero_sum=False, whole=seed % 2)
        try:
            solution = solve(game)
        except CycleError:
            continue
        solved += 1
        assert solution.values == pytest.approx(dense_values(game, *solution.policies))
        tables = game.rewards + 0.6 * np.einsum("sijt,pt->psij", dense(game), solution.values)
        row = np.einsum("sij,sj->si", tables[0], solution.policies[1])
        column = np.einsum("sij,si->sj", tables[1], solution.policies[0])
        for earned, legal, values in zip((row, column), game.legal, solution.values, strict=True):
            assert (earned - values[:, None])[legal].max() < 1e-8
    assert solved >= 8


def test_strategies_in_the_repeated_dilemma():
    game = load(DILEMMA, discount=0.9)
    tit_for_tat = {"start": "C", "CC": "C", "CD": "D", "DC": "C", "DD": "D"}
    found = evaluate(game, tit_for_tat, dict.fromkeys(game.states, "D"))
    assert found.start_values == pytest.approx((9, 14))
    assert found.gains == pytest.approx((1, 16))
    grim = dict.fromkeys(game.states, "D") | {"start": "C", "CC": "C"}
    assert evaluate(game, grim, grim, discount=0.51).largest_gain < 1e-12
    assert evaluate(game, grim, grim, discount=0.49).exploitability > 0.1


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"1": "wait"}, "plays 'wait' in state '1', where it is not legal"),
        ({"1": {"keep": 0.5}}, r"in state '1' must be chances that add up to 1, got \[0.5, 0.0\]"),
        ({}, "in state '1' must be chances"),
        ({"3": "keep"}, "there is no state '3'"),
        ({"1": "sent"}, "Did you mean 'send'"),
        (np.ones((2, 2)), r"must have the shape \(2, 3\)"),
        (np.full((2, 3), np.nan), "not legal"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(InputError, match=message):
        evaluate("nosde", policy, "random")


def test_a_discount_beyond_the_precision_is_refused():
    with pytest.raises(UnsolvableError, match="Lower the discount"):
        solve("big-match", discount=1 - 1e-10)


def test_a_fair_game_shows_no_rounding_for_its_value():
    assert "row 0.000000, column 0.000000" in str(solve("rock-paper-scissors", discount=0))


@pytest.mark.parametrize("states", [3, 300])  # solved directly, and by iteration
def test_a_state_that_play_avoids_hides_no_gain(states):
    """Defecting gains 2 a round, and a third action leads to a state that costs 1e15 a round."""
    stage = np.array([[3, 0, 0], [5, 1, 0], [0, 0, 0]], float)
    rewards = np.tile(stage, (states, 1, 1))
    rewards[-1] = -1e15
    following = np.zeros((states, 3, 3), int) + (np.arange(states)[:, None, None] + 1) % (
        states - 1
    )
    following[:, 2] = following[:, :, 2] = following[-1] = states - 1
    game = StochasticGame(
        rewards, rewards.transpose(0, 2, 1), transitions=np.eye(states)[following], discount=0.9
    )
    cooperate = np.tile([1.0, 0, 0], (states, 1))
    found = evaluate(game, cooperate, cooperate)
    assert found.start_values == pytest.approx((30, 30), abs=1e-9)
    assert found.gains == pytest.approx((20, 20), abs=1e-9)
    assert "Exploitability: 40.000000" in str(found)
    assert solve(game).start_values == pytest.approx((10, 10), abs=1e-7)
