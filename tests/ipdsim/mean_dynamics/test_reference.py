"""Known values, and rest points against enumerations that share no code with the product."""

import json
import math

import nashpy
import numpy as np
import pytest
from scipy.optimize import brentq, fsolve
from scipy.special import expit, softmax

import ipdsim
from analytic.dynamics import logit
from ipdsim import Game, Match, dynamics

STAG = "R=4,S=0,T=3,P=2"


def logit_player(precision):
    return ipdsim.Learner(0.5, precision, foregone=1)


@pytest.mark.parametrize(
    ("match", "points"),
    [
        (Match("learner:alpha=0.8,beta=1"), {0.0191154491: 0.8}),
        (
            Match(logit_player(5), game=STAG),
            {2.1e-9: 0.50034, 0.5395014335: 1.96255, 0.9850923948: 0.55569},
        ),
        (
            Match("learner:alpha=0.8,beta=0.5", "learner:alpha=0.7,beta=1", game="pd", noise=0.01),
            {
                0.005582707: 0.91675,
                0.5133388841: 1.59836,
                0.6414030096: 1.87894,
                0.6585071745: 1.47515,
                0.9757525556: 0.81017,
            },
        ),
    ],
)
def test_rest_points(match, points):
    result = dynamics(match)
    found = result.rest_points
    assert [point.frequencies["CC"] for point in found] == pytest.approx(list(points), abs=1e-10)
    assert [point.radius for point in found] == pytest.approx(list(points.values()), abs=6e-6)
    assert [point.stable for point in found] == [radius < 1 for radius in points.values()]
    assert result.complete
    assert not result.notes


def test_the_command_sets_the_truth_beside_it(cli):
    data = json.loads(cli("dynamics learner:alpha=0.8,beta=1 --json").out)
    assert data["attractor"] == "rest"
    assert data["lyapunov"] == pytest.approx(math.log(data["rest_points"][0]["radius"]))
    assert data["frequencies"] == data["rest_points"][0]["frequencies"]
    assert data["exact"]["frequencies"]["CC"] == pytest.approx(0.111, abs=5e-4)
    assert "0.019115         0.110953" in cli("dynamics learner:alpha=0.8,beta=1").out


def test_bush_mosteller():
    result = dynamics(Match("bush-mosteller:rate=0.5,aspiration=2", game="R=3,S=0,T=4,P=1"))
    inner, corner = result.rest_points
    assert [chances[0] for chances in inner.chances] == pytest.approx([(3**0.5 - 1) / 2] * 2)
    assert (inner.stable, inner.reached, len(inner.eigenvalues)) == (True, True, 2)
    assert corner.frequencies["CC"] == pytest.approx(1)


def test_the_noisy_process_tends_to_the_rest_point_as_steps_shrink():
    gaps = []
    for alpha in (0.9, 0.99):
        result = dynamics(Match(ipdsim.Learner(alpha, (1 - alpha) / alpha, foregone=1), game="pd"))
        assert result.rest_points[0].chances[0][0] == pytest.approx(0.2267506448, abs=1e-10)
        gaps.append(result.exact.frequencies["CC"] + result.exact.frequencies["CD"] - 0.2267506448)
    assert gaps[0] / gaps[1] == pytest.approx(10, rel=0.1)


def pennies(gain, initial=1):
    player = ipdsim.Learner(0.98, gain / 0.98, foregone=1, initial=initial)
    return dynamics(Match(player, game="matching-pennies"))


def test_matching_pennies():
    result = pennies(0.1)
    assert sorted(result.rest_points[0].eigenvalues, key=np.imag) == pytest.approx(
        [0.98 - 0.1j, 0.98 + 0.1j]
    )
    assert (result.attractor, result.lyapunov) == ("rest", pytest.approx(-0.01502346, abs=1e-8))
    assert pennies(0.198997).rest_points[0].stable
    assert not pennies(0.198998).rest_points[0].stable
    assert pennies(0.198997).attractor == "undecided"
    assert (pennies(0.3).attractor, pennies(0.3).lyapunov) == ("cycle", pytest.approx(0, abs=1e-7))


def test_an_opening_on_an_unstable_point_is_also_nudged():
    result = pennies(0.3, initial=0)
    assert (result.attractor, result.nudged.attractor) == ("rest", "cycle")
    assert "unstable" in str(result)


