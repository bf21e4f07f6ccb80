"""Recorded play, arranged for the likelihoods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.specifications.play import Play
from ipdsim.specifications.play.labels import has_two_roles
from ipdsim.specifications.play.play import Codes, changes

IMPOSSIBLE = 1e-300  # stands in for a chance of 0, so that a search can leave it


@dataclass(frozen=True, eq=False)
class Side:
    """The choices made in one seat. ``subject`` keeps the numbers of the whole sample."""

    seat: int
    play: Play
    subject: Codes

    @cached_property
    def payoffs(self) -> Floats:
        """[table, own, other]."""
        return np.array([game.own_payoffs(self.seat) for game in self.play.games])

    @cached_property
    def earnings(self) -> Floats:
        """[choice, action]: what each action would have earned."""
        return np.ascontiguousarray(self.payoffs[self.play.table, :, self.play.other])

    def fresh(self, carry_over: bool) -> Codes:
        """The table from which a player starts at each choice, or -1 where it goes on."""
        begins = changes(self.subject) if carry_over else self.play.opens
        return np.where(begins, self.play.table, -1)


class Sample:
    """Where the seats differ, a subject has a state of its own for each."""

    def __init__(self, play: Play) -> None:
        self.play, self.subjects = play, len(play.subjects)
        seats = play.seat * has_two_roles(play.game)
        self.sides = [
            Side(int(seat), play.take(seats == seat), play.subject[seats == seat])
            for seat in np.unique(seats)
        ]
        self.choices = np.bincount(play.subject)
        self.cluster = np.unique(play.clusters, return_inverse=True)[1]
        self.clusters = int(self.cluster.max()) + 1

    @property
    def has_later_matches(self) -> bool:
        return any(side.play.opens.sum() > len(side.play.subjects) for side in self.sides)

    @cached_property
    def payoff_range(self) -> tuple[float, float]:
        tables = [side.payoffs for side in self.sides]
        return min(map(np.min, tables)), max(map(np.max, tables))

    def variance(self, values: Floats) -> Floats:
        """Of the sum over subjects of ``values[..., subject]``, clustered, times G / (G - 1)."""
        sums = np.array([np.bincount(self.cluster, line) for line in np.atleast_2d(values)])
        sums -= sums.mean(axis=1, keepdims=True)
        return sums @ sums.T * (self.clusters / (self.clusters - 1))
