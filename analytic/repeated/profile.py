"""Two automata together: the pairs of states that they reach, and where one could do better.

A pair of strategies is a Nash equilibrium if each takes only best actions wherever play can lead,
and subgame perfect if it does so after every history, whoever deviated. Only what is possible
matters, not how likely it is, so the verdicts hold at any noise however small.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError
from analytic.markov.layout import by_outcome
from analytic.repeated.known_end import check_work
from analytic.repeated.long_run import closed_classes
from analytic.repeated.process import Flags, Optimum, Process, Rival, centre_of

MAX_TRANSITIONS = 2_000_000  # pairs times outcomes: two seconds to list


class Mistake(NamedTuple):
    """After the outcomes in ``history`` the seat may choose ``action``, and ``better`` is best."""

    seat: int
    history: tuple[int, ...]
    action: int
    better: int


def joint_states(row: Rival, column: Rival) -> tuple[Indices, Indices]:
    """``pairs[pair, seat]`` that any outcomes lead to, and ``successors[pair, outcome]``.

    Pair 0 is the start. Outcomes are numbered by rows.
    """
    first, second = (
        by_outcome(row.transitions, 0).tolist(),
        by_outcome(column.transitions, 1).tolist(),
    )
    pairs, successors = [(row.start, column.start)], []
    numbers = {pairs[0]: 0}
    for i, j in pairs:
        for pair in zip(first[i], second[j], strict=True):
            if pair not in numbers:
                numbers[pair] = len(pairs)
                pairs.append(pair)
            successors.append(numbers[pair])
        if len(pairs) * len(first[0]) > MAX_TRANSITIONS:
            raise UnsolvableError(
                f"these players have over {MAX_TRANSITIONS // len(first[0]):,} joint states. "
                "Give them less memory."
            )
    return np.array(pairs), np.reshape(successors, (len(pairs), -1))


class Profile:
    """``payoffs[seat, row action, column action]``, the two players and each seat's noise."""

    def __init__(
        self, payoffs: Floats, row: Rival, column: Rival, noises: tuple[float, float] = (0, 0)
    ) -> None:
        self.players = row, column
        self.pairs, self.successors = joint_states(row, column)
        first, second = (
            player.carried_out(noises[seat])[self.pairs[:, seat]] > 0
            for seat, player in enumerate(self.players)
        )
        self.possible = (first[:, :, None] & second[:, None]).reshape(self.successors.shape)
        reached = payoffs.reshape(2, -1)[:, self.possible[self._search(False)[0]].any(axis=0)]
        self.processes = (
            Process(payoffs[0], column, noises, centre_of(reached[0])),
            Process(payoffs[1].T, row, noises[::-1], centre_of(reached[1])),
        )

    def plays(self, seat: int, *, perfect: bool) -> Flags:
        """[rival's state, action]: what the seat may choose there, in play or after any history."""
        reached = self._search(perfect)[0]
        plays = np.zeros(self.processes[seat].rewards.shape, bool)
        np.logical_or.at(plays, self.pairs[reached, 1 - seat], self._support(seat)[reached])
        return plays

    def mistake(
        self, seat: int, optimum: Optimum, *, perfect: bool, rounds: int | None = None
    ) -> Mistake | None:
        """The seat's earliest departure from the optimum, in the first ``rounds`` if given."""
        if rounds is not None:
            return self._timed_mistake(seat, optimum, perfect, rounds)
        rival = self.pairs[:, 1 - seat]
        allowed = optimum.best[0][rival]
        if optimum.harmless is not None:
            allowed |= optimum.harmless[rival] & ~self._recurrent[:, None]
        wrong = self._support(seat) & ~allowed
        order, parents = self._search(perfect)
        for pair in order[wrong[order].any(axis=1)]:
            path = [pair]
            while path[-1]:
                path.append(parents[path[-1]])
            better = int(optimum.best[0, rival[pair]].argmax())
            return Mistake(seat, self._history(path, perfect), int(wrong[pair].argmax()), better)
        return None

    def _timed_mistake(
        self, seat: int, optimum: Optimum, perfect: bool, rounds: int
    ) -> Mistake | None:
        check_work(rounds, self.successors.size)
        rival, support = self.pairs[:, 1 - seat], self._support(seat)
        edges = self.possible | perfect
        reached = np.zeros((rounds + 1, len(rival)), bool)
        reached[0, 0] = True
        for time in range(rounds):
            wrong = support & ~optimum.best[time][rival] & reached[time][:, None]
            if wrong.any():
                pair, action = np.argwhere(wrong)[0].tolist()
                path = [pair]
                for earlier in reached[:time][::-1]:
                    leads = (edges & (self.successors == path[-1])).any(axis=1)
                    path.append((earlier & leads).argmax())
                better = int(optimum.best[time, rival[pair]].argmax())
                return Mistake(seat, self._history(path, perfect), action, better)
            reached[time + 1, self.successors[edges & reached[time][:, None]]] = True
        return None

    def _support(self, seat: int) -> Flags:
        return self.players[seat].policy[self.pairs[:, seat]] > 0

    def _graph(self, perfect: bool) -> sparse.coo_array:
        sources, outcomes = np.nonzero(self.possible | perfect)
        places = sources, self.successors[sources, outcomes]
        return sparse.coo_array((np.ones(len(sources)), places), shape=(len(self.pairs),) * 2)

    def _search(self, perfect: bool) -> tuple[Indices, Indices]:
        """The pairs that can be reached, nearest first, and the pair before each."""
        order, parents = breadth_first_order(self._graph(perfect), 0)
        return order, parents

    @cached_property
    def _recurrent(self) -> Flags:
        return closed_classes(self._graph(False)) >= 0

    def _history(self, path: list[int], perfect: bool) -> tuple[int, ...]:
        """The outcomes along a path of pairs, which is given last pair first."""
        later, earlier = np.array(path[-2::-1], int), np.array(path[:0:-1], int)
        leads = (self.successors[earlier] == later[:, None]) & (self.possible[earlier] | perfect)
        return tuple(leads.argmax(axis=1).tolist())
