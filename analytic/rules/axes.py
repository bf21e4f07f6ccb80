"""One player's part of a chain: a function of its state, known by its values at some nodes.

For outcome x the player takes a function g to (its chance of its own action in x) times (g where x
leads). With finitely many states that is exact. Otherwise g is a polynomial in the chart's
coordinates, and the result is fitted by least squares on a *sample* of reachable states. The sample
grows until no known state, and none that the sample leads to, has a leverage over ``LEVERAGE``: no
polynomial can then be small on the sample and large where play can go. The nodes are states of the
sample on which interpolation is well conditioned.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from analytic.core.arrays import Floats, Indices, unit
from analytic.core.errors import UnresolvedError
from analytic.rules.adaptive import Table
from analytic.rules.chart import Chart
from analytic.rules.enumeration import machine
from analytic.rules.reach import Reach

Matrix = Any  # dense, or for a large machine sparse

LEVERAGE = 0.5  # which takes about three states for each polynomial
INVISIBLE = 1e-11  # a polynomial of size 1 on the box, and this small on the sample, is left out
KNOWN = 8  # states to choose from, for each polynomial
MAX_PASSES = 40
CERTAIN_WEIGHT = 10**10  # of a state that may absorb play, where a misfit would act as a leak
PLAY_WEIGHT = 100  # of the visited states together, as a multiple of the sample's
VISITS = 20  # of them are used, for each polynomial
LARGEST_DENSE = 200


class Axis(Protocol):
    table: Table
    nodes: list[int]
    memory: float
    dimension: int  # 0 if it is exact
    checked: list[int]  # states that show how well the moves fit
    ends: dict[int, int]  # where repeating each outcome leads

    @property
    def misfit(self) -> float:
        """The most by which a polynomial misses the chance of one or two of its actions."""

    @property
    def moves(self) -> Sequence[Matrix]:
        """[outcome][node, node]."""

    def weights(self, numbers: Sequence[int]) -> Matrix:
        """[state, node]: what takes a function from the nodes to these states."""

    def fitted(self, function: Callable[[list[int]], Floats]) -> Floats:
        """[node, ...]: the axis's nearest to a function that takes states to [state, ...]."""

    def landings(self, stencil: int) -> Sequence[Matrix]:
        """[outcome][node, node]: the same where each node leads, from this many near nodes."""

    def probe(self, generator: np.random.Generator) -> Floats:
        """A random function of size about 1."""


def branches(axis: Axis, numbers: Sequence[int]) -> list[Matrix]:
    """[outcome][state, node]: the moves from any states, with nothing fitted."""
    table = axis.table
    chances = np.exp(table.log_policies(numbers))[:, table.own]
    images = zip(*map(table.successors, numbers), strict=True)
    return [axis.weights(each) * chances[:, [x]] for x, each in enumerate(images)]


