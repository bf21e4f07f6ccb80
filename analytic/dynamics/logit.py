"""Every rest point of two learners whose logits rest at a bilinear function of the chances.

The unknowns u are the logits of both players less that of each one's first action, and the
equations are u_a = sum over i, j of tables[a, i, j] p_i q_j. Logit quantal response equilibria are
of this form. The box that holds all solutions is cut up until each part either has none, or has
exactly one by Krawczyk's test. Bounds are widened for rounding, but not rounded outwards.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logsumexp

from analytic.core.arrays import Floats
from analytic.dynamics.maps import Side

WORK = 6e5  # boxes times the size of the tables: about half a second
MOST_UNKNOWNS = 8
PADDING = 1e-12  # of the largest entry of the tables

Range = tuple[Floats, Floats]  # centres and radii


def enclose(tables: Floats, sides: Sequence[Side]) -> tuple[Floats, bool]:
    """[start, unknown] for Newton's method, and whether they stand for all solutions."""
    size = len(tables)
    if size > MOST_UNKNOWNS:
        return np.zeros((0, size)), False
    padding = PADDING * abs(tables).max(initial=1)
    low, high = tables.min(axis=(1, 2))[None] - padding, tables.max(axis=(1, 2))[None] + padding
    found, work = [np.zeros((0, size))], 0.0
    while len(low) and (work := work + len(low) * tables.size + 2000) < WORK:
        centre, radius = (low + high) / 2, (high - low) * 0.55 + 100 * padding
        (least, most), (slopes, spreads) = _ranges(tables, sides, centre, radius)
        (value, _), (jacobian, _) = _ranges(tables, sides, centre, 0 * radius)
        inverse = np.asarray(np.linalg.inv(np.eye(size) * (1 + 1e-13) - jacobian), float)
        newton = centre + _times(inverse, value - centre)
        slack = abs(np.eye(size) - inverse @ (np.eye(size) - slopes)) + abs(inverse) @ spreads
        reach = _times(slack, radius) + padding / 100 * abs(inverse).sum(axis=2)
        single = (abs(newton - centre) + reach < radius).all(axis=1) & (reach < radius / 2).all(1)
        found.append(newton[single])
        before = high - low
        low = np.maximum.reduce([low, least - padding, newton - reach])
        high = np.minimum.reduce([high, most + padding, newton + reach])
        # Cut across the unknown that blurs the others most, unless the box is shrinking anyway.
        blur = (high - low) * (abs(slopes) + spreads + 1e-3).sum(axis=1)
        shrinks = ((high - low) * blur).sum(axis=1) < (before * blur).sum(axis=1) / 2
        alive = ~single & (low <= high).all(axis=1)
        whole, cut = alive & shrinks, alive & ~shrinks
        across = blur[cut].argmax(axis=1)[:, None] == np.arange(size)
        middle = (low[cut] + high[cut]) / 2
        low, high = (
            np.vstack([low[whole], low[cut], np.where(across, middle, low[cut])]),
            np.vstack([high[whole], np.where(across, middle, high[cut]), high[cut]]),
        )
    left = ((low + high) / 2)[:: len(low) // 200 + 1]
    return np.vstack([*found, left]), not len(low)


def _by_seat(unknowns: Floats, sides: Sequence[Side]) -> list[Floats]:
    parts = np.split(unknowns, [sides[0].actions - 1], axis=1)
    return [np.hstack([np.zeros((len(part), 1)), part]) for part in parts]


def _ranges(
    tables: Floats, sides: Sequence[Side], centre: Floats, radius: Floats
) -> tuple[tuple[Floats, Floats], Range]:
    """Over each box: the least and greatest right-hand sides, and the range of their Jacobian."""
    chosen = list(map(_softmax, _by_seat(centre, sides), _by_seat(radius, sides)))
    played = [
        (side.carried_out(middle), abs(1 - side.noise - side.slip) * spread)
        for side, (middle, spread) in zip(sides, chosen, strict=True)
    ]
    slopes, spreads = [], []
    for seat, side in enumerate(sides):
        own = tables.transpose(0, 2, 1) if seat else tables  # [unknown, own, other]
        leads = own[:, :, None] - own[:, None]  # of one own action over another
        lead, blur = _mean(_mean((leads[None], 0 * leads[None]), played[1 - seat]), chosen[seat])
        chance, doubt = (part[:, None] for part in chosen[seat])
        keep = 1 - side.noise - side.slip
        slopes.append(keep * (chance * lead)[..., 1:])
        spreads.append(abs(keep) * (chance * blur + doubt * (abs(lead) + blur))[..., 1:])
    mean = _tight_mean if radius.any() else _mean
    value, blur = mean(mean((tables[None], 0 * tables[None]), played[1]), played[0])
    return (value - blur, value + blur), (np.concatenate(slopes, 2), np.concatenate(spreads, 2))


def _softmax(centre: Floats, radius: Floats) -> Range:
    apart = np.where(np.eye(centre.shape[1]), -np.inf, 0)
    low, high = (
        expit(centre + sign * radius - logsumexp((centre - sign * radius)[:, None] + apart, axis=2))
        for sign in (-1, 1)
    )
    return (low + high) / 2, (high - low) / 2


def _mean(values: Range, chances: Range) -> Range:
    """A range for the mean over the last axis, under chances that add up to 1."""
    middle, spread = chances
    shape = len(middle), *[1] * (values[0].ndim - 2), -1

    def dot(terms: Floats, weights: Floats) -> Floats:
        return np.asarray(np.einsum("...i,...i->...", terms, weights.reshape(shape)))

    level = dot(values[0], middle / middle.sum(axis=1, keepdims=True))
    return level, dot(abs(values[0] - level[..., None]), spread) + dot(values[1], middle + spread)


def _tight_mean(values: Range, chances: Range) -> Range:
    """The least such range."""
    shape = len(chances[0]), *[1] * (values[0].ndim - 2), -1
    middle, spread = (part.reshape(shape) for part in chances)
    ends = []
    for sign in (-1, 1):
        # For any level c, the mean is c + sum of p (v - c). The best c is one of the values.
        ceilings = sign * values[0] + values[1]
        bound = np.inf
        for level in np.moveaxis(ceilings, -1, 0):
            gaps = ceilings - level[..., None]
            bound = np.minimum(bound, level + (middle * gaps + spread * abs(gaps)).sum(axis=-1))
        ends.append(sign * bound)
    return np.asarray((ends[0] + ends[1]) / 2), np.asarray(abs(ends[1] - ends[0]) / 2)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
