"""Mutants' payoffs, interpolated between the anchors of an ``ipdsim.evolution.spline.Spline``."""

import math
from typing import NamedTuple

from analytic.core.arrays import Floats
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.mutants import PARAMETERS, Strategy, mutating

# Rows of ``scratch``. The last two turn a mutant's features into rm and mr.
FEATURES, WEIGHTS, AGAINST, RESIDENTS, MUTANTS = range(ROWS := 5)


class Matches(NamedTuple):
    """The tables are [own anchor, other's], and ``weights`` is [feature, anchor]."""

    ends: Floats
    cuts: Floats
    scales: Floats
    anchors: Floats  # [parameter, anchor], as the spline places them
    weights: Floats
    payoffs: Floats
    cooperation: Floats
    least: float  # of the game's payoffs
    most: float
    scratch: Floats


@inlined
def _features(matches: Matches, strategy: Strategy) -> None:
    anchors, scratch, count = matches.anchors, matches.scratch, len(matches.payoffs)
    scratch[FEATURES, count] = 1
    for parameter in range(PARAMETERS):
        value, low, passed = strategy[parameter], matches.ends[0, parameter], 0
        for cut in range(len(matches.cuts)):
            passed += value > matches.cuts[cut, parameter]
        place = value - low + passed * (matches.ends[1, parameter] - low)
        scratch[FEATURES, count + 1 + parameter] = place * matches.scales[parameter]
    p = scratch[FEATURES, count + 1 :]
    a, b, c, d, e = p[0], p[1], p[2], p[3], p[4]
    for i in range(count):
        square = (a - anchors[0, i]) ** 2 + (b - anchors[1, i]) ** 2 + (c - anchors[2, i]) ** 2
        square += (d - anchors[3, i]) ** 2 + (e - anchors[4, i]) ** 2
        scratch[FEATURES, i] = square * math.sqrt(square)


@inlined
def _times(vector: Floats, matrix: Floats, product: Floats) -> None:
    """Row by row, which vectorises without reordering any sum."""
    rows, columns = matrix.shape
    for column in range(columns):
        product[column] = 0
    for row in range(rows):
        factor = vector[row]
        for column in range(columns):
            product[column] += factor * matrix[row, column]


@inlined
def _dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += first[i] * second[i]
    return total


@inlined
def _possible(matches: Matches, payoff: float) -> float:
    return min(max(payoff, matches.least), matches.most)


@inlined
def _against_itself(matches: Matches, table: Floats) -> float:
    _times(matches.scratch[WEIGHTS], table, matches.scratch[AGAINST])
    return _dot(matches.scratch[WEIGHTS], matches.scratch[AGAINST], len(table))


@inlined
def _alone(matches: Matches, mutant: Strategy) -> float:
    """Of the strategy whose features are in the scratch."""
    _times(matches.scratch[FEATURES], matches.weights, matches.scratch[WEIGHTS])
    return _possible(matches, _against_itself(matches, matches.payoffs))


@inlined
def _settle(matches: Matches, resident: Strategy) -> tuple[float, float]:
    scratch, weights, count = matches.scratch, matches.weights, len(matches.payoffs)
    _features(matches, resident)
    payoff = _alone(matches, resident)
    for feature in range(len(weights)):
        scratch[RESIDENTS, feature] = _dot(weights[feature], scratch[AGAINST], count)
    for anchor in range(count):
        scratch[AGAINST, anchor] = _dot(matches.payoffs[anchor], scratch[WEIGHTS], count)
    for feature in range(len(weights)):
        scratch[MUTANTS, feature] = _dot(weights[feature], scratch[AGAINST], count)
    return payoff, min(max(_against_itself(matches, matches.cooperation), 0.0), 1.0)


@inlined
def _meet(matches: Matches, resident: Strategy, mutant: Strategy) -> tuple[float, float, float]:
    _features(matches, mutant)
    scratch, rm, mr = matches.scratch, 0.0, 0.0
    for feature in range(len(matches.weights)):
        rm += scratch[FEATURES, feature] * scratch[RESIDENTS, feature]
        mr += scratch[FEATURES, feature] * scratch[MUTANTS, feature]
    return _possible(matches, rm), _possible(matches, mr), matches.most


mutate = mutating("interpolated", _settle, _meet, _alone)
