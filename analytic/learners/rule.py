"""One score learner in one seat, as arrays.

Scores are kept times beta, so the learner picks by their softmax. Outcome x takes them to
alpha * (scores + credits[x]). Only their differences matter: with m actions the state is the m - 1
*leads* of the other actions over the last one.
"""

import math
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats
from analytic.markov.finite import with_noise


@dataclass(frozen=True, eq=False)
class Rule:
    alpha: float
    credits: Floats  # [outcome, own action]
    initial: Floats  # [own action]
    window: int | None = None  # how many rounds count
    noise: float = 0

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
    ) -> "Rule":
        """From the seat's ``payoffs[own action, other's action]``."""
        actions = len(payoffs)
        shares = foregone + (1 - foregone) * np.eye(actions)
        credits = beta * shares[:, None, :] * payoffs.T  # [own, other, action credited]
        by_outcome = credits.transpose(1, 0, 2) if seat else credits
        scores = np.zeros(actions) if initial is None else beta * initial
        if not (credits.any() or scores.any()):
            window = 0  # it never learns, so it has one state even at alpha 1
        return cls(alpha, by_outcome.reshape(-1, actions), scores, window, noise)

    @property
    def actions(self) -> int:
        return len(self.initial)

    @property
    def pushes(self) -> Floats:
        """[outcome, lead]: what an outcome adds to each lead."""
        return self.credits[:, :-1] - self.credits[:, -1:]

    @property
    def opening(self) -> Floats:
        """The leads before round 1."""
        return np.asarray(self.initial[:-1] - self.initial[-1])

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
