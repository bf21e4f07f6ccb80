"""A table's labels as seats and actions, and its payoffs as games."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import readings
from ipdsim.core.options import DEFAULT_GAME
from ipdsim.core.text import inert
from ipdsim.games import Game, parse_game
from ipdsim.games.game import COOPERATE
from ipdsim.specifications.play.columns import BLANKS, Cells
from ipdsim.specifications.play.play import Codes

BLANK, UNKNOWN = -1, -2
ROUNDING = 1e-5  # of a payoff, as six digits are what many programs write
MAX_GAMES = 100_000
SEATS = (("row", "column"), ("row", "col"), ("1", "2"), ("0", "1"), ("a", "b"))


def has_two_roles(game: Game) -> bool:
    """Whether it matters in which seat a subject sits."""
    alike = game.actions[0] == game.actions[1] and game.cooperative[0] == game.cooperative[1]
    return not (alike and game.is_symmetric)


def seat_names(cells: Cells) -> tuple[str, ...]:
    """What the table calls the row seat and the column seat, if it has a column of them."""
    if "seat" not in cells:
        return ()
    keys = {_key(label) for label in cells["seat"].labels}
    return next((pair for pair in SEATS if keys <= set(pair)), ())


class Labels:
    """The action that a label means in each seat. ``given`` maps labels to the game's names."""

    def __init__(self, game: Game | None, given: str | Mapping[Any, Any] | None) -> None:
        self.game, self.given = game or parse_game(DEFAULT_GAME), dict[str, str]()
        self._has = "the game has" if game else "without a game the actions are"
        self._remedy = "Correct it" if game else "Give the game"
        items: Any = given.items() if isinstance(given, Mapping) else []
        if isinstance(given, str):
            items = [item.rsplit("=", 1) for item in given.split(",") if item.strip()]
        for item in items:
            if len(item) != 2:
                raise InputError(f"actions takes pairs such as 1=C,0=D, got {item[0].strip()!r}.")
            label, name = (str(part).strip() for part in item)
            if max(self._named(name, seat) for seat in (0, 1)) < 0:
                raise InputError(f"actions names {name!r}, but {self._has} {self._listing()}.")
            if self.given.setdefault(_key(label), name) != name:
                raise InputError(f"actions gives the label {label!r} two meanings.")

    def action(self, label: str, seat: int) -> int:
        found = self._named(self.given.get(_key(label), label), seat)
        return BLANK if found < 0 and label.casefold() in BLANKS else found

    def read(self, cells: Cells, role: str, seat: Codes) -> Codes:
        column = cells[role]
        table = np.array([[self.action(text, side) for side in (0, 1)] for text in column.labels])
        actions: Codes = table[column.codes, seat]
        for row in cells.first(actions == UNKNOWN):
            names, label = self.game.actions[seat[row]], column[row][:40]
            raise InputError(
                f"{cells.place(row)}, column {column.name!r}, holds the unknown action "
                f"{label!r}, and {self._has} {', '.join(names)}. {self._remedy}, or say what it "
                f"means in actions, as in {label}={names[0]} or {label}={names[1]}."
            )
        return actions

    def seats(self, cells: Cells) -> Codes:
        """From the column of seats, or else from the names of the actions."""
        matters = has_two_roles(self.game)
        if names := seat_names(cells):
            return cells["seat"].where(lambda text: names.index(_key(text)))
        if "seat" in cells and matters:
            raise InputError(
                f"column {cells['seat'].name!r} must hold row and column, or 1 and 2, got "
                f"{', '.join(cells['seat'].labels[:6])}."
            )
        if not matters:
            return np.zeros(len(cells.lines), np.intp)
        fits = cells["action"].where(lambda text: [self.action(text, side) >= 0 for side in (0, 1)])
        if fits.all(axis=1).any():
            raise InputError(
                f"the seats of {self.game} differ, and the table does not say who had which. Add "
                "seat=NAME to columns, for a column of row and column, or of 1 and 2."
            )
        return fits[:, 1].astype(np.intp)

    def _named(self, name: str, seat: int) -> int:
        names, cooperative = self.game.actions[seat], self.game.cooperative[seat]
        if name not in names:  # as a record's CSV file spells it
            name = next((known for known in names if inert(known) == name), name)
        alike = [place for place, known in enumerate(names) if _key(known) == _key(name)]
        if name in names or len(alike) == 1:
            return names.index(name) if name in names else alike[0]
        if len(names) == 2 and name not in self.game.actions[1 - seat]:
            if _key(name) == "c" or COOPERATE.match(name):
                return cooperative
            if _key(name) in ("d", "defect", "defects", "defection"):
                return 1 - cooperative
        return UNKNOWN

    def _listing(self) -> str:
        return ", ".join(dict.fromkeys(self.game.actions[0] + self.game.actions[1]))


