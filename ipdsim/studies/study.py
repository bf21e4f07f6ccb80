"""A study: one match or population, the axes along which it moves, and the methods to apply.

Cells are numbered in row-major order, so the last axis moves fastest. The table has a row for
each cell and method: row ``cell * len(methods) + method``.
"""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError, unknown
from ipdsim.core.files import PathLike, locate, naming, read_data
from ipdsim.core.frozen import settle
from ipdsim.games import Game
from ipdsim.games.game import SEATS
from ipdsim.specifications.canonical import canonical
from ipdsim.specifications.run import SEAT_NOISE
from ipdsim.studies.addresses import choices, folded
from ipdsim.studies.axes import Axis, check_values, read_axes, read_part
from ipdsim.studies.columns import layout
from ipdsim.studies.heading import heading
from ipdsim.studies.methods import Methods, options_of
from ipdsim.studies.moves import Address, Moves, moved
from ipdsim.studies.ranges import flattened
from ipdsim.verbs import all_methods
from ipdsim.verbs.method import Cell, Columns, Grid, Method

MAX_ROWS = 5_000_000
MAX_ENTRIES = 250_000_000  # rows times columns: 2 GB

# A study may keep these while it changes its methods. Any other key must be of use.
KEPT = "rounds", "burn_in", "continuation", "replicates", "k"


