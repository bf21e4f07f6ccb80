"""A game from plain data: a TOML or JSON file, or a table inside a study file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError, unknown
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import MAX_ACTIONS, Cooperative, Game
from ipdsim.games.readers.cells import Field, Matrix
from ipdsim.games.readers.layouts import order

KEYS = ("payoffs", "row", "column", "R", "S", "T", "P", "actions", "cooperative", "name")
SPELLINGS = {key.lower(): key for key in (*KEYS, "description", "title", "comment", "$schema")}
SPELLINGS |= {"a": "row", "b": "column"}
FORMS = "payoffs (one matrix), or row and column (one for each player), or R, S, T and P"
APART = "Give the two players' matrices as row and column."


def game_from_data(data: Any, cooperative: Cooperative | None = None, name: str = "") -> Game:
    """``cooperative`` overrides the data's own. ``name`` serves if the data has none."""
    if isinstance(data, Mapping) and isinstance(data.get("game"), Mapping):
        data = data["game"]  # a study file, or the JSON of a result
    given = _known_keys(data if isinstance(data, Mapping) else {"payoffs": data})
    if isinstance(given.get("payoffs"), Mapping):
        given = _known_keys(given.pop("payoffs"), given)
    actions, own = _actions(given.get("actions")), given.get("cooperative")
    if isinstance(own, int) and any(str(own) in n[:own] + n[own + 1 :] for n in actions or ()):
        advice = f'Write "{own}" for that name, or [{own}, {own}] for positions counted from 0.'
        raise InputError(f"cooperative {own} is ambiguous. {advice}")
    row, column = _matrices(given, tuple(map(len, actions or ())))
    if "R" in given:  # what the cooperative actions get, wherever they stand among the names
        placed = Game(row, actions=actions, cooperative=own)
        i, j = placed.cooperative if actions else (0, 0)
        row, column = placed.payoffs[:, :: 1 - 2 * i, :: 1 - 2 * j]
        actions, own = list(map(list, placed.actions)), placed.cooperative
    elif column is None and actions and row.shape == (len(same := order(*actions)), len(same)):
        row, actions = row[:, same], [actions[0]] * 2
    chosen = own if cooperative is None else cooperative
    return with_cooperation(row, column, actions, chosen, str(given.get("name") or name))


def _known_keys(*tables: Mapping[Any, Any]) -> dict[str, Any]:
    given = {}
    for spelt, value in (item for table in tables for item in table.items()):
        if not (key := SPELLINGS.get(str(spelt).lower())):
            raise unknown("game key", spelt, KEYS)
        if key in given:
            raise InputError(f"game key {key} is given twice. Keep one.")
        given[key] = value
    return {key: value for key, value in given.items() if value is not None}


def _actions(given: Any) -> list[list[str]] | None:
    """Both seats' names, from one list or two."""
    lists = given if _is_list(given) and any(map(_is_list, given)) else [given] * 2
    fits = len(lists) == 2 and all(_is_list(own) and all(map(np.isscalar, own)) for own in lists)
    if given is not None and not fits:
        raise InputError('actions must be a list of names, as ["C", "D"], or one for each seat.')
    return [list(map(str, names)) for names in lists] if fits else None


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _matrices(given: dict[str, Any], sizes: tuple[int, ...]) -> tuple[Matrix, Matrix | None]:
    """Both players' payoffs, or None for the column player's in a symmetric game."""
    present = [key for key in KEYS[:7] if key in given]
    if present == ["R", "S", "T", "P"]:
        return np.reshape([_array(given[key], f"payoff {key}", 0) for key in present], (2, 2)), None
    if present == ["row", "column"]:
        return _array(given["row"], "row", 2), _array(given["column"], "column", 2)
    if present not in (["payoffs"], ["row"]):
        raise InputError(f"a game needs {FORMS}, got {', '.join(present) or 'none of them'}.")
    values = _array(written := given[present[0]], present[0], 3)
    if values.ndim == 2 and str(written).count("/") == values.size > 0:
        raise InputError(f"every payoff has a '/', which is ambiguous: pairs or fractions. {APART}")
    if values.ndim < 3:
        return values, None
    ways = [np.moveaxis(values, 2, 0)] if values.shape[2] == 2 else []  # a matrix of pairs
    if len(values) == 2 and not isinstance(written[0][0], str):  # a pair of matrices
        ways.append(values)
    if not ways or (values.shape == (2, 2, 3) and sizes != (2, 3)):
        raise InputError(f"payoffs has the shape {values.shape}, as for three players. {APART}")
    ways = [way for way in ways if np.array_equal(way[0], way[1].T)] or ways
    if not np.array_equal(ways[0], ways[-1]):
        raise InputError(f"payoffs is ambiguous: a matrix of pairs, or a pair of matrices. {APART}")
    return ways[0][0], ways[0][1]


def _array(value: Any, place: str, depth: int) -> Matrix:
    """Numbers in lists that are at most ``depth`` deep and regular in shape."""
    if type(value) in (int, float) and abs(value) < 1e300:  # far quicker than by its text
        return np.array(value, float)
    if not _is_list(value):
        cell = Field("" if value is None else str(value), place)
        return _array(cell.parts, place, depth) if cell.count > 1 else np.array(cell.number())
    if not depth:
        raise InputError(f"{place} must be a number, got several. A game has two players.")
    if len(value) > MAX_ACTIONS:
        raise InputError(f"{place} has {len(value):,} entries, and the limit is {MAX_ACTIONS}.")
    items = [_array(item, f"{place}[{i}]", depth - 1) for i, item in enumerate(value)]
    if odd := [i for i, item in enumerate(items) if item.shape != items[0].shape]:
        raise InputError(f"a payoff is missing or extra: {place}[{odd[0]}]. Give all one shape.")
    return np.array(items)
