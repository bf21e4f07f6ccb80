"""The Mesa models behind the page, and the frames that show them."""

import io
import threading
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ipdsim.agents import MatchModel
from ipdsim.agents.population import PopulationModel
from ipdsim.explorer.entries import lattice_commands, match_commands
from ipdsim.match import Match
from ipdsim.plots.frequencies import draw_paths
from ipdsim.plots.network import draw_agents
from ipdsim.plots.style import PALETTE, panels
from ipdsim.population import Population
from ipdsim.results import Table

POINT_SPACING = 1.05  # of the recorded rounds of a match, which lie on a log scale
FASTEST_PACE = 20_000  # rounds a frame, which Mesa plays in about a third of a second
RECENT_ROUNDS = 500
PICTURE_INCHES = 8.6, 3.7
DOTS_PER_INCH = 110

_DRAWING = threading.Lock()  # Matplotlib's style and list of figures belong to the whole process

Exact = Mapping[str, float] | None


@dataclass(frozen=True)
class Frame:
    """All that the page shows of one moment, so that the commands always fit the numbers."""

    rounds: int
    table: Table
    picture: bytes
    commands: Sequence[str]


class Live(ABC):
    """A model in play."""

    panel_count: int
    margins: ClassVar[dict[str, float]]

    def __init__(self, model: MatchModel | PopulationModel) -> None:
        self.rounds = 0
        weakref.finalize(self, model.__dict__.clear)  # Mesa 3.3 never frees a model

    def step(self) -> None:
        self.rounds += 1
        self._step()

    def pace(self, stride: int) -> int:
        """The rounds from one frame to the next while playing, given those of a step."""
        return stride

    def frame(self, exact: Exact = None) -> Frame:
        picture = io.BytesIO()
        with _DRAWING, panels("", self.panel_count) as (figure, axes):
            plt.close(figure)
            figure.set_size_inches(PICTURE_INCHES)
            figure.set_layout_engine(None)  # fixed margins are quicker, and hold the axes still
            figure.subplots_adjust(**self.margins)
            self._draw(axes, exact)
            figure.savefig(picture, format="png", dpi=DOTS_PER_INCH)
        return Frame(self.rounds, self._table(exact), picture.getvalue(), self._commands())

    @abstractmethod
    def _step(self) -> None: ...

    @abstractmethod
    def _draw(self, axes: Sequence[Axes], exact: Exact) -> None: ...

    @abstractmethod
    def _table(self, exact: Exact) -> Table: ...

    @abstractmethod
    def _commands(self) -> list[str]: ...


class LiveMatch(Live):
    """The first replicate of ``simulate``."""

    panel_count = 1
    margins: ClassVar = {"left": 0.07, "right": 0.89, "bottom": 0.14, "top": 0.92}

    def __init__(self, match: Match, seed: int) -> None:
        self.model = MatchModel(match, seed)
        self._path: dict[int, list[float]] = {}
        self._due = 1.0
        super().__init__(self.model)

    @property
    def _frequencies(self) -> list[float]:
        return [count / (self.rounds or np.nan) for count in self.model.counts.values()]

    def pace(self, stride: int) -> int:
        """It grows with the run, so that the picture moves evenly along its log scale."""
        return max(stride, min(self.rounds // 10, FASTEST_PACE))

    def _step(self) -> None:
        self.model.step()
        if self.rounds >= self._due:
            self._path[self.rounds], self._due = self._frequencies, self.rounds * POINT_SPACING

    def _draw(self, axes: Sequence[Axes], exact: Exact) -> None:
        path = self._path | {max(self.rounds, 1): self._frequencies}
        rounds, lines = np.array(list(path)), np.array(list(path.values()))
        axes[0].set(xlim=(1, max(1.2 * self.rounds, 10)), ylim=(-0.02, 1.02))
        draw_paths(axes[0], self.model.game.outcomes, rounds, lines=lines, limits=exact)
        axes[0].minorticks_off()
        axes[0].xaxis.set_major_formatter("{x:,.0f}")
        axes[0].set_title("Running frequencies" + ", and the exact long run (dashed)" * bool(exact))

    def _table(self, exact: Exact) -> Table:
        outcomes = self.model.game.outcomes
        rows = [
            ["so far", *map(_share, self._frequencies)],
            ["exact long run", *(_share(exact[label] if exact else np.nan) for label in outcomes)],
        ]
        return Table(["frequency", *outcomes], rows)

    def _commands(self) -> list[str]:
        return match_commands(self.model.match, self.model.seed, self.rounds)


class LiveLattice(Live):
    """The first replicate of ``simulate_population``."""

    panel_count = 2
    margins: ClassVar = {"left": 0, "right": 0.98, "bottom": 0.14, "top": 0.98, "wspace": 0.62}

    def __init__(self, population: Population, seed: int) -> None:
        self.model = PopulationModel(population, seed)
        self._recent: deque[float] = deque(maxlen=RECENT_ROUNDS)
        super().__init__(self.model)

    def _step(self) -> None:
        self.model.step()
        self._recent.append(self.model.cooperation)

    def _draw(self, axes: Sequence[Axes], exact: Exact) -> None:
        model, first = self.model, self.rounds - len(self._recent) + 1
        if self.rounds:
            draw_agents(axes[0], model.setting, model.actions)
        else:
            axes[0].text(0.5, 0.5, "Nobody has moved yet.\nPress Step or Play.", ha="center")
            axes[0].set_axis_off()
        rounds = range(first, self.rounds + 1)
        axes[1].plot(
            rounds, list(self._recent), color=PALETTE[0], marker="o", markevery=[-1][: self.rounds]
        )
        axes[1].set(xlim=(first - 1, max(self.rounds, 10) + 1), ylim=(-0.02, 1.02))
        axes[1].set(xlabel="round", ylabel="share that cooperates")

    def _table(self, exact: Exact) -> Table:
        population, plays = self.model.population, self.model.plays
        kinds = list(zip(map(str, population.players), population.sizes, plays, strict=True))
        if len(kinds) > 1:
            kinds.append(("all", population.network.agents, plays.sum(axis=0)))
        action = population.game.cooperative[0]
        rows = [
            [name, f"{size:,}", _share(moves[action] / (moves.sum() or np.nan))]
            for name, size, moves in kinds
        ]
        return Table(["kind", "agents", "cooperation so far"], rows)

    def _commands(self) -> list[str]:
        return lattice_commands(self.model.population, self.model.seed, self.rounds)


def _share(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.6f}"
