"""The Nash equilibria of a bimatrix game. Both matrices are indexed [row action][column action].

An extreme equilibrium is a pair of vertices of the two best-reply polytopes at which every action
is unplayed or a best reply. There are finitely many even in a degenerate game, and every
equilibrium mixes extreme ones. The vertices are enumerated exactly, after strictly dominated
actions are removed. Where that is too much work, the list holds the pure equilibria and those
that Lemke and Howson's paths reach.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats, Indices, unit
from analytic.stage.lemke_howson import path_ends
from analytic.stage.tableau import bases, positive_integers
from analytic.stage.zero_sum import TOLERANCE, solve_zero_sum

# Counted in tableau entries, not seconds, so that every machine gives the same list.
MAX_WORK = 15_000_000  # for each polytope: about two seconds
BITS_PER_UNIT = 250  # an entry of this length takes twice as long to pivot as a short one
MAX_ENUMERATED_CELLS = 2_000
MAX_EQUILIBRIA = 10_000
MAX_DENOMINATOR = 10_000  # of a fraction that a float is recognised as

Pair = tuple[Floats, Floats]


class Equilibrium(NamedTuple):
    """Each player's mixed strategy, and the expected payoffs, row first."""

    row: Floats
    column: Floats
    payoffs: tuple[float, float]


@dataclass(frozen=True)
class Equilibria:
    """Extreme equilibria, smallest supports first. ``complete``: there is no other extreme one."""

    extreme: tuple[Equilibrium, ...]
    complete: bool

    @property
    def continuum(self) -> bool:
        """Whether two share a strategy, so that all their mixtures are equilibria too."""
        rows = {found.row.tobytes() for found in self.extreme}
        columns = {found.column.tobytes() for found in self.extreme}
        return min(len(rows), len(columns)) < len(self.extreme)


def equilibria(row: ArrayLike, column: ArrayLike) -> Equilibria:
    """All extreme equilibria of a game up to about 10x10, and some of a larger one."""
    first, second = np.asarray(row, dtype=float), np.asarray(column, dtype=float)
    rows, columns = _undominated(first, second)
    core = first[np.ix_(rows, columns)], second[np.ix_(rows, columns)]
    enumerated = _enumerate(*core)
    found = []
    for pair in _search(*core) if enumerated is None else enumerated:
        x, y = np.zeros(first.shape[0]), np.zeros(first.shape[1])
        x[rows], y[columns] = pair
        found.append(Equilibrium(x, y, (_mean(first, x, y), _mean(second, x, y))))
    return Equilibria(tuple(sorted(found, key=_simplest_first)), enumerated is not None)


def regret(row: Floats, column: Floats, x: Floats, y: Floats) -> tuple[float, float]:
    """What each player could gain by leaving the strategies x and y. Zero at an equilibrium."""
    against_y, against_x = row @ y, x @ column
    return float(against_y.max() - x @ against_y), float(against_x.max() - against_x @ y)


def rational(value: float) -> Fraction:
    """The number that was meant: 1/3 for its nearest float, else the shortest decimal.

    Ties between mixtures, such as 0.1 + 0.2 = 0.3, are then the ones that the user typed.
    """
    if value.is_integer():
        return Fraction(int(value))
    simple = Fraction(value).limit_denominator(MAX_DENOMINATOR)
    return simple if float(simple) == value else Fraction(repr(value))


def _mean(payoffs: Floats, x: Floats, y: Floats) -> float:
    """The expected payoff, which is 0 where it is no more than the rounding of its terms."""
    mean = float(x @ payoffs @ y)
    rounding = (len(x) + len(y)) * np.finfo(float).eps * (x @ np.abs(payoffs) @ y)
    return mean if abs(mean) > rounding else 0.0


def _simplest_first(found: Equilibrium) -> tuple[int, list[float]]:
    both = np.concatenate([found.row, found.column])
    return int(np.count_nonzero(both)), (-both).tolist()


def _undominated(row: Floats, column: Floats) -> tuple[Indices, Indices]:
    """The actions that survive iterated strict dominance, which loses no equilibrium."""
    rows, columns = np.arange(row.shape[0]), np.arange(row.shape[1])
    while True:
        own = row[np.ix_(rows, columns)], column[np.ix_(rows, columns)].T
        beaten = [(payoffs[:, None] > payoffs).all(axis=2).any(axis=0) for payoffs in own]
        if not (beaten[0].any() or beaten[1].any()):
            return rows, columns
        rows, columns = rows[~beaten[0]], columns[~beaten[1]]


class _Vertex(NamedTuple):
    """A mixed strategy, with the other player's actions that are not best replies to it."""

    strategy: Floats
    played: tuple[int, ...]
    inferior: tuple[int, ...]


def _vertices(others_payoffs: Floats) -> list[_Vertex] | None:
    """One player's vertices, from the other's payoffs [other's action, own action]."""
    k, d = others_payoffs.shape
    matrix = positive_integers([list(map(rational, line)) for line in others_payoffs.tolist()])
    vertices, work = {}, 0.0
    for tableau in bases(matrix):
        work += k * (k + 2 * d) * (1 + tableau.determinant.bit_length() / BITS_PER_UNIT) ** 2
        if work > MAX_WORK:
            return None
        values = tableau.values()
        slacks, weights = values[:k], values[k:]
        played = tuple(i for i, weight in enumerate(weights) if weight)
        inferior = tuple(i for i, slack in enumerate(slacks) if slack)
        if (played, inferior) not in vertices:
            total = sum(weights)
            strategy = np.array([weight / total for weight in weights])
            vertices[played, inferior] = _Vertex(strategy, played, inferior)
    return list(vertices.values())


def _enumerate(row: Floats, column: Floats) -> list[Pair] | None:
    if row.size > MAX_ENUMERATED_CELLS:
        return None
    if not (xs := _vertices(column.T)) or not (ys := _vertices(row)):
        return None
    m, n = row.shape
    # allowed[label, y]: a row action is a best reply to y, or y leaves a column action unplayed.
    allowed = np.ones((m + n, len(ys)), dtype=bool)
    for index, y in enumerate(ys):
        allowed[[*y.inferior, *(m + j for j in y.played)], index] = False
    pairs: list[Pair] = []
    for x in xs:
        partners = allowed[[*x.played, *(m + j for j in x.inferior)]].all(axis=0)
        pairs += ((x.strategy, ys[index].strategy) for index in np.flatnonzero(partners))
        if len(pairs) > MAX_EQUILIBRIA:
            return None
    return pairs


def _search(row: Floats, column: Floats) -> list[Pair]:
    """The distinct candidates at which nobody gains over TOLERANCE of their payoffs' range."""
    row, column = row - row.min(), column - column.min()
    found: dict[bytes, Pair] = {}
    for x, y in _candidates(row, column):
        gains = regret(row, column, x, y)
        if gains[0] <= TOLERANCE * row.max() and gains[1] <= TOLERANCE * column.max():
            found.setdefault(np.concatenate([x, y]).round(7).tobytes(), (x, y))
    return list(found.values())


def _candidates(row: Floats, column: Floats) -> Iterator[Pair]:
    m, n = row.shape
    mutual = (row == row.max(axis=0)) & (column == column.max(axis=1, keepdims=True))
    for i, j in np.argwhere(mutual):
        yield unit(m, i), unit(n, j)
    if np.ptp(row + column) <= TOLERANCE * np.ptp(row):
        yield solve_zero_sum(row)[1:]
    yield from path_ends(row, column)
