"""The joint distribution of the two players' chances of cooperating, as a histogram.

On a grid a distribution is a signed quadrature rule: right for smooth functions, but not for the
edges of bins. So it is blurred by about one node, onto a finer grid, before it is counted.
"""

import math

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.learners.transfer import LeadAxis, Transfer
from analytic.markov.chain import Span
from analytic.solver.pair import Pair

COST = 1e7  # the first rung past this is used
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
        exact = pair.ladder.is_exact
        if model.doubt < 1e-3 and (exact or model.cost > COST or model.chain.size > 4e4):
            break
    chain, mass = model.chain, model.occupation(span)
    if isinstance(chain, Transfer):
        chain, mass = _blurred(chain, mass)
    joint = chain.chances.reshape(*pair.ladder.actions, -1)
    carried_out = joint[cooperative[0]].sum(axis=0), joint[:, cooperative[1]].sum(axis=0)
    places = []
    for chances, actions, noise in zip(carried_out, pair.ladder.actions, noises, strict=True):
        slip = noise / (actions - 1)
        if abs(1 - noise - slip) < 1e-6:
            raise UnsolvableError(f"at noise {noise:g} play shows nothing of the players' choices.")
        chosen = (chances - slip) / (1 - noise - slip)
        # Rounded, so that a chance on the edge of a bin is not split between two by its last digit.
        places.append(np.clip((chosen * bins).round(9), 0, bins - 1).astype(int))
    histogram = np.bincount(places[0] * bins + places[1], mass, bins**2).clip(0)
    return np.asarray(histogram.reshape(bins, bins) / histogram.sum())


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
