"""A seat's view of a game as a choice between C and D, and automata written in those terms.

C is each seat's cooperative action, wherever the game lists it. Outcomes are CC, CD, DC, DD with
the seat's own move first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytic.repeated.reduction import representatives
from ipdsim.core.errors import InputError
from ipdsim.games import Game
from ipdsim.players.automaton import Automaton

OUTCOMES = ("CC", "CD", "DC", "DD")
MAX_MEMORY = 8  # 87,381 states, which is the last size within an automaton's limit


@dataclass(frozen=True)
class Dilemma:
    """Makes the automata, all called ``name``, of the player in this seat."""

    game: Game
    seat: int
    name: str

    @property
    def shape(self) -> tuple[int, int]:
        """Own actions, and the other's."""
        return self.game.shape[self.seat], self.game.shape[1 - self.seat]

    @property
    def payoffs(self) -> tuple[list[float], list[float]]:
        """Own payoffs and the other's, by outcome."""
        own, other = self.game.own_payoffs(self.seat), self.game.own_payoffs(1 - self.seat).T
        order = np.ix_(*self._orders())
        return own[order].ravel().tolist(), other[order].ravel().tolist()

    def constant(self, cooperation: float) -> Automaton:
        """Cooperates with this chance, and spreads the rest evenly. It suits any game."""
        policy = np.full((1, self.shape[0]), (1 - cooperation) / (self.shape[0] - 1))
        policy[0, self.game.cooperative[self.seat]] = cooperation
        return Automaton(policy, np.zeros((1, *self.shape)), name=self.name, states=["always"])

    def copycat(self) -> Automaton:
        """Opens with the cooperative action, then plays the action that the other last named."""
        own, other = self.game.actions[self.seat], self.game.actions[1 - self.seat]
        if set(own) != set(other):
            raise InputError(
                "beyond 2x2 games it copies the other's action, so both seats need the same "
                f"actions, got {', '.join(own)} and {', '.join(other)}."
            )
        transitions = np.broadcast_to([own.index(name) for name in other], (len(own),) * 3)
        start = self.game.cooperative[self.seat]
        return Automaton(np.eye(len(own)), transitions, start, self.name, own)

    def memory_one(self, chances: Sequence[float], opening: float) -> Automaton:
        return self.memory_n(chances, opening)

    def memory_n(self, table: Sequence[float], opening: float) -> Automaton:
        """``table`` has the oldest round as its most significant digit.

        Until a whole history exists, the player cooperates with the chance ``opening``.
        """
        memory = (len(table).bit_length() - 1) // 2
        histories = [
            ",".join(history) or "opening"
            for rounds in range(memory + 1)
            for history in product(OUTCOMES, repeat=rounds)
        ]
        # Histories form a tree in which 4 s + 1 + x follows s. The full ones drop their oldest.
        short = len(histories) - len(table)
        successors = 4 * np.arange(len(histories))[:, None] + 1 + np.arange(4)
        successors[short:] = short + np.arange(4 * len(table)).reshape(-1, 4) % len(table)
        chances = dict(zip(histories, [*[opening] * short, *table], strict=True))
        return self.automaton(chances, successors)

    def automaton(
        self, chances: Mapping[str, float], successors: ArrayLike, start: int = 0
    ) -> Automaton:
        """From each named state's chance of C, and ``successors[state, outcome]``.

        States that play alike for ever are merged, which keeps every later computation small.
        """
        own, other = self._orders()
        cooperation = np.array(list(chances.values()), float)[:, None]
        kept, merged = representatives(cooperation, np.asarray(successors))
        policy = np.hstack([cooperation, 1 - cooperation])[kept][:, own]
        transitions = merged[np.asarray(successors)[kept]].reshape(-1, 2, 2)[:, own][:, :, other]
        names = list(chances)
        states = [names[state] for state in kept]
        return Automaton(policy, transitions, int(merged[start]), self.name, states)

    def _orders(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The game's numbers for C and D, own and the other's. Each is its own inverse."""
        if self.shape != (2, 2):
            raise InputError(
                "it chooses between C and D, so it needs a 2x2 game, got {}x{}. Use allc, random, "
                "tft or an automaton of your own.".format(*self.game.shape)
            )
        own, other = (self.game.cooperative[seat] for seat in (self.seat, 1 - self.seat))
        return np.array([own, 1 - own]), np.array([other, 1 - other])
