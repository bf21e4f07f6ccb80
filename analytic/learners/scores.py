"""One score learner in one seat, as arrays.

Scores are kept times beta, so the learner picks by their softmax. Outcome x takes them to
alpha * (scores + credits[x]). Only their differences matter: with m actions the state is the m - 1
*leads* of the other actions over the last one. Large scores are subtracted as exact fractions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.exponents import Exact
from analytic.markov.finite import with_noise

LARGE = 16  # up to here the credits of a dozen rounds add up, as floats, to within 1e-13
SAME_LEAD = 1e-13  # a change of a lead that the least allowance for rounding covers


@dataclass(frozen=True, eq=False)
class ScoreLearner:
    alpha: float
    beta: float
    payoffs: Floats  # [own action, other's action]
    seat: int
    initial: Floats  # [own action], not yet times beta
    foregone: float = 0
    window: int | None = None  # how many rounds count
    noise: float = 0
    first: int | None = None  # an outcome that is credited, unfaded, before round 1
    decimal: bool = False  # whether a number means its shortest decimal, or its binary value

    @classmethod
    def of(
        cls,
        payoffs: Floats,
        seat: int,
        alpha: float,
        beta: float,
        *,
        window: int | None = None,
        noise: float = 0,
        foregone: float = 0,
        initial: Floats | None = None,
    ) -> "ScoreLearner":
        """From the seat's ``payoffs[own action, other's action]``."""
        scores = np.zeros(len(payoffs)) if initial is None else initial
        if not (beta and (payoffs.any() or scores.any())):
            window = 0  # it never learns, so it has one state even at alpha 1
        elif not alpha:
            window = int(scores.any())  # nothing but the initial scores ever counts
        return cls(alpha, beta, payoffs, seat, scores, foregone, window, noise)

    @property
    def actions(self) -> int:
        return len(self.initial)

    @cached_property
    def credits(self) -> Floats:
        """[outcome, own action]."""
        return self._credits(np.asarray)

    @cached_property
    def is_large(self) -> bool:
        """Whether floats would lose digits that matter when its scores are added."""
        return bool(self.beta * max(np.abs(self.payoffs).max(), np.abs(self.initial).max()) > LARGE)

    def exactly(self, values: Floats | float) -> Exact:
        """As fractions, if the scores are large."""
        if not self.is_large:
            return np.asarray(values, float)
        read = cache(lambda value: Fraction(repr(value) if self.decimal else value))
        return np.asarray(np.frompyfunc(read, 1, 1)(np.asarray(values, float)), object)

    @cached_property
    def exact_pushes(self) -> Exact:
        credits = self._credits(self.exactly)
        return np.asarray(credits[:, :-1] - credits[:, -1:])

    @cached_property
    def exact_opening(self) -> Exact:
        scores = self.exactly(self.beta) * self.exactly(self.initial)
        leads = scores[:-1] - scores[-1]
        return np.asarray(leads if self.first is None else leads + self.exact_pushes[self.first])

    @cached_property
    def pushes(self) -> Floats:
        """[outcome, lead]: what an outcome adds to each lead."""
        return self.exact_pushes.astype(float)

    @cached_property
    def opening(self) -> Floats:
        """The leads before round 1."""
        return self.exact_opening.astype(float)

    def faded(self, leads: Exact, age: int) -> Exact:
        """What is left of exact leads after this many rounds."""
        return np.asarray(self.exactly(self.alpha).item() ** age * leads)

    def in_decimals(self) -> "ScoreLearner":
        """With 0.1 as one tenth, not as the nearest float, if that moves a lead of its window."""
        if not (self.window and self.is_large):
            return self
        other = replace(self, decimal=True)

        def moved(mine: Exact, theirs: Exact, age: int) -> float:
            return float(np.abs(self.faded(mine, age) - other.faded(theirs, age)).max())

        ages = range(min(self.window, 12) + 1)  # no longer window is solved
        change = max(moved(self.exact_opening, other.exact_opening, age) for age in ages)
        change += sum(moved(self.exact_pushes, other.exact_pushes, age) for age in ages[1:])
        return other if change > SAME_LEAD else self

    def memory(self, rounds: float = math.inf) -> float:
        """1 + alpha + alpha^2 + ..., with one term for each of these rounds."""
        return rounds if self.alpha == 1 else (1 - self.alpha**rounds) / (1 - self.alpha)

    def log_policy(self, leads: Floats) -> Floats:
        """[state, action] from [state, lead]: the log chance that each action is carried out."""
        scores = np.zeros((self.actions, len(leads)))  # NumPy reduces a short last axis slowly
        scores[:-1] = leads.T
        scores -= scores.max(axis=0)
        scores -= np.log(np.exp(scores).sum(axis=0))
        return with_noise(scores.T, self.noise)

    def _credits(self, read: Callable[[Floats], Exact]) -> Exact:
        shares = read(np.where(np.eye(self.actions), 1.0, self.foregone))
        earned = read(np.asarray(self.beta, float)) * read(self.payoffs)
        credits = shares[:, None, :] * earned.T  # [own, other, action credited]
        by_outcome = credits.transpose(1, 0, 2) if self.seat else credits
        return np.asarray(by_outcome.reshape(-1, self.actions))
