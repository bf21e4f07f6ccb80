"""How a verb answers the cells of a study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import ipdsim
from ipdsim.core.options import Option
from ipdsim.games import Game
from ipdsim.players import Player
from ipdsim.specifications.match import Match
from ipdsim.specifications.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from analytic.core.arrays import Floats

Columns = dict[str, type]  # float, int, str, or list for any number of floats in one row
Row = dict[str, Any]
Setting = Callable[[str, float], "Floats"]  # an option in each of some cells, or this where unset

# What stands before the name of a simulated number, for its standard error and its 95% interval.
UNCERTAINTY = "stderr_", "low_", "high_"


@dataclass(frozen=True)
class Cell:
    """One point of a study. ``settings`` holds the checked options that were given, by name."""

    players: tuple[Player, ...]
    game: Game
    network: Any
    settings: Mapping[str, Any]

    def keywords(self, options: Iterable[Option]) -> dict[str, Any]:
        """These options, as given or at their defaults."""
        return {option.name: self.settings.get(option.name, option.default) for option in options}

    def match(self) -> Match:
        return Match(*self.players, game=self.game, noise=self.settings.get("noise", 0.0))

    def population(self) -> "ipdsim.Population":
        names = self.settings.keys() & {"noise", "shares", "placement"}
        given = {name: self.settings[name] for name in names}
        return ipdsim.Population(self.players, network=self.network, game=self.game, **given)


class Grid(NamedTuple):
    """A study's cell before any axis moves it, its games, and the values of options on axes.

    ``renamed`` has games in which an axis has changed the actions, as one of prices does.
    """

    base: Cell
    games: Sequence[Game]
    moved: Mapping[str, Sequence[Any]]
    renamed: Sequence[Game] = ()

    def values(self, option: Option) -> Sequence[Any]:
        return self.moved.get(option.name, [self.base.settings.get(option.name, option.default)])


class Method:
    """A subclass has a ``name``, ``options``, ``measures`` and a ``row``. The rest is optional."""

    name: ClassVar[str]
    options: ClassVar[Sequence[Option]]  # the study's keys and axes that it reads
    # Two players in seats, named row and column. Otherwise any number of kinds: players.1, ...
    seated: ClassVar[bool] = True
    fewest_players: ClassVar[int] = 1
    network: ClassVar[bool | None] = False  # whether it needs one; None if it may have one
    diagnostics: ClassVar[Columns] = {}  # after the measures. Every table has horizon and notes
    sampled: ClassVar[bool] = False  # then each measure has the columns of UNCERTAINTY
    approximate: ClassVar[bool] = False
    look: ClassVar[Mapping[str, Any]] = {"linestyle": "-", "marker": "_"}  # of its line

    def measures(self, grid: Grid) -> list[str]:
        """Its columns of numbers. A solved one may have its error in ``error_<measure>``."""
        raise NotImplementedError

    def row(self, cell: Cell, run: Run) -> Row:
        """Values by column. ``run`` has the engine, the threads and the study's seed.

        A cell's own seed is ``derived_seed(run.seed, ...)`` of all that decides its result.
        """
        raise NotImplementedError

    def rows(self, cells: Sequence[Cell], run: Run) -> list[Row]:
        return [self.row(cell, run) for cell in cells]

    def lanes(self, base: Cell, engine: str, setting: Setting) -> tuple["Floats", "Floats"] | None:
        """If ``rows`` gains by several cells: the lanes of each, and the most that it may share."""
        return None

    def completed(self, base: Cell) -> Cell:
        """The base cell in the one spelling by which a stored study is recognised."""
        return base

    def named_players(self, grid: Grid) -> list[Player]:
        """Any that its options name in text. Their code is the study's as much as its players'."""
        return []

    def check(self, cell: Cell) -> None:
        """Refuse settings that do not go together, before anything runs."""

    def plotted(self, grid: Grid) -> str:
        """The column to draw unless the study names one."""
        return self.measures(grid)[0]

    def plot(self, sweep: "ipdsim.Sweep", column: str, ax: "Axes | None" = None) -> "Figure | None":
        """A picture of its own, in place of the lines or heat maps."""
        return None


def uncertainty(name: str, stderr: float | None, interval: tuple[float, float]) -> Row:
    return {f"stderr_{name}": stderr, f"low_{name}": interval[0], f"high_{name}": interval[1]}
