"""The matches between chosen pairs of mutants, solved or simulated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, ToleranceError
from ipdsim.core.cores import available_cores
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.progress import progress_bar
from ipdsim.evolution import kinds
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.setting import Setting
from ipdsim.kernels.engine import play
from ipdsim.players import Learner, QLearner, Rule
from ipdsim.players.steps import WAY_OUT
from ipdsim.repeated.schedule import BATCH_REPLICATES, Schedule, solved
from ipdsim.simulation.batches import job_for
from ipdsim.simulation.plan import Plan
from ipdsim.specifications.match import Horizon, Match
from ipdsim.specifications.run import Run

# A rule's match takes 0.1 to 3 s to solve, and a learner's 0.05 s if it is over these few rounds.
# Up to the second length they are quicker to simulate.
SHORT_ROUNDS, LONGEST_SIMULATED = 20, 100_000
# By default a match has as many runs as make these rounds, some 2 ms, within these numbers.
DEFAULT_ROUNDS, DEFAULT_RUNS = 200_000, (500, 5000)
LONG_ROUNDS, FEWEST_RUNS = 1_000_000, 16  # which lower the first number for long matches
MAX_ROUNDS = 10**8  # of one match, in all its runs. A hundred anchors then take an hour
# Solved frequencies may move the log of a fixation chance by about this, within these tolerances.
LOG_FIXATION_ERROR, TOLERANCES = 0.01, (1e-5, 1e-3)
# Simulated for the long run. Play that does not lock in forgets its start in 1,000 rounds or so.
STAND_IN, STAND_IN_RUNS = Horizon(10_000, burn_in=5_000), 32
# It must be within these standard errors of the long run, and this share of the possible range,
# which allows for play that no run met. A solution vaguer than the last share confirms nothing.
DEVIATIONS, UNMET, VAGUE = 5, 0.002, 0.05


@dataclass
class Meetings:
    """It counts the matches. Once one cannot be solved, the rest are simulated."""

    mutants: Mutants
    setting: Setting
    rng: np.random.Generator
    run: Run
    solved: int = 0
    simulated: int = 0
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.setting.payoff_method == "simulate":
            kinds.check_length(self.setting.horizon)

    @cached_property
    def is_rule(self) -> bool:
        """A Q-learner is solved as one, if at all."""
        return isinstance(self.mutants.example, Rule | QLearner)

    @cached_property
    def compiles(self) -> bool:
        """A rule that does not can only be solved."""
        if not isinstance(player := self.mutants.first_resident, Rule):
            return True
        match = Match(player, game=self.setting.game)
        try:
            played([match], [0], Horizon(1), self.runs, replace(self.run, progress=False))
        except InputError as error:
            if WAY_OUT not in str(error):
                raise
            return False
        return True

    @property
    def simulates(self) -> bool:
        setting = self.setting
        if setting.payoff_method != "auto" or setting.tolerance:
            return setting.payoff_method == "simulate"
        # One range of a learner needs so few anchors that they can be solved at any length.
        several = isinstance(self.mutants.example, Learner) and len(self.mutants.traits) > 1
        slow = self.is_rule or (several and (setting.horizon.rounds or math.inf) > SHORT_ROUNDS)
        return bool(self.notes) or (slow and self.length <= LONGEST_SIMULATED and self.compiles)

    @property
    def stands_in(self) -> bool:
        """Whether simulated matches stand in for the long run."""
        return self.setting.horizon.is_long_run and self.simulates

    @property
    def horizon(self) -> Horizon:
        """Of a simulated match."""
        return STAND_IN if self.setting.horizon.is_long_run else self.setting.horizon

    @property
    def length(self) -> float:
        horizon = self.horizon
        return horizon.burn_in + (horizon.rounds or 1 / (1 - (horizon.continuation or 0)))

    @property
    def runs(self) -> int:
        """Of each simulated match."""
        usual = min(np.clip(DEFAULT_ROUNDS / self.length, *DEFAULT_RUNS), LONG_ROUNDS / self.length)
        usual = STAND_IN_RUNS if self.setting.horizon.is_long_run else round(usual)
        return max(self.setting.match_replicates or usual, FEWEST_RUNS)

    def schedule(self, points: Floats) -> Schedule:
        setting, players = self.setting, tuple(map(self.mutants.with_traits, points.tolist()))
        return Schedule(players, setting.game, setting.noise, setting.horizon, True)

    def among(self, points: Floats, wanted: NDArray[np.bool_]) -> Floats:
        """[value or its error, payoff or cooperation, own, other], and NaN where not wanted.

        The error of a simulated match is its standard error.
        """
        schedule, wanted = self.schedule(points), np.triu(wanted | wanted.T)
        strength = max(self.setting.selection * self.setting.size, 1)
        tolerance = float(np.clip(LOG_FIXATION_ERROR / strength, *TOLERANCES))
        found = None if self.simulates else self._solve(schedule, wanted, tolerance)
        return self._simulate(schedule, wanted) if found is None else found

    def confirm(self, points: Floats, wanted: NDArray[np.bool_]) -> None:
        """Solve these matches, and refuse if their simulation is not the long run."""
        schedule, wanted = self.schedule(points), np.triu(wanted | wanted.T)
        found = self._solve(schedule, wanted, LOOSEST)
        assert found is not None  # as the long run has no other way
        (exact, errors), (values, stderr) = found, self._simulate(schedule, wanted)
        spans = np.reshape([np.ptp(schedule.game.payoffs) or 1, 1], (2, 1, 1))
        apart = abs(values - exact) > DEVIATIONS * stderr + errors + UNMET * spans
        for row, column in np.argwhere((apart | (errors > VAGUE * spans)).any(axis=0)):
            raise UnsolvableError(
                f"{schedule.players[row]} against {schedule.players[column]} cannot be shown to "
                f"reach its long run within {STAND_IN.burn_in:,} rounds. Give the length of a "
                "match, as rounds or a continuation, or narrow the ranges to leave such play out."
            )

    def _solve(
        self, schedule: Schedule, wanted: NDArray[np.bool_], tolerance: float
    ) -> Floats | None:
        """None if the matches must be simulated instead."""
        setting, progress = self.setting, self.run.progress
        given, lock_in = setting.tolerance, setting.horizon.is_long_run
        try:
            try:
                found = solved(schedule, progress, given or tolerance, wanted, lock_in=lock_in)
            except ToleranceError as unmet:
                if given:
                    raise
                found = solved(schedule, progress, unmet.enough, wanted, lock_in=lock_in)
        except ToleranceError:
            raise  # which has a remedy of its own
        except UnsolvableError as refusal:
            method = setting.payoff_method
            self.notes.append(kinds.why_simulated(refusal, setting.horizon, method, given))
            return None
        kinds.refuse_lock_in(found, [str(player) for player in schedule.players])
        self.solved += int(wanted.sum())
        return np.array(kinds.tables_of(found, setting.game))

    def _simulate(self, schedule: Schedule, wanted: NDArray[np.bool_]) -> Floats:
        if self.runs * self.length > MAX_ROUNDS:
            raise UnsolvableError(
                f"{self.runs:,} runs of each match among these mutants would take over "
                f"{MAX_ROUNDS:,} rounds. Use shorter matches, fewer match_replicates, or a grid."
            )
        rows, columns = np.nonzero(wanted)
        matches = list(map(schedule.match, rows.tolist(), columns.tolist()))
        seeds = self.rng.integers(2**63, size=len(matches)).tolist()
        figures = played(matches, seeds, self.horizon, self.runs, self.run)
        found = np.full((2, 2, *wanted.shape), np.nan)
        found[:, :, rows, columns], found[:, :, columns, rows] = figures
        self.simulated += len(matches)
        return found


def played(
    matches: Sequence[Match], seeds: Sequence[int], horizon: Horizon, runs: int, run: Run
) -> Floats:
    """[seat, value or its standard error, payoff or cooperation, match], as total over total."""
    weights = kinds.outcome_weights(matches[0].game)
    alone = np.repeat(weights.mean(axis=1, keepdims=True), 2, axis=1)  # both seats are alike

    figures, size = [], 1 + BATCH_REPLICATES // runs
    threads = run.threads or available_cores()
    with progress_bar("Simulating", len(matches), shown=run.progress) as advance:
        for begin in range(0, len(matches), size):
            pairs = zip(matches[begin : begin + size], seeds[begin : begin + size], strict=True)
            jobs = [job_for([Plan(match, horizon, runs, seed)]) for match, seed in pairs]
            for own, record in zip(jobs, play(jobs, lambda rounds: None, threads), strict=True):
                counts = (record.counts[0, :, 1] - record.counts[0, :, 0]).T
                lengths = own.marks[:, 1] - own.marks[:, 0]
                shares = counts.sum(axis=1) / lengths.sum()
                residuals = (counts - np.outer(shares, lengths)) / lengths.sum()
                seats = alone if own.match.seated[0] == own.match.seated[1] else weights
                variances = ((seats @ (residuals @ residuals.T)) * seats).sum(axis=-1)
                figures.append([seats @ shares, np.sqrt(variances.clip(0))])
            advance(len(jobs))
    return np.transpose(figures, (3, 1, 2, 0))
