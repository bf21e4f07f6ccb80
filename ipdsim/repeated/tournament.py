"""``tournament``: a round robin, in which every player meets every other in both seats."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.results import Result, Table
from ipdsim.core.text import write_count
from ipdsim.games import Game, parse_game
from ipdsim.players import Player, PlayerLike, parse_player
from ipdsim.repeated.schedule import Payoffs, Schedule, simulated, solved
from ipdsim.repeated.slow_starts import slow_start_notes
from ipdsim.solution.payoffs import LockIns, early_payoffs, lock_in_data
from ipdsim.specifications.match import parse_noise, write_noise
from ipdsim.specifications.run import EXECUTION, Run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PLAYERS = 2_000


class Standing(NamedTuple):
    """``score`` is the mean payoff per round, and ``total`` the expected sum over all opponents.

    A simulated score has a ``stderr`` and a 95% ``interval``. A solved one has an ``error``, and
    ``locked`` tells whether it counts a match that locks in.
    """

    rank: int
    player: str
    score: float
    stderr: float | None
    total: float | None
    interval: tuple[float, float] | None
    error: float | None
    locked: bool | None


@dataclass(frozen=True, repr=False, eq=False)
class Tournament(Result):
    """What ``tournament`` returns: the payoffs of every match, and the ranking.

    What does not apply is None.

    Attributes
    ----------
    players : tuple of str
        The names, in the order of the arrays.
    ranking : tuple
        Best first, each with its ``rank``, ``player``, ``score`` per round and ``total``.
    payoffs, column_payoffs : array [i, j]
        What i gets per round in the row seat against j, and what j gets there.
    error, lock_in
        If solved: the error of the least accurate payoff, and the pairs that lock in.
    seed, replicates, stderr, interval
        If simulated: how, and the standard errors and 95% intervals of ``payoffs``.
    schedule, found
        The matches as they were set up, and the raw answers to them.

    Examples
    --------
    >>> from ipdsim import tournament
    >>> tournament(["alld", "tft"], game="pd", rounds=10).payoffs.round(6).tolist()
    [[1.0, 1.4], [0.9, 3.0]]
    """

    players: tuple[str, ...]
    schedule: Schedule
    found: Payoffs

    @property
    def payoffs(self) -> Floats:
        return np.asarray(self.found.values[0])

    @property
    def column_payoffs(self) -> Floats:
        return np.asarray(self.found.values[1])

    @property
    def notes(self) -> tuple[str, ...]:
        return self.found.notes

    @property
    def error(self) -> float | None:
        """The solver's estimate for the least accurate payoff."""
        return None if self.found.sampling else float(np.nanmax(self.found.errors))

    @property
    def lock_in(self) -> LockIns[tuple[str, str]]:
        """The states of each pair that locks in, by the names of its row and column players."""
        names, found = self.players, self.found.lock_in.found
        return LockIns({(names[i], names[j]): slowness for (i, j), slowness in found.items()})

    @cached_property
    def locked(self) -> NDArray[np.bool_]:
        """[row, column]: whether that match locks in."""
        locked = np.zeros(self.payoffs.shape, bool)
        for pair in self.found.lock_in:
            locked[pair] = True
        return locked | locked.T if self.schedule.mirrored else locked

    @property
    def seed(self) -> int | None:
        return self.found.sampling.seed if self.found.sampling else None

    @property
    def replicates(self) -> int | None:
        return self.found.sampling.replicates if self.found.sampling else None

    @property
    def stderr(self) -> Floats | None:
        """[row, column], with NaN where the runs cannot support one."""
        return self.found.sampling.stderr[0] if self.found.sampling else None

    @property
    def interval(self) -> Floats | None:
        """[row, column, end]."""
        sampling = self.found.sampling
        return np.moveaxis(sampling.interval[:, 0], 0, -1) if sampling else None

    @cached_property
    def ranking(self) -> tuple[Standing, ...]:
        """Best first. Scores that differ by no more than their numerical errors share a rank."""
        schedule, sampling = self.schedule, self.found.sampling
        scores, errors = schedule.scores(self.found.values), schedule.scores(self.found.errors)
        opponents = schedule.counted.sum(axis=1)
        margins = errors + np.spacing(schedule.scores(abs(self.found.values))) * opponents
        ranks = 1 + (scores - margins > (scores + margins)[:, None]).sum(axis=1)
        locked = schedule.scores(np.array([self.locked] * 2, float)) > 0
        horizon = schedule.horizon
        length = horizon.rounds if horizon.continuation is None else 1 / (1 - horizon.continuation)
        return tuple(
            Standing(
                rank=int(ranks[i]),
                player=self.players[i],
                score=float(scores[i]),
                stderr=sampling.score_stderr[i] if sampling else None,
                total=length and float(length * opponents[i] * scores[i]),
                interval=sampling.score_interval[i] if sampling else None,
                error=None if sampling else float(errors[i]),
                locked=None if sampling else bool(locked[i]),
            )
            for i in np.argsort(ranks, kind="stable")
        )

    @property
    def heading(self) -> str:
        schedule = self.schedule
        noise = f", noise {write_noise(schedule.noise)}" if schedule.noise else ""
        method = f"Exact payoffs over {schedule.horizon}"
        if self.seed is not None:
            runs = write_count(self.replicates or 0, "replicate")
            method = f"{runs} of {schedule.horizon}, seed {self.seed}"
        return f"Round robin of {len(self.players):,} players in {schedule.game}{noise}\n{method}"

    def report(self) -> Sequence[str | Table]:
        from ipdsim.repeated.standings import tournament_report

        return tournament_report(self)

    def to_dict(self) -> dict[str, Any]:
        schedule = self.schedule
        data: dict[str, Any] = {"players": self.players, "game": schedule.game.to_dict()}
        data |= (
            {"noise": schedule.noise}
            | schedule.horizon.to_dict()
            | {"self_play": schedule.self_play}
        )
        data |= {"method": "exact" if self.seed is None else "simulate"}
        if sampling := self.found.sampling:
            data |= {"seed": self.seed, "replicates": self.replicates}
            data |= {"stderr": self.stderr, "column_stderr": sampling.stderr[1]}
            row, column = np.moveaxis(sampling.interval, 0, -1)
            data |= {"interval": row, "column_interval": column}
        else:
            data |= {"error": self.error, "lock_in": list(self.lock_in)}
            data["lock_in_details"] = [
                {
                    "players": pair,
                    "early_payoffs": early_payoffs(schedule.game, states),
                    "states": lock_in_data(states),
                }
                for pair, states in self.lock_in.items()
            ]
        return data | {
            "payoffs": self.payoffs,
            "column_payoffs": self.column_payoffs,
            "ranking": [standing._asdict() for standing in self.ranking],
            "notes": self.notes,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.ranking).astype({"stderr": float, "total": float})
        intervals = frame.pop("interval")
        if self.found.sampling:
            frame = frame.drop(columns=["error", "locked"])
            frame[["low", "high"]] = intervals.tolist()
        return frame.set_index("player")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.repeated.pictures.tournament import plot_tournament

        return plot_tournament(self, ax)