def equilibria_of_two_actions(game, precision):
    """The row's chance of its first action, by sign changes of one equation in its logit."""
    (row, column), leads = game.payoffs, np.array([1, -1])

    def gap(logit):
        p = np.stack([expit(logit), expit(-logit)], axis=-1)
        return precision * softmax(precision * p @ column, axis=-1) @ (leads @ row) - logit

    grid = np.linspace(-1, 1.0001, 200_001) * (precision * abs(leads @ row).max() + 1)
    changes = np.flatnonzero(np.diff(gap(grid) > 0))
    return [expit(brentq(gap, grid[i], grid[i + 1], xtol=1e-14)) for i in changes]


def first_chances(game, precision):
    points = dynamics(Match(logit_player(precision), game=game), rounds=10).rest_points
    return sorted(point.chances[0][0] for point in points)


@pytest.fixture(params=["enclosed", "searched"])
def either_way(request, monkeypatch):
    """The search alone is what every rule but the learner relies on."""
    if request.param == "searched":
        monkeypatch.setattr(logit, "MOST_UNKNOWNS", 0)


@pytest.mark.parametrize(("precision", "count"), [(3.112973, 1), (3.112975, 3), (60, 3)])
def test_equilibria_beside_the_fold(precision, count, either_way):
    game = ipdsim.parse_game(STAG)
    expected = equilibria_of_two_actions(game, precision)
    assert len(expected) == count
    assert first_chances(game, precision) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("precision", "count"), [(1.9999, 1), (2, 1), (2.0001, 3)])
def test_equilibria_beside_a_pitchfork(precision, count, either_way):
    assert len(first_chances(Game(np.eye(2)), precision)) == count


def test_equilibria_of_random_games_with_two_rows(either_way):
    random = np.random.default_rng(0)
    for columns in (2, 2, 2, 3, 5):
        row = random.normal(size=(2, columns)) + 2 * np.eye(2, columns)
        game, precision = Game(row, row + random.normal(size=row.shape)), random.uniform(1, 12)
        expected = equilibria_of_two_actions(game, precision)
        assert first_chances(game, precision) == pytest.approx(expected, abs=1e-8)


def test_equilibria_of_a_game_with_three_actions(either_way):
    row = np.diag([1.0, 1.3, 0.9]) + 0.1 * np.random.default_rng(1).normal(size=(3, 3))

    def gap(logits):
        payoffs = 7 * row @ softmax(7 * row @ softmax([0, *logits]))
        return payoffs[1:] - payoffs[0] - logits

    tries = (
        fsolve(gap, start, full_output=True)[0] for start in np.mgrid[-8:8, -8:8].T.reshape(-1, 2)
    )
    roots = {tuple(root.round(5)): root for root in tries if abs(gap(root)).max() < 1e-9}
    expected = sorted(softmax([0, *root])[0] for root in roots.values())
    assert len(expected) == 7
    assert first_chances(Game(row), 7) == pytest.approx(expected, abs=1e-7)


def test_at_high_precision_they_are_the_nash_equilibria():
    random = np.random.default_rng(2)
    row = random.normal(size=(6, 6)) + 2 * np.eye(6)
    column = row + 0.5 * random.normal(size=(6, 6))
    expected = [np.concatenate(pair) for pair in nashpy.Game(row, column).vertex_enumeration()]
    result = dynamics(Match(logit_player(2000), game=Game(row, column)), rounds=10)
    found = np.array([np.concatenate(point.chances) for point in result.rest_points])
    assert len(found) == len(expected) > 4
    assert max(abs(found - one).max(axis=1).min() for one in expected) < 0.02
    assert "may be incomplete" in result.notes[0]


def test_a_slow_exact_answer_is_left_to_solve(monkeypatch):
    monkeypatch.setattr("ipdsim.mean_dynamics.result.RULE_WORK", 100)
    match = ipdsim.Match("bush-mosteller:rate=0.31,aspiration=2", game="pd", noise=0.02)
    assert "Use solve" in ipdsim.dynamics(match).to_dict()["exact_reason"]
    monkeypatch.undo()
    assert ipdsim.dynamics(match).exact.error < 1e-6


def test_no_rest_point_is_said_to_be_missing_where_orbits_escape():
    result = ipdsim.dynamics(ipdsim.Match("learner:alpha=1,beta=0.1,foregone=1", game="chicken"))
    assert (len(result.rest_points), result.nudged.attractor) == (1, "unbounded")
    assert "probably" not in " ".join(result.notes)
