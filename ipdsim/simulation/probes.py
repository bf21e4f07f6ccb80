"""Probes: extra runs that show how far a replicate could stray. They never enter a mean.

A probe begins with an uncounted prelude in which an outcome or one seat's action is imposed, or
moves are scrambled, while the players learn as usual. So it needs no knowledge of their rules; only
automata, whose states are known, are also led to each. It then plays freely on the same random
numbers as a control, which has no prelude. Once the two play alike, the prelude has worn off, its
whole effect is known, and the probe stops.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.uncertainty import Floats
from ipdsim.players import Automaton
from ipdsim.simulation.support import Support, routes, states_after
from ipdsim.specifications.jobs import FREE, SCRAMBLED, Job, Preludes, Record, held
from ipdsim.specifications.match import Horizon, Match

FIRST_STREAM = 2**40  # beyond every replicate's
# Rounds. The short ones leave play between its resting states, where some outcomes are commonest.
# The longest saturates a memory that keeps 99% a round.
# A probe may leave a lasting state early by luck: with three lengths, errors were far off in up to
# 5 runs in 1,000 of some matches.
PRELUDES = (2, 5, 12, 40, 128, 512)
# Play can linger where one player is stuck and the other is not, to which no outcome leads.
HELD_PRELUDES = (12, 40, 128, 512)
MAX_IMPOSED = 9  # outcomes
MAX_ROUTED, LONGEST_ROUTE = 45, 64  # probes that are led to states of automata, and rounds
FIRST_WINDOW = 512  # rounds, after which most probes have met their controls
LONG_MATCH = 3  # mean lengths, which 5% of the matches that end at random exceed
# A probe that still differs from its control in this share of the rounds, after this share of a
# long run, is taken to stay as it is. That can only widen an interval, and saves playing it out.
APART, TRIAL = 1 / 2, 1 / 32


class Findings(NamedTuple):
    """``values[i, sequence, probe]`` are of the match ``members[i]``, and NaN where none is."""

    members: NDArray[np.intp]
    values: Floats


@dataclass(frozen=True, eq=False)
class Probes:
    """What the probes of some matches found, as frequencies over runs of ``rounds`` rounds.

    ``runs`` are those of whole runs. ``effects`` are the changes that preludes made. In a game with
    too many outcomes to impose each, ``untried[match]`` is the greatest share of a run that an
    imposed one gained, which any of the others might gain too. It is 1 where learners have several
    lasting states, and where the probes have ``failed``.
    """

    rounds: int
    runs: list[Findings]
    effects: list[Findings]
    untried: Floats
    failed: NDArray[np.bool_]

    def of(self, member: int) -> "Probes | None":
        """Those of one match, if they could be played."""
        if self.failed[member]:
            return None
        if len(self.failed) == 1:
            return self
        runs, effects = (
            [
                Findings(np.zeros(1, np.intp), values[own])
                for members, values in found
                if (own := members == member).any()
            ]
            for found in (self.runs, self.effects)
        )
        return Probes(self.rounds, runs, effects, self.untried[[member]], self.failed[[member]])


class Scripts(NamedTuple):
    """What the preludes of a match impose: outcomes, one seat's actions, and routes to states."""

    imposed: tuple[int, ...]
    alone: tuple[int, ...]
    led: tuple[tuple[int, ...], ...]
    exhaustive: bool  # every possible outcome is imposed
    learns: bool

    @classmethod
    def of(cls, match: Match, horizon: Horizon, support: Support) -> "Scripts":
        imposed = _imposed(match, support.outcomes)
        alone = tuple(
            held(seat, action)
            for seat, actions in enumerate(match.game.shape)
            for action in range(actions)
            if match.learns and len(imposed) == len(match.game.outcomes)
        )
        led = tuple(_routes(match, imposed, horizon.burn_in + _counted(horizon)))
        return cls(tuple(imposed), alone, led, len(imposed) == support.outcomes.sum(), match.learns)


def probe_all(
    searches: Sequence["Search"], play: Callable[[Sequence[Job]], Sequence[Record]]
) -> None:
    """Run the searches side by side."""
    while active := [search for search in searches if search.windows]:
        for search, record in zip(active, play([search.job() for search in active]), strict=True):
            search.take(record)


