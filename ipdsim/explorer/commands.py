"""The commands that reproduce what the page shows."""

import inspect
import shlex
from collections.abc import Sequence

from ipdsim.core.text import write_settings, write_value
from ipdsim.explorer.entries import PAYOFFS
from ipdsim.players import Player, Rule
from ipdsim.players.parse import BUILT_IN_RULES
from ipdsim.specifications.match import Match
from ipdsim.specifications.population import Population

Options = dict[str, object]


def match_commands(match: Match, run: Options) -> list[str]:
    """What gives the exact values and, once a round has been played, the running frequencies."""
    players = [match.row] if match.row == match.column else [match.row, match.column]
    solve = _command("solve", players, match, {})
    return [solve, _command("simulate", players, match, run)] if run["rounds"] else [solve]


def lattice_commands(population: Population, run: Options) -> list[str]:
    """What gives the table and the picture, once a round has been played."""
    given: Options = {"network": population.network}
    if len(population.players) > 1:
        given["shares"] = ",".join(map(write_value, population.shares))
    given |= run | {"plot": "lattice.png"}
    return [_command("population", population.players, population, given)] if run["rounds"] else []


def _command(
    verb: str, players: Sequence[Player], setting: Match | Population, given: Options
) -> str:
    payoffs = dict(zip(PAYOFFS, setting.game.payoffs[0].ravel().tolist(), strict=True))
    noise = {"noise": setting.noise} if setting.noise else {}
    words = ["ipdsim", verb, *map(str, players)]
    for name, value in {"game": write_settings(payoffs), **noise, **given}.items():
        words += [f"--{name}", write_value(value)]
    rules = [type(player) for player in players if isinstance(player, Rule)]
    own = (inspect.getfile(rule) for rule in rules if rule not in BUILT_IN_RULES.values())
    for file in dict.fromkeys(own):
        words += ["--rules", file]
    return shlex.join(words)
