"""The Mesa models behind the page, and the frames that show them."""

import base64
import io
import re
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from ipdsim.agents import MatchModel
from ipdsim.agents.population import PopulationModel
from ipdsim.core.errors import InputError
from ipdsim.core.results import Table, show_estimate
from ipdsim.core.text import write_count
from ipdsim.explorer.commands import Options, lattice_commands, match_commands
from ipdsim.explorer.solver import MOST_DECIMALS, Exact, decimals_that_hold
from ipdsim.players.steps import WAY_OUT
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
RECENT_ROUNDS = 500

# Pictures are laid out in the browser's pixels, so text has one size on every screen.
PIXELS_PER_INCH = 100
NARROW = 640  # below this width, panels are stacked
LEFT, RIGHT, BOTTOM, LEGEND = 58, 16, 48, 30  # the room around a panel

_DRAWING = threading.Lock()  # Matplotlib's style and list of figures belong to the whole process

Box = tuple[int, int, int, int]  # left, bottom, width, height


@dataclass(frozen=True)
class Canvas:
    """A picture's width in the browser's pixels, and the screen's dots to each of those."""

    width: int = 800
    density: float = 1

    @classmethod
    def fitting(cls, width: int, density: float) -> "Canvas":
        return cls(min(max(width, 240), 1200), min(max(density, 1), 2))


@dataclass(frozen=True)
class Frame:
    """One moment of a run. ``picture`` is a data URL, which ``description`` puts into words."""

    rounds: int
    table: Table
    picture: str
    width: int
    height: int
    description: str
    caption: str


class Live(ABC):
    """A model in play."""

    def __init__(self, seed: int) -> None:
        self.rounds, self._seed = 0, seed
        self._engine: Options = {}

    def step(self) -> None:
        self._step()
        self.rounds += 1

    def pace(self, stride: int) -> int:
        """The rounds from one frame to the next while playing, given those of a step."""
        return stride

    def frame(self, canvas: Canvas, exact: Exact | None = None) -> Frame:
        boxes, picture = self._boxes(canvas.width), io.BytesIO()
        size = np.array([canvas.width, max(box[1] + box[3] for box in boxes) + LEGEND])
        with _DRAWING, panels("", len(boxes)) as (figure, axes):
            plt.close(figure)
            figure.set_size_inches(*size / PIXELS_PER_INCH)
            figure.set_layout_engine(None)  # fixed margins are quicker, and hold the axes still
            for panel, box in zip(axes, boxes, strict=True):
                panel.set_position(tuple(box / np.tile(size, 2)))
            self._draw(axes, exact)
            figure.savefig(picture, format="png", dpi=PIXELS_PER_INCH * canvas.density)
        address = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return Frame(
            self.rounds,
            self._table(exact),
            address,
            canvas.width,
            int(size[1]),
            *self._words(exact),
        )

    def many_runs(self, rounds: int) -> Table:
        """The run on the screen has no error, but says little of the next. These runs do.

        Any thread may ask, as the model is not touched.
        """
        title = f"{REPLICATES} runs of {write_count(rounds, 'round')}"
        try:
            rows = self._simulate(
                rounds=rounds, replicates=REPLICATES, seed=self._seed, progress=False
            )
        except InputError as error:
            if WAY_OUT in str(error):  # the rule cannot be compiled
                self._engine = {"engine": "mesa"}
            raise
        return Table([title, "mean", "95% interval", "standard error"], rows)

    def commands(self) -> list[str]:
        run: Options = {"rounds": self.rounds, "replicates": 1, "seed": self._seed}
        return self._commands(run | self._engine)

    @abstractmethod
    def _simulate(self, **options: Any) -> list[list[str]]: ...

    @abstractmethod
    def _step(self) -> None: ...

    @abstractmethod
    def _boxes(self, width: int) -> list[Box]: ...

    @abstractmethod
    def _draw(self, axes: Sequence[Axes], exact: Exact | None) -> None: ...

    @abstractmethod
    def _words(self, exact: Exact | None) -> tuple[str, str]:
        """The picture's description and its caption."""

    @abstractmethod
    def _table(self, exact: Exact | None) -> Table: ...

    @abstractmethod
    def _commands(self, run: Options) -> list[str]: ...


