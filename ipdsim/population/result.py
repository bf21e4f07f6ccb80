"""What ``simulate_population`` gives."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.results import Result, Table, show_estimate
from ipdsim.core.text import write_count
from ipdsim.core.uncertainty import MIN_REPLICATES, TOO_RARE, Estimates
from ipdsim.players import Player
from ipdsim.population.estimates import Tallies
from ipdsim.population.scouts import scouted
from ipdsim.simulation.result import UNPROBED, run_heading
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.population import Population

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 20
UNCERTAINTY = "95% interval", "standard error"

Interval = tuple[float, float]


@dataclass(frozen=True)
class Snapshot:
    """The first replicate by agent: its kind, last action and share of cooperative moves."""

    kinds: NDArray[np.int32]
    actions: NDArray[np.uint8]
    cooperation: NDArray[np.float64]


@dataclass(frozen=True, repr=False, eq=False)
class Measures:
    """What a group of agents did in the counted rounds. Its numbers are NaN if it is empty.

    ``cooperation`` is the share of cooperative moves, and ``payoff`` an agent's mean per round and
    neighbour. ``frequencies`` are the outcomes between a random agent of the group, named first,
    and a random one of its neighbours. Each has a 95% interval, and a standard error that is None
    where the runs cannot support one.
    """

    agents: int
    cooperation: float
    stderr: float | None
    interval: Interval
    payoff: float
    payoff_stderr: float | None
    payoff_interval: Interval
    frequencies: dict[str, float]
    frequency_stderr: dict[str, float | None]
    frequency_interval: dict[str, Interval]


@dataclass(frozen=True)
class Kind(Measures):
    """What the agents of one kind did in the counted rounds. Its numbers are NaN if it has none.

    Intervals are at 95%. A standard error is None where the runs cannot support one.

    Attributes
    ----------
    player, agents
        The kind's player, and the number of its agents.
    cooperation, interval, stderr
        The share of their moves that are cooperative.
    payoff, payoff_interval, payoff_stderr
        An agent's mean payoff per round and neighbour.
    frequencies, frequency_interval, frequency_stderr : dict
        The outcomes between a random one of them, named first, and a random one of its neighbours.

    Examples
    --------
    >>> from ipdsim import Population, simulate_population
    >>> both = Population(["allc", "alld"], network="ring:10", game="pd", placement="alternating")
    >>> result = simulate_population(both, rounds=2, replicates=1, engine="mesa")
    >>> [(str(kind.player), kind.agents, kind.payoff) for kind in result.kinds]
    [('allc', 5, 0.0), ('alld', 5, 5.0)]
    """

    player: Player


@dataclass(frozen=True, repr=False, eq=False)
class PopulationSimulation(Measures, Result):
    """What ``simulate_population`` returns: what all agents did, and what each kind did.

    Intervals are at 95%. A standard error is None where the runs cannot support one, and ``notes``
    says why. ``over_time()`` gives the course of cooperation.

    Attributes
    ----------
    population, horizon, seed, engine, agents
        What was played, how, and by how many.
    cooperation, interval, stderr
        The share of all moves that are cooperative.
    payoff, payoff_interval, payoff_stderr
        An agent's mean payoff per round and neighbour.
    frequencies, frequency_interval, frequency_stderr : dict
        The outcomes between a random agent, named first, and a random one of its neighbours.
    kinds : tuple of Kind
        The same measures for each kind.
    counts : array [replicate, kind, action]
        The moves of the counted rounds.
    snapshot
        The first replicate by agent: ``kinds``, last ``actions`` and share of ``cooperation``.
    tallies
        The raw counts behind all of these.

    Examples
    --------
    >>> from ipdsim import Population, simulate_population
    >>> both = Population(["allc", "alld"], network="ring:10", shares=[0.7, 0.3])
    >>> round(simulate_population(both, rounds=2, replicates=1, engine="mesa").cooperation, 6)
    0.7
    """

    population: Population
    horizon: Horizon
    seed: int
    engine: str
    kinds: tuple[Kind, ...]
    tallies: Tallies
    snapshot: Snapshot

    @classmethod
    def of(
        cls, tallies: Tallies, seed: int, engine: str, snapshot: Snapshot
    ) -> "PopulationSimulation":
        population, tallies = tallies.population, scouted(tallies, seed)
        numbers, outcomes = list(range(len(population.players))), population.game.outcomes
        whole, parts = tallies.counted(numbers), [tallies.counted([kind]) for kind in numbers]
        kinds = tuple(
            Kind(size, **_measures(part, outcomes), player=player)
            for player, size, part in zip(population.players, population.sizes, parts, strict=True)
        )
        return cls(
            population.network.agents,
            **_measures(whole, outcomes),
            population=population,
            horizon=tallies.horizon,
            seed=seed,
            engine=engine,
            kinds=kinds,
            tallies=tallies,
            snapshot=snapshot,
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was left out of the network, and why a standard error is missing."""
        tallies, numbers = self.tallies, range(len(self.kinds))
        found = [tallies.counted(group) for group in (numbers, *([kind] for kind in numbers))]
        found.append(tallies.between(range(len(tallies.points)), numbers))
        notes = [note for estimates in found for note in estimates.notes]
        if self.replicates >= MIN_REPLICATES and not tallies.plan:
            notes.append(UNPROBED)
        return (*self.population.network.notes, *dict.fromkeys(notes))

    @property
    def counts(self) -> NDArray[np.int64]:
        """[replicate, kind, action]: the moves of the counted rounds."""
        return self.tallies.replicates.moves

    @property
    def groups(self) -> list[tuple[str, Measures]]:
        """Each kind by its name and then, if there are several, all agents."""
        kinds: list[tuple[str, Measures]] = [(str(kind.player), kind) for kind in self.kinds]
        return [*kinds, ("all", self)] if len(kinds) > 1 else kinds

    @property
    def links(self) -> int:
        """The pairs of agents that meet in a round."""
        return self.population.network.link_count

    @property
    def replicates(self) -> int:
        return len(self.counts)

    @property
    def heading(self) -> str:
        return run_heading(self.population, self.replicates, self.horizon, self.seed, self.engine)

    def over_time(self, kind: int | None = None) -> "pd.DataFrame":
        """Cooperation from round ``first`` to round ``last``, in spans that grow on a log scale.

        Rounds are numbered from the start, with the burn-in. Runs that end at random have none.
        The 95% interval runs from ``low`` to ``high``.
        """
        import pandas as pd

        table = self._over_time(kind)
        table |= _ends(table.pop("interval"))
        return pd.DataFrame(table).astype({"stderr": float})

    def report(self) -> Sequence[str | Table]:
        groups = self.groups
        del groups[MOST_ROWS : len(self.kinds)]
        cooperation = [
            [label, f"{group.agents:,}", *_cells(group.cooperation, group.interval, group.stderr)]
            for label, group in groups
        ]
        payoffs = [
            [label, *_cells(group.payoff, group.payoff_interval, group.payoff_stderr)]
            for label, group in groups
        ]
        if len(self.kinds) > MOST_ROWS:
            for rows in cooperation, payoffs:
                rows.insert(-1, [f"and {len(self.kinds) - MOST_ROWS:,} more kinds"])
        tables = [
            Table(["kind", "agents", "cooperation", *UNCERTAINTY], cooperation),
            Table(["kind", "payoff", *UNCERTAINTY], payoffs),
        ]
        if len(self.tallies.points) > 2:
            tables.append(Table(["rounds", "cooperation", *UNCERTAINTY], self._decades()))
        # The JSON has more numbers than these tables, and a note may be about those alone.
        missing = any("n/a" in row for table in tables for row in table.rows)
        notes = [note for note in self.notes if missing or note != TOO_RARE]
        return [f"{self.heading}\n{write_count(self.links, 'link')}", *tables, *notes]

    def to_dict(self) -> dict[str, Any]:
        measures = [field.name for field in fields(Measures)]
        names = "replicates", "seed", "engine", *measures
        data = self.population.to_dict() | {"agents": self.agents, "links": self.links}
        data |= self.horizon.to_dict() | {name: getattr(self, name) for name in names}
        kinds = [
            {"player": str(kind.player)} | {name: getattr(kind, name) for name in measures}
            for kind in self.kinds
        ]
        return data | {"kinds": kinds, "over_time": self._over_time(None), "notes": self.notes}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        def columns(*names: str) -> dict[str, list[Any]]:
            return {name: [getattr(kind, name) for kind in self.kinds] for name in names}

        table = columns("agents", "cooperation", "stderr")
        table |= _ends([kind.interval for kind in self.kinds]) | columns("payoff", "payoff_stderr")
        table |= _ends([kind.payoff_interval for kind in self.kinds], "payoff_")
        index = pd.Index([str(kind.player) for kind in self.kinds], name="kind")
        return pd.DataFrame(table, index=index).astype({"stderr": float, "payoff_stderr": float})

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.population.picture import plot_population

        return plot_population(self, ax)

    def _over_time(self, kind: int | None) -> dict[str, list[Any]]:
        points = self.tallies.points
        kinds = range(len(self.kinds)) if kind is None else [kind]
        spans = self.tallies.between(range(len(points)), kinds)
        return {
            "first": (points[:-1] + 1).tolist(),
            "last": points[1:].tolist(),
            "cooperation": list(spans.mean),
            "stderr": list(spans.stderr),
            "interval": list(spans.interval),
        }

    def _decades(self) -> list[list[str]]:
        ends = self.tallies.points.tolist()
        cuts = [i for i, end in enumerate(ends) if end in (0, ends[-1], 10 ** (len(str(end)) - 1))]
        spans = self.tallies.between(cuts, range(len(self.kinds)))
        rows = []
        for span, (before, after) in enumerate(pairwise(cuts)):
            first, last = ends[before] + 1, ends[after]
            label = f"{first:,}" if first == last else f"{first:,} to {last:,}"
            rows.append(
                [label, *_cells(spans.mean[span], spans.interval[span], spans.stderr[span])]
            )
        return rows


def _measures(found: Estimates, outcomes: Sequence[str]) -> dict[str, Any]:
    """The fields of ``Measures``, from the quantities of ``Tallies.counted``."""
    names = {
        ("cooperation", "payoff", "frequencies"): found.mean,
        ("stderr", "payoff_stderr", "frequency_stderr"): found.stderr,
        ("interval", "payoff_interval", "frequency_interval"): found.interval,
    }
    measures: dict[str, Any] = {}
    for keys, (cooperation, payoff, *frequencies) in names.items():
        labelled = dict(zip(outcomes, frequencies, strict=True))
        measures |= zip(keys, (cooperation, payoff, labelled), strict=True)
    return measures


def _ends(intervals: Sequence[Interval], prefix: str = "") -> dict[str, list[Any]]:
    return {
        prefix + name: [interval[end] for interval in intervals]
        for end, name in enumerate(("low", "high"))
    }


def _cells(value: float, interval: Interval, stderr: float | None) -> list[str]:
    return ["n/a"] * 3 if np.isnan(value) else show_estimate(value, interval, stderr)
