"""The vertices of the polytope {z >= 0 : M z <= 1}, in exact integer arithmetic.

M has k rows and d columns of positive integers. A tableau's columns are the right-hand side, the
k slacks and the d coordinates, and a variable's number is its column. All entries share the
denominator ``determinant``. Ties in the ratio test are broken lexicographically, which makes the
polytope simple without moving its vertices, so degenerate games need no special case.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

Integers = list[list[int]]


def positive_integers(matrix: Sequence[Sequence[Fraction | float]]) -> Integers:
    """The matrix after a positive affine map, which changes no best reply."""
    ratios = [[value.as_integer_ratio() for value in line] for line in matrix]
    scale = math.lcm(*(denominator for line in ratios for _, denominator in line))
    whole = [[top * (scale // bottom) for top, bottom in line] for line in ratios]
    shift = 1 - min(map(min, whole))
    return [[value + shift for value in line] for line in whole]


@dataclass(frozen=True)
class Tableau:
    """One basis. Rows after the first k are objectives, which pivots carry along."""

    rows: Integers
    basis: tuple[int, ...]
    determinant: int = 1

    @classmethod
    def at_origin(cls, matrix: Integers) -> "Tableau":
        k = len(matrix)
        rows = [[1, *(int(i == j) for j in range(k)), *line] for i, line in enumerate(matrix)]
        return cls(rows, tuple(range(1, k + 1)))

    def leaving(self, entering: int) -> int:
        """The row that wins the lexicographic ratio test."""
        rows = self.rows
        best, *others = (i for i in range(len(self.basis)) if rows[i][entering] > 0)
        for other in others:
            for held, offered in zip(rows[best], rows[other], strict=True):
                if lead := held * rows[other][entering] - offered * rows[best][entering]:
                    best = other if lead > 0 else best
                    break
        return best

    def exchanged(self, leaving: int, entering: int) -> tuple[int, ...]:
        return (*self.basis[:leaving], entering, *self.basis[leaving + 1 :])

    def pivoted(self, leaving: int, entering: int) -> "Tableau":
        """Edmonds' integer pivot: the division is exact, so entries stay minors of M."""
        source, divisor = self.rows[leaving], self.determinant
        pivot = source[entering]
        rows = [
            line
            if line is source
            else [
                (own * pivot - line[entering] * taken) // divisor
                for own, taken in zip(line, source, strict=True)
            ]
            for line in self.rows
        ]
        return Tableau(rows, self.exchanged(leaving, entering), pivot)

    def values(self) -> list[int]:
        """The k slacks and the d coordinates, times the determinant."""
        values = [0] * (len(self.rows[0]) - 1)
        for variable, line in zip(self.basis, self.rows, strict=False):
            values[variable - 1] = line[0]
        return values

    def neighbours(self, seen: set[frozenset[int]]) -> Iterator["Tableau"]:
        """The adjacent bases that are not in ``seen``, to which they are added."""
        for entering in range(1, len(self.rows[0])):
            if entering not in self.basis:
                leaving = self.leaving(entering)
                basis = frozenset(self.exchanged(leaving, entering))
                if basis not in seen:
                    seen.add(basis)
                    yield self.pivoted(leaving, entering)


def bases(matrix: Integers) -> Iterator[Tableau]:
    """At least one basis of every vertex but the origin."""
    origin = Tableau.at_origin(matrix)
    seen = {frozenset(origin.basis)}
    walk = [origin.neighbours(seen)]
    while walk:
        if (tableau := next(walk[-1], None)) is None:
            walk.pop()
        else:
            yield tableau
            walk.append(tableau.neighbours(seen))
