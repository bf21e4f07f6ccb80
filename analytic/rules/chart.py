"""The coordinates in which functions of a player's state are nearest to polynomials.

The functions that matter are the chances that the player plays its part in given sequences of
outcomes. A few are computed on some reachable states, and each candidate is tried on them: the
moving coordinates, their sum, a chance and its log odds, each plain or stretched by an asinh, and
with more degrees in one direction than in the other. No inverse is needed, as every node is a state
that was reached. A poor choice costs accuracy, which the residual then shows.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from analytic.core.arrays import Floats, Indices
from analytic.rules.reach import Reach

# By dimension: the states sampled, those tried, the polynomials fitted, and the sequences' length.
TRIALS = {1: (0, 40, 14, 3), 2: (2000, 240, 75, 6)}
WIDTHS = 0.3, 0.1, 0.02, 0.002  # of a stretch, as shares of the coordinate's range
ASPECTS = 1 / 5, 1 / 2.7, 1 / 1.6, 1, 1.6, 2.7, 5
GAIN = 0.8  # a change is kept if it leaves this share of the misfit
RIDGE = 1e-10  # so that a chart in which the states lie along a thin band is not preferred
SUM, CHANCE, LOG_ODDS = -1, -2, -3


@dataclass(frozen=True)
class Coordinate:
    source: int  # a moving coordinate, or one of those that derive from them
    low: float
    high: float
    degree: float  # the highest that can be told apart, on a coordinate with few values
    centre: float = 0
    width: float | None = None

    def placed(self, values: Floats) -> Floats:
        """With low at -1 and high at 1."""
        values = np.concatenate([[self.low, self.high], values])
        if self.width is not None:
            values = np.arcsinh((values - self.centre) / self.width)
        return np.asarray(2 * (values[2:] - values[0]) / (values[1] - values[0]) - 1)


@dataclass(frozen=True)
class Chart:
    coordinates: tuple[Coordinate, ...]
    aspect: float = 1  # degrees in the first coordinate for each in the second

    @classmethod
    def best(cls, reach: Reach) -> "Chart":
        dimension = reach.hull.dimension
        sampled, tried, count, length = TRIALS[dimension]
        reach.fill(sampled)
        known = list(reach.ages)
        derived = [SUM, CHANCE, LOG_ODDS] if dimension == 2 else []
        values = {source: _source(reach, source, known) for source in [*range(dimension), *derived]}
        plain = [
            Coordinate(source, column.min(), column.max(), _degree(column))
            for source, column in values.items()
            if source >= 0 or _varies(column)
        ]
        spread = np.column_stack([each.placed(values[each.source]) for each in plain])
        rows = _farthest(spread, tried)
        numbers = [known[row] for row in rows]
        # Far ahead, a chance is a gentle function of the coordinates themselves.
        gentle = spread[rows, :dimension]
        targets = np.hstack([_sequence_chances(reach, numbers, length), gentle, gentle**3])
        evenest = rows[reach.table.log_policies(numbers).max(axis=1).argmin()]

        def misfit(chart: "Chart") -> float:
            columns = [values[each.source][rows] for each in chart.coordinates]
            basis = chart._polynomials(columns, count)
            gram = basis.T @ basis + RIDGE * np.eye(basis.shape[1])
            fitted = basis @ np.linalg.solve(gram, basis.T @ targets)
            return float(np.linalg.norm(targets - fitted)) + RIDGE

        def improved(chart: "Chart") -> tuple[float, "Chart"]:
            least = misfit(chart)
            for change in [*range(dimension + (dimension == 2))][::-1] * dimension:
                options = chart._changed(change, {s: v[evenest] for s, v in values.items()})
                found, other = min(((misfit(each), each) for each in options), key=lambda p: p[0])
                if found < GAIN * least:
                    least, chart = found, other
            return least, chart

        charts = [cls(chosen) for chosen in combinations(plain, dimension)]
        if misfit(charts[0]) < 1e-8:
            return charts[0]
        likeliest = [charts[0], *sorted(charts[1:], key=misfit)[:2]]
        return min(map(improved, likeliest), key=lambda pair: pair[0])[1]

    def polynomials(self, reach: Reach, numbers: Sequence[int], count: int) -> Floats:
        """[state, polynomial]: about ``count`` products of Chebyshev polynomials, the first 1."""
        columns = [_source(reach, each.source, numbers) for each in self.coordinates]
        return self._polynomials(columns, count)

    def _polynomials(self, columns: list[Floats], count: int) -> Floats:
        degrees = self._degrees(count)
        factors = (
            chebvander(each.placed(column), own.max()).T[own]
            for each, column, own in zip(self.coordinates, columns, degrees, strict=True)
        )
        first, *others = factors
        return np.asarray((first * others[0] if others else first).T)

    def _degrees(self, count: int) -> Indices:
        """[coordinate, polynomial], by rising weighted degree."""
        most = count if len(self.coordinates) == 1 else count // 2
        degrees = np.indices([int(min(each.degree + 1, most)) for each in self.coordinates])
        degrees = degrees.reshape(len(degrees), -1)
        totals = degrees[0] + self.aspect * degrees[-1]
        near = np.flatnonzero(
            totals <= np.partition(totals, min(count, len(totals)) - 1)[:count].max()
        )
        return degrees[:, near[totals[near].argsort(kind="stable")[:count]]]

    def _changed(self, place: int, evenest: dict[int, float]) -> Iterator["Chart"]:
        """Each other stretch of one coordinate, or past the last coordinate each other aspect."""
        if place == len(self.coordinates):
            yield from (replace(self, aspect=aspect) for aspect in ASPECTS)
            return
        old = self.coordinates[place]
        for centre, width in product((old.low, old.high, evenest[old.source]), WIDTHS):
            new = replace(old, centre=centre, width=width * (old.high - old.low))
            yield replace(self, coordinates=tuple(new if c is old else c for c in self.coordinates))


def _source(reach: Reach, source: int, numbers: Sequence[int]) -> Floats:
    if source in (CHANCE, LOG_ODDS):
        logs = reach.table.log_policies(numbers)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.exp(logs[:, 0]) if source == CHANCE else logs[:, 0] - logs[:, -1])
    coordinates = reach.hull.coordinates(reach.table.array(numbers))
    return np.asarray(coordinates.sum(axis=1) if source == SUM else coordinates[:, source])


def _varies(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and np.ptp(values) > 1e-9 * np.abs(values).max())


def _degree(values: Floats) -> float:
    distinct = len(np.unique(values))
    return distinct - 1 if 20 * distinct < len(values) else np.inf


def _farthest(points: Floats, count: int) -> Indices:
    """Up to this many rows, each as far as can be from those before."""
    chosen, distances = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        distances = np.minimum(distances, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if not distances.any():
            break
        chosen.append(int(distances.argmax()))
    return np.array(chosen)


def _sequence_chances(reach: Reach, numbers: list[int], length: int) -> Floats:
    """[state, sequence]: the chance that the player does its part, scaled to at most 1."""
    table, generator, columns = reach.table, random.Random(1), []
    for first in table.usual[:: -(-len(table.usual) // 5)]:
        states, chances = numbers, np.ones(len(numbers))
        for outcome in [first, *generator.choices(table.usual, k=length - 1)]:
            chances = chances * np.exp(table.log_policies(states)[:, table.own[outcome]])
            columns.append(chances / max(chances.max(), 1e-300))
            states = [table.step(n, outcome) if outcome in table.options(n) else n for n in states]
    return np.column_stack(columns)
