"""The matches between chosen pairs of mutants, solved or simulated."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from analytic.core.errors import ToleranceError
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.progress import progress_bar
from ipdsim.core.streams import random_lengths
from ipdsim.evolution import kinds
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.setting import Setting
from ipdsim.kernels.engine import play
from ipdsim.players import Player, Rule
from ipdsim.repeated.schedule import Schedule, solved
from ipdsim.specifications.jobs import Job
from ipdsim.specifications.match import Match

# A rule's match takes 0.05 to 1 s to solve. Up to this length it is quicker to simulate, and the
# noise that is left is less than the error of interpolating.
LONGEST_SIMULATED = 1000
# By default a match has as many runs as make these rounds, some 3 ms, within these numbers.
DEFAULT_ROUNDS, DEFAULT_RUNS = 200_000, (500, 10_000)
LONG_ROUNDS, FEWEST_RUNS = 2_000_000, 16  # which lower the first number for long matches
MAX_ROUNDS = 10**8  # of one match, in all its runs. A hundred anchors then take an hour
# Solved frequencies may move the log of a fixation chance by about this, within these tolerances.
LOG_FIXATION_ERROR, TOLERANCES = 0.01, (1e-5, 1e-3)


@dataclass
class Meetings:
    """It counts the matches. Once one cannot be solved, the rest are simulated."""

    mutants: Mutants
    setting: Setting
    rng: np.random.Generator
    progress: bool
    solved: int = 0
    simulated: int = 0
    notes: list[str] = field(default_factory=list)

    @cached_property
    def is_rule(self) -> bool:
        return isinstance(self.mutants.example, Rule)

    @property
    def simulates(self) -> bool:
        setting = self.setting
        if setting.payoff_method != "auto" or setting.tolerance:
            return setting.payoff_method == "simulate"
        return bool(self.notes) or (self.is_rule and self._length <= LONGEST_SIMULATED)

    @property
    def runs(self) -> int:
        """Of each simulated match."""
        usual = min(
            np.clip(DEFAULT_ROUNDS / self._length, *DEFAULT_RUNS), LONG_ROUNDS / self._length
        )
        return max(self.setting.match_replicates or round(usual), FEWEST_RUNS)

    @property
    def _length(self) -> float:
        horizon = self.setting.horizon
        if horizon.is_long_run:
            return math.inf
        return horizon.burn_in + (horizon.rounds or 1 / (1 - (horizon.continuation or 0)))

    def schedule(self, points: Floats) -> Schedule:
        setting, players = self.setting, tuple(map(self._player, points))
        return Schedule(players, setting.game, setting.noise, setting.horizon, True)

    def among(self, points: Floats, wanted: NDArray[np.bool_]) -> Floats:
        """[value or its error, payoff or cooperation, own, other], and NaN where not wanted.

        The error of a simulated match is its standard error.
        """
        schedule, wanted = self.schedule(points), np.triu(wanted | wanted.T)
        if not self.simulates:
            try:
                return self._solve(schedule, wanted)
            except (ToleranceError, kinds.LockInError):
                raise
            except UnsolvableError as refusal:
                setting = self.setting
                method, tolerance = setting.payoff_method, setting.tolerance
                self.notes.append(kinds.why_simulated(refusal, setting.horizon, method, tolerance))
        return self._simulate(schedule, wanted)

    def _player(self, point: Floats) -> Player:
        return self.mutants.with_traits(point.tolist())

    def _solve(self, schedule: Schedule, wanted: NDArray[np.bool_]) -> Floats:
        setting = self.setting
        strength = max(setting.selection * setting.size, 1)
        tolerance = setting.tolerance or float(np.clip(LOG_FIXATION_ERROR / strength, *TOLERANCES))
        lock_in = setting.horizon.is_long_run
        try:
            found = solved(schedule, self.progress, tolerance, wanted, lock_in=lock_in)
        except ToleranceError as unmet:
            if setting.tolerance:
                raise
            found = solved(schedule, self.progress, unmet.enough, wanted, lock_in=lock_in)
        kinds.refuse_lock_in(found, [str(player) for player in schedule.players])
        self.solved += int(wanted.sum())
        return np.array(kinds.tables_of(found, setting.game))

    def _simulate(self, schedule: Schedule, wanted: NDArray[np.bool_]) -> Floats:
        game, horizon = schedule.game, schedule.horizon
        kinds.check_length(horizon)
        if self.runs * self._length > MAX_ROUNDS:
            raise UnsolvableError(
                f"{self.runs:,} runs of each match among these mutants would take over "
                f"{MAX_ROUNDS:,} rounds. Use shorter matches, fewer match_replicates, or a grid."
            )
        found = np.full((2, 2, *wanted.shape), np.nan)
        cooperating = np.indices(game.shape) == np.reshape(game.cooperative, (2, 1, 1))
        weights = np.reshape([game.payoffs, cooperating], (2, 2, -1))  # [table, seat, outcome]
        alone = np.repeat(weights.mean(axis=1, keepdims=True), 2, axis=1)  # both seats are alike
        with progress_bar("Simulating", wanted.sum(), shown=self.progress) as advance:
            for row, column in np.argwhere(wanted).tolist():
                shares, spread = self._played(schedule.match(row, column))
                own = alone if row == column else weights
                errors = np.sqrt(((own @ spread) * own).sum(axis=-1).clip(0))
                figures = np.array([own @ shares, errors])
                found[:, :, row, column], found[:, :, column, row] = figures.transpose(2, 0, 1)
                advance(1)
        self.simulated += int(wanted.sum())
        return found

    def _played(self, match: Match) -> tuple[Floats, Floats]:
        """The share of each outcome, as total over total, and the covariance of those shares."""
        horizon, runs, seed = self.setting.horizon, self.runs, int(self.rng.integers(2**63))
        lengths = np.full(runs, horizon.rounds or 1)
        if horizon.continuation:
            lengths = random_lengths(seed, runs, horizon.continuation)
        marks = horizon.burn_in + np.column_stack([0 * lengths, lengths])
        # One match is too little work to share between threads.
        (record,) = play([Job([match], [seed], marks)], lambda rounds: None, 1)
        counts = (record.counts[0, :, 1] - record.counts[0, :, 0]).T
        shares = counts.sum(axis=1) / lengths.sum()
        residuals = (counts - np.outer(shares, lengths)) / lengths.sum()
        return shares, residuals @ residuals.T
