"""The Mesa models behind the page, and the frames that show them."""

import io
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ipdsim.agents import MatchModel
from ipdsim.agents.population import PopulationModel
from ipdsim.core.results import Table, show_estimate
from ipdsim.core.text import write_count
from ipdsim.explorer.entries import lattice_commands, match_commands
from ipdsim.plots.frequencies import draw_paths
from ipdsim.plots.style import PALETTE, panels
from ipdsim.population import simulate_population
from ipdsim.population.network_picture import draw_agents
from ipdsim.simulation.simulating import simulate
from ipdsim.specifications.match import Match
from ipdsim.specifications.population import Population

POINT_SPACING = 1.05  # of the recorded rounds of a match, which lie on a log scale
FASTEST_PACE = 20_000  # rounds a frame, which Mesa plays in about a third of a second
REPLICATES = 16  # in the compiled engine, where they take less time than Mesa's one
REPEAT_SPACING = 1.25  # so all repeats together cost five times the last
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
    expected: Table | None  # over many runs, once a round has been played
    picture: bytes
    commands: Sequence[str]


class Live(ABC):
    """A model in play."""

    panel_count: int
    margins: ClassVar[dict[str, float]]

    def __init__(self) -> None:
        self.rounds = 0
        self._expected: Table | None = None
        self._expected_rounds = 0

    def step(self) -> None:
        self.rounds += 1
        self._step()

    def pace(self, stride: int) -> int:
        """The rounds from one frame to the next while playing, given those of a step."""
        return stride

    def frame(self, exact: Exact = None, playing: bool = False) -> Frame:
        """While ``playing``, the many runs are repeated only now and then."""
        if self.rounds > self._expected_rounds * (REPEAT_SPACING if playing else 1):
            self._expected, self._expected_rounds = self._expectation(), self.rounds
        picture = io.BytesIO()
        with _DRAWING, panels("", self.panel_count) as (figure, axes):
            plt.close(figure)
            figure.set_size_inches(PICTURE_INCHES)
            figure.set_layout_engine(None)  # fixed margins are quicker, and hold the axes still
            figure.subplots_adjust(**self.margins)
            self._draw(axes, exact)
            figure.savefig(picture, format="png", dpi=DOTS_PER_INCH)
        table = self._table(exact)
        return Frame(self.rounds, table, self._expected, picture.getvalue(), self._commands())

    def _expectation(self) -> Table:
        """The run on the screen has no error, but says little of the next. These runs do."""
        title = f"{REPLICATES} runs of {write_count(self.rounds, 'round')}"
        rows = self._simulate(rounds=self.rounds, replicates=REPLICATES, progress=False)
        return Table([title, "mean", "95% interval", "standard error"], rows)

    @abstractmethod
    def _simulate(self, **options: Any) -> list[list[str]]: ...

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
        super().__init__()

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

    def _simulate(self, **options: Any) -> list[list[str]]:
        runs = simulate(self.model.match, seed=self.model.seed, **options)
        return [
            [outcome, *show_estimate(share, runs.interval[outcome], runs.stderr[outcome])]
            for outcome, share in runs.frequencies.items()
        ]

    def _commands(self) -> list[str]:
        return match_commands(self.model.match, self.model.seed, self.rounds)


class LiveLattice(Live):
    """The first replicate of ``simulate_population``."""

    panel_count = 2
    margins: ClassVar = {"left": 0, "right": 0.98, "bottom": 0.14, "top": 0.98, "wspace": 0.62}

    def __init__(self, population: Population, seed: int) -> None:
        self.model = PopulationModel(population, seed)
        self._recent: deque[float] = deque(maxlen=RECENT_ROUNDS)
        super().__init__()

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

    def _simulate(self, **options: Any) -> list[list[str]]:
        runs = simulate_population(self.model.population, seed=self.model.seed, **options)
        return [
            [name, *show_estimate(group.cooperation, group.interval, group.stderr)]
            for name, group in runs.groups
        ]

    def _commands(self) -> list[str]:
        return lattice_commands(self.model.population, self.model.seed, self.rounds)


def _share(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.6f}"
