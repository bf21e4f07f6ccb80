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


@dataclass(frozen=True, eq=False)
class Probes:
    """What the probes of one simulation found, as frequencies over runs of ``rounds`` rounds.

    ``runs[probe, sequence]`` are those of whole runs. ``effects[probe, sequence]`` are the changes
    that preludes made. In a game with too many outcomes to impose each, ``untried`` is the greatest
    share of a run that an imposed one gained, which any of the others might gain too. It is 1
    where learners have several lasting states.
    """

    rounds: int
    runs: Floats
    effects: Floats
    untried: float


def probe_all(
    searches: Sequence["Search"], play: Callable[[Sequence[Job]], Sequence[Record | None]]
) -> list[Probes | None]:
    """Run the searches side by side. One whose probes cannot be played finds None."""
    failed = set()
    while active := [search for search in searches if search.windows and search not in failed]:
        for search, record in zip(active, play([search.job() for search in active]), strict=True):
            if record is None:
                failed.add(search)
            else:
                search.take(record)
    return [None if search in failed else search.found() for search in searches]


class Search:
    """The probes of one simulation, played over ever longer windows until each has ended."""

    def __init__(self, match: Match, horizon: Horizon, seed: int, support: Support) -> None:
        self.match, self.horizon, self.seed = match, horizon, seed
        self.rounds = horizon.rounds or math.ceil(LONG_MATCH / (1 - (horizon.continuation or 0)))
        self.total = horizon.burn_in + self.rounds
        self.windows = [self.total]
        for window in (int(TRIAL * self.total), FIRST_WINDOW):
            if window >= FIRST_WINDOW and 2 * window <= self.windows[0]:
                self.windows.insert(0, window)
        imposed = _imposed(match, support.outcomes)
        self.exhaustive = len(imposed) == support.outcomes.sum()
        led = _routes(match, imposed, self.total)
        alone = tuple(
            held(seat, action)
            for seat, actions in enumerate(match.game.shape)
            for action in range(actions)
            if match.learns and len(imposed) == len(match.game.outcomes)
        )
        lanes = _lanes(tuple(imposed), alone, tuple(led), self.total)
        self.streams, self.outcomes, self.lengths = lanes
        self.runs: list[Floats] = []
        self.effects: list[Floats] = []
        self.untried = 0.0

    def job(self) -> Job:
        window = self.windows[0]
        preludes = Preludes(FIRST_STREAM + self.streams, self.outcomes, self.lengths)
        opening, burn_in = min(self.rounds, window), min(self.horizon.burn_in, window)
        order = self.horizon.order
        marks = np.array([[0, opening, burn_in, window // 2, 3 * window // 4, window]]) + (
            order - 1
        )
        return Job(self.match, self.seed, marks.repeat(len(self.streams), 0), order, preludes)

    def take(self, record: Record) -> None:
        """Note what has ended in the window just played, and keep the rest for the next."""
        window = self.windows.pop(0)
        start, opening, burnt, half, late, end = record.counts.swapaxes(0, 1)
        controls = self.streams.searchsorted(self.streams)
        opened = (opening - start) / self.rounds
        effects = opened - opened[controls]
        rates = (end - half) / (window - window // 2)
        quarters = np.array([late - half, end - late])
        gaps = abs(quarters - quarters[:, controls]).sum(axis=2) / (window / 2)
        on_trial = len(self.windows) <= 1 and window >= max(int(TRIAL * self.total), FIRST_WINDOW)
        stuck = (gaps > APART).all(axis=0) & on_trial
        # Where play has one more lasting state it may have others, which probes meet only by luck.
        if stuck.any() and (self.match.learns or not self.exhaustive):
            self.untried = 1.0
        if self.windows:
            ended = stuck | ~gaps.any(axis=0)
            self.runs += rates[stuck], rates[controls[stuck]]  # either may be the rare one
        else:
            ended = np.ones(len(end), bool)
            self.runs.append((end - burnt) / self.rounds)
        # Without a burn-in, a probe that was played to the end is its own best description.
        if self.windows or self.horizon.burn_in:
            self.effects.append(effects[ended])
        # Play may return to how it opened, which a burn-in hides from the replicates.
        if self.horizon.burn_in and self.rounds <= window:
            self.runs.append(opened[ended])
        elif self.horizon.burn_in:
            self.effects.append((opened - rates * window / self.rounds)[ended])
        if not self.exhaustive:
            gains = effects.reshape(len(effects), len(self.match.game.outcomes), -1).sum(axis=2)
            lanes = np.flatnonzero(ended & (self.outcomes[:, 0] >= 0))
            self.untried = gains[lanes, self.outcomes[lanes, 0]].max(initial=self.untried)
        kept = ~ended
        kept[controls[kept]] = True
        self.streams, self.outcomes = self.streams[kept], self.outcomes[kept]
        self.lengths = self.lengths[kept]
        if not kept.any():
            self.windows = []

    def found(self) -> Probes:
        none = np.zeros((0, len(self.match.game.outcomes) ** self.horizon.order))
        runs, effects = np.concatenate([none, *self.runs]), np.concatenate([none, *self.effects])
        return Probes(self.rounds, runs, effects, float(self.untried))


@lru_cache(maxsize=1)  # the cells of a sweep mostly have the same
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
