import numpy as np

from analytic.rules.hull import Hull


def states(count=200):
    """A constant, a chance, 1 less the chance, a free coordinate, and a mix of the two."""
    p, q = np.random.default_rng(0).random((2, count))
    return np.column_stack([np.full(count, 1e9), p, 1 - p, 1e-6 * q, 3 * p - 7 * q + 2])


def test_constants_and_affine_functions_add_no_dimension():
    hull = Hull.of(states())
    assert hull.dimension == 2
    np.testing.assert_allclose(hull.states(hull.coordinates(states(9))), states(9), rtol=1e-9)


def test_a_state_off_the_plane_is_told():
    hull, other = Hull.of(states()), states(3)
    assert hull.holds(other)
    other[1, 2] += 1e-5
    assert not hull.holds(other)


def test_a_curve_counts_both_of_its_coordinates():
    line = np.linspace(0, 1, 50)
    assert Hull.of(np.column_stack([line, line**2])).dimension == 2


def test_states_that_never_move_have_no_dimension():
    assert Hull.of(np.ones((5, 3))).dimension == 0
    assert Hull.of(np.zeros((1, 0))).dimension == 0
