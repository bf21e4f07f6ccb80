"""How axes move a cell.

A player, a game and a network are addressed alike: each lists its ``parameters`` and has
``with_parameters``. A new parameter of any of them is therefore a new axis, with no change here.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ipdsim.games import Game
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
    """The cell with these values."""
    return Moves(list(changes), len(cell.players))(cell, list(changes.values()))


class Moves:
    """Gives cells values at these addresses. Whole parts are replaced before their parameters move.

    What concerns which part is sorted out once, as a study has many cells.
    """

    def __init__(self, addresses: Sequence[Address], players: int) -> None:
        self._parts: dict[str, list[tuple[Address, int]]] = {}
        for index, address in enumerate(addresses):
            self._parts.setdefault(address.part, []).append((address, index))
        self._seats = [self._for_seat("players", seat) for seat in range(players)]
        self._network = self._for_seat("network", 0)
        self._alike = players == 2 and self._seats[0] == self._seats[1]

    def _for_seat(self, part: str, seat: int) -> dict[str, int]:
        return {at.name: index for at, index in self._parts.get(part, ()) if seat in at.seats}

    def __call__(self, cell: Cell, values: Sequence[Any]) -> Cell:
        parts, players, game, settings = self._parts, cell.players, cell.game, {**cell.settings}
        for address, index in parts.get("setting", ()):
            value = values[index]
            if address.seats != BOTH:
                pair = np.broadcast_to(settings.get(address.name, 0.0), 2).tolist()
                pair[address.seats[0]] = value
                value = SEAT_NOISE(pair)
            settings[address.name] = value
        if self._alike and players[0] is players[1]:  # the usual sweep, done once
            players = (_moved_part(players[0], self._seats[0], values),) * 2
        else:
            seated = zip(players, self._seats, strict=True)
            players = tuple(_moved_part(player, places, values) for player, places in seated)
        if "game" in parts:
            game = _moved_game(game, {at: values[index] for at, index in parts["game"]})
        if "payoff" in parts:
            game = _moved_payoffs(game, {at: values[index] for at, index in parts["payoff"]})
        cell = Cell(players, game, _moved_part(cell.network, self._network, values), settings)
        for at, index in parts.get("share", ()):
            settings["shares"] = cell.population().with_share(at.seats[0], values[index]).shares
        return cell


def _moved_part(part: Any, places: Mapping[str, int], values: Sequence[Any]) -> Any:
    """The part or its replacement, with new values for the parameters that it has.

    Others are passed over, so that ``alpha`` moves the learner and leaves tit-for-tat alone.
    """
    if "" in places:
        part = values[places[""]]
    if len(places) == ("" in places):
        return part
    known = part.parameters
    return _changed(part, {name: values[i] for name, i in places.items() if name in known})


def _changed(part: Any, parameters: dict[str, Any]) -> Any:
    return part.with_parameters(**parameters) if parameters else part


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
