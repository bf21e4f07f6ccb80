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
from ipdsim.evolution import kinds
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.setting import Setting
from ipdsim.kernels.lanes import WIDTH
from ipdsim.kernels.totals import total_counts
from ipdsim.players import Player, Rule
from ipdsim.repeated.schedule import Schedule, solved
from ipdsim.solution.payoffs import cooperation_of

# A rule's match takes 0.05 to 1 s to solve. Up to this length it is quicker to simulate, and the
# noise that is left is less than the error of interpolating.
LONGEST_SIMULATED = 1000
DEFAULT_ROUNDS = 400_000  # of one match, in all its runs: a few milliseconds
MOST_RUNS = 20_000  # by default
FEWEST_LENGTHS = 16  # that stand for those of a match that ends at random
MAX_ROUNDS = 10**9  # of one match, in all its runs. A hundred anchors then take hours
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
        setting = self.setting
        runs = setting.match_replicates or min(DEFAULT_ROUNDS / self._length, MOST_RUNS)
        fewest = FEWEST_LENGTHS if setting.horizon.continuation else 1
        return WIDTH * max(math.ceil(runs / WIDTH), fewest)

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
        with progress_bar("Simulating", wanted.sum(), shown=self.progress) as advance:
            for row, column in np.argwhere(wanted).tolist():
                match, seed = schedule.match(row, column), int(self.rng.integers(2**63))
                counts = total_counts(match, seed, horizon.burn_in, self._lengths())
                shares = counts / counts.sum(axis=1, keepdims=True)
                lanes = np.array(
                    [game.payoffs.reshape(2, -1) @ shares.T, cooperation_of(game, shares)]
                )
                lanes = (lanes + lanes[:, ::-1]) / 2 if row == column else lanes
                figures = np.array([lanes.mean(axis=2), lanes.std(axis=2) / np.sqrt(WIDTH - 1)])
                found[:, :, row, column], found[:, :, column, row] = figures.transpose(2, 0, 1)
                advance(1)
        self.simulated += int(wanted.sum())
        return found

    def _lengths(self) -> list[int]:
        """If matches end at random, one from each equally likely band of lengths."""
        horizon, count = self.setting.horizon, self.runs // WIDTH
        if not horizon.continuation:
            return [horizon.rounds or 1] * count
        beyond = (np.arange(count) + 1 - self.rng.random(count)) / count
        return [1 + int(rounds) for rounds in np.log(beyond) / np.log(horizon.continuation)]
