"""The axes of a study, read and checked."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np

from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike, naming
from ipdsim.core.options import Count, Option, Parsed
from ipdsim.core.text import write_value
from ipdsim.games import parse_game
from ipdsim.players import Rule, parse_player
from ipdsim.studies import addresses
from ipdsim.studies.methods import Methods
from ipdsim.studies.moves import BOTH, Address, moved
from ipdsim.studies.ranges import expanded, flattened
from ipdsim.verbs.method import Cell

MAX_AXES = 20
NEVER_AXES = "seed", "methods", "engine", "title", "plot"
TRIED_CELLS = 10_000  # for a value that fails: a fraction of a second


@dataclass(frozen=True)
class Axis:
    """``values`` are what a cell gets, and ``labels`` are what the table shows for them."""

    path: str
    address: Address
    values: tuple[Any, ...]
    labels: tuple[Any, ...]
    whole: bool = False


def read_axes(
    given: Any, cell: Cell, methods: Methods, folder: PathLike | None
) -> tuple[Axis, ...]:
    if not isinstance(given, Mapping):
        raise InputError("axes must be a table, with lines such as alpha = [0.5, 0.8].")
    written = list(flattened(given))
    if len(written) > MAX_AXES:
        raise InputError(f"a study may have {MAX_AXES} axes, got {len(written)}.")
    for path in _repeated([path for path, _ in written]):
        raise InputError(f"axis {path} is given twice.")
    # The players, games and networks come first, as they decide which parameters there are.
    parts, axes = addresses.whole_parts(cell, methods), {}
    for path, values in written:
        if address := parts.get(addresses.folded(path)):
            axes[path] = _axis_of_parts(addresses.folded(path), address, values, folder)
    wholes = {axis.address: axis.values for axis in axes.values()}
    for path, values in written:
        if addresses.folded(path) in NEVER_AXES:
            raise InputError(f"{path} goes above [axes], as it cannot be an axis.")
        if path not in axes:
            spelled, address = addresses.find(path, cell, methods, wholes)
            check = _checker(address, methods)
            whole = _is_whole(check, address, cell, wholes)
            axes[path] = _axis(spelled, address, values, check, whole)
    addresses.check_apart({path: axis.address for path, axis in axes.items()})
    return tuple(axes[path] for path, _ in written)


def check_values(axes: Sequence[Axis], cell: Cell) -> None:
    """Refuse a value that no cell can take. One that only some cells cannot is left to them."""

    def fault(rows: Sequence[Sequence[Any]]) -> InputError | None:
        first = None
        for values in islice(product(*rows), TRIED_CELLS):
            try:
                moved(cell, {axis.address: value for axis, value in zip(axes, values, strict=True)})
            except InputError as error:
                first = first or error
            else:
                return None
        return first

    if error := fault([axis.values for axis in axes]):
        raise error
    for axis in axes:
        for value in axis.values:
            if error := fault([[value] if other is axis else other.values for other in axes]):
                with naming(f"axis {axis.path}"):
                    raise error


def read_part(part: str, given: Any, folder: PathLike | None) -> Any:
    """A player, game or network from its text, table or file."""
    if part == "network":
        from ipdsim.specifications.networks.parse import parse_network

        return parse_network(given, folder)
    return parse_game(given, folder) if part == "game" else parse_player(given)


def _axis_of_parts(path: str, address: Address, given: Any, folder: PathLike | None) -> Axis:
    with naming(f"axis {path}"):
        written = expanded(given)
        values = [read_part(address.part, item, folder) for item in written]
        labels = [
            item if isinstance(item, str) else str(value)
            for item, value in zip(written, values, strict=True)
        ]
        return _distinct(Axis(path, address, tuple(values), tuple(labels)))


def _axis(path: str, address: Address, given: Any, check: Option, whole: bool) -> Axis:
    with naming(f"axis {path}"):
        values = [_plain(value) for value in expanded(given, whole=whole)]
        values = list(map(check, values))
        if not all(type(value) in (int, float) for value in values):
            labels: list[Any] = [write_value(value) for value in values]
        elif whole and all(float(value).is_integer() and abs(value) < 2**63 for value in values):
            values = labels = list(map(int, values))
        else:
            labels = list(map(float, values))
        return _distinct(Axis(path, address, tuple(values), tuple(labels), whole))


def _checker(address: Address, methods: Methods) -> Option:
    """Players, games and networks check their own parameters."""
    if address.part == "setting":
        return methods.options[address.name] if address.seats == BOTH else options.NOISE
    return options.PAYOFF if address.part == "payoff" else Option(address.name, "")


def _plain(value: Any) -> Any:
    """A number for what reads as one, so that ``[1, 2, "inf"]`` makes a column of numbers."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list):
        return tuple(value)
    if value is None or options.is_unbounded(value):
        return math.inf
    try:
        return float(value) if isinstance(value, str) or abs(value) > 1e308 else value
    except OverflowError:
        return str(value)
    except (TypeError, ValueError):
        return value


def _is_whole(check: Option, address: Address, cell: Cell, wholes: addresses.Wholes) -> bool:
    if address.part not in ("players", "network"):
        return isinstance(check, Count) or (isinstance(check, Parsed) and check.whole)
    name = address.name
    return any(
        isinstance(part.options[name], Count)
        if isinstance(part, Rule)
        else name == "memory" or type(part.parameters[name]) is int  # a memory may start unset
        for seat in address.seats
        for part in addresses.choices(cell, address.part, seat, wholes)
        if name in part.parameters
    )


def _distinct(axis: Axis) -> Axis:
    for label in _repeated(axis.labels):
        raise InputError(f"{write_value(label)} is listed twice. Remove or rename one.")
    return axis


def _repeated(items: Sequence[Any]) -> list[Any]:
    return [item for item, count in Counter(items).items() if count > 1]