def tournament(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike],
    *,
    game: Game | str = options.DEFAULT_GAME,
    noise: float | str | Sequence[float] = 0,
    rounds: int | None = None,
    continuation: float | None = None,
    burn_in: int = 0,
    self_play: bool = False,
    tolerance: float | None = None,
    simulate: bool = False,
    replicates: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> Tournament:
    """Solve, or ``simulate``, every match among a list of players or a mapping from their names.

    Every match starts afresh. With no ``rounds`` or ``continuation``, a solved match is the long
    run.

    Parameters
    ----------
    players : list or mapping
        From 2 to 2,000 players, each as text or as an object.
    game, noise
        As in ``Match``.
    rounds, continuation, burn_in
        The horizon of each match, as in ``solve`` or ``simulate``.
    self_play : bool, default False
        Whether a player's match against a copy of itself counts. It is shown in any case.
    tolerance : float, optional
        The error of a frequency that is good enough, above 0 and below 1. The default is 1e-10, or
        5e-7 if that is costly.
    simulate : bool, default False
        Whether to play the matches instead of solving them.
    replicates, seed, engine, threads
        How they are then played, as in ``simulate``.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Examples
    --------
    >>> from ipdsim import tournament
    >>> result = tournament(["allc", "alld", "tft"], game="pd", rounds=10)
    >>> [(standing.player, round(standing.total)) for standing in result.ranking]
    [('alld', 64), ('tft', 39), ('allc', 30)]
    """
    run = Run.of(locals())
    names, entrants = entrants_of(players)
    horizon = run.horizon(options.DEFAULT_ROUNDS if simulate else None)
    schedule = Schedule(entrants, parse_game(game), parse_noise(noise), horizon, bool(self_play))
    tolerance = None if tolerance is None else options.TOLERANCE(tolerance)
    if simulate and tolerance is not None:
        raise InputError(
            f"tolerance {tolerance:g} belongs to an exact tournament: remove it, or simulate."
        )
    if simulate:
        return Tournament(names, schedule, simulated(schedule, run))
    for option in (options.REPLICATES, *EXECUTION):
        if (value := getattr(run, option.name)) != option.default:
            raise InputError(
                f"{option.name} {value} belongs to a simulated tournament: add simulate."
            )
    found = solved(schedule, progress, tolerance)
    notes = *found.notes, *slow_start_notes(schedule, found.values, names)
    return Tournament(names, schedule, found._replace(notes=notes))


def entrants_of(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike],
) -> tuple[tuple[str, ...], tuple[Player, ...]]:
    """Their names, in which a repeated one is numbered, and their specifications."""
    if isinstance(players, str) or not np.iterable(players):
        raise InputError(f"players must be a list of two or more players, got {players!r}.")
    entrants = tuple(
        map(parse_player, players.values() if isinstance(players, Mapping) else players)
    )
    if len(entrants) < 2:
        raise InputError(f"a tournament needs two or more players, got {len(entrants)}.")
    if len(entrants) > MAX_PLAYERS:
        raise UnsolvableError(
            f"a tournament may have {MAX_PLAYERS:,} players, got {len(entrants):,}."
        )
    seen: Counter[str] = Counter()
    names = []
    for name in map(str, players if isinstance(players, Mapping) else entrants):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(names), entrants