class ExactAxis:
    dimension, misfit = 0, 0.0

    def __init__(self, table: Table, nodes: list[int]) -> None:
        self.table, self.nodes = table, nodes
        self.memory: float = machine(table, nodes).memory
        self.ends = dict.fromkeys(table.usual, 0)
        for outcome in list(self.ends) * math.ceil(self.memory):
            self.ends[outcome] = table.successors(self.ends[outcome])[outcome]
        self.checked = nodes[:: -(-len(nodes) // LARGEST_DENSE)]
        self._places = {number: place for place, number in enumerate(nodes)}

    @cached_property
    def moves(self) -> Sequence[Matrix]:
        moves = branches(self, self.nodes)
        return moves if len(self.nodes) <= LARGEST_DENSE else [move.tocsr() for move in moves]

    def weights(self, numbers: Sequence[int]) -> Matrix:
        places = [self._places[number] for number in numbers]
        if len(self.nodes) <= LARGEST_DENSE:
            return np.eye(len(self.nodes))[places]
        from scipy.sparse import csr_array  # slow to import, and most matches skip it

        entries = np.ones(len(places)), (np.arange(len(places)), places)
        return csr_array(entries, shape=(len(places), len(self.nodes)))

    def fitted(self, function: Callable[[list[int]], Floats]) -> Floats:
        return function(self.nodes)

    def landings(self, stencil: int) -> Sequence[Matrix]:
        return list(map(self.weights, zip(*map(self.table.successors, self.nodes), strict=True)))

    def probe(self, generator: np.random.Generator) -> Floats:
        return generator.uniform(-1, 1, len(self.nodes))


class FittedAxis:
    """With about ``count`` polynomials. Its sample extends that of the ``coarser`` axis.

    The states that play ``visited`` weigh more in the fit, since an error counts where play is.
    """

    def __init__(
        self,
        reach: Reach,
        chart: Chart,
        count: int,
        coarser: "FittedAxis | None" = None,
        visited: Indices | None = None,
    ) -> None:
        self.table, self.memory = reach.table, reach.memory
        self.dimension, self.ends = reach.hull.dimension, reach.ends
        self.reach, self.chart, self._count = reach, chart, count
        self._visited = np.zeros(0, np.intp) if visited is None else visited.ravel()
        self._generator = np.random.default_rng(count)
        reach.fill(KNOWN * count)
        landmarks = dict.fromkeys([0, *reach.ends.values(), *reach.rare])
        first = coarser.sample if coarser else list(landmarks)
        self.sample: list[int] = self._sample(first)
        polynomials = self._polynomials(self.sample)
        # Centred, so that constants stay exact whatever is left out.
        self._means = polynomials.mean(axis=0)
        _, sizes, directions = np.linalg.svd(np.linalg.qr(polynomials - self._means, mode="r"))
        rank = int((sizes > INVISIBLE * math.sqrt(len(self.sample))).sum())
        self._whitening = directions[:rank].T / sizes[:rank]
        self._basis = self._orthonormal(self.sample)
        self._rows = _pivots(self._basis, rank + 1)
        if self.dimension == 1:  # wells and crossings go by neighbouring nodes
            self._rows = _evened(self._basis, self._rows)
        self.nodes = [self.sample[row] for row in self._rows]
        self._from_nodes = np.linalg.inv(self._basis[self._rows])
        unseen = self._generator.choice(list(reach.ages), min(len(self.sample), 300) + 60)
        inside = (number for number in unseen.tolist() if reach.ages[number] < reach.depth)
        self.checked = list(dict.fromkeys([*self.sample, *inside]))

    @cached_property
    def moves(self) -> Sequence[Matrix]:
        numbers, fit = self._fit
        return [fit @ branch for branch in branches(self, numbers)]

    @cached_property
    def misfit(self) -> float:
        table = self.table
        chances = np.exp(table.log_policies(self.sample))
        images = zip(*map(table.successors, self.sample), strict=True)
        pairs = zip(table.own, images, strict=True)
        twice = [chances[:, [own]] * np.exp(table.log_policies(each)) for own, each in pairs]
        targets = np.column_stack([chances, *twice])
        return float(np.abs(targets - self._basis @ (self._basis.T @ targets)).max())

    @cached_property
    def _fit(self) -> tuple[list[int], Floats]:
        """Some states, and [node, state]: weighted least squares on them."""
        weights = Counter(self.sample)
        visited = self._generator.permutation(self._visited)[: VISITS * self._count].tolist()
        share = math.ceil(PLAY_WEIGHT * len(self.sample) / max(len(visited), 1))
        for number in visited:
            weights[number] += share
        for end in set(self.ends.values()) & weights.keys():
            if max(self.table.log_policy(end)) > -1e-12:
                weights[end] += CERTAIN_WEIGHT
        # QR keeps its digits if the heavy rows come first.
        numbers = [number for number, _ in weights.most_common()]
        scales = np.sqrt([weights[number] for number in numbers])
        q, r = np.linalg.qr(scales[:, None] * self._orthonormal(numbers))
        return numbers, self._basis[self._rows] @ np.linalg.inv(r) @ (q.T * scales)

    def weights(self, numbers: Sequence[int]) -> Matrix:
        if not self.reach.hull.holds(self.table.array(numbers)):
            raise UnresolvedError(
                f"{self.table.player.name} has a coordinate that moves only in rare states."
            )
        return self._orthonormal(numbers) @ self._from_nodes

    def fitted(self, function: Callable[[list[int]], Floats]) -> Floats:
        numbers, fit = self._fit
        return fit @ function(numbers)

    def landings(self, stencil: int) -> Sequence[Matrix]:
        if self.dimension > 1:
            raise UnresolvedError("rare crossings are followed with one moving coordinate only.")
        images = zip(*map(self.table.successors, self.nodes), strict=True)
        nodes = self._line(self.nodes, stencil)
        return [_local_weights(nodes, self._line(each, stencil), stencil) for each in images]

    def probe(self, generator: np.random.Generator) -> Floats:
        """Smooth, since only smooth functions mean anything between the nodes."""
        lowest = self.chart.polynomials(self.reach, self.nodes, self._count)[:, :6]
        return np.asarray(lowest @ generator.uniform(-0.5, 0.5, lowest.shape[1]))

    def _line(self, numbers: Sequence[int], stencil: int) -> Floats:
        """Two nodes interpolate in the state itself, or the mean of a step would be biased."""
        values = self.reach.hull.coordinates(self.table.array(numbers))[:, 0]
        return values if stencil == 2 else self.chart.coordinates[0].placed(values)

    def _polynomials(self, numbers: Sequence[int]) -> Floats:
        return self.chart.polynomials(self.reach, numbers, self._count)

    def _orthonormal(self, numbers: Sequence[int]) -> Floats:
        varying = (self._polynomials(numbers) - self._means) @ self._whitening
        return np.column_stack([np.full(len(numbers), len(self.sample) ** -0.5), varying])

    def _sample(self, first: list[int]) -> list[int]:
        reach, sample, waiting = self.reach, [], list(self.reach.ages)
        added = [number for number in first if reach.ages[number] < reach.depth]
        factor = INVISIBLE * np.eye(self._polynomials([0]).shape[1])
        for _ in range(MAX_PASSES):
            sample += added
            images = [image for number in added for image in reach.images(number)]
            taken = set(sample)
            waiting = [
                number
                for number in dict.fromkeys(waiting + images)
                if number not in taken and reach.ages[number] < reach.depth
            ]
            if not waiting:
                return sample
            stacked = np.vstack([self._polynomials(added), factor])
            factor = np.asarray(np.linalg.qr(stacked, mode="r"))
            scaled = self._polynomials(waiting) @ np.linalg.inv(factor)
            leverages = np.einsum("ij,ij->i", scaled, scaled)
            # A larger sample only lowers a leverage, so the others need not be looked at again.
            if not len(high := np.flatnonzero(leverages > LEVERAGE)):
                return sample
            # The highest crowd together, so a random factor lets states elsewhere be tried too.
            merits = np.log1p(leverages[high]) * self._generator.random(len(high))
            tried = high[np.argsort(-merits)[: 2 * len(factor)]]
            rows = scaled[tried] * np.minimum(1, 1e3 / np.sqrt(leverages[tried]))[:, None]
            added = [waiting[row] for row in tried[_pivots(rows, len(factor), LEVERAGE / 4)]]
            waiting = [waiting[row] for row in high]
        if reach.depth < math.inf:  # the last rounds' extremes are only ever crept up on
            return sample
        raise UnresolvedError(f"{self.table.player.name} keeps reaching new kinds of state.")


def _pivots(rows: Floats, most: int, least: float = 0) -> Indices:
    """Rows, each as far as can be from the span of those before: pivoted Cholesky."""
    gram, chosen = rows @ rows.T, []
    left, factors = gram.diagonal().copy(), np.zeros((most, len(rows)))
    for count in range(most):
        row = int(left.argmax())
        if left[row] <= least:
            break
        factors[count] = (gram[row] - factors[:count, row] @ factors[:count]) / math.sqrt(left[row])
        left -= factors[count] ** 2
        left[row] = 0
        chosen.append(row)
    return np.array(chosen)


def _evened(basis: Floats, rows: Indices) -> Indices:
    """Swaps nodes while that enlarges their determinant, which spaces them like Fekete's."""
    weights, rows = basis @ np.linalg.inv(basis[rows]), rows.copy()
    for _ in range(3 * len(rows)):
        row, node = divmod(int(np.abs(weights).argmax()), len(rows))
        if abs(weights[row, node]) < 1.01:
            break
        weights -= (
            np.outer(weights[:, node], weights[row] - unit(len(rows), node)) / weights[row, node]
        )
        rows[node] = row
    return rows


def _local_weights(nodes: Floats, points: Floats, stencil: int) -> Floats:
    """[point, node]: Lagrange's weights on the nodes round each point."""
    order, width = nodes.argsort(), min(stencil, len(nodes))
    points = points.clip(nodes.min(), nodes.max()) if stencil == 2 else points
    firsts = (np.searchsorted(nodes[order], points) - width // 2).clip(0, len(nodes) - width)
    near = order[firsts[:, None] + np.arange(width)]
    same = np.eye(width, dtype=bool)
    gaps = np.where(same, 1, nodes[near][:, :, None] - nodes[near][:, None, :])
    ratios = np.where(same, 1, (points[:, None] - nodes[near])[:, None, :] / gaps)
    weights = np.zeros((len(points), len(nodes)))
    np.put_along_axis(weights, near, ratios.prod(axis=2), axis=1)
    return weights
