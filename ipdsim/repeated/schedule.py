"""The matches of a round robin, solved or simulated.

Payoffs are [seat, player in the row seat, player in the column seat]. Where the two seats are alike
in every way, one match serves for both orders.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import ToleranceError
from analytic.repeated import batch
from analytic.repeated.process import Rival
from analytic.repeated.profile import joint_states
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.progress import progress_bar
from ipdsim.core.uncertainty import Sample, estimate
from ipdsim.games import Game
from ipdsim.players import Automaton, Player
from ipdsim.simulation.simulating import plan_match, simulate_all
from ipdsim.solution.payoffs import LockIns, cooperation_of, payoff_errors, solved_payoffs
from ipdsim.specifications.match import Horizon, Match
from ipdsim.specifications.run import Run

BATCH_ENTRIES = 100_000  # numbers in the arrays of one batch, which then stay in the cache
BATCH_REPLICATES = 200_000  # simulated at a time, which bounds the memory
SMALLEST_BATCH = 4  # matches: fewer are quicker one by one
BATCH_ERROR = 1e-12  # relative, as a batch subtracts nothing: a few thousand roundings


@dataclass(frozen=True)
class Schedule:
    players: tuple[Player, ...]
    game: Game
    noise: float | tuple[float, float]
    horizon: Horizon
    self_play: bool

    @cached_property
    def seated(self) -> list[list[Player]]:
        """[seat][player]."""
        return [[player.seated(self.game, seat) for player in self.players] for seat in (0, 1)]

    @property
    def symmetric(self) -> bool:
        """Whether the seats have the same payoffs and the same noise."""
        return self.game.is_symmetric and not isinstance(self.noise, tuple)

    @cached_property
    def mirrored(self) -> bool:
        game = self.game
        return self.symmetric and len({*zip(game.actions, game.cooperative, strict=True)}) == 1

    @property
    def meetings(self) -> NDArray[np.bool_]:
        """[row, column]: the matches that have to be worked out."""
        every = np.ones((len(self.players),) * 2, bool)
        return np.triu(every) if self.mirrored else every

    def match(self, row: int, column: int) -> Match:
        """Of the seated players, but for one that is drawn by lot, which ``solve`` takes apart."""
        first, second = (
            player if len(player.lottery(self.game, seat)) > 1 else self.seated[seat][place]
            for seat, place in enumerate((row, column))
            for player in [self.players[place]]
        )
        return Match(first, second, game=self.game, noise=self.noise)

    def completed(self, values: Floats) -> Floats:
        """[..., seat, row, column] from its values at the meetings."""
        return np.where(self.meetings, values, values[..., ::-1, :, :].swapaxes(-1, -2))

    @property
    def counted(self) -> NDArray[np.bool_]:
        """[player, opponent]: the matches that make up a score."""
        return self.self_play | ~np.eye(len(self.players), dtype=bool)

    def scores(self, values: Floats) -> Floats:
        """[player]: the mean of ``values[seat, row, column]`` over its seats and opponents."""
        return np.asarray(((values[0] + values[1].T) / 2).mean(axis=1, where=self.counted))


@dataclass(frozen=True, eq=False)
class Sampling:
    """How a simulated tournament was played, and its uncertainty.

    ``stderr`` is [seat, row, column] and ``interval`` [end, seat, row, column]. The scores' are in
    the order of the players.
    """

    seed: int
    replicates: int
    stderr: Floats
    interval: Floats
    score_stderr: tuple[float | None, ...]
    score_interval: tuple[tuple[float, float], ...]


class Payoffs(NamedTuple):
    """``values`` and their numerical ``errors``, and the states of each meeting that locks in."""

    values: Floats
    errors: Floats
    lock_in: LockIns[tuple[int, int]]
    notes: tuple[str, ...]
    sampling: Sampling | None = None
    cooperation: Floats | None = None  # if solved, each seat's share of its cooperative action


def solved(
    schedule: Schedule,
    progress: bool,
    tolerance: float | None = None,
    only: NDArray[np.bool_] | None = None,
    *,
    lock_in: bool = True,
) -> Payoffs:
    """The exact payoffs, with a note for each uncounted match that has none.

    ``only`` picks some of the meetings, and leaves NaN for the rest. Without ``lock_in`` no match
    is asked whether it locks in, which can cost more than its payoffs.
    """
    game, meetings = schedule.game, schedule.meetings if only is None else only
    pending = meetings.copy()
    payoffs, errors, cooperation = tables = np.full((3, 2, *pending.shape), np.nan)
    locked, notes = {}, []
    unmet: ToleranceError | None = None  # of the least accurate match, whose advice suits them all
    with progress_bar("Solving", pending.sum(), shown=progress) as advance:
        batches = _batches(schedule, meetings) if (tolerance or BATCH_ERROR) >= BATCH_ERROR else ()
        for rows, columns, frequencies in batches:
            payoffs[:, rows, columns] = game.payoffs.reshape(2, -1) @ frequencies.T
            errors[:, rows, columns] = payoff_errors(game, frequencies, BATCH_ERROR * frequencies)
            cooperation[:, rows, columns] = cooperation_of(game, frequencies)
            pending[rows, columns] = False
            advance(len(rows))
        for row, column in np.argwhere(pending).tolist():
            aim = unmet.enough if unmet else tolerance
            try:
                found = solved_payoffs(schedule.match(row, column), schedule.horizon, aim)
            except UnsolvableError as error:
                names = f"{schedule.players[row]} against {schedule.players[column]}"
                if row == column and not schedule.self_play:
                    notes.append(f"No payoff for {names}: {error}")
                elif tolerance and isinstance(error, ToleranceError):
                    unmet = ToleranceError(tolerance, error.reached, names)
                else:
                    raise UnsolvableError(f"{names}: {error}") from None
            else:
                tables[:, :, row, column] = found.payoffs, found.errors, found.cooperation
                if lock_in and not unmet and found.slowness and found.slowness.locks_in:
                    locked[row, column] = found.slowness
            advance(1)
    if unmet:
        raise unmet
    payoffs, errors, cooperation = schedule.completed(tables)
    return Payoffs(payoffs, errors, LockIns(locked), tuple(notes), cooperation=cooperation)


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
    noise = schedule.match(0, 0).noises[seat]
    for rivals in groups.values():
        policies = np.array([rival.carried_out(noise) for rival in rivals.values()])
        yield _Kind(np.array(list(rivals)), next(iter(rivals.values())), policies)


def _batches(
    schedule: Schedule, meetings: NDArray[np.bool_]
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Row players, column players and frequencies, for the matches that can be solved together."""
    horizon = schedule.horizon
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


