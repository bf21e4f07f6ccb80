"""What ``simulate`` found: the counts, and all that is estimated from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.results import Result, Table, show_estimate, summarised
from ipdsim.core.text import write_count
from ipdsim.core.uncertainty import MIN_REPLICATES, Estimates, Sample, estimate
from ipdsim.games.game import SEATS
from ipdsim.simulation.evidence import Evidence
from ipdsim.simulation.learned import Learned
from ipdsim.simulation.probes import Probes
from ipdsim.simulation.support import Support
from ipdsim.specifications.match import Horizon, Match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ipdsim.simulation.recording import Recording

OUTSIDE = "outside"  # in place of an engine
UNPROBED = (
    "The intervals allow for any play, as no probes could be played. An agent of your own must "
    "accept moves that it did not choose, and more rounds than the run has."
)


@dataclass(frozen=True)
class Trajectory:
    """The replicates at some of the counted ``rounds``.

    ``counts[point, replicate, outcome]`` are cumulative. ``cooperation[point, replicate, seat]``
    is the probability, before noise, with which the seat chose to cooperate in that round.
    """

    rounds: NDArray[np.int64]
    counts: NDArray[np.int64]
    cooperation: NDArray[np.float64]


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """What ``simulate`` returns: the counts of the outcomes, and what is estimated from them.

    Like every result, it prints as a table and has ``to_frame()``, ``to_json()`` and ``plot()``.

    Attributes
    ----------
    match, horizon, seed, engine, replicates
        What was played, and how. The same seed gives the same counts again.
    counts : array [replicate, outcome]
        How often each outcome occurred in each run.
    frequencies, interval, stderr : dict
        Each outcome's share of all counted rounds, its 95% interval and its standard error. The
        error is None where the runs cannot support one.
    payoffs, payoff_interval, payoff_stderr : pair
        The same for each seat's payoff per round.
    notes : tuple of str
        Cautions, such as why an error is missing.
    trajectory
        If asked for: its ``rounds``, the cumulative ``counts[point, replicate, outcome]``, and the
        chance of choosing to cooperate, ``cooperation[point, replicate, seat]``.
    record : DataFrame or None
        If asked for, a row for each recorded replicate, round and seat.
    learned
        ``learned[i]`` is the ``Match`` of replicate i's players as its last round left them.
    source, remarks
        For runs that another program played, where they came from and how they were read.
    support, probes
        The outcomes that can occur, and extra runs from forced starts. The intervals use both.
    recording, ending
        The raw data behind ``record`` and ``learned``.

    Examples
    --------
    >>> from ipdsim import Match, simulate
    >>> result = simulate(Match("tft", "alld", game="pd"), rounds=10, replicates=2, engine="mesa")
    >>> result.counts.tolist(), result.payoffs
    ([[0, 1, 0, 9], [0, 1, 0, 9]], (0.9, 1.4))
    """

    match: Match
    horizon: Horizon
    seed: int | None
    engine: str
    counts: NDArray[np.int64]
    trajectory: Trajectory | None
    support: Support
    probes: Probes | None
    source: str | None = None
    remarks: tuple[str, ...] = ()
    recording: "Recording | None" = None
    ending: Learned | None = None

    @property
    def learned(self) -> Learned:
        """``learned[i]`` is the ``Match`` of replicate i's players as its last round left them."""
        if self.ending is None:
            raise InputError(f"these runs are from {self.source}, which has no players' states.")
        return self.ending

    @property
    def settled(self) -> tuple[NDArray[np.int64] | None, ...]:
        """For each seat with a Q-learner, the last round in each run that changed its policy.

        The policy is the greedy one. Rounds count from 1 with the burn-in, and 0 means never.
        """
        return self.learned.settled

    @property
    def record(self) -> "pd.DataFrame | None":
        """A row for each recorded replicate, round and seat, or None if no record was asked for."""
        return self.recording.frame() if self.recording else None

    @cached_property
    def frequencies(self) -> dict[str, float]:
        return dict(zip(self._labels, self._evidence.frequencies[0].tolist(), strict=True))

    @cached_property
    def stderr(self) -> dict[str, float | None]:
        return dict(zip(self._labels, self._of_frequencies.stderr, strict=True))

    @cached_property
    def interval(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self._labels, self._of_frequencies.interval, strict=True))

    @cached_property
    def payoffs(self) -> tuple[float, float]:
        weights = self.match.game.payoffs.reshape(2, -1).T[None]
        row, column = self._evidence.means(weights)[0].tolist()
        return row, column

    @property
    def payoff_stderr(self) -> tuple[float | None, ...]:
        return self._of_payoffs.stderr

    @property
    def payoff_interval(self) -> tuple[tuple[float, float], ...]:
        return self._of_payoffs.interval

    @property
    def payoff_sample(self) -> Sample:
        """The ``sample`` of the two seats' payoffs."""
        return self.sample(self.match.game.payoffs.reshape(2, -1).T)

    @property
    def notes(self) -> tuple[str, ...]:
        return (self._of_frequencies.notes or self._of_payoffs.notes) + self.probe_notes

    @property
    def probe_notes(self) -> tuple[str, ...]:
        unprobed = self.probes is None and needs_probes(self.replicates, self.support)
        return (UNPROBED,) if unprobed and not self.source else ()

    def estimate(self, weights: ArrayLike) -> Estimates:
        """The mean per round of any function of the outcome, with its error and its interval.

        Parameters
        ----------
        weights : array [outcome] or [outcome, quantity]
            The function's value at each outcome or, with ``order``, at each outcome or sequence.

        Examples
        --------
        How often the row player cooperates:

        >>> from ipdsim import simulate
        >>> result = simulate(Match("tft", "alld"), rounds=10, engine="mesa")
        >>> result.estimate([1, 1, 0, 0]).interval
        ((0.1, 0.1),)
        """
        return estimate(self.sample(weights))

    def sample(self, weights: ArrayLike) -> Sample:
        """What ``estimate`` rests on. Those of matches with one seed and horizon can be added."""
        table, outcomes = np.asarray(weights, float), len(self.match.game.outcomes)
        if table.ndim not in (1, 2) or len(table) not in (outcomes, self.counts.shape[1]):
            raise InputError(
                f"weights needs a row for each of {outcomes} outcomes, got the shape {table.shape}."
            )
        return self._evidence.sample(table.reshape(1, len(table), -1))

    @property
    def _evidence(self) -> Evidence:
        return Evidence(self.counts[None], self.support, self.probes)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return self.horizon.labels(self.match.game)

    @cached_property
    def _of_frequencies(self) -> Estimates:
        return estimate(self._evidence.sample(None, frequencies=True))

    @cached_property
    def _of_payoffs(self) -> Estimates:
        return estimate(self.payoff_sample)

    @property
    def replicates(self) -> int:
        return len(self.counts)

    @property
    def heading(self) -> str:
        if self.source:
            runs = write_count(self.replicates, "run")
            return "\n".join(
                [f"{self.match}\n{runs} of {self.horizon}, from {self.source}", *self.remarks]
            )
        return run_heading(self.match, self.replicates, self.horizon, self.seed, self.engine)

    def report(self) -> Sequence[str | Table]:
        outcomes = zip(
            self.frequencies.values(), self.interval.values(), self.stderr.values(), strict=True
        )
        seats = zip(self.payoffs, self.payoff_interval, self.payoff_stderr, strict=True)
        rows = dict(zip(self.frequencies, outcomes, strict=True))
        listed, rest = summarised(self.frequencies)
        return [
            self.heading,
            _table("outcome", "frequency", {label: rows[label] for label in listed}),
            *rest,
            _table("seat", "payoff per round", dict(zip(("row", "column"), seats, strict=True))),
            *self._settling_lines(),
            *self.notes,
            *self._record_lines(),
        ]

    def _settling_lines(self) -> list[str]:
        lines = [
            f"The {seat} player's policy last changed in round {np.median(rounds):,.0f} (median; "
            f"from {rounds.min():,} to {rounds.max():,})."
            for seat, rounds in zip(SEATS, self._known_settled, strict=False)
            if rounds is not None
        ]
        return ["\n".join(lines)] if lines else []

    @property
    def _known_settled(self) -> tuple[NDArray[np.int64] | None, ...]:
        """What can be reported without playing again."""
        return tuple(final.settled for final in self.ending.kept) if self.ending else ()

    def _record_lines(self) -> list[str]:
        if not self.recording:
            return []
        where = self.recording.path or "result.record"
        return [f"The record, of {self.recording.rows:,} rows, is in {where}."]

    def to_dict(self) -> dict[str, Any]:
        names = (
            *("replicates", "seed", "engine", "frequencies", "stderr", "interval"),
            *("payoffs", "payoff_stderr", "payoff_interval", "notes"),
        )
        own = {name: getattr(self, name) for name in names}
        own["counts"] = np.asarray(self.counts).tolist()
        if any(rounds is not None for rounds in self._known_settled):
            own["settled"] = [None if r is None else r.tolist() for r in self._known_settled]
        if self.source:
            own |= {"source": self.source, "notes": self.remarks + self.notes}
        if self.recording and self.recording.path:
            own["record"] = str(self.recording.path)
        return self.match.to_dict() | self.horizon.to_dict() | own

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        low, high = zip(*self.interval.values(), strict=True)
        columns = {"frequency": self.frequencies.values(), "stderr": self.stderr.values()}
        table = {name: list(values) for name, values in columns.items()}
        index = pd.Index(list(self.frequencies), name="outcome")
        return pd.DataFrame(table | {"low": low, "high": high}, index, dtype=float)

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.simulation.picture import plot_simulation

        return plot_simulation(self, ax)


def needs_probes(replicates: int, support: Support) -> bool:
    return replicates >= MIN_REPLICATES and not support.fixed


def run_heading(
    subject: object, replicates: int, horizon: Horizon, seed: int | None, engine: str
) -> str:
    """Two lines that say what was run, and how."""
    runs = write_count(replicates, "replicate")
    return f"{subject}\n{runs} of {horizon}, seed {seed}, {engine} engine"


def _table(
    label: str, quantity: str, rows: Mapping[str, tuple[float, tuple[float, float], float | None]]
) -> Table:
    header = [label, quantity, "95% interval", "standard error"]
    return Table(header, [[name, *show_estimate(*row)] for name, row in rows.items()])