@dataclass(frozen=True, init=False)
class Study:
    """A match or a population, and the axes along which ``sweep`` moves it.

    The keywords are the keys of a study file. There is a cell for every combination of the axes'
    values, and each method is applied to each cell.

    Parameters
    ----------
    players : player, str, or a list of them
        One or two players, or the kinds of a population. One alone meets itself.
    axes : mapping, optional
        From what moves, such as ``"alpha"``, ``"row.beta"``, ``"T"``, ``"noise"`` or ``"column"``,
        to a list of values or a range. A range is ``{"from": 0.1, "to": 0.9, "count": 41}``; it may
        have ``"step"`` in place of ``"count"``, or add ``"scale": "log"``.
    game : Game, str or path, default "R=1,S=-2,T=2,P=0"
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    methods : str or list of str, default "simulate"
        Any of simulate, exact, long-run (exact, whatever the horizon), shift, closure, evolve and
        dynamics.
    noise : float or pair of float, default 0
        The chance that a chosen action is replaced by another, for both seats or for each.
    rounds : int, optional
        Counted rounds. With no horizon, exact gives the long run and simulate plays a million
        rounds of a match.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    continuation : float, optional
        In place of ``rounds``, the chance that another round follows: at least 0 and below 1.
    order : int, optional
        Also count sequences of this many outcomes, from 1 to 8.
    replicates : int, optional
        Independent runs of each simulated cell. The default is that of ``simulate``.
    k : int or inf, optional
        Rounds that the k-shift looks ahead. The default is 12.
    seed : int, optional
        Each cell's seed derives from this and from the cell itself. Without one, one is drawn.
    engine : {"auto", "compiled", "mesa"}, default "auto"
        What plays. ``"auto"`` compiles, unless a player can only run as a Mesa agent.
    network : str, path or networkx.Graph, optional
        Makes it a study of a population, as in ``Population``.
    shares : sequence of float, optional
        Each kind's share of a population. They are equal unless given.
    placement : {"random", "alternating"}, optional
        Where a population's kinds live. The default is random.
    title : str, optional
        The picture's title. The default describes the study.
    plot : str, optional
        The column that the picture shows. The default for a match is mutual cooperation.
    folder : path, optional
        Where files are looked up. The default is the working directory.
    **more
        Any other option of the methods, such as ``tolerance``, or ``size`` for evolve.

    Attributes
    ----------
    shape, cells
        The number of values on each axis, and of their combinations.
    written : dict
        What was given.

    Examples
    --------
    >>> from ipdsim import Study
    >>> axes = {"alpha": {"from": 0.1, "to": 0.5, "count": 5}, "beta": [0.5, 1]}
    >>> study = Study(["learner:alpha=0.8,beta=1"], methods="exact", axes=axes)
    >>> study.shape, study.cells
    ((5, 2), 10)
    """

    base: Cell
    axes: tuple[Axis, ...]
    methods: tuple[str, ...]
    seed: int | None
    engine: str
    title: str
    plot: str
    columns: Columns = field(repr=False)
    named_players: list[Any] = field(repr=False, compare=False)
    written: dict[str, Any] = field(repr=False, compare=False)

    def __init__(
        self,
        players: Any = (),
        *,
        axes: Mapping[str, Any] | None = None,
        game: Any = options.DEFAULT_GAME,
        methods: str | Sequence[str] = "simulate",
        noise: float | Sequence[float] = 0,
        rounds: int | None = None,
        burn_in: int = 0,
        continuation: float | None = None,
        order: int | None = None,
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
        **more: Any,
    ) -> None:
        given = {key: value for key, value in locals().items() if key in KEYS} | _keywords(more)
        given = {key: value for key, value in given.items() if value is not None}
        chosen = Methods.read(_listed(methods), _first_network(given) is not None)
        base = _base(given, chosen, folder)
        settle(
            self,
            base=base,
            axes=read_axes({} if axes is None else axes, base, chosen, folder),
            methods=chosen.names,
            seed=None if seed is None else options.SEED(seed),
            engine=options.ENGINE(engine),
        )
        # Settings must go together, wherever each is given.
        settings = [axis for axis in self.axes if axis.address.part == "setting"]
        cell = moved(base, {axis.address: max(axis.values, key=bool) for axis in settings})
        for method in chosen.chosen:
            method.check(cell)
        wholes = {axis.address: axis.values for axis in self.axes if not axis.address.name}
        values = {axis.address.name: axis.values for axis in settings}
        games = choices(base, "game", 0, wholes)
        grid = Grid(base, games, values, list(_renamed(games, self.axes)))
        settle(self, columns=layout(grid, chosen.chosen, self.axes))
        named = [player for method in chosen.chosen for player in method.named_players(grid)]
        settle(self, named_players=named)
        self._check_size()
        check_values(self.axes, base)
        settle(self, title=heading(base, self.axes, chosen.seated) if title is None else str(title))
        plot = chosen.chosen[0].plotted(grid) if plot is None else plot
        settle(self, plot=_plotted(plot, self.columns), written=_as_data(given))

    @classmethod
    def from_file(cls, path: PathLike) -> "Study":
        """The study in a TOML (or JSON) file. The files that it names are looked up beside it.

        Parameters
        ----------
        path : str or path
            The file, whose keys are the keywords of ``Study``.

        Examples
        --------
        >>> from ipdsim import Study
        >>> with open("study.toml", "w") as file:
        ...     print('players = ["tft"]', file=file)
        ...     print("axes.noise = [0.01, 0.05, 0.1]", file=file)
        >>> Study.from_file("study.toml").cells
        3
        """
        data = read_data(path)
        with naming(path):
            return cls(**_keywords(data), folder=locate(path).parent)

    @property
    def applied(self) -> list[Method]:
        return Methods(self.methods, self.base.network is not None).chosen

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
        return self.cells_at(np.array([number]))[0]

    def cells_at(self, numbers: NDArray[np.intp]) -> list[Cell]:
        axes = list(enumerate(self.axes))[::-1]
        moves = Moves([axis.address for _, axis in axes], len(self.base.players))
        columns = [
            [axis.values[place] for place in self.positions(index, numbers).tolist()]
            for index, axis in axes
        ]
        rows = zip(*columns, strict=True) if axes else [()] * len(numbers)
        return [moves(self.base, values) for values in rows]

    def positions(self, axis: int, cells: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where these cells lie along one axis."""
        return cells // math.prod(self.shape[axis + 1 :]) % self.shape[axis]

    def definition(self) -> dict[str, Any]:
        """All that decides the table apart from the seed, with every file's content in it."""
        axes = [[axis.path, axis.labels, axis.values] for axis in self.axes]
        axes = [axis[:2] if axis[1] == axis[2] else axis for axis in axes]
        base, unset = self.base, {"noise": 0, "burn_in": 0, "order": 1}
        parts = {"players": base.players, "game": base.game, "network": base.network}
        parts |= {**base.settings, "methods": self.methods, "axes": axes}
        return {key: canonical(part) for key, part in parts.items() if part != unset.get(key)}

    def _check_size(self) -> None:
        width = len(self.axes) + len(self.columns)
        if self.rows > MAX_ROWS or self.rows * width > MAX_ENTRIES:
            raise UnsolvableError(
                f"this study's table would have {self.rows:,} rows of {width:,} columns, and the "
                f"limits are {MAX_ROWS:,} rows and {MAX_ENTRIES:,} entries. Use fewer values."
            )


KEYS = tuple(name for name in inspect.signature(Study).parameters if name not in ("folder", "more"))
SEAT_KEYS = tuple(f"{seat}.noise" for seat in SEATS)


def _renamed(games: Sequence[Game], axes: Sequence[Axis]) -> Iterator[Game]:
    """The games at the ends of each axis of their parameters, if their actions differ there."""
    for game, axis in product(games, axes):
        if axis.address.part == "game" and axis.address.name in game.parameters:
            for value in min(axis.values), max(axis.values):
                with suppress(InputError):  # which that cell will report
                    other = game.with_parameters(**{axis.address.name: value})
                    if other.actions != game.actions:
                        yield other


def _keywords(data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError("a study is a table of keys such as players and axes.")
    keywords: dict[str, Any] = {}
    known = [*dict.fromkeys([*KEYS, *options_of(all_methods()), *SEAT_KEYS])]
    for written, given in data.items():
        entries = flattened({written: given}) if folded(written) in SEATS else [(written, given)]
        for key, value in entries:
            if folded(key) not in known:
                raise unknown("study key", key, known)
            if folded(key) in keywords:
                raise InputError(f"the key {folded(key)} is given twice.")
            keywords[folded(key)] = value
    return keywords


def _base(given: Mapping[str, Any], methods: Methods, folder: PathLike | None) -> Cell:
    players = tuple(
        read_part("players", item, folder) for item in _listed(given.get("players", ()))
    )
    if len(players) < max(method.fewest_players for method in methods.chosen):
        raise InputError(
            'a study needs players, above any [table]. Add players = ["learner:alpha=0.8,beta=1"]'
        )
    if methods.seated and len(players) > 2:
        raise InputError(
            f"a match needs one or two players, got {len(players)}. To try several in a seat, "
            "list them on the axis row or column."
        )
    settings, used = {}, methods.options
    for name, option in (options_of(all_methods()) | used).items():
        if name in given:
            settings[name] = option(given[name])
            if name not in (*used, *KEPT) and (name, settings[name]) != ("noise", 0):
                raise methods.unused(name, name)
    network = _first_network(given)
    cell = Cell(
        (players[0], players[-1]) if methods.seated else players,
        read_part("game", given.get("game"), folder),
        None if network is None else read_part("network", network, folder),
        settings,
    )
    for seat, key in enumerate(SEAT_KEYS):
        if key in given:
            if SEAT_NOISE not in used.values():
                raise InputError(f"{key} needs two players in their seats. Write noise instead.")
            cell = moved(cell, {Address("setting", "noise", (seat,)): options.NOISE(given[key])})
    for method in methods.chosen:
        cell = method.completed(cell)
    return cell


def _first_network(given: Mapping[str, Any]) -> Any:
    """A study is of a population if it has a network, as a key or as an axis."""
    axes = given.get("axes")
    listed = axes.get("network") if isinstance(axes, Mapping) else None
    return given.get("network", listed[0] if isinstance(listed, list | tuple) and listed else None)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _plotted(given: str, columns: Columns) -> str:
    numbers = [name for name, kind in columns.items() if kind is float]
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