def games_by_row(cells: Cells, game: Game) -> tuple[tuple[Game, ...], Codes]:
    """The different games that the columns R, S, T and P make, and each row's among them."""
    if not (roles := [role for role in "RSTP" if role in cells]):
        return (game,), np.zeros(len(cells.lines), np.intp)
    if "R" not in game.parameters:
        raise InputError(f"columns of R, S, T or P need a symmetric 2x2 game, got {game}.")
    values = np.column_stack([cells.numbers(role) for role in roles])
    distinct, table = np.unique(values, axis=0, return_inverse=True)
    if len(distinct) > MAX_GAMES:
        raise InputError(f"the rows have {len(distinct):,} games, and the limit is {MAX_GAMES:,}.")
    changed = (dict(zip(roles, payoffs, strict=True)) for payoffs in distinct.tolist())
    return tuple(game.with_parameters(**payoffs) for payoffs in changed), table.ravel()


def game_of_payoffs(cells: Cells, action: Codes, other: Codes) -> Game | None:
    """The symmetric game that the recorded payoffs spell out, if they cover its four outcomes."""
    paid, outcome = cells.numbers("payoff"), 2 * action + other
    _, firsts, seen = np.unique(outcome, return_index=True, return_inverse=True)
    differs = abs(paid - paid[firsts][seen]) > ROUNDING * abs(paid).max()
    for row in cells.first(differs) if len(firsts) == 4 else ():
        first = firsts[seen[row]]
        raise InputError(
            f"{cells.place(row)}: the payoff {paid[row]:g} contradicts {cells.place(first)}, where "
            f"the same actions pay {paid[first]:g}. Correct it, or give the game if its seats "
            "differ. If a payoff differs by row, give the game and that column, as in R=NAME. If "
            f"{cells['payoff'].name!r} is something else, add {_unpaid(cells)} to columns."
        )
    return Game(paid[firsts].reshape(2, 2)) if len(firsts) == 4 else None


def check_payoffs(
    cells: Cells, games: tuple[Game, ...], table: Codes, seat: Codes, action: Codes, other: Codes
) -> None:
    payoffs = np.array([game.payoffs for game in games])
    due = payoffs[table, seat, np.where(seat, other, action), np.where(seat, action, other)]
    paid = cells.numbers("payoff")
    for row in cells.first(abs(paid - due) > ROUNDING * abs(payoffs).max()):
        names = games[0].actions
        raise InputError(
            f"{cells.place(row)}: the payoff {paid[row]:g} contradicts {games[table[row]]}, in "
            f"which {names[seat[row]][action[row]]} against {names[1 - seat[row]][other[row]]} "
            f"pays {due[row]:g}. Check the game and the actions. If a payoff differs by row, "
            f"add its column, as in R=NAME. If {cells['payoff'].name!r} is something else, add "
            f"{_unpaid(cells)} to columns."
        )


def _unpaid(cells: Cells) -> str:
    return "payoff1=,payoff2=" if "side" in cells else "payoff="


def _key(label: str) -> str:
    """A spreadsheet may respell a label: in capitals, 1 as 1.0, or True as 1."""
    text = label.casefold()
    numbers = set(readings(text).values())
    return (
        f"{numbers.pop():.15g}"
        if len(numbers) == 1
        else {"true": "1", "false": "0"}.get(text, text)
    )
