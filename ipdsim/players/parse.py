"""A player from its text form, ``name`` or ``name:key=value,...``."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from functools import partial
from typing import Any, NamedTuple

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.text import split_name
from ipdsim.players import rules  # noqa: F401  (the built-in rules join RULES)
from ipdsim.players.axelrod import Axelrod, is_axelrod
from ipdsim.players.custom import Custom
from ipdsim.players.learner import Learner
from ipdsim.players.player import Player
from ipdsim.players.q_learner import QLearner
from ipdsim.players.rule import RULES, Rule
from ipdsim.players.strategies import RECIPES, Strategy
from ipdsim.players.table import StateTable

PlayerLike = Player | str | type | Mapping[str, Any]

# Players whose fields are their parameters, each with its line in ``ipdsim players``.
CLASSES: dict[type[Player], str] = {
    Learner: "Picks by softmax of scores that fade.",
    QLearner: "Learns the value of each action after each recent history.",
    Axelrod: "A strategy of the Axelrod library, by its name there.",
}

# A class of the user's may take over a name in RULES, but never a built-in player's text.
BUILT_IN_RULES = dict(RULES)

READERS: dict[str, Callable[[str], Player]] = {
    **{kind.keyword: kind.from_text for kind in (*CLASSES, *BUILT_IN_RULES.values())},
    **{name: partial(Strategy.read, name) for name in RECIPES},
}


def parse_player(player: PlayerLike) -> Player:
    """The specification for a text form, a table of states or an agent class."""
    if isinstance(player, Player):
        return player
    if isinstance(player, Mapping):
        return StateTable.from_dict(player)
    if isinstance(player, type) and issubclass(player, Rule):
        return player.from_text("")
    if is_axelrod(player):
        return Axelrod(player)
    if not isinstance(player, str):
        return Custom(player)
    name, settings = split_name(player)
    if name in READERS:
        return READERS[name](settings)
    if name not in RULES:
        error = unknown("player", name, READERS | RULES)
        raise InputError(f"{error} For a rule of your own, add --rules FILE.")
    return RULES[name].from_text(settings)


class Entry(NamedTuple):
    """A player's name in text, and its parameters. None is a default that is unset or derived."""

    name: str
    summary: str
    required: list[str]
    defaults: dict[str, Any]


def _summary(kind: type[Rule]) -> str:
    first = (kind.__doc__ or "").strip().partition("\n")[0]
    return "" if first.startswith(f"{kind.__name__}(") else first  # a dataclass makes one up


def catalogue() -> list[Entry]:
    """Every player that has a text form."""
    listed = [
        (kind.keyword, summary, {item.name: item.default for item in fields(kind) if item.compare})
        for kind, summary in CLASSES.items()
    ]
    listed += [
        (name, _summary(kind), {item.name: item.default for item in fields(kind)})
        for name, kind in (RULES | BUILT_IN_RULES).items()
        if name in BUILT_IN_RULES or name not in READERS
    ]
    listed += [
        (name, recipe.summary, {key: setting.default for key, setting in recipe.settings.items()})
        for name, recipe in RECIPES.items()
    ]
    return [
        Entry(
            name,
            summary,
            [key for key, default in defaults.items() if default is MISSING],
            {key: default for key, default in defaults.items() if default is not MISSING},
        )
        for name, summary, defaults in listed
    ]