class LiveMatch(Live):
    """The first replicate of ``simulate``."""

    def __init__(self, match: Match, seed: int) -> None:
        self.model = MatchModel(match, seed)
        self._path: dict[int, list[float]] = {}
        self._due = 1.0
        super().__init__(seed)

    @property
    def _frequencies(self) -> list[float]:
        return [count / (self.rounds or np.nan) for count in self.model.counts.values()]

    def pace(self, stride: int) -> int:
        """It grows with the run, so that the picture moves evenly along its log scale."""
        return max(stride, min(self.rounds // 10, FASTEST_PACE))

    def step(self) -> None:
        super().step()
        if self.rounds >= self._due:
            self._path[self.rounds], self._due = self._frequencies, self.rounds * POINT_SPACING

    def _step(self) -> None:
        self.model.step()

    def _boxes(self, width: int) -> list[Box]:
        return [(LEFT, BOTTOM, width - LEFT - RIGHT, 220 if width < NARROW else 280)]

    def _draw(self, axes: Sequence[Axes], exact: Exact | None) -> None:
        path = self._path | {max(self.rounds, 1): self._frequencies}
        rounds, lines = np.array(list(path)), np.array(list(path.values()))
        axes[0].set(xlim=(1, max(1.2 * self.rounds, 10)), ylim=(-0.02, 1.02))
        limits = exact.frequencies if exact else None
        draw_paths(axes[0], self.model.game.outcomes, rounds, lines=lines, limits=limits)
        _legend_above(axes[0])
        axes[0].minorticks_off()
        axes[0].xaxis.set_major_formatter(EngFormatter(sep=""))  # 10k, which fits a telephone

    def _words(self, exact: Exact | None) -> tuple[str, str]:
        description = (
            f"Chart of each outcome's running frequency over {write_count(self.rounds, 'round')}. "
            "The table below has the latest values."
        )
        caption = "Solid lines are this run so far."
        if exact:
            caption += " Dashed lines are the exact long run"
            rough = decimals_that_hold(exact.error) < MOST_DECIMALS
            caption += f", known to within {exact.error:.2g}." if rough else "."
        return description, caption

    def _table(self, exact: Exact | None) -> Table:
        outcomes = self.model.game.outcomes
        rows = [
            ["so far", *map(_share, self._frequencies)],
            ["exact long run", *(exact.shown(label) if exact else "" for label in outcomes)],
        ]
        return Table(["frequency", *outcomes], rows)

    def _simulate(self, **options: Any) -> list[list[str]]:
        runs = simulate(self.model.match, **options)
        return [
            [outcome, *show_estimate(share, runs.interval[outcome], runs.stderr[outcome])]
            for outcome, share in runs.frequencies.items()
        ]

    def _commands(self, run: Options) -> list[str]:
        return match_commands(self.model.match, run)


class LiveLattice(Live):
    """The first replicate of ``simulate_population``."""

    def __init__(self, population: Population, seed: int) -> None:
        self.model = PopulationModel(population, seed)
        self._recent: deque[float] = deque(maxlen=RECENT_ROUNDS)
        super().__init__(seed)

    def _step(self) -> None:
        self.model.step()
        self._recent.append(self.model.cooperation)

    def _boxes(self, width: int) -> list[Box]:
        if width < NARROW:
            side, height = min(width, 320), 160
            above = BOTTOM + height + 16
            picture = (width - side) // 2, above, side, side
            return [picture, (LEFT, BOTTOM, width - LEFT - RIGHT, height)]
        side = min(width // 2 - RIGHT, 380)
        left = side + RIGHT + LEFT
        return [(0, 0, side, side), (left, BOTTOM, width - left - RIGHT, side - BOTTOM)]

    def _draw(self, axes: Sequence[Axes], exact: Exact | None) -> None:
        model, first = self.model, self.rounds - len(self._recent) + 1
        if self.rounds:
            draw_agents(axes[0], model.setting, model.actions)
            _legend_above(axes[0])
        else:
            axes[0].text(0.5, 0.5, "Nobody has moved yet.\nPress Step or Play.", ha="center")
            axes[0].set_axis_off()
        rounds = range(first, self.rounds + 1)
        axes[1].plot(
            rounds, list(self._recent), color=PALETTE[0], marker="o", markevery=[-1][: self.rounds]
        )
        axes[1].set(xlim=(first - 1, max(self.rounds, 10) + 1), ylim=(-0.02, 1.02))
        axes[1].set(xlabel="round", ylabel="share that cooperates", yticks=[0, 0.5, 1])
        axes[1].locator_params(axis="x", nbins=5, integer=True)

    def _words(self, exact: Exact | None) -> tuple[str, str]:
        if not self.rounds:
            return "The lattice, on which nobody has moved yet.", ""
        description = (
            f"Picture of the lattice in round {self.rounds:,}, when {self._recent[-1]:.0%} of the "
            "agents cooperated, and a chart of that share by round."
        )
        return (
            description,
            "Each square is an agent's latest action. Fixed agents ignore the others.",
        )

    def _table(self, exact: Exact | None) -> Table:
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
        runs = simulate_population(self.model.population, **options)
        return [
            [name, *show_estimate(group.cooperation, group.interval, group.stderr)]
            for name, group in runs.groups
        ]

    def _commands(self, run: Options) -> list[str]:
        return lattice_commands(self.model.population, run)


def _legend_above(axes: Axes) -> None:
    """In one row that fits a telephone."""
    legend = axes.get_legend()
    assert legend is not None
    labels = [re.sub(r",\s+unconditional", " (fixed)", text.get_text()) for text in legend.texts]
    room: dict[str, Any] = {
        "borderaxespad": 0,
        "columnspacing": 1,
        "handlelength": 1.2,
        "handletextpad": 0.5,
    }
    handles = [handle for handle in legend.legend_handles if handle is not None]
    axes.legend(
        handles, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, **room
    )


def _share(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.6f}"
