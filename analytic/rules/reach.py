"""A sample of the states that a player can reach, found by playing outcomes at it.

The extremes come from repeating one outcome, and the rest from walks that favour a few outcomes.
Nothing is asked of a rule in a state that it cannot reach, so no box round them need make sense.
"""

import math
import random
from itertools import product

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnresolvedError
from analytic.rules.adaptive import Table
from analytic.rules.hull import Hull

PATIENCE = 256  # rounds for which a repeated outcome is followed within the range already seen
STEADY = 4096  # a range that still grows evenly after this many rounds is taken to have no bound
LONGEST = 2**15  # rounds for which a state is followed
ROUNDING = 1e-15  # of its range: how far rounding alone can push a coordinate in each round
FIRST_SAMPLE = 100


class UnboundedError(UnresolvedError):
    """A state keeps growing, or settles too slowly to tell."""


class Reach:
    """The states of the first ``depth`` rounds. ``ages`` has a round by which each is reached."""

    def __init__(self, table: Table, depth: float = math.inf) -> None:
        self.table, self.depth = table, depth
        self.ages = {0: 0} | {number: 1 for number in table.openings() if number}
        self.rare: list[int] = []  # states that every fit must see
        self._random = random.Random(0)
        self._low = self._high = table.array([0])[0]
        runs = [self._repeated(0, outcome, PATIENCE) for outcome in table.usual]
        self.ends = {x: run[-1] for x, run in zip(table.usual, runs, strict=True)}
        pace = sum(map(self._pace, runs)) / len(runs)
        # Past the depth a chain has no meaning and no orbit. This memory has it followed by steps.
        self.memory = 1 / (pace or 1) if depth == math.inf else depth / 10 + 1
        self.is_abrupt = all(map(self._ends_abruptly, runs))  # as a machine's do
        for end, outcome in product(dict.fromkeys(self.ends.values()), table.usual):
            self._repeated(end, outcome, 0)
        self._repeated(0, None, 64)
        self.fill(len(self.ages) + FIRST_SAMPLE)
        self.hull = Hull.of(table.array(list(self.ages)))

    def images(self, number: int) -> list[int]:
        """[outcome]: where each leads."""
        found, age = self.table.successors(number), self.ages[number] + 1
        for image in found:
            self.ages[image] = min(self.ages.get(image, age), age)
        return found

    def add(self, states: Indices) -> None:
        """From [round, run] of play."""
        for age, numbers in enumerate(states.tolist()):
            for number in numbers:
                self.ages[number] = min(self.ages.get(number, age), age)

    def fill(self, size: int) -> None:
        """Walk from known states, for as many rounds as it should take to have this many."""
        known, rounds = list(self.ages), size - len(self.ages)
        while rounds > 0:
            number = self._random.choice(known)
            liking = [self._random.random() ** 4 + 1e-9 for _ in range(self.table.outcomes)]
            for _ in range(self._random.randint(2, 4 + int(min(2 * self.memory, 200)))):
                options = self.table.options(number)
                (outcome,) = self._random.choices(options, [liking[x] for x in options])
                number, rounds = self._step(number, outcome), rounds - 1
                known.append(number)

    def _step(self, number: int, outcome: int) -> int:
        age = self.ages[number] + 1
        if age > self.depth or outcome not in self.table.options(number):
            return number
        image = self.table.step(number, outcome)
        self.ages[image] = min(self.ages.get(image, age), age)
        return image

    def _repeated(self, number: int, outcome: int | None, patience: int) -> list[int]:
        """The states under one outcome, or random ones, until they stop widening the range."""
        run, before = [number], math.inf
        while True:
            known = len(run) - 1
            for _ in range(max(known, 8)):
                options = self.table.options(run[-1]) if outcome is None else [outcome]
                run.append(self._step(run[-1], self._random.choice(options)))
                if outcome is not None and self._is_still(run[-2], run[-1]):
                    self._widen(run[known:])
                    return run
            growth = self._widen(run[known:])
            widths = self._high - self._low
            # Random outcomes break a record now and then, but by little unless there is no bound.
            widening = growth > (0.1 if outcome is None else ROUNDING * len(run)) * widths
            if len(run) > patience and not widening.any():
                return run
            even = len(run) > STEADY and growth[widening].max() > 0.9 * before
            if self.depth == math.inf and (even or len(run) > LONGEST):
                coordinate = int(widening.argmax())
                value = self.table.states[run[-1]][coordinate]
                raise UnboundedError(
                    f"state[{coordinate}] of {self.table.player.name} is still growing or falling "
                    f"after {len(run) - 1:,} rounds, at {value:.6g}."
                )
            before = growth[widening].max(initial=0)

    def _is_still(self, number: int, image: int) -> bool:
        """Whether a step is lost beside the way from the start, as when a chance fades to 0."""
        states = self.table.states
        triples = zip(states[0], states[number], states[image], strict=True)
        return all(abs(new - old) <= 1e-17 * abs(new - first) for first, old, new in triples)

    def _widen(self, numbers: list[int]) -> Floats:
        states, widths = self.table.array(numbers), self._high - self._low
        self._low = np.minimum(self._low, states.min(axis=0))
        self._high = np.maximum(self._high, states.max(axis=0))
        return np.asarray(self._high - self._low - widths)

    def _ends_abruptly(self, run: list[int]) -> bool:
        steps = np.abs(np.diff(self.table.array(run), axis=0)) / (self._high - self._low + 1e-300)
        sizes = steps.max(axis=1, initial=0)
        return bool((sizes[sizes > 0][-1:] > 1e-6).all())

    def _pace(self, run: list[int]) -> float:
        """About the share of the way to its end that a run covers in a round."""
        states = self.table.array(run)
        left = np.abs(states - states[-1]) / (self._high - self._low + 1e-300)
        distances = left.max(axis=1, initial=0)
        rounds = int((distances > 1e-3 * distances.max()).sum())
        return 1 - 1e-3 ** (1 / rounds) if rounds else 0
