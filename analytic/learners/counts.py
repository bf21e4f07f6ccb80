"""Learners with alpha = 1, for whom only the counts of past outcomes matter (Hidaka's section 8).

The paper carries the counts forward (its equation 12) and drops the unlikely ones. So does this,
with three savings. Counts that give the same leads are one state. A round that changes no lead is
skipped. And a seat that is in a trap (see ``fates``) is *settled*: its leads are infinite.

A state is a column of integers: each lead less its opening, in a unit so small that any payoffs are
whole numbers to 1e-14, or else a machine's state. Nothing is subtracted or interpolated, so the
mass that is dropped bounds the error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, log
from analytic.core.effort import spend
from analytic.core.errors import LOOSEST, RoundingError, UnresolvedError
from analytic.core.exponents import Exact
from analytic.learners.fates import Drifts, Trap
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Span
from analytic.markov.counting import States, keys_of, merged
from analytic.markov.finite import FiniteChain, Machine

LARGEST_STEP = 2**46
MAX_WAVES = 2**15  # so a coordinate stays under 2^61
FARTHEST = 2**61
SETTLED = 2**62
FAR = 1e100  # a settled lead, where infinity would give inf - inf
MAX_TRANSITIONS = 1e6  # of a chain
MAX_WAVE = 4e6  # transitions at once
MAX_WORK = 5e7  # transitions in all waves, at about 0.1 microseconds each
WAVE_COST = 100  # one of them, in transitions of a compiled grid
UNLIKELY = 1e-4  # states are dropped below this share of the risk, as there are thousands of them
CERTAIN = 80  # a margin that is overturned with chance under 1e-19 in the longest run
SLIGHT = 1e-13  # a slip that is simply counted as error


class _Learner:
    def __init__(self, rule: ScoreLearner) -> None:
        self.rule = rule
        steps, units, slips = zip(*map(_whole, rule.exact_pushes.T), strict=True)
        self.steps, self.units = np.array(steps), np.array(units, float)[:, None]
        self.start = np.zeros(len(steps), np.int64)
        # The opening is counted in units too, so that steps can cancel it exactly.
        openings = list(zip(map(Fraction, rule.exact_opening), units, strict=True))
        offsets = [max(-FARTHEST, min(round(lead / unit), FARTHEST)) for lead, unit in openings]
        rests = [lead - n * unit for (lead, unit), n in zip(openings, offsets, strict=True)]
        self.offsets, self.rests = np.array(offsets)[:, None], np.array(rests, float)[:, None]
        # How far one step may put a margin off. Between two leads, that includes their rounding.
        self.slip: float = max(slips)
        if rule.actions > 2:
            self.slip += 2**-52 * (np.abs(rule.pushes).max() + np.abs(rule.opening).max())
        if rule.is_large:
            decimal = replace(rule, decimal=True).exact_opening - rule.exact_opening
            self.slip += float(np.abs(decimal).max())
        self.slip_matters = self.slip < SLIGHT or self.wavers(self.start[:, None], opening=True)

    def wavers(self, states: States, opening: bool = False) -> bool:
        """Whether in any of these states the choice is close enough for the slips to change it."""
        if opening and not self.rule.opening.any():
            return False
        scores = np.sort(np.vstack([self.leads(states), np.zeros(states.shape[1])]), axis=0)
        return bool((scores[-1] - scores[-2] < CERTAIN + 2 * MAX_WAVES * self.slip).any())

    def leads(self, states: States) -> Floats:
        leads = self.rests + self.units * (states + self.offsets)
        return np.where(np.abs(states) == SETTLED, np.sign(states) * FAR, leads)

    def log_policy(self, states: States) -> Floats:
        logs = self.rule.log_policy(self.leads(states).T).T
        return np.where(logs > -FAR / 2, logs, -np.inf)

    def moved(self, states: States) -> States:
        return np.asarray(states[:, None] + self.steps[..., None] * (abs(states[0]) != SETTLED))

    def settled(self, action: int) -> States:
        return np.where(np.arange(len(self.start)) == action, SETTLED, -SETTLED)[:, None]


class _Automaton:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.start = machine, np.array([machine.start], np.int64)

    def log_policy(self, states: States) -> Floats:
        return np.asarray(self.machine.log_policy[states[0]].T)

    def moved(self, states: States) -> States:
        return np.asarray(self.machine.successors[states[0]].T[None])


def _whole(pushes: Exact) -> tuple[list[int], Fraction, float]:
    """Whole steps, their unit and their greatest error.

    Pushes in a simple ratio keep it, so that their sums can meet.
    """
    exact = [Fraction(push) for push in pushes.tolist()]
    largest = max(map(abs, exact)) or Fraction(1)
    ratios = [push / largest for push in exact]
    common = 1
    for index, ratio in enumerate(ratios):
        simple = ratio.limit_denominator(10**5)
        if abs(simple - ratio) < 1e-15 and math.lcm(common, simple.denominator) < 2**40:
            ratios[index], common = simple, math.lcm(common, simple.denominator)
    scale = common << (LARGEST_STEP // common).bit_length() - 1
    steps, unit = [round(ratio * scale) for ratio in ratios], largest / scale
    slip = max(abs(step * unit - push) for step, push in zip(steps, exact, strict=True))
    return steps, unit, float(slip)


def _distinct(parts: list[States]) -> States:
    states = np.hstack(parts)
    return merged(states, np.zeros(states.shape[1]))[0]


@dataclass(frozen=True, eq=False)
class Shares:
    """The chance of meeting each fate. What they leave of 1 was dropped or is undecided."""

    chances: Floats
    error: float


class Counts:
    """Two players, each a learner with alpha 1 or a machine, with traps left at this risk."""

    def __init__(
        self, row: ScoreLearner | Machine, column: ScoreLearner | Machine, risk: float
    ) -> None:
        self.seats = [
            _Learner(p) if isinstance(p, ScoreLearner) else _Automaton(p) for p in (row, column)
        ]
        split = len(self.seats[0].start)
        self.parts = slice(split), slice(split, None)
        self.learners = {i: seat for i, seat in enumerate(self.seats) if isinstance(seat, _Learner)}
        self.start = np.concatenate([seat.start for seat in self.seats])[:, None]
        self.outcomes = row.actions * column.actions
        self.risk, self.traps = risk, Drifts(row, column).traps(risk / 2)

    def chain(self, rounds: float) -> FiniteChain:
        """The states that matter in this many rounds, from the start or after any first outcome.

        The last state stands for all others, and is never left. ``memory`` is the number of waves.
        """
        sources = np.hstack([self.start, self._settle(self._moved(self.start)[:, :, 0])])
        found, known, waves = [_distinct([sources])], 0, 0
        for waves, (states, _) in enumerate(self._waves(sources, rounds + 1), start=1):
            found.append(states)
            if waves.bit_count() == 1 or waves % 64 == 0:
                found = [_distinct(found)]
                if (
                    found[0].shape[1] == known
                    or found[0].shape[1] * self.outcomes > MAX_TRANSITIONS
                ):
                    break
                known = found[0].shape[1]
            if waves >= rounds:
                break
        return self._linked(_distinct(found), waves)

    def played(self, span: Span) -> tuple[Floats, float, int]:
        """The span's frequencies, the mass dropped and the rounds followed, one round at a time.

        It keeps no past state, so it reaches further than ``chain``.
        """
        total, resting, rested = np.zeros(self.outcomes), np.zeros(self.outcomes), 0.0
        waves = self._waves(self.start, rounds=1)
        states, mass = self.start, np.ones(1)
        for time in range(span.end):
            chances = np.exp(self._log_chances(states))
            # Where both seats are settled, every later round is like this one.
            done = (np.abs(states) == SETTLED).all(axis=0)
            resting, rested = resting + chances[:, done] @ mass[done], rested + mass[done].sum()
            mass[done] = 0
            if time >= span.burn_in:
                total += span.discount ** (time - span.burn_in) * (resting + chances @ mass)
            hopeless = not self.traps and mass.size * self.outcomes * (span.end - time) > MAX_WORK
            if hopeless:
                raise _too_many()
            if time + 1 == span.end:
                break
            states, mass = next(waves, (states, 0 * mass))
            if not mass.any():
                head = span.before(time + 1)
                total += (span.weight - (head.weight if head.rounds else 0)) * resting
                break
        return total / span.weight, abs(1 - rested - mass.sum()), time

    def shares(self, work: float = MAX_WORK) -> Shares:
        """Follows the mass until it has met its fates, or the work is spent."""
        fates = [trap for trap in self.traps if trap.frequencies is not None]
        chances, waves = np.zeros(len(fates)), 0
        try:
            for states, mass in self._waves(self.start, math.inf, work):
                leads, waves = self._leads(states), waves + 1
                for index, fate in enumerate(fates):
                    met = fate.holds(leads)
                    chances[index] += mass[met].sum()
                    mass[met] = 0
                if waves % 16 == 1 and self._out_of_reach(fates, leads, work):
                    break
        except UnresolvedError:
            pass
        return Shares(chances, abs(1 - chances.sum()) + self.doubt(waves))

    def doubt(self, waves: float) -> float:
        """The error that dropping does not show: the traps' risk, and the rounding of the steps."""
        slips = [seat.slip for seat in self.learners.values() if seat.slip_matters]
        if (slip := max(slips, default=0) * max(waves, 1)) > LOOSEST:
            raise RoundingError("the scores decides the answer")
        return self.risk + slip

    def _out_of_reach(self, fates: list[Trap], leads: Floats, work: float) -> bool:
        """Whether the work would run out before even the longest steps took any state to a fate."""
        pushes = np.hstack([seat.rule.pushes for seat in self.learners.values()])

        def waves(fate: Trap) -> float:
            longest = np.maximum((fate.normals @ pushes.T).max(axis=1), 1e-200)[:, None]
            return float(((fate.offsets[:, None] - fate.normals @ leads) / longest).max(0).min())

        least = min(map(waves, fates), default=0)
        # The states spread until they meet a fate. Twice the work allows for some that drop out.
        return least > MAX_WAVES or least * leads.shape[1] * self.outcomes > 2 * work

    def _waves(
        self, states: States, rounds: float, work: float = MAX_WORK
    ) -> Iterator[tuple[States, Floats]]:
        """The likely states after each step, with masses that the caller may take.

        A step is one round if ``rounds`` is 1. Otherwise it waits up to so long for a change.
        """
        mass = np.ones(states.shape[1])
        for _ in range(MAX_WAVES):
            transitions = len(mass) * self.outcomes
            work -= transitions + 2000  # NumPy's overhead on one wave
            if work < 0 or transitions > MAX_WAVE:
                break
            spend(WAVE_COST * transitions)
            following = self._moved(states)
            moves = (following != states[:, None]).any(axis=0)
            flows = (mass * _departures(self._log_chances(states), moves, rounds)).ravel()
            likely = np.flatnonzero(flows > self.risk * UNLIKELY / self.outcomes)
            if not len(likely):
                return
            states = following.reshape(len(states), -1).take(likely, axis=1)
            states, mass = merged(states, flows[likely])
            states = self._settle(states)
            yield states, mass
        raise _too_many()

    def _linked(self, states: States, waves: int) -> FiniteChain:
        """The chain on these states, which are sorted by key."""
        keys, size = keys_of(states), states.shape[1]
        if size * self.outcomes > MAX_TRANSITIONS:
            raise _too_many()
        first = int(np.searchsorted(keys, keys_of(self.start))[0])
        targets = self._settle(self._moved(states).reshape(len(states), -1))
        places = np.searchsorted(keys, keys_of(targets)) % size
        kept = (states.take(places, axis=1) == targets).all(axis=0)
        successors = np.where(kept, (places - first) % size, size).reshape(-1, size)
        log_chances = np.roll(self._log_chances(states), -first, axis=1)
        return FiniteChain(
            np.pad(log_chances, ((0, 0), (0, 1)), constant_values=-math.log(self.outcomes)),
            np.pad(np.roll(successors, -first, axis=1), ((0, 0), (0, 1)), constant_values=size),
            memory=max(waves, 1),
        )

    def _leads(self, states: States) -> Floats:
        return np.vstack([seat.leads(states[self.parts[i]]) for i, seat in self.learners.items()])

    def _log_chances(self, states: States) -> Floats:
        """[outcome, state]."""
        row, column = (self.seats[i].log_policy(states[self.parts[i]]) for i in range(2))
        return (row[:, None] + column).reshape(self.outcomes, -1)

    def _moved(self, states: States) -> States:
        """[coordinate, outcome, state]."""
        return np.concatenate([self.seats[i].moved(states[self.parts[i]]) for i in range(2)])

    def _settle(self, states: States) -> States:
        """In place."""
        for i, learner in self.learners.items():
            learner.slip_matters = learner.slip_matters or learner.wavers(states[self.parts[i]])
        leads = self._leads(states)
        for trap in self.traps:
            inside = np.flatnonzero(trap.holds(leads))
            for seat, action in trap.actions.items():
                states[self.parts[seat], inside] = self.learners[seat].settled(action)
        return states


def _departures(log_chances: Floats, moves: NDArray[np.bool_], rounds: float) -> Floats:
    """[outcome, state]: a bound on the chance of leaving by each outcome within these rounds."""
    if rounds == 1 or moves.all():
        return np.exp(log_chances)
    logs = np.where(moves, log_chances, -np.inf)
    likeliest = np.maximum(logs.max(axis=0), -FAR)
    leaving = likeliest + log(np.exp(logs - likeliest).sum(axis=0))
    return np.asarray(np.exp(logs - np.maximum(leaving, max(-math.log(rounds), -FAR))))


def _too_many() -> UnresolvedError:
    return UnresolvedError("the scores take too many values.")