class Search:
    """The probes of matches with the same scripts, over ever longer windows until each has ended.

    ``running[i, probe]`` is for the match ``members[i]``. What is ``found`` grows with each window.
    """

    def __init__(self, job: Job, horizon: Horizon, scripts: Scripts) -> None:
        self.matches, self.seeds = job.matches, job.seeds
        self.horizon, self.scripts = horizon, scripts
        self.rounds = _counted(horizon)
        self.total = horizon.burn_in + self.rounds
        self.windows = [self.total]
        for window in (int(TRIAL * self.total), FIRST_WINDOW):
            if window >= FIRST_WINDOW and 2 * window <= self.windows[0]:
                self.windows.insert(0, window)
        self.streams, self.outcomes, self.lengths = _lanes(*scripts[:3], self.total)
        self.controls = self.streams.searchsorted(self.streams)
        count = len(job.matches)
        self.members, self.running = np.arange(count), np.ones((count, len(self.streams)), bool)
        self.found = Probes(self.rounds, [], [], np.zeros(count), np.zeros(count, bool))

    def job(self) -> Job:
        # Before the last window, a probe's own counts are read only if it differs to the end.
        relative = len(self.windows) > 1 and not self.horizon.burn_in
        order, streams = self.horizon.order, FIRST_STREAM + self.streams
        preludes = Preludes(streams, self.outcomes, self.lengths, self.running, relative)
        marks = np.array([sorted(set(self._marks))]).repeat(len(streams), 0) + (order - 1)
        return Job(self.matches, self.seeds, marks, order, preludes)

    @property
    def _marks(self) -> tuple[int, ...]:
        window = self.windows[0]
        opening, burn_in = min(self.rounds, window), min(self.horizon.burn_in, window)
        return 0, opening, burn_in, window // 2, 3 * window // 4, window

    def take(self, record: Record) -> None:
        """Note what has ended in the window just played, and keep the rest for the next."""
        # Each is [sequence, match, probe].
        counts = dict(
            zip(sorted(set(self._marks)), record.counts.transpose(2, 3, 0, 1), strict=True)
        )
        start, opening, burnt, half, late, end = (counts[mark] for mark in self._marks)
        window, found, burn_in = self.windows.pop(0), self.found, self.horizon.burn_in
        running = self.running & ~record.failed[:, None]
        found.failed[self.members[record.failed]] = True
        opened = opening - start
        effects = self._beside_controls(opened) / self.rounds
        gaps = [abs(self._beside_controls(part)).sum(axis=0) for part in (late - half, end - late)]
        on_trial = len(self.windows) <= 1 and window >= max(int(TRIAL * self.total), FIRST_WINDOW)
        stuck = running & (np.minimum(*gaps) > APART * window / 2) & on_trial
        # Where play has one more lasting state it may have others, which probes meet only by luck.
        if self.scripts.learns or not self.scripts.exhaustive:
            found.untried[self.members[stuck.any(axis=1)]] = 1
        found.untried[found.failed] = 1
        lasted = window - window // 2
        if self.windows:
            ended = stuck | running & (gaps[0] + gaps[1] == 0)
            # Either may be the rare one.
            self._note(found.runs, end - half, self._with_controls(stuck), lasted)
        else:
            ended = running
            self._note(found.runs, end - burnt, ended, self.rounds)
        # Without a burn-in, a probe that was played to the end is its own best description.
        if self.windows or burn_in:
            self._note(found.effects, effects, ended)
        # Play may return to how it opened, which a burn-in hides from the replicates.
        if burn_in and self.rounds <= window:
            self._note(found.runs, opened, ended, self.rounds)
        elif burn_in:
            self._note(found.effects, opened - (end - half) / lasted * window, ended, self.rounds)
        if not self.scripts.exhaustive:
            outcomes, imposed = len(self.matches[0].game.outcomes), self.outcomes[:, 0]
            gains = effects.reshape(outcomes, -1, *running.shape).sum(axis=1)
            own = gains[imposed.clip(0), :, np.arange(len(imposed))].T
            greatest = own.max(axis=1, where=ended & (imposed >= 0), initial=0)
            found.untried[self.members] = np.maximum(found.untried[self.members], greatest)
        self._keep(running & ~ended)

    def _beside_controls(self, counts: NDArray[np.int64]) -> NDArray[np.int64]:
        return counts - counts.take(self.controls, axis=-1)

    def _with_controls(self, probes: NDArray[np.bool_]) -> NDArray[np.bool_]:
        (members, chosen), both = probes.nonzero(), probes.copy()
        both[members, self.controls[chosen]] = True
        return both

    def _note(
        self, found: list[Findings], values: NDArray[Any], probes: NDArray[np.bool_], per: int = 1
    ) -> None:
        if len(some := np.flatnonzero(probes.any(axis=1))):
            shares = values.swapaxes(0, 1)[some] / np.where(probes[some, None], per, np.nan)
            found.append(Findings(self.members[some], np.ascontiguousarray(shares)))

    def _keep(self, probes: NDArray[np.bool_]) -> None:
        some = np.flatnonzero(probes.any(axis=1)).tolist()
        if not some:
            self.windows = []
            return
        if len(some) < len(probes):  # otherwise the engine knows the matches again
            self.matches = [self.matches[i] for i in some]
            self.seeds = [self.seeds[i] for i in some]
        self.members, self.running = self.members[some], self._with_controls(probes[some])


