"""A player's state as both engines report it: the number of a named state, then plain numbers."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ipdsim.core.errors import InputError
from ipdsim.games import Game
from ipdsim.players import Automaton, Custom, Learner, Player, QLearner, Rule
from ipdsim.players.steps import first_state

OPENING = "start"


class StateNames(NamedTuple):
    """The names of a player's ``states``, if it has any, and of its ``numbers``."""

    states: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return bool(self.states) + len(self.numbers)


def state_names(player: Player, game: Game, seat: int) -> StateNames:
    """Of a seated player."""
    match player:
        case Automaton():
            return StateNames(player.states)
        case Learner():
            return StateNames((), tuple(f"score_{action}" for action in game.actions[seat]))
        case QLearner():
            values = tuple(f"value_{action}" for action in game.actions[seat])
            return StateNames(history_names(game, seat, player.memory), values)
        case Rule():
            return StateNames((), tuple(map(str, range(len(first_state(player, game, seat))))))
        case Custom():
            return StateNames((), _attributes(player.agent))
    return StateNames()


@lru_cache(maxsize=2)
def history_names(game: Game, seat: int, memory: int) -> tuple[str, ...]:
    """By length, the oldest round first, and in each round the seat's own action first."""
    joint = "/" if "/" in game.outcomes[0] else ""
    rounds = [joint.join(pair) for pair in product(game.actions[seat], game.actions[1 - seat])]
    histories = (past for length in range(memory + 1) for past in product(rounds, repeat=length))
    return tuple(",".join(past) or OPENING for past in histories)


def _attributes(agent: type) -> tuple[str, ...]:
    names = getattr(agent, "recorded", ())
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(
            f"{agent.__name__}.recorded must list names of attributes, as in "
            f"recorded = ['trust'], got {names!r}."
        )
    return tuple(dict.fromkeys(names))
