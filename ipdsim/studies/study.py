"""A study: one match or population, the axes along which it moves, and the methods to apply.

Cells are numbered in row-major order, so the last axis moves fastest. The table has a row for
each cell and method: row ``cell * len(methods) + method``.
"""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.files import PathLike, locate, naming, read_data
from ipdsim.core.frozen import settle
from ipdsim.games import Game
from ipdsim.specifications.match import Horizon
from ipdsim.studies.addresses import choices, folded
from ipdsim.studies.axes import Axis, check_values, read_axes, read_part
from ipdsim.studies.canonical import canonical
from ipdsim.studies.cell import HORIZON, SETTINGS, Cell
from ipdsim.studies.columns import Columns, layout
from ipdsim.studies.heading import heading

MAX_ROWS = 5_000_000
MAX_ENTRIES = 250_000_000  # rows times columns: 2 GB

METHOD = options.Choice("method", "How a cell is answered.", ("simulate", *options.METHOD.choices))
USED_BY = dict.fromkeys(HORIZON, ("simulate", "exact")) | {
    "replicates": ("simulate",),
    "k": ("shift",),
}


@dataclass(frozen=True, init=False)
class Study:
    """The keys of a study file as keywords. Players, games and networks may also be objects.

    ``axes`` maps a dotted path to a list of values, or to a range such as ``{"from": 0.1, "to":
    0.9, "count": 41}``. Files are looked up from ``folder``. ``written`` keeps what was given.
    """

    base: Cell
    axes: tuple[Axis, ...]
    methods: tuple[str, ...]
    seed: int | None
    engine: str
    title: str
    plot: str
    columns: Columns = field(repr=False)
    written: dict[str, Any] = field(repr=False, compare=False)

    def __init__(
        self,
        players: Any,
        *,
        axes: Mapping[str, Any] | None = None,
        game: Any = options.DEFAULT_GAME,
        methods: str | Sequence[str] = "simulate",
        noise: float = 0,
        rounds: int | None = None,
        burn_in: int = 0,
        continuation: float | None = None,
        replicates: int | None = None,
        k: float | str | None = None,
        seed: int | None = None,
        engine: str = "auto",
        network: Any = None,
        shares: Sequence[float] | None = None,
        placement: str | None = None,
        title: str | None = None,
        plot: str | None = None,
        folder: PathLike | None = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key in KEYS and value is not None}
        base = _base(given, folder)
        settle(
            self,
            base=base,
            axes=read_axes({} if axes is None else axes, base, folder),
            methods=tuple(dict.fromkeys(map(METHOD, _listed(methods)))),
            seed=None if seed is None else options.SEED(seed),
            engine=options.ENGINE(engine),
        )
        self._check_methods()
        self._check_horizon()
        wholes = {axis.address: axis.values for axis in self.axes if not axis.address.name}
        games = choices(base, "game", 0, wholes)
        settle(self, columns=layout(base, games, self.methods, [axis.path for axis in self.axes]))
        self._check_size()
        check_values(self.axes, base)
        settle(self, title=heading(base, self.axes) if title is None else str(title))
        settle(self, plot=_plotted(plot, self.columns, games), written=_as_data(given))

    @classmethod
    def from_file(cls, path: PathLike) -> "Study":
        """The study in a TOML (or JSON) file. The files that it names are looked up beside it."""
        data = read_data(path)
        with naming(path):
            return cls(**_keywords(data), folder=locate(path).parent)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.values) for axis in self.axes)

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def rows(self) -> int:
        return self.cells * len(self.methods)

    def cell(self, number: int) -> Cell:
        changes = {}
        for axis in reversed(self.axes):
            number, position = divmod(number, len(axis.values))
            changes[axis.address] = axis.values[position]
        return self.base.moved(changes)

    def positions(self, axis: int, cells: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where these cells lie along one axis."""
        return cells // math.prod(self.shape[axis + 1 :]) % self.shape[axis]

    def definition(self) -> dict[str, Any]:
        """All that decides the table apart from the seed, with every file's content in it."""
        axes = [[axis.path, axis.labels, axis.values] for axis in self.axes]
        axes = [axis[:2] if axis[1] == axis[2] else axis for axis in axes]
        return {
            **canonical(self.base)["cell"],
            **canonical({"methods": self.methods, "axes": axes}),
        }

    def _check_methods(self) -> None:
        if not self.methods:
            raise InputError(f"methods is empty. Choose from: {', '.join(METHOD.choices)}.")
        if self.base.network is not None and self.methods != ("simulate",):
            raise InputError("a population can only be simulated. Set methods to simulate.")
        for axis in self.axes:
            users = USED_BY.get(axis.address.name, ()) if axis.address.part == "setting" else ()
            if users and not {*users} & {*self.methods}:
                raise InputError(
                    f"axis {axis.path} changes nothing for {' or '.join(self.methods)}. "
                    f"Add {' or '.join(users)} to methods."
                )

    def _check_horizon(self) -> None:
        """Rounds, burn-in and continuation must go together, wherever each is given."""
        axes = [axis for axis in self.axes if axis.address.part == "setting"]
        cell = self.base.moved({axis.address: max(axis.values, key=bool) for axis in axes})
        (Horizon if "exact" in self.methods else Horizon.of_run)(**cell.ending())

    def _check_size(self) -> None:
        width = len(self.axes) + len(self.columns)
        if self.rows > MAX_ROWS or self.rows * width > MAX_ENTRIES:
            raise UnsolvableError(
                f"this study's table would have {self.rows:,} rows of {width:,} columns, and the "
                f"limits are {MAX_ROWS:,} rows and {MAX_ENTRIES:,} entries. Use fewer values."
            )


KEYS = tuple(name for name in inspect.signature(Study).parameters if name != "folder")


def _keywords(data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError("a study is a table of keys such as players and axes.")
    keywords: dict[str, Any] = {}
    for key, value in data.items():
        if folded(key) not in KEYS:
            raise unknown("study key", key, KEYS)
        if folded(key) in keywords:
            raise InputError(f"the key {folded(key)} is given twice.")
        keywords[folded(key)] = value
    if "players" not in keywords:
        raise InputError(
            'a study needs players, above any [table]. Add players = ["learner:alpha=0.8,beta=1"]'
        )
    return keywords


def _base(given: Mapping[str, Any], folder: PathLike | None) -> Cell:
    players = tuple(
        read_part("players", item, folder) for item in _listed(given.get("players", ()))
    )
    settings: dict[str, Any] = {
        name: check(given[name]) for name, check in SETTINGS.items() if name in given
    }
    cell = Cell(players, read_part("game", given.get("game"), folder), **settings)
    if (network := _first_network(given)) is not None:
        network = read_part("network", network, folder)
        placed = replace(
            cell, network=network, shares=given.get("shares"), placement=given.get("placement")
        )
        population = placed.population()
        return replace(placed, shares=population.shares, placement=population.placement)
    for key in {"shares", "placement"} & given.keys():
        raise InputError(f"{key} belongs to a population. Add a network, or remove {key}.")
    if len(players) not in (1, 2):
        raise InputError(
            f"a match needs one or two players, got {len(players)}. To try several in a seat, "
            "list them on the axis row or column."
        )
    return replace(cell, players=(players[0], players[-1]))


def _first_network(given: Mapping[str, Any]) -> Any:
    """A study is of a population if it has a network, as a key or as an axis."""
    axes = given.get("axes")
    listed = axes.get("network") if isinstance(axes, Mapping) else None
    return given.get("network", listed[0] if isinstance(listed, list | tuple) and listed else None)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _plotted(given: str | None, columns: Columns, games: Sequence[Game]) -> str:
    """The column to draw: by default mutual cooperation, if that is one column throughout."""
    numbers = [name for name, kind in columns.items() if kind is float]
    if given is None:
        mutual = {g.outcomes[g.cooperative[0] * g.shape[1] + g.cooperative[1]] for g in games}
        return mutual.pop() if len(mutual) == 1 and mutual <= {*numbers} else "cooperation"
    for spelling in (str, folded):
        for name in numbers:
            if spelling(name) == spelling(str(given)):
                return name
    raise unknown("column to plot", given, numbers)


def _as_data(given: Any) -> Any:
    """What was given, with objects in their text forms."""
    if isinstance(given, Mapping):
        return {str(key): _as_data(value) for key, value in given.items()}
    if isinstance(given, list | tuple | range):
        return [_as_data(item) for item in given]
    if hasattr(given, "tolist"):
        return _as_data(given.tolist())
    return canonical(given) if isinstance(given, Game | int | float) else str(given)