def _counted(horizon: Horizon) -> int:
    """The counted rounds of a probe."""
    return horizon.rounds or math.ceil(LONG_MATCH / (1 - (horizon.continuation or 0)))


@lru_cache(maxsize=1)  # the tasks of a sweep mostly have the same
def _lanes(
    imposed: tuple[int, ...], alone: tuple[int, ...], led: tuple[tuple[int, ...], ...], total: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Streams, outcomes and lengths. Each length has a stream, whose first lane is its control."""
    lanes: list[tuple[int, tuple[int, ...], int]] = []
    repeats = MAX_ROUTED // max(len(led), 1)
    for stream, rounds in enumerate(min(n, (total + 1) // 2) for n in PRELUDES):
        lanes.append((stream, (FREE,), 0))
        lanes += [(stream, (outcome,), rounds) for outcome in (SCRAMBLED, *imposed)]
        if PRELUDES[stream] in HELD_PRELUDES:
            lanes += [(stream, (one,), rounds) for one in alone]
        shared = [one for i, one in enumerate(led) if (stream - i) % len(PRELUDES) < repeats]
        lanes += [(stream, route, len(route)) for route in shared]
    streams, scripts, lengths = zip(*lanes, strict=True)
    turns = max(map(len, scripts))
    outcomes = [one + one[-1:] * (turns - len(one)) for one in scripts]
    return np.array(streams), np.array(outcomes), np.array(lengths)


def _imposed(match: Match, possible: NDArray[np.bool_]) -> list[int]:
    """Every possible outcome or, of many, equilibria and the best and worst for one and both."""
    outcomes = np.flatnonzero(possible)
    if len(outcomes) > MAX_IMPOSED:
        row, column = match.game.payoffs
        stable = (row == row.max(axis=0)) & (column == column.max(axis=1, keepdims=True))
        equilibria = np.flatnonzero(stable.ravel() & possible)
        row, column = row.ravel()[outcomes], column.ravel()[outcomes]
        merits = np.array([row, column, row + column, np.minimum(row, column)])
        extremes = outcomes[np.union1d(merits.argmax(axis=1), merits.argmin(axis=1))]
        outcomes = np.union1d(extremes, equilibria[:: 1 + len(equilibria) // MAX_IMPOSED])
    return list(outcomes.tolist())


def _routes(match: Match, imposed: Sequence[int], rounds: int) -> list[tuple[int, ...]]:
    """Preludes that lead automata to the states in which no short, steady prelude leaves them."""
    if not any(isinstance(player, Automaton) for player in match.seated):
        return []
    tried = states_after(match, imposed, PRELUDES[0])
    found = routes(match, imposed, min(rounds, LONGEST_ROUTE))
    others = [route for states, route in found.items() if route and states not in tried]
    return others[:: 1 + (len(others) - 1) // MAX_ROUTED] if others else []
