"""Where a rule's play changes abruptly with one parameter, as when an aspiration passes a payoff.

A spline would swing on both sides of such a jump, and invent players that beat all real ones. It
would also miss a narrow window between two. So each range is scanned with simulated matches. They
all have one seed, so neighbours play almost alike unless the rule itself differs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.evolution.meetings import Meetings, played
from ipdsim.evolution.mutants import Values, values_at
from ipdsim.specifications.match import Horizon

SCAN = 512  # steps along a range
HALVINGS = 14  # of a steep step, which leave a ten-millionth of the range
LONGEST = 1000  # rounds of a scanning match
ROUNDS, RUNS = 50_000, (100, 1000)  # of one match. A single run can then make no step steep
STEEP = 0.02  # a change in a share of cooperation, or in a payoff as a share of the game's range
MOST_STEEP, MOST_JUMPS = 8, 6  # that are followed on one line, and kept for one range
TRIALS = 4  # other values of the other parameters, at one of which a jump must show again


class Scanned(NamedTuple):
    """Each parameter's ``jumps``, and [mutant, parameter] at both ends of other steep steps."""

    jumps: list[list[float]]
    steep: Floats


@dataclass(frozen=True, eq=False)
class Scanner:
    """It works in shares of the ranges."""

    meetings: Meetings
    parameters: list[Values]
    inward: float
    seed: int

    def scan(self) -> Scanned:
        rng, count = np.random.default_rng(self.seed), len(self.parameters)
        jumps: list[list[float]] = [[] for _ in self.parameters]
        steep = [np.zeros((0, count))]
        for place, own in enumerate(self.parameters):
            if own.whole or not (own.ranged and self.meetings.is_rule and self.meetings.compiles):
                continue
            found: list[float] = []
            others = rng.uniform(0.2, 0.8, (3 + TRIALS, count))
            for base, rival in (others[0], None), (others[1], others[2]):
                for ends in self._steep_steps(place, base, rival):
                    narrow = self._halved(place, base, rival, ends)
                    if narrow is None or not self._is_jump(place, others[3:], rival, narrow):
                        steep.append(self._line(place, base, ends))
                    elif narrow.mean() not in found:
                        found.append(narrow.mean())
            jumps[place] = sorted(own.at(np.array(found[:MOST_JUMPS])).tolist())
        return Scanned(jumps, np.vstack(steep))

    def _line(self, place: int, base: Floats, shares: Floats) -> Floats:
        rows = np.tile(base, (len(shares), 1))
        rows[:, place] = shares
        return values_at(self.parameters, rows)

    def _changes(self, points: Floats, rival: Floats | None) -> Floats:
        """In the play of each mutant from the one before, against the rival or else itself."""
        meetings, count = self.meetings, len(points)
        others = [] if rival is None else [values_at(self.parameters, rival[None])]
        schedule = meetings.schedule(np.vstack([points, *others]))
        matches = [schedule.match(row, count if others else row) for row in range(count)]
        horizon = meetings.horizon if meetings.length <= LONGEST else Horizon(LONGEST)
        runs = int(np.clip(ROUNDS / meetings.length, *RUNS))
        values = played(matches, [self.seed] * count, horizon, runs, meetings.run)[:, 0]
        spans = np.c_[[np.ptp(schedule.game.payoffs) or 1, 1]]
        return np.asarray(abs(np.diff(values / spans)).max(axis=(0, 1)))

    def _steep_steps(self, place: int, base: Floats, rival: Floats | None) -> list[Floats]:
        """Their ends, the steepest first."""
        shares = np.linspace(self.inward, 1 - self.inward, SCAN + 1)
        changes = self._changes(self._line(place, base, shares), rival)
        steepest = np.argsort(-changes, kind="stable")[:MOST_STEEP]
        return [shares[step : step + 2] for step in steepest if changes[step] > STEEP]

    def _halved(
        self, place: int, base: Floats, rival: Floats | None, ends: Floats
    ) -> Floats | None:
        """The part of a step with most of its change, unless that is spread out."""
        for _ in range(HALVINGS):
            shares = np.linspace(ends[0], ends[1], 3)
            changes = self._changes(self._line(place, base, shares), rival)
            ends = shares[changes.argmax() :][:2]
            if changes.max() <= STEEP:
                return None
        return ends

    def _is_jump(self, place: int, bases: Floats, rival: Floats | None, ends: Floats) -> bool:
        """One that moves with the other parameters is no cut across the whole space."""
        points = np.vstack([self._line(place, base, ends) for base in bases])
        return bool(self._changes(points, rival)[::2].max() > STEEP / 2)
