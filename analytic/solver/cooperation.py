"""The joint distribution of the two players' chances of cooperating, as a histogram.

On a grid a distribution is a signed quadrature rule: right for smooth functions, but not for the
edges of bins. So it is blurred by about one node, onto a finer grid, before it is counted. For a
rule, each bin gets soft edges, and is fitted by a polynomial.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError
from analytic.learners.transfer import LeadAxis, Transfer
from analytic.markov.chain import Span
from analytic.rules.axes import Axis
from analytic.rules.product import Product
from analytic.solver.pair import Pair

COST = 1e7  # the first rung past this is used
WORK = 5e7  # the same for a rule
SOFTNESS = {1: 0.02, 2: 0.05}  # of a bin's edge, by a rule's dimension: what such a rung resolves
BLUR = 0.75  # nodes: it damps the ripples between neighbours to a sixteenth
FINE_STATES = 2e6


def cooperation_histogram(
    pair: Pair,
    span: Span | None,
    cooperative: tuple[int, int],
    noises: tuple[float, float],
    bins: int,
) -> Floats:
    """[row's bin, column's bin], of the chances of choosing these actions before the noise."""
    pair.frequencies(span)  # refuses what cannot be resolved
    for model in pair.solver.models(span):
        chain = model.chain
        fine = chain.work > WORK if isinstance(chain, Product) else model.cost > COST
        if model.doubt < 1e-3 and (pair.ladder.is_exact or fine or chain.size > 4e4):
            break
    mass = model.occupation(span)
    if isinstance(chain, Product):
        first, second = (
            axis.fitted(partial(_shares, axis, action, noise, bins))
            for axis, action, noise in zip(chain.axes, cooperative, noises, strict=True)
        )
        return _normalised(first.T @ mass.reshape(chain.shape) @ second)
    if isinstance(chain, Transfer):
        chain, mass = _blurred(chain, mass)
    joint = chain.chances.reshape(*pair.ladder.actions, -1)
    carried_out = joint[cooperative[0]].sum(axis=0), joint[:, cooperative[1]].sum(axis=0)
    row, column = (
        _bins(_chosen(*seat), bins)
        for seat in zip(carried_out, pair.ladder.actions, noises, strict=True)
    )
    return _normalised(np.bincount(row * bins + column, mass, bins**2).reshape(bins, bins))


def _chosen(carried_out: Floats, actions: int, noise: float) -> Floats:
    slip = noise / (actions - 1)
    if abs(1 - noise - slip) < 1e-6:
        raise UnsolvableError(f"at noise {noise:g} play shows nothing of the players' choices.")
    return (carried_out - slip) / (1 - noise - slip)


def _bins(chances: Floats, bins: int) -> Indices:
    # Rounded, so that a chance on the edge of a bin is not split between two by its last digit.
    return np.asarray(np.clip((chances * bins).round(9), 0, bins - 1), np.intp)


def _shares(axis: Axis, action: int, noise: float, bins: int, numbers: list[int]) -> Floats:
    """[state, bin]: each state's share in each bin. Polynomials would ring at a sharp edge."""
    from scipy.special import ndtr  # slow to import

    chances = _chosen(
        np.exp(axis.table.log_policies(numbers)[:, action]), axis.table.actions, noise
    )
    if not axis.dimension:
        return np.asarray(np.eye(bins)[_bins(chances, bins)])
    below = ndtr((np.arange(1, bins) / bins - chances[:, None]) / SOFTNESS[axis.dimension])
    return np.asarray(np.diff(below, prepend=0, append=1))


def _normalised(histogram: NDArray[Any]) -> Floats:
    positive = histogram.clip(0)
    return np.asarray(positive / positive.sum())


def _blurred(chain: Transfer, mass: Floats) -> tuple[Transfer, Floats]:
    factor = min(8, math.floor((FINE_STATES / chain.size) ** (1 / len(chain.leads))))
    fine = Transfer(*chain.players, chain.density * max(factor, 1), chain.rounds, chain.bound)
    for axis, finer in zip(chain.axes, fine.axes, strict=True):
        mass = mass.reshape(axis.count, -1).T
        if isinstance(axis, LeadAxis) and axis.count > 1:
            last = axis.count - 1
            nodes, places = np.arange(axis.count)[:, None], np.linspace(0, last, finer.count)
            images = nodes, -nodes, 2 * last - nodes  # the grid reflects at its ends
            kernel = np.sum([np.exp(-(((places - i) / BLUR) ** 2) / 2) for i in images], axis=0)
            mass = mass @ (kernel / kernel.sum(axis=1, keepdims=True))
    return fine, mass.ravel()
