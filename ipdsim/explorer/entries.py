"""The specifications that the page's settings make, or a message for each entry at fault."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.numbers import PLAIN_FORMS
from ipdsim.core.options import Count, Real
from ipdsim.core.text import write_settings
from ipdsim.explorer.controls import COPY, SLIDERS, Settings, completed, further_key, offers
from ipdsim.games import Game, parse_game
from ipdsim.players import Player, parse_player
from ipdsim.specifications.match import Match
from ipdsim.specifications.networks.named import Lattice
from ipdsim.specifications.population import Population

PAYOFFS = "RSTP"
WORDS = ("none", "true", "false")  # which a rule reads for itself

# Advice that only a command or a program can follow, and what the page says in its place.
ADVICE = {
    r"Give rounds or a memory": "Give a memory",
    r",? or use (simulate|--engine mesa)": "",
    r" ((Or u|U)se simulate|(Give|Ask for|Try)( fewer)? rounds|Use pairs)[^.]*\.": "",
    r"as in [\w-]+:": "as in ",
}

Specification = TypeVar("Specification", Match, Population)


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
            self.messages[entry] = for_the_page(error)
            return None


def for_the_page(error: Exception) -> str:
    """The error's message, without advice that no control can follow."""
    message = str(error)
    for advice, instead in ADVICE.items():
        message = re.sub(advice, instead, message)
    return message


def check_match(settings: Settings) -> Checked[Match]:
    checked = Checked[Match]()
    game, noise = _game(settings, checked), _slid(settings, checked, "noise")
    row = column = _player(settings, checked, "row", game)
    if settings["column"] != COPY:
        column = _player(settings, checked, "column", game)
    if game and row and column and not checked.messages:
        checked.specification = checked.read(
            "column", lambda: Match(row, column, game=game, noise=noise)
        )
    return checked


def check_lattice(settings: Settings) -> Checked[Population]:
    checked = Checked[Population]()
    game = _game(settings, checked)
    noise, side, allc, alld = (
        _slid(settings, checked, key) for key in ("noise", "side", "allc", "alld")
    )
    resident = _player(settings, checked, "resident", game)
    if game and resident and not checked.messages:
        lattice = Lattice(side, int(settings["neighbours"]))
        players, shares = _kinds(resident, allc, alld)
        checked.specification = checked.read(
            "resident",
            lambda: Population(players, network=lattice, game=game, noise=noise, shares=shares),
        )
    return checked


def player_menus() -> dict[str, list[str]]:
    """The names for each seat. The lattice lists those that it takes as they start."""
    names = list(offers())
    residents = [
        name for name in names if check_lattice(completed({"resident": name})).specification
    ]
    return {"row": names, "column": [COPY, *names], "resident": residents}


def _number(option: Real | Count, text: str) -> float:
    text = text.translate(PLAIN_FORMS).strip()
    if re.fullmatch(r"[+-]?\d*(,\d+)+", text):
        remedy = "Leave it out" if isinstance(option, Count) else "Write decimals with a point: 0.5"
        raise InputError(f"{option.name} cannot have a comma, got {text!r}. {remedy}.")
    return option(text)


def _word(name: str, menu: Sequence[str], text: str) -> str:
    if text not in menu:
        raise unknown(name, text, menu)
    return text


def _slid(settings: Settings, checked: Checked[Any], key: str) -> Any:
    return checked.read(key, _number, SLIDERS[key].option, settings[key])


def _game(settings: Settings, checked: Checked[Any]) -> Game | None:
    checked.seed = checked.read("seed", _number, options.SEED, settings["seed"])
    payoffs = {
        key: checked.read(key, _number, replace(options.PAYOFF, name=key), settings[key])
        for key in PAYOFFS
    }
    return None if None in payoffs.values() else parse_game(write_settings(payoffs))


def _player(
    settings: Settings, checked: Checked[Any], seat: str, game: Game | None
) -> Player | None:
    offer, values = offers()[settings[seat]], {}
    for slider in offer.sliders:
        key = f"{seat}.{slider.option.name}"
        text = settings[key].strip()
        if text.lower() in WORDS:
            values[slider.option.name] = text
        elif text or slider.start:
            values[slider.option.name] = checked.read(key, _number, slider.option, text)
    for name, menu in offer.words.items():
        values[name] = checked.read(f"{seat}.{name}", _word, name, menu, settings[f"{seat}.{name}"])
    if game is None or None in values.values():
        return None
    further = settings[further_key(seat)] if offer.hint else ""

    def seated() -> Player:
        player = parse_player(f"{offer.name}:{write_settings(values)},{further}")
        player.seated(game, int(seat == "column"))  # so that a misfit is blamed on this entry
        return player

    player: Player | None = checked.read(further_key(seat) if offer.hint else seat, seated)
    return player


def _kinds(resident: Player, allc: float, alld: float) -> tuple[Sequence[Player], Sequence[float]]:
    """A resident that is itself allc or alld makes one kind with those of the slider."""
    shares = {resident: 1 - allc - alld}
    for player, share in (parse_player("allc"), allc), (parse_player("alld"), alld):
        shares[player] = shares.get(player, 0) + share
    # Rounded, so that the command shows no 0.70000001.
    kept = {player: rounded for player in shares if (rounded := round(shares[player], 9))}
    return list(kept), list(kept.values())
