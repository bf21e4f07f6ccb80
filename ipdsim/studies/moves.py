"""How axes move a cell.

A player, a game and a network are addressed alike: each lists its ``parameters`` and has
``with_parameters``. A new parameter of any of them is therefore a new axis, with no change here.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from ipdsim.games import Game
from ipdsim.players import Player
from ipdsim.specifications.run import SEAT_NOISE
from ipdsim.verbs.method import Cell

BOTH = (0, 1)
OFFSET = "offset"


class Address(NamedTuple):
    """What an axis moves: one parameter of a part or, with no name, the whole part.

    ``seats`` are the players concerned. An entry of the payoffs lists its ``places`` instead, each
    as (seat, row action, column action).
    """

    part: Literal["setting", "players", "game", "payoff", "network", "share"]
    name: str = ""
    seats: tuple[int, ...] = BOTH
    places: tuple[tuple[int, int, int], ...] = ()


Changes = Mapping[Address, Any]


def moved(cell: Cell, changes: Changes) -> Cell:
    """The cell with these values. Whole parts are replaced before their parameters move."""
    parts: dict[str, dict[Address, Any]] = {}
    for address, value in changes.items():
        parts.setdefault(address.part, {})[address] = value
    players, game, network, settings = cell.players, cell.game, cell.network, {**cell.settings}
    for address, value in parts.get("setting", {}).items():
        if address.seats != BOTH:
            pair = np.broadcast_to(settings.get(address.name, 0.0), 2).tolist()
            pair[address.seats[0]] = value
            value = SEAT_NOISE(pair)
        settings[address.name] = value
    if "players" in parts:
        players = _moved_players(players, parts["players"])
    if "game" in parts:
        game = _moved_game(game, parts["game"])
    if "payoff" in parts:
        game = _moved_payoffs(game, parts["payoff"])
    if "network" in parts:
        network = _changed(*_for_seat(network, parts["network"], 0))
    cell = Cell(players, game, network, settings)
    for address, share in parts.get("share", {}).items():
        settings["shares"] = cell.population().with_share(address.seats[0], share).shares
    return cell


def _for_seat(part: Any, changes: Changes, seat: int) -> tuple[Any, dict[str, Any]]:
    """The part or its replacement, and the new values of the parameters that it has.

    Others are passed over, so that ``alpha`` moves the learner and leaves tit-for-tat alone.
    """
    own = {address.name: value for address, value in changes.items() if seat in address.seats}
    part = own.pop("", part)
    known = part.parameters if own else {}
    return part, {name: value for name, value in own.items() if name in known}


def _changed(part: Any, parameters: dict[str, Any]) -> Any:
    return part.with_parameters(**parameters) if parameters else part


def _moved_players(players: tuple[Player, ...], changes: Changes) -> tuple[Player, ...]:
    if len(players) == 2 and players[0] is players[1] and all(at.seats == BOTH for at in changes):
        return (_changed(*_for_seat(players[0], changes, 0)),) * 2  # the usual sweep, done once
    return tuple(_changed(*_for_seat(player, changes, seat)) for seat, player in enumerate(players))


def _moved_game(game: Game, changes: Changes) -> Game:
    # Unlike a player, a game that lacks the parameter is an error: nothing else would move.
    game = changes.get(Address("game"), game)
    row, column = (
        {at.name: value for at, value in changes.items() if at.name and seat in at.seats}
        for seat in BOTH
    )
    first: Game = _changed(game, row)
    if row == column:
        return first
    return _with_payoffs(game, first.row, _changed(game, column).column)


def _moved_payoffs(game: Game, changes: Changes) -> Game:
    payoffs, offsets = game.payoffs.copy(), np.zeros((2, 1, 1))
    for address, value in changes.items():
        if address.name == OFFSET:
            offsets[list(address.seats)] = value
        for place in address.places:
            payoffs[place] = value
    return _with_payoffs(game, *(payoffs + offsets))


def _with_payoffs(game: Game, row: Any, column: Any) -> Game:
    return Game(row, column, actions=game.actions, cooperative=game.cooperative)
