"""The matches of a round robin, solved or simulated.

Payoffs are [seat, player in the row seat, player in the column seat]. Where the two seats are alike
in every way, one match serves for both orders.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices
from analytic.repeated import batch
from analytic.repeated.process import Rival
from analytic.repeated.profile import joint_states
from ipdsim.errors import UnsolvableError
from ipdsim.games import Game
from ipdsim.match import Horizon, Match
from ipdsim.players import Automaton, Player
from ipdsim.progress import progress_bar
from ipdsim.simulation import Plan, Simulation, simulate_all
from ipdsim.solution import expected_frequencies
from ipdsim.uncertainty import MIN_REPLICATES

BATCH_ENTRIES = 100_000  # numbers in the arrays of one batch, which then stay in the cache
BATCH_REPLICATES = 200_000  # simulated at a time, which bounds the memory
SMALLEST_BATCH = 4  # matches: fewer are quicker one by one


@dataclass(frozen=True)
class Schedule:
    players: tuple[Player, ...]
    game: Game
    noise: float
    horizon: Horizon
    self_play: bool

    @cached_property
    def seated(self) -> list[list[Player]]:
        """[seat][player]."""
        return [[player.seated(self.game, seat) for player in self.players] for seat in (0, 1)]

    @cached_property
    def mirrored(self) -> bool:
        game = self.game
        return game.is_symmetric and len({*zip(game.actions, game.cooperative, strict=True)}) == 1

    @property
    def meetings(self) -> NDArray[np.bool_]:
        """[row, column]: the matches that have to be worked out."""
        every = np.ones((len(self.players),) * 2, bool)
        return np.triu(every) if self.mirrored else every

    def match(self, row: int, column: int) -> Match:
        return Match(self.seated[0][row], self.seated[1][column], game=self.game, noise=self.noise)

    def completed(self, values: Floats) -> Floats:
        """[seat, row, column] from its values at the meetings."""
        return np.where(self.meetings, values, values[::-1].transpose(0, 2, 1))


class Played(NamedTuple):
    payoffs: Floats
    column_payoffs: Floats
    stderr: Floats
    score_stderr: Floats
    replicates: int
    notes: tuple[str, ...]


def solved(schedule: Schedule, progress: bool) -> tuple[Floats, tuple[str, ...]]:
    """The exact payoffs, and a note for each uncounted match that has none."""
    game, pending = schedule.game, schedule.meetings
    payoffs, notes = np.full((2, *pending.shape), np.nan), []
    with progress_bar("Solving", pending.sum(), shown=progress) as advance:
        for rows, columns, frequencies in _batches(schedule):
            payoffs[:, rows, columns] = game.payoffs.reshape(2, -1) @ frequencies.T
            pending[rows, columns] = False
            advance(len(rows))
        for row, column in np.argwhere(pending).tolist():
            match = schedule.match(row, column)
            try:
                frequencies, _ = expected_frequencies(match, schedule.horizon)
            except UnsolvableError as error:
                reason = f"{schedule.players[row]} against {schedule.players[column]}: {error}"
                if schedule.self_play or row != column:
                    raise UnsolvableError(reason) from None
                notes.append(f"No payoff for {reason}")
            else:
                payoffs[:, row, column] = game.mean_payoffs(frequencies)
            advance(1)
    return schedule.completed(payoffs), tuple(notes)


class _Kind(NamedTuple):
    """Automata with the same transitions: their places, one of them, and all their policies."""

    places: Indices
    example: Rival
    policies: Floats


def _kinds(schedule: Schedule, seat: int) -> Iterator[_Kind]:
    groups: dict[object, dict[int, Rival]] = defaultdict(dict)
    for place, player in enumerate(schedule.seated[seat]):
        if isinstance(player, Automaton) and len(player.policy) <= batch.MAX_STATES:
            groups[player.transitions, player.start][place] = Rival(*player.tables, player.start)
    for rivals in groups.values():
        policies = np.array([rival.carried_out(schedule.noise) for rival in rivals.values()])
        yield _Kind(np.array(list(rivals)), next(iter(rivals.values())), policies)


def _batches(schedule: Schedule) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Row players, column players and frequencies, for the matches that can be solved together."""
    meetings, horizon = schedule.meetings, schedule.horizon
    for first, second in product(_kinds(schedule, 0), _kinds(schedule, 1)):
        if len(first.places) * len(second.places) < SMALLEST_BATCH:
            continue
        pairs, successors = joint_states(first.example, second.example)
        if len(pairs) > batch.MAX_STATES:
            continue
        wanted = np.argwhere(meetings[np.ix_(first.places, second.places)])
        size = 1 + BATCH_ENTRIES // (len(pairs) * sum(successors.shape))
        for begin in range(0, len(wanted), size):
            i, j = wanted[begin : begin + size].T
            row, column = first.policies[i][:, pairs[:, 0]], second.policies[j][:, pairs[:, 1]]
            safe = batch.is_safe(row, column)
            frequencies = batch.frequencies(
                (row[..., None] * column[:, :, None]).reshape(len(i), *successors.shape)[safe],
                successors,
                rounds=horizon.rounds,
                continuation=horizon.continuation,
                burn_in=horizon.burn_in,
            )
            yield first.places[i[safe]], second.places[j[safe]], frequencies


