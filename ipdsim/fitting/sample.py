"""Recorded play, arranged for the likelihoods."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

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

    def histories(self, carry_over: bool, subjects: int) -> "Histories":
        play = self.play
        begins = np.flatnonzero(changes(self.subject) if carry_over else play.opens)
        lengths = np.diff(begins, append=len(play))
        events = np.ravel_multi_index((play.table, play.action, play.other), self.payoffs.shape)
        text, ends = events.tobytes(), (events.itemsize * np.append(begins, len(play))).tolist()
        distinct: dict[bytes, int] = {}
        codes = [distinct.setdefault(text[a:b], len(distinct)) for a, b in pairwise(ends)]
        kept = np.zeros(len(begins), bool)
        kept[np.unique(codes, return_index=True)[1]] = True
        rows, shape = np.repeat(kept, lengths), (subjects, len(distinct))
        table, other = play.table[rows], play.other[rows]
        return Histories(
            np.append(0, lengths[kept].cumsum()),
            play.table[begins[kept]],
            np.ascontiguousarray(self.payoffs[table, :, other]),
            play.action[rows],
            other,
            csr_array((np.ones(len(codes)), (self.subject[begins], codes)), shape),
        )


@dataclass(frozen=True, eq=False)
class Histories:
    """The different runs of play from a fresh start. Short matches repeat each other often.

    History h has the choices from ``ends[h]`` to ``ends[h + 1]``, starts in the game ``tables[h]``,
    and was lived ``counts[subject, h]`` times. ``earnings`` is [choice, action].
    """

    ends: Codes
    tables: Codes
    earnings: Floats
    own: Codes
    other: Codes
    counts: Any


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