def simulated(schedule: Schedule, run: Run) -> Payoffs:
    """Every match has the same seed, so it is what ``simulate`` gives, whoever else takes part.

    That ties the matches together, so a score's error comes from its own spread over replicates.
    """
    meetings, count = np.argwhere(schedule.meetings).tolist(), len(schedule.players)
    plan = plan_match(schedule.match(0, 0), run)
    table = np.zeros((5, 2, count, count))
    samples: dict[int, Sample] = {}
    notes: dict[str, None] = {}
    opponents = count - 1 + schedule.self_play
    size = 1 + BATCH_REPLICATES // plan.replicates
    for begin in range(0, len(meetings), size):
        chunk = meetings[begin : begin + size]
        plans = [replace(plan, subject=schedule.match(*pair)) for pair in chunk]
        for (row, column), result in zip(chunk, simulate_all(plans, run), strict=True):
            frequencies = np.array(list(result.frequencies.values()))
            rounding = payoff_errors(schedule.game, frequencies, 0 * frequencies)
            ends = zip(*result.payoff_interval, strict=True)
            figures = result.payoffs, rounding, result.payoff_stderr, *ends
            table[:, :, row, column] = np.array(figures, float)
            if None in result.payoff_stderr:
                notes |= dict.fromkeys(result.notes)
            if schedule.self_play or row != column:
                seats = 1 if schedule.mirrored and row != column else 2
                for seat, player in enumerate((row, column)):
                    part = result.payoff_sample[seat] * (1 / seats / opponents)
                    samples[player] = samples[player] + part if player in samples else part
    scores = [estimate(samples[player]) for player in range(count)]
    notes |= dict.fromkeys(note for score in scores for note in score.notes)
    table = schedule.completed(table)
    sampling = Sampling(
        plan.seed,
        plan.replicates,
        table[2],
        table[3:],
        tuple(score.stderr[0] for score in scores),
        tuple(score.interval[0] for score in scores),
    )
    return Payoffs(table[0], table[1], LockIns({}), tuple(notes), sampling)
