"""Convex sets in the plane, as ``vertices[vertex, coordinate]``.

Vertices run anticlockwise from the leftmost (and then lowest). A set may have two, one or none.
"""

import numpy as np

from analytic.core.arrays import Floats

ON_LINE = 1e-13  # for coordinates of order 1: a few hundred roundings


def hull(points: Floats) -> Floats:
    """The convex hull, by Andrew's monotone chain. Qhull refuses segments and points."""
    ordered = sorted(set(map(tuple, points.tolist())))
    ring: list[tuple[float, ...]] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[tuple[float, ...]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        ring += chain[:-1]
    return np.reshape(ring or ordered, (-1, 2))


def simplified(vertices: Floats, tolerance: float) -> Floats:
    """Without the vertices that lie within ``tolerance`` of the edge between their neighbours."""
    while len(vertices) > 1:
        gaps = _distances(vertices, np.roll(vertices, 1, axis=0), np.roll(vertices, -1, axis=0))
        if gaps.min() > tolerance:
            leftmost = vertices[:, 0] <= vertices[:, 0].min() + tolerance
            return np.roll(vertices, -np.where(leftmost, vertices[:, 1], np.inf).argmin(), axis=0)
        vertices = np.delete(vertices, gaps.argmin(), axis=0)
    return vertices


def distance(vertices: Floats, point: Floats) -> float:
    """From a point to a set that is not empty: 0 inside it."""
    following = np.roll(vertices, -1, axis=0)
    edges, offsets = following - vertices, point - vertices
    if len(vertices) > 2 and (edges[:, 0] * offsets[:, 1] > edges[:, 1] * offsets[:, 0]).all():
        return 0.0
    return float(_distances(point, vertices, following).min())


def corner_cuts(vertices: Floats, corners: Floats) -> Floats:
    """[corner, 4, coordinate]: the ends of the set's two edges along the quadrant above a corner.

    They are NaN where the set does not meet that side of the quadrant.
    """
    upright = _cuts(vertices, corners)
    level = _cuts(vertices[:, ::-1], corners[:, ::-1])[:, :, ::-1]
    return np.concatenate([upright, level], axis=1)


def above(vertices: Floats, corner: Floats) -> Floats:
    """The part of a set in which both coordinates are at least the corner's."""
    points = np.vstack(
        [vertices[(vertices >= corner).all(axis=1)], *corner_cuts(vertices, corner[None])]
    )
    return hull(points[~np.isnan(points[:, 0])])


def _cuts(vertices: Floats, corners: Floats) -> Floats:
    """[corner, end, coordinate] on the line through each corner with its first coordinate."""
    following = np.roll(np.arange(len(vertices)), -1)
    x, y = vertices[:, 0] - corners[:, :1], vertices[:, 1]
    touches, crosses = abs(x) <= ON_LINE, x * x[:, following] < 0
    run = np.where(crosses, x[:, following] - x, 1)
    # From the nearer end of an edge, so that a far one costs no digits.
    near = abs(x) <= abs(x[:, following])
    offset, height = np.where(near, x, x[:, following]), np.where(near, y, y[following])
    heights = (
        np.where(crosses, height - offset / run * (y[following] - y), np.nan),
        np.where(touches, y, np.nan),
    )
    found = np.concatenate(heights, axis=1)
    low, high = np.fmin.reduce(found, axis=1), np.fmax.reduce(found, axis=1)
    ends = np.empty((len(corners), 2, 2))
    ends[:, :, 0] = corners[:, :1]
    ends[:, 0, 1], ends[:, 1, 1] = np.maximum(low, corners[:, 1]), np.maximum(high, corners[:, 1])
    ends[~(high >= corners[:, 1] - ON_LINE)] = np.nan
    return ends


def _distances(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """From each point to its segment."""
    edges, offsets = ends - starts, points - starts
    lengths = (edges**2).sum(axis=1)
    along = np.clip((edges * offsets).sum(axis=1) / np.where(lengths > 0, lengths, 1), 0, 1)
    return np.asarray(np.hypot(*(offsets - along[:, None] * edges).T))