def simulated(
    schedule: Schedule,
    replicates: int | None,
    seed: int,
    engine: str,
    threads: int | None,
    progress: bool,
) -> Played:
    """Every match has the same seed, so it is what ``simulate`` gives, whoever else takes part.

    That ties the matches together, so a score's error comes from its own spread over replicates.
    """
    meetings, count = np.argwhere(schedule.meetings).tolist(), len(schedule.players)
    runs = Plan(schedule.match(0, 0), schedule.horizon, replicates, seed).replicates
    payoffs, variances = np.zeros((2, 2, count, count))
    deviations, doubts = np.zeros((count, runs)), np.zeros(count)
    size = 1 + BATCH_REPLICATES // runs
    for begin in range(0, len(meetings), size):
        chunk = meetings[begin : begin + size]
        plans = [Plan(schedule.match(*pair), schedule.horizon, runs, seed) for pair in chunk]
        results = simulate_all(plans, engine=engine, threads=threads, progress=progress)
        for (row, column), result in zip(chunk, results, strict=True):
            residuals, doubt = _spread(result)
            payoffs[:, row, column] = result.payoffs
            variances[:, row, column] = (residuals**2).sum(axis=1) + doubt**2
            if schedule.self_play or row != column:
                weight = 1 if schedule.mirrored and row != column else 1 / 2
                np.add.at(deviations, [row, column], weight * residuals)
                np.add.at(doubts, [row, column], weight * doubt)
    errors = np.sqrt((deviations**2).sum(axis=1) + doubts**2) / (count - 1 + schedule.self_play)
    notes = [f"Standard errors need {MIN_REPLICATES} replicates."] * int(np.isnan(variances).any())
    row_payoffs, column_payoffs = schedule.completed(payoffs)
    stderr = np.sqrt(schedule.completed(variances)[0])
    return Played(row_payoffs, column_payoffs, stderr, errors, runs, tuple(notes))


def _spread(result: Simulation) -> tuple[Floats, Floats]:
    """[seat, replicate], whose squares add up to the payoff's variance, and a doubt for each seat.

    Where the simulation notes that its runs may have missed something rare, the doubt allows for
    one replicate that differs by the whole range of payoffs.
    """
    runs, stage = result.replicates, result.match.game.payoffs.reshape(2, -1)
    if all(error == 0 for error in result.stderr.values()) and not result.notes:
        return np.zeros((2, runs)), np.zeros(2)
    if runs < MIN_REPLICATES:
        return np.zeros((2, runs)), np.full(2, np.nan)
    surplus = stage - np.array(result.payoffs)[:, None]
    residuals = surplus @ result.counts.T / result.counts.sum(dtype=float)
    doubt = np.ptp(stage, axis=1) / runs * bool(result.notes)
    return residuals * np.sqrt(runs / (runs - 1)), doubt
