import numpy as np
import pytest

from analytic.evolution.replicator import path, rest_points


def summary(payoffs, error=0):
    return {
        tuple(point.shares.round(9).tolist()): (point.stability, point.evolutionarily_stable)
        for point in rest_points(np.array(payoffs, float), error)
    }


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_two_kinds(scale):
    stable, unstable = ("stable", True), ("unstable", False)
    hunt, hawks = scale * np.array([[[4, 0], [3, 3]], [[-1, 2], [0, 1]]])
    assert summary(hunt) == {(1, 0): stable, (0, 1): stable, (0.75, 0.25): unstable}
    assert summary(hawks) == {(1, 0): unstable, (0, 1): unstable, (0.5, 0.5): stable}


@pytest.mark.parametrize(("win", "stability"), [(2, "stable"), (1, "neutral"), (0.5, "unstable")])
def test_rock_paper_scissors(win, stability):
    *pure, centre = rest_points(np.array([[0, -1, win], [win, 0, -1], [-1, win, 0]], float))
    assert [point.stability for point in pure] == ["unstable"] * 3
    assert (centre.stability, centre.evolutionarily_stable) == (stability, win > 1)
    assert centre.eigenvalues.real == pytest.approx([(1 - win) / 6] * 2, abs=1e-12)


def test_a_stable_point_need_not_be_evolutionarily_stable():
    """Zeeman's example."""
    found = summary([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]])
    assert found[(round(1 / 3, 9),) * 3] == ("stable", False)
    assert found[1, 0, 0] == ("stable", True)


def test_a_kind_that_resists_each_other_kind_can_fall_to_their_mix():
    assert summary([[1, 1], [1, 0]])[1, 0] == ("stable", True)
    assert summary([[1, 1, 1], [1, 0, 3], [1, 3, 0]])[1, 0, 0] == ("neutral", False)
    assert summary([[1, 1, 1], [1, 0, -3], [1, -3, 0]])[1, 0, 0] == ("stable", True)


def test_a_line_of_rest_points_is_shown_by_a_point_that_resists_invasion():
    points = rest_points(np.array([[3, 0, 3], [5, 1, 1.4], [3, 0.9, 3]]))
    (line,) = (point for point in points if not point.isolated)
    assert (line.shares[1], line.stability) == (0, "neutral")
    assert 0 < line.shares[0] <= 1.6 / 3.6 + 1e-12


def test_a_lead_within_the_payoffs_error_decides_nothing():
    assert summary([[1 + 1e-8, 0], [1, 1]])[1, 0] == ("stable", True)
    assert summary([[1 + 1e-8, 0], [1, 1]], 1e-7)[1, 0] == ("neutral", False)


def test_paths_end_at_stable_points_and_leave_unstable_ones():
    rng = np.random.default_rng(2)
    for _ in range(8):
        payoffs = rng.normal(size=(4, 4))
        payoffs += payoffs.T  # then no path cycles
        points = rest_points(payoffs)
        _, shares, resting = path(payoffs, rng.dirichlet(np.ones(4)))
        (end,) = (point for point in points if abs(point.shares - shares[-1]).max() < 1e-7)
        assert (resting, end.stability, end.evolutionarily_stable) == (True, "stable", True)


def test_a_cycle_that_lingers_ever_longer_is_not_at_rest():
    payoffs = np.array([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], float)
    assert not path(payoffs, np.array([0.5, 0.3, 0.2]))[2]
