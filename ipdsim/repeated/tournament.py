"""``tournament``: a round robin, in which every player meets every other in both seats."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from analytic.arrays import Floats
from ipdsim import options
from ipdsim.errors import InputError, UnsolvableError
from ipdsim.games import Game, parse_game
from ipdsim.match import Horizon
from ipdsim.players import Player, PlayerLike, parse_player
from ipdsim.repeated.schedule import Schedule, simulated, solved
from ipdsim.results import Result, Table, show
from ipdsim.streams import resolve_seed
from ipdsim.text import write_value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_PLAYERS = 2_000
MAX_PRINTED = 12  # players whose matrix fits across a terminal
TIED = 1e-9  # of the payoffs' range: what the exact solver's error can part


class Standing(NamedTuple):
    """``score`` is the mean payoff per round, and ``total`` the expected sum over all opponents."""

    rank: int
    player: str
    score: float
    stderr: float | None
    total: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Tournament(Result):
    """Payoffs per round when player i takes the row seat and player j the column seat.

    ``payoffs[i, j]`` is what i gets there, and ``column_payoffs[i, j]`` what j gets. A simulated
    tournament has a ``seed``, and the standard errors of ``payoffs`` and of the scores.
    """

    players: tuple[str, ...]
    schedule: Schedule
    payoffs: Floats
    column_payoffs: Floats
    notes: tuple[str, ...] = ()
    seed: int | None = None
    replicates: int | None = None
    stderr: Floats | None = None
    score_stderr: Floats | None = None

    @cached_property
    def ranking(self) -> tuple[Standing, ...]:
        """Best first. Players with equal scores share a rank."""
        schedule = self.schedule
        both = (self.payoffs + self.column_payoffs.T) / 2
        counted = schedule.self_play | ~np.eye(len(both), dtype=bool)
        scores = both.mean(axis=1, where=counted)
        margin = TIED * np.ptp(schedule.game.payoffs)
        ranks = 1 + (scores > scores[:, None] + margin).sum(axis=1)
        horizon = schedule.horizon
        length = horizon.rounds if horizon.continuation is None else 1 / (1 - horizon.continuation)
        return tuple(
            Standing(
                int(ranks[i]),
                self.players[i],
                float(scores[i]),
                None if self.score_stderr is None else float(self.score_stderr[i]),
                length and float((length * both[i, counted[i]]).sum()),
            )
            for i in np.argsort(ranks, kind="stable")
        )

    @property
    def heading(self) -> str:
        schedule = self.schedule
        noise = f", noise {write_value(schedule.noise)}" if schedule.noise else ""
        method = f"Exact payoffs over {schedule.horizon}"
        if self.seed is not None:
            method = f"{self.replicates:,} replicates of {schedule.horizon}, seed {self.seed}"
        return f"Round robin of {len(self.players):,} players in {schedule.game}{noise}\n{method}"

    def report(self) -> Sequence[str | Table]:
        parts: list[str | Table] = [self.heading, self._ranking_table(), self._rules()]
        if len(self.players) > MAX_PRINTED:
            return [*parts, "The matrix of payoffs is in the JSON and the plot.", *self.notes]
        parts += ["The row player's payoff per round:", self._matrix(self.payoffs)]
        if not self.schedule.game.is_symmetric:
            parts += ["The column player's:", self._matrix(self.column_payoffs)]
        return [*parts, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        schedule = self.schedule
        data = {"players": self.players, "game": schedule.game.to_dict(), "noise": schedule.noise}
        data |= schedule.horizon.to_dict() | {"self_play": schedule.self_play}
        data |= {"method": "exact" if self.seed is None else "simulate"}
        if self.seed is not None:
            data |= {"seed": self.seed, "replicates": self.replicates, "stderr": self.stderr}
        return data | {
            "payoffs": self.payoffs,
            "column_payoffs": self.column_payoffs,
            "ranking": [standing._asdict() for standing in self.ranking],
            "notes": self.notes,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.ranking).astype({"stderr": float, "total": float})
        return frame.set_index("player")

    def plot(self) -> "Figure":
        from ipdsim.plots.tournament import plot_tournament

        return plot_tournament(self)

    def _ranking_table(self) -> Table:
        ranking = self.ranking
        columns = {
            "rank": [str(standing.rank) for standing in ranking],
            "player": [standing.player for standing in ranking],
            "score": [show(standing.score) for standing in ranking],
        }
        if self.seed is not None:
            columns["standard error"] = [show(standing.stderr) for standing in ranking]
        if not self.schedule.horizon.is_long_run:
            columns["total"] = [f"{standing.total:.8g}" for standing in ranking]
        return Table(list(columns), list(zip(*columns.values(), strict=True)), labels=2)

    def _matrix(self, payoffs: Floats) -> Table:
        """Long names would make it too wide, so they head their columns by number."""
        names = list(self.players)
        heads = names
        if max(map(len, names)) > 8:
            heads = [str(place + 1) for place in range(len(names))]
            names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
        rows = [
            [name, *("n/a" if np.isnan(value) else f"{value:.5g}" for value in line)]
            for name, line in zip(names, payoffs, strict=True)
        ]
        return Table(["", *heads], rows)

    def _rules(self) -> str:
        against = "every player, itself included" if self.schedule.self_play else "the others"
        seats = "" if self.schedule.game.is_symmetric else ", with both seats weighted equally"
        return f"A score is the mean payoff per round against {against}{seats}."


def tournament(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike],
    *,
    game: Game | str = options.DEFAULT_GAME,
    noise: float = 0,
    rounds: int | None = None,
    continuation: float | None = None,
    burn_in: int = 0,
    self_play: bool = False,
    simulate: bool = False,
    replicates: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> Tournament:
    """Solve, or ``simulate``, every match among a list of players or a mapping from their names.

    Every match starts afresh. A player's match against a copy of itself is always shown, and
    counts towards its score only with ``self_play``.
    """
    names, entrants = _entrants(players)
    horizon = (Horizon.of_run if simulate else Horizon)(rounds, burn_in, continuation)
    schedule = Schedule(entrants, parse_game(game), options.NOISE(noise), horizon, bool(self_play))
    if simulate:
        seed = resolve_seed(seed)
        played = simulated(schedule, replicates, seed, engine, threads, progress)
        return Tournament(names, schedule, seed=seed, **played._asdict())
    unused = {"replicates": replicates, "seed": seed, "threads": threads}
    for name, value in (unused | {"engine": None if engine == "auto" else engine}).items():
        if value is not None:
            raise InputError(f"{name} {value} belongs to a simulated tournament: add simulate.")
    (row, column), notes = solved(schedule, progress)
    return Tournament(names, schedule, row, column, notes)


def _entrants(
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
