"""An automaton in one seat. It starts afresh in each match.

Its state follows from the recorded actions, so the data reduce to counts by state and action.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.fitting.models import Member
from ipdsim.fitting.rules import trembled
from ipdsim.fitting.sample import Side
from ipdsim.games import Game
from ipdsim.players import Automaton, Player
from ipdsim.players.dilemma import Dilemma
from ipdsim.players.strategies import RECIPES, Strategy
from ipdsim.specifications.play.play import Codes

DENSE = 100_000  # counts, up to which a plain matrix is quicker than a sparse one


class _Unpaid(Dilemma):
    @property
    def payoffs(self) -> tuple[list[float], list[float]]:
        raise LookupError


def reads_payoffs(player: Player, game: Game, seat: int) -> bool:
    if not isinstance(player, Strategy):
        return False
    try:
        RECIPES[player.name].build(_Unpaid(game, seat, ""), **player.parameters)
    except LookupError:
        return True
    except InputError:
        player.seated(game, seat)  # the same error, with the strategy's name
    return False


class Machines:
    """A player's automaton in each game, padded to one size, or just one if all are alike."""

    def __init__(self, player: Player, games: Sequence[Game], seat: int) -> None:
        self.by_game = reads_payoffs(player, games[0], seat)
        automata: list[Any] = [
            player.seated(g, seat) for g in (games if self.by_game else games[:1])
        ]
        assert isinstance(automata[0], Automaton)
        size, shape = max(len(one.policy) for one in automata), games[0].own_payoffs(seat).shape
        self.policy = np.full((len(automata), size, shape[0]), 1 / shape[0])
        self.moves = np.zeros((len(automata), size, *shape), np.intp)
        for place, one in enumerate(automata):
            self.policy[place, : len(one.policy)], self.moves[place, : len(one.policy)] = one.tables
        self.starts = np.array([one.start for one in automata])

    @property
    def layout(self) -> bytes:
        return self.moves.tobytes() + self.starts.tobytes()


class AutomatonReplay:
    """Each subject's log-likelihood on one side. It is NaN where no such automaton exists."""

    def __init__(self, member: Member, side: Side, subjects: int) -> None:
        self.member, self.side, self.subjects = member, side, subjects
        self._counts: dict[bytes, Any] = {}
        self.centre = np.array(member.generic())
        self.slopes: Floats | None = None
        try:
            self.machines: Machines | None = self._machines(self.centre)
        except InputError:
            if not member.free or not reads_payoffs(
                member.player(self.centre.tolist()), side.play.game, side.seat
            ):
                raise
            self.machines = None
        else:
            self.slopes = self._slopes(self.machines)

    @property
    def is_sure(self) -> bool:
        """Whether it rules out some action in some state, whatever its free parameters are."""
        return self.machines is None or not self.machines.policy.all()

    def __call__(self, values: Floats, trembles: Floats, floor: float) -> Floats:
        """[lane, subject], for ``values[lane, parameter]``."""
        if self.machines and self.slopes is not None:
            policy = self.machines.policy.ravel() + (values - self.centre) @ self.slopes
            policy[policy < 1e-15] = 0  # what rounding leaves of a chance of 0
            return self._logs(self.machines, policy, trembles[:, None], floor)
        totals = np.full((len(values), self.subjects), np.nan)
        for lane, (own, tremble) in enumerate(zip(values, trembles, strict=True)):
            try:
                machines = self._machines(own)
            except InputError:
                continue
            totals[lane] = self._logs(machines, machines.policy.reshape(1, -1), tremble, floor)[0]
        return totals

    def in_python(self, values: Sequence[float], tremble: float, floor: float) -> Floats:
        machines = self._machines(np.array(values))
        return self._logs(machines, machines.policy.reshape(1, -1), tremble, floor)[0]  # type: ignore[no-any-return]

    def _machines(self, values: Floats) -> Machines:
        return Machines(self.member.player(values.tolist()), self.side.play.games, self.side.seat)

    def _slopes(self, machines: Machines) -> Floats | None:
        """[parameter, cell], if the parameters are simply chances in the automaton's table."""
        if machines.by_game and self.member.free:
            return None
        step = np.array([(item.high - item.low) / 8 for item in self.member.free])
        elsewhere = np.array(self.member.generic(0.3))
        points = [*(self.centre + step * np.eye(len(self.centre))), elsewhere]
        others = [self._machines(point) for point in points]
        if any(other.layout != machines.layout for other in others):
            return None
        moved = np.array([(other.policy - machines.policy).ravel() for other in others])
        slopes = (moved[:-1] / step[:, None]).round(12)
        return slopes if abs((elsewhere - self.centre) @ slopes - moved[-1]).max() < 1e-10 else None

    def _logs(self, machines: Machines, policy: Floats, tremble: Any, floor: float) -> Floats:
        if (layout := machines.layout) not in self._counts:
            self._counts[layout] = self._count(machines)
        chances = trembled(policy, tremble, machines.policy.shape[2])
        return np.log(np.maximum(chances, floor)) @ self._counts[layout]  # type: ignore[no-any-return]

    def _count(self, machines: Machines) -> Any:
        """[(game, state, action), subject]. A match keeps the automaton of its first round."""
        play, moves, starts = self.side.play, machines.moves.tolist(), machines.starts.tolist()
        table = play.table[play.opens][play.match] * machines.by_game
        states, state = [], 0
        columns = (part.tolist() for part in (play.opens, table, play.action, play.other))
        for opens, game, own, other in zip(*columns, strict=True):
            states.append(state := starts[game] if opens else state)
            state = moves[game][state][own][other]
        cells = np.ravel_multi_index((table, states, play.action), machines.policy.shape)
        shape = machines.policy.size, self.subjects
        counts = csr_array((np.ones(len(cells)), (cells, self.side.subject)), shape)
        return counts.toarray() if shape[0] * shape[1] < DENSE else counts


class AutomatonCrowd:
    """Many agents in one seat. Agent i has the parameters ``values[kinds[i]]``."""

    def __init__(
        self,
        member: Member,
        games: Sequence[Game],
        seat: int,
        values: Floats,
        kinds: Codes,
        tremble: float,
    ) -> None:
        self.machines = [Machines(member.player(own), games, seat) for own in values.tolist()]
        self.agents = [np.flatnonzero(kinds == kind) for kind in range(len(values))]
        self.game, self.state = np.zeros((2, len(kinds)), np.intp)
        self.kinds, self.tremble = kinds, tremble

    def restart(self, agents: Any, table: Codes) -> None:
        self.game[agents] = table[agents] * self.machines[0].by_game
        starts = np.array([machines.starts for machines in self.machines])
        self.state[agents] = starts[self.kinds[agents], self.game[agents]]

    def chances(self, table: Codes) -> Floats:
        """[agent, action]."""
        chances = np.zeros((len(table), self.machines[0].policy.shape[2]))
        for machines, at in zip(self.machines, self.agents, strict=True):
            chances[at] = machines.policy[self.game[at], self.state[at]]
        return trembled(chances, self.tremble, chances.shape[1])  # type: ignore[no-any-return]

    def learn(self, table: Codes, own: Codes, other: Codes) -> None:
        for machines, at in zip(self.machines, self.agents, strict=True):
            self.state[at] = machines.moves[self.game[at], self.state[at], own[at], other[at]]
