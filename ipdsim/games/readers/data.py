"""A game from plain data: a TOML or JSON file, or a table inside a study file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import read_numbers
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import MAX_ACTIONS, SEATS, Cooperative, Game
from ipdsim.games.readers.cells import Field
from ipdsim.games.readers.names import positions

KEYS = ("payoffs", "row", "column", "R", "S", "T", "P", "actions", "cooperative", "name")
REMARKS = ("title", "description", "comment", "notes", "remarks", "source", "players", "$schema")
SPELLINGS = {key.lower(): key for key in (*KEYS, *REMARKS)} | {
    **dict.fromkeys(("a", "row_payoffs"), "row"),
    **dict.fromkeys(("b", "col", "column_payoffs", "col_payoffs"), "column"),
    **dict.fromkeys(("payoff", "matrix", "payoff_matrix"), "payoffs"),
    "strategies": "actions",
}
FORMS = "payoffs (one matrix), or row and column (one for each player), or R, S, T and P"


def game_from_data(data: Any, cooperative: Cooperative | None = None, name: str = "") -> Game:
    """``cooperative`` overrides the data's own. ``name`` serves if the data has none."""
    if isinstance(data, Mapping) and isinstance(data.get("game"), Mapping):
        data = data["game"]  # a study file, or the JSON of a result
    given = _known_keys({"payoffs": data} if isinstance(data, list) else data)
    if isinstance(given.get("payoffs"), Mapping):
        inner = _known_keys(given.pop("payoffs"))
        given = _known_keys(given, inner)
    actions = _actions(given)
    row, column = _matrices(given, actions)
    if "R" in given:
        # R is what the cooperative actions get, wherever they stand among the names.
        own = _cooperative(given.get("cooperative"), actions)
        placed = Game(row, actions=actions, cooperative=own)
        i, j = placed.cooperative if actions else (0, 0)
        row, column = placed.payoffs[:, :: 1 - 2 * i, :: 1 - 2 * j]
        actions, given["cooperative"] = list(map(list, placed.actions)), placed.cooperative
    elif column is None and actions and np.shape(row) == tuple(map(len, actions)):
        order = positions(*actions)
        row, actions = (np.array(row)[:, order], [actions[0]] * 2) if order else (row, actions)
    if cooperative is None:
        cooperative = _cooperative(given.get("cooperative"), actions)
    return with_cooperation(row, column, actions, cooperative, str(given.get("name") or name))


def _known_keys(*tables: Any) -> dict[str, Any]:
    given = {}
    for table in tables:
        if not isinstance(table, Mapping):
            raise InputError(f"a game needs the keys {FORMS}, got {type(table).__name__}.")
        for spelt, value in table.items():
            key = SPELLINGS.get(str(spelt).strip().lower().replace("-", "_").replace(" ", "_"))
            if key is None:
                raise unknown("game key", spelt, KEYS)
            if key in given:
                raise InputError(f"game key {key} is given twice. Keep one.")
            if value is not None:
                given[key] = value
    if isinstance(given.get("players"), list) and len(given["players"]) != 2:
        raise InputError(f"players lists {len(given['players'])}, and a game must have two.")
    return given


def _actions(given: dict[str, Any]) -> list[list[str]] | None:
    """Both seats' names, from one list or two."""
    actions = given.get("actions")
    if actions is None:
        return None
    if isinstance(actions, Mapping):
        actions = [_known_keys(actions).get(seat) for seat in SEATS]
    lists = actions if _is_list(actions) and any(map(_is_list, actions)) else [actions] * 2
    if len(lists) != 2 or not all(
        _is_list(names) and all(isinstance(name, str | int | float) for name in names)
        for names in lists
    ):
        raise InputError(
            'actions must be a list of names such as ["C", "D"], or one for each of two players.'
        )
    return [[str(name) for name in names] for names in lists]


def _cooperative(given: Any, actions: list[list[str]] | None) -> Any:
    """A lone number that is one action's name and another's index could mean either."""
    for names in actions or ():
        if isinstance(given, int) and str(given) in names and names.index(str(given)) != given:
            raise InputError(
                f'cooperative {given} is ambiguous: write "{given}" for the action of that name, '
                f"or [{given}, {given}] for positions counted from 0."
            )
    return given


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _matrices(given: dict[str, Any], actions: list[list[str]] | None) -> tuple[Any, Any]:
    present = [key for key in KEYS[:7] if key in given]
    if present == ["R", "S", "T", "P"]:
        R, S, T, P = (_number(given[key], f"payoff {key}") for key in present)
        return [[R, S], [T, P]], None
    if present == ["row", "column"]:
        return _nested(given["row"], "row", 2), _nested(given["column"], "column", 2)
    if present not in (["payoffs"], ["row"]):
        raise InputError(f"a game needs {FORMS}, got {', '.join(present) or 'none of them'}.")
    values = _nested(given[present[0]], present[0], depth=3)
    if np.ndim(values) == 2 and str(given[present[0]]).count("/") == np.size(values) > 0:
        raise InputError(
            f"every entry of {present[0]} has a '/', which is ambiguous: pairs or fractions. "
            "Write pairs such as [3, 0], or give the matrices as row and column."
        )
    if np.ndim(values) < 3:
        return values, None
    stacked = np.array(values)
    if stacked.shape[2] == 2 and isinstance(given[present[0]][0][0], str):  # pairs, as text
        return stacked[..., 0], stacked[..., 1]
    return _unstacked(stacked, actions)


def _nested(value: Any, place: str, depth: int) -> Any:
    """Numbers in lists that are at most ``depth`` deep and regular in shape."""
    if isinstance(value, str) and depth and Field(value, place).count > 1:
        value = read_numbers(Field(value, place).parts, lambda _: place)
    if not _is_list(value):
        return _number(value, place)
    if not depth:
        raise InputError(f"{place} must be a number, got a list. A game has two players.")
    if len(value) > MAX_ACTIONS:
        raise InputError(f"{place} has {len(value):,} entries, and the limit is {MAX_ACTIONS}.")
    items = [_nested(item, f"{place}[{i}]", depth - 1) for i, item in enumerate(value)]
    for i, item in enumerate(items):
        if np.shape(item) != np.shape(items[0]):
            raise InputError(
                f"a payoff is missing or extra: {place}[{i}] has {np.size(item)} and "
                f"{place}[0] has {np.size(items[0])}. Give them one shape."
            )
    return items


def _number(value: Any, place: str) -> float:
    return Field("" if value is None else str(value), place).number()


def _unstacked(values: Any, actions: list[list[str]] | None) -> tuple[Any, Any]:
    """Two matrices from a matrix of pairs or a pair of matrices, which 2x2x2 could both be."""
    readings = [both for both in (np.moveaxis(values, 2, 0), values) if len(both) == 2]
    sizes = tuple(map(len, actions or ()))
    if not readings or (values.shape == (2, 2, 3) and sizes != (2, 3)):
        raise InputError(
            f"payoffs has the shape {values.shape}, as for three or more players. A game has two: "
            "give their matrices as row and column."
        )
    readings = [both for both in readings if both.shape[1:] == sizes] or readings
    readings = [both for both in readings if np.array_equal(both[0], both[1].T)] or readings
    if not np.array_equal(readings[0], readings[-1]):
        raise InputError(
            "payoffs is ambiguous: a matrix of pairs, or a pair of matrices. "
            "Give the two matrices as row and column."
        )
    return readings[0][0], readings[0][1]
