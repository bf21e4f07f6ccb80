"""What ``simulate_population`` gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.match import Horizon
from ipdsim.players import Player
from ipdsim.population.estimates import Estimate, Tallies
from ipdsim.population.specification import Population
from ipdsim.results import Result, Table, show
from ipdsim.simulation import run_heading

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_ROWS = 20


@dataclass(frozen=True)
class Snapshot:
    """The first replicate by agent: its kind, last action and share of cooperative moves."""

    kinds: NDArray[np.int32]
    actions: NDArray[np.uint8]
    cooperation: NDArray[np.float64]


@dataclass(frozen=True)
class Kind:
    """What the agents of one kind did. Its numbers are NaN if it has no agents.

    ``frequencies`` are the outcomes between such an agent, named first, and a random neighbour.
    """

    player: Player
    agents: int
    cooperation: float
    stderr: float | None
    payoff: float
    frequencies: dict[str, float]


@dataclass(frozen=True, repr=False, eq=False)
class PopulationSimulation(Result):
    """The share of cooperative moves over all agents and counted rounds, and that of each kind.

    ``payoff`` is an agent's mean per round and neighbour, and ``frequencies`` are the outcomes
    between a random agent and a random one of its neighbours. A standard error is None where the
    runs cannot support one, and ``notes`` says why.
    """

    population: Population
    horizon: Horizon
    seed: int
    engine: str
    cooperation: float
    stderr: float | None
    payoff: float
    frequencies: dict[str, float]
    kinds: tuple[Kind, ...]
    notes: tuple[str, ...]
    tallies: Tallies
    snapshot: Snapshot

    @classmethod
    def of(
        cls, tallies: Tallies, seed: int, engine: str, snapshot: Snapshot
    ) -> "PopulationSimulation":
        population = tallies.population
        numbers = list(range(len(population.players)))
        whole, parts = tallies.counted(numbers), [tallies.counted([kind]) for kind in numbers]
        kinds = tuple(
            Kind(player, size, part.cooperation, part.stderr, *_earnings(tallies, [kind]))
            for kind, player, size, part in zip(
                numbers, population.players, population.sizes, parts, strict=True
            )
        )
        notes = dict.fromkeys(note for estimate in (whole, *parts) for note in estimate.notes)
        return cls(
            population,
            tallies.horizon,
            seed,
            engine,
            whole.cooperation,
            whole.stderr,
            *_earnings(tallies, numbers),
            kinds=kinds,
            notes=(*population.network.notes, *notes),
            tallies=tallies,
            snapshot=snapshot,
        )

    @property
    def counts(self) -> NDArray[np.int64]:
        """[replicate, kind, action]: the moves of the counted rounds."""
        return self.tallies.counts

    @property
    def replicates(self) -> int:
        return len(self.counts)

    @property
    def heading(self) -> str:
        return run_heading(self.population, self.replicates, self.horizon, self.seed, self.engine)

    def over_time(self, kind: int | None = None) -> "pd.DataFrame":
        """Cooperation from round ``first`` to round ``last``, in spans that grow on a log scale.

        Rounds are numbered from the start, with the burn-in. Runs that end at random have none.
        """
        import pandas as pd

        return pd.DataFrame(self._over_time(kind)).astype({"stderr": float})

    def report(self) -> Sequence[str | Table]:
        rows = [_row(str(kind.player), kind.agents, kind) for kind in self.kinds[:MOST_ROWS]]
        if len(self.kinds) > MOST_ROWS:
            rows.append([f"and {len(self.kinds) - MOST_ROWS:,} more kinds", *[""] * 4])
        if len(self.kinds) > 1:
            rows.append(_row("all", self.population.network.agents, self))
        parts: list[str | Table] = [
            self.heading,
            Table(["kind", "agents", "cooperation", "standard error", "payoff"], rows),
        ]
        if len(self.tallies.points) > 1:
            parts.append(Table(["rounds", "cooperation", "standard error"], self._decades()))
        return [*parts, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        names = "replicates", "seed", "engine", "cooperation", "stderr", "payoff", "frequencies"
        data = self.population.to_dict() | {"agents": self.population.network.agents}
        data |= self.horizon.to_dict() | {name: getattr(self, name) for name in names}
        kinds = [vars(kind) | {"player": str(kind.player)} for kind in self.kinds]
        return data | {"kinds": kinds, "over_time": self._over_time(None), "notes": self.notes}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        names = "agents", "cooperation", "stderr", "payoff"
        columns = {name: [getattr(kind, name) for kind in self.kinds] for name in names}
        index = pd.Index([str(kind.player) for kind in self.kinds], name="kind")
        return pd.DataFrame(columns, index=index).astype({"stderr": float})

    def plot(self) -> "Figure":
        from ipdsim.plots.population import plot_population

        return plot_population(self)

    def _over_time(self, kind: int | None) -> dict[str, list[Any]]:
        kinds = list(range(len(self.kinds))) if kind is None else [kind]
        last = self.tallies.points.tolist()
        spans = [self.tallies.between(point, point + 1, kinds) for point in range(len(last))]
        return {
            "first": [end + 1 for end in [0, *last][:-1]],
            "last": last,
            "cooperation": [span.cooperation for span in spans],
            "stderr": [span.stderr for span in spans],
        }

    def _decades(self) -> list[list[str]]:
        ends, kinds = [0, *self.tallies.points.tolist()], list(range(len(self.kinds)))
        cuts = [i for i, end in enumerate(ends) if end in (0, ends[-1], 10 ** (len(str(end)) - 1))]
        rows = []
        for before, after in pairwise(cuts):
            first, last = ends[before] + 1, ends[after]
            label = f"{first:,}" if first == last else f"{first:,} to {last:,}"
            rows.append([label, *_cells(self.tallies.between(before, after, kinds))])
        return rows


def _earnings(tallies: Tallies, kinds: Sequence[int]) -> tuple[float, dict[str, float]]:
    """The mean payoff of these kinds, and the frequencies of their outcomes."""
    game = tallies.population.game
    totals = tallies.outcomes[:, kinds].sum(axis=(0, 1)).ravel()
    frequencies = totals / (totals.sum() or np.nan)
    labelled = dict(zip(game.outcomes, frequencies.tolist(), strict=True))
    return game.mean_payoffs(frequencies)[0], labelled


def _cells(estimate: Estimate | Kind | PopulationSimulation) -> list[str]:
    return [show(estimate.cooperation, estimate.stderr), show(estimate.stderr, estimate.stderr)]


def _row(label: str, agents: int, group: Kind | PopulationSimulation) -> list[str]:
    payoff = f"{group.payoff:.4g}" if agents else "n/a"
    return [label, f"{agents:,}", *_cells(group), payoff]
