"""A player from its text form, ``name`` or ``name:key=value,...``."""

from collections.abc import Callable

from ipdsim.errors import unknown
from ipdsim.players.custom import Custom
from ipdsim.players.learner import Learner
from ipdsim.players.player import Player
from ipdsim.text import split_name

PlayerLike = Player | str | type

READERS: dict[str, Callable[[str], Player]] = {Learner.keyword: Learner.from_text}


def parse_player(player: PlayerLike) -> Player:
    """The specification for a text form or an agent class. A Player is returned as it is."""
    if isinstance(player, Player):
        return player
    if not isinstance(player, str):
        return Custom(player)
    name, settings = split_name(player)
    if name not in READERS:
        raise unknown("player", name, READERS)
    return READERS[name](settings)
