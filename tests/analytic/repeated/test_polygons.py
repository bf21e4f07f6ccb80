"""Convex sets, down to segments and points."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from analytic.repeated.polygons import above, distance, hull, simplified

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def test_the_hull_is_qhulls():
    points = np.random.default_rng(0).normal(size=(50, 2))
    theirs = points[ConvexHull(points).vertices]
    assert np.array_equal(hull(points), np.roll(theirs, -theirs[:, 0].argmin(), axis=0))


@pytest.mark.parametrize(
    ("corner", "part"),
    [
        ((-1, -1), SQUARE.tolist()),
        ((0.5, 0.25), [[0.5, 0.25], [1, 0.25], [1, 1], [0.5, 1]]),
        ((1, 0.5), [[1, 0.5], [1, 1]]),
        ((1, 1), [[1, 1]]),
        ((1.5, 0), []),
    ],
)
def test_the_part_above_a_corner(corner, part):
    assert above(SQUARE, np.array(corner, float)).tolist() == part


def test_a_sliver_is_a_segment():
    sliver = hull(np.array([[0, 0], [0.5, 0.5 + 1e-12], [1, 1], [1 + 1e-12, 1]]))
    assert simplified(sliver, 1e-9) == pytest.approx(SQUARE[[0, 2]])


def test_distances():
    assert [distance(SQUARE, np.array(point)) for point in ([0.5, 0.5], [4, 5])] == [0, 5]
    assert distance(SQUARE[:1], np.array([3, 4])) == 5
