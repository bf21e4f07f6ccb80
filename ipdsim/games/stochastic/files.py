"""A stochastic game from the content of a TOML or JSON file. The docs describe the keys."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.options import PAYOFF, Real
from ipdsim.games.game import SEATS
from ipdsim.games.stochastic.game import StochasticGame, check_size, place
from ipdsim.games.stochastic.rules import Move, from_moves

GAME_KEYS = ("name", "discount", "start", "zero_sum", "actions", "states")
STATE_KEYS = ("actions", "row", "column", "next", "terminal")


def from_data(data: Any, name: str, discount: float | None = None) -> StochasticGame:
    """``name`` serves if the file has none, and ``discount`` takes the place of the file's."""
    table = _keys(data, "the file", GAME_KEYS)
    states = table.get("states")
    if not isinstance(states, Mapping) or not states:
        raise InputError("states must have a table for each state, such as [states.first].")
    if discount is None and "discount" not in table:
        raise InputError("the discount is missing. Add discount = 0.9, above the first state.")
    if len(states) > 1 and "start" not in table:
        raise InputError("the start is missing. Add start = a state's name, above the first state.")
    zero_sum = _flag(table, "zero_sum", "zero_sum")
    moves = (
        move
        for state, entry in states.items()
        for move in _moves(state, entry, table.get("actions"), zero_sum)
    )
    return from_moves(
        list(states),
        moves,
        discount=table["discount"] if discount is None else discount,
        start=_chances(table.get("start", next(iter(states))), "start"),
        name=str(table.get("name", name)),
    )


def _moves(state: str, entry: Any, usual_actions: Any, zero_sum: bool) -> Iterator[Move]:
    where = f"state {state!r}"
    table = {"actions": usual_actions} | _keys(entry, where, STATE_KEYS)
    if _flag(table, "terminal", f"{where}: terminal"):
        if len(entry) > 1:
            raise InputError(f"{where} is terminal, so it takes no other key.")
        return
    if zero_sum and "column" in table:
        raise InputError(f"{where} has column rewards, which zero_sum = true takes from the row's.")
    remedies = {
        "actions": 'Add actions = [["row\'s", ...], ["column\'s", ...]], or terminal = true.',
        "row": "Add the row player's rewards.",
        "column": "Add the column player's rewards, or zero_sum = true above the first state.",
        "next": "Add the next state for each pair of actions.",
    }
    for key, remedy in remedies.items():
        if table.get(key) is None and not (zero_sum and key == "column"):
            raise InputError(f"{where} has no {key}. {remedy}")
    rows, columns = _actions(table["actions"], where)
    check_size(1, len(rows), len(columns))
    keys = "row", "row" if zero_sum else "column", "next"
    matrices = (_cells(table[key], len(rows), len(columns), f"{where}: {key}") for key in keys)
    for (i, j), *rewards, following in zip(product(rows, columns), *matrices, strict=True):
        cell = place(state, i, j)
        first, second = (
            replace(PAYOFF, name=f"{cell}: the {seat} player's reward")(reward)
            for seat, reward in zip(SEATS, rewards, strict=True)
        )
        paid = first, -second if zero_sum else second
        yield Move(state, i, j, paid, _chances(following, f"{cell}: next"))


def _keys(given: Any, where: str, known: Sequence[str]) -> dict[str, Any]:
    """The table with its keys in their own spelling, whatever their letter case."""
    if not isinstance(given, Mapping):
        raise InputError(f"{where} must be a table with keys such as {', '.join(known)}.")
    table = {}
    for spelled, value in given.items():
        key = spelled.strip().lower().replace("-", "_")
        if key not in known:
            raise InputError(f"{where} has an {unknown('key', spelled, known)}")
        if key in table:
            raise InputError(f"{where} has the key {key!r} twice.")
        table[key] = value
    return table


def _flag(table: Mapping[str, Any], key: str, what: str) -> bool:
    word = str(table.get(key, False)).lower()
    if word not in ("true", "false"):
        raise InputError(f"{what} must be true or false, got {table[key]!r}.")
    return word == "true"


def _is_name(given: Any) -> bool:
    return isinstance(given, str | int) and not isinstance(given, bool)


def _actions(given: Any, where: str) -> list[list[str]]:
    """One list of names serves both players."""
    lists = [given, given] if isinstance(given, list) and all(map(_is_name, given)) else given
    if not (
        isinstance(lists, list)
        and len(lists) == 2
        and all(isinstance(names, list) and names and all(map(_is_name, names)) for names in lists)
    ):
        raise InputError(
            f"{where}: actions must be a list of names, or one for each player, got {given!r}."
        )
    lists = [list(map(str, names)) for names in lists]
    for seat, names in zip(SEATS, lists, strict=True):
        if len(set(names)) < len(names):
            raise InputError(f"{where}: the {seat} player's actions repeat a name: {names}.")
    return lists


def _cells(given: Any, m: int, n: int, what: str) -> list[Any]:
    """A matrix, row by row. One entry serves all cells, and a flat list one player's actions."""
    if not isinstance(given, list):
        return [given] * (m * n)
    lengths = [len(line) for line in given if isinstance(line, list)]
    if len(given) == m and lengths == [n] * m:
        return [entry for line in given for entry in line]
    if not lengths and 1 in (m, n) and len(given) == m * n:
        return given
    found = f"rows of {lengths}" if len(lengths) == len(given) else f"a list of {len(given)}"
    raise InputError(
        f"{what} must have a row for each of the row player's {m} actions, with an entry for each "
        f"of the column player's {n}, got {found}."
    )


def _chances(given: Any, what: str) -> dict[str, float]:
    if _is_name(given):
        return {str(given): 1.0}
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"{what} must be a state, or a table of states' chances, got {given!r}.")
    return {
        state: Real(f"{what}: the chance of {state!r}", "", 0, 1)(chance)
        for state, chance in given.items()
    }
