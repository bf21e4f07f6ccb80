"""What is typed on the page, the specifications that it makes, and the commands that match them."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.text import write_settings, write_value
from ipdsim.games import Game, parse_game
from ipdsim.players import Learner, Player, parse_player
from ipdsim.players.strategies import RECIPES
from ipdsim.specifications.match import Match
from ipdsim.specifications.networks.named import Lattice
from ipdsim.specifications.population import Population

PLAYERS = (Learner.keyword, *RECIPES)
COPY = "same as the row player"
PAYOFFS = "RSTP"

Specification = TypeVar("Specification", Match, Population)


@dataclass(frozen=True)
class PlayerEntry:
    """``alpha`` and ``beta`` are a learner's sliders, and ``more`` has any other parameters."""

    name: str = Learner.keyword
    alpha: float = 0.8
    beta: float = 1.0
    more: str = ""

    def player(self, game: Game, seat: int) -> Player:
        if self.name not in PLAYERS:
            raise unknown("player", self.name, PLAYERS)
        sliders = {"alpha": self.alpha, "beta": self.beta} if self.name == Learner.keyword else {}
        player = parse_player(f"{self.name}:{write_settings(sliders)},{self.more}")
        player.seated(game, seat)  # so that a misfit is blamed on this entry
        return player


@dataclass(frozen=True)
class Entries:
    """Every control's value. The payoffs and the seed are text, as typed."""

    R: str = "1"
    S: str = "-2"
    T: str = "2"
    P: str = "0"
    noise: float = 0.0
    seed: str = "1"
    row: PlayerEntry = PlayerEntry()
    column: PlayerEntry = PlayerEntry(COPY)
    resident: PlayerEntry = PlayerEntry()
    side: int = 32
    neighbours: int = 4
    allc: float = 0.0
    alld: float = 0.0


@dataclass
class Checked(Generic[Specification]):
    """A specification and a seed, or else a message for each entry that is at fault."""

    specification: Specification | None = None
    seed: int = 0
    messages: dict[str, str] = field(default_factory=dict)

    def read(self, entry: str, reader: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return reader(*arguments)
        except (InputError, UnsolvableError) as error:
            self.messages[entry] = str(error)
            return None


def check_match(entries: Entries) -> Checked[Match]:
    checked = Checked[Match]()
    if (game := _game_and_seed(entries, checked)) is None:
        return checked
    row = checked.read("row", entries.row.player, game, 0)
    copied = entries.column.name == COPY
    column = row if copied else checked.read("column", entries.column.player, game, 1)
    if not checked.messages:
        checked.specification = Match(row, column, game=game, noise=entries.noise)
    return checked


def check_lattice(entries: Entries) -> Checked[Population]:
    checked = Checked[Population]()
    if (game := _game_and_seed(entries, checked)) is None:
        return checked
    resident = checked.read("resident", entries.resident.player, game, 0)
    if not checked.messages:
        checked.specification = checked.read("resident", _population, entries, resident, game)
    return checked


def _game_and_seed(entries: Entries, checked: Checked[Any]) -> Game | None:
    checked.seed = checked.read("seed", options.SEED, entries.seed)
    payoffs = {
        key: checked.read(key, replace(options.PAYOFF, name=key), getattr(entries, key))
        for key in PAYOFFS
    }
    return None if None in payoffs.values() else parse_game(write_settings(payoffs))


def _population(entries: Entries, resident: Player, game: Game) -> Population:
    rest = round(1 - entries.allc - entries.alld, 9)  # so that the command shows no 0.70000001
    kinds = [(resident, rest), ("allc", entries.allc), ("alld", entries.alld)]
    players, shares = zip(*(kind for kind in kinds if kind[1]), strict=True)
    lattice = Lattice(entries.side, entries.neighbours)
    return Population(players, network=lattice, game=game, noise=entries.noise, shares=shares)


def match_commands(match: Match, seed: int, rounds: int) -> list[str]:
    """What gives the exact values and, once a round has been played, the running frequencies."""
    players = [match.row] if match.row == match.column else [match.row, match.column]
    solve = _command("solve", players, match, {})
    return [solve, _command("simulate", players, match, _run(seed, rounds))] if rounds else [solve]


def lattice_commands(population: Population, seed: int, rounds: int) -> list[str]:
    """What gives the table and the picture, once a round has been played."""
    given: dict[str, object] = {"network": population.network}
    if len(population.players) > 1:
        given["shares"] = ",".join(map(write_value, population.shares))
    given |= _run(seed, rounds) | {"plot": "lattice.png"}
    return [_command("population", population.players, population, given)] if rounds else []


def _run(seed: int, rounds: int) -> dict[str, object]:
    return {"rounds": rounds, "replicates": 1, "seed": seed}


def _command(
    verb: str, players: Sequence[Player], setting: Match | Population, given: dict[str, object]
) -> str:
    payoffs = dict(zip(PAYOFFS, setting.game.payoffs[0].ravel().tolist(), strict=True))
    noise = {"noise": setting.noise} if setting.noise else {}
    words = ["ipdsim", verb, *map(str, players)]
    for name, value in {"game": write_settings(payoffs), **noise, **given}.items():
        words += [f"--{name}", write_value(value)]
    return shlex.join(words)
