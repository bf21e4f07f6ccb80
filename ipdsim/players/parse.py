"""A player from its text form, ``name`` or ``name:key=value,...``."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ipdsim.errors import unknown
from ipdsim.players.custom import Custom
from ipdsim.players.learner import Learner
from ipdsim.players.player import Player
from ipdsim.players.q_learner import QLearner
from ipdsim.players.strategies import RECIPES, Strategy
from ipdsim.players.table import StateTable
from ipdsim.text import split_name

PlayerLike = Player | str | type | Mapping[str, Any]

# Players whose fields are their parameters, each with its line in ``ipdsim players``.
CLASSES: dict[type[Player], str] = {
    Learner: "Picks by softmax of scores that fade.",
    QLearner: "Learns the value of each action after each recent history.",
}

READERS: dict[str, Callable[[str], Player]] = {
    **{kind.keyword: kind.from_text for kind in CLASSES},
    **{name: partial(Strategy.read, name) for name in RECIPES},
}


def parse_player(player: PlayerLike) -> Player:
    """The specification for a text form, a table of states or an agent class."""
    if isinstance(player, Player):
        return player
    if isinstance(player, Mapping):
        return StateTable.from_dict(player)
    if not isinstance(player, str):
        return Custom(player)
    name, settings = split_name(player)
    if name not in READERS:
        raise unknown("player", name, READERS)
    return READERS[name](settings)
