"""The two processes by which a finite population changes, one player at a time.

``payoffs[i, j]`` is what kind i earns against kind j. A player's payoff is its mean against all the
others, and never against itself.

Imitation: a random player takes one of the other kinds with chance ``mutation``. Otherwise it
copies a random other player with chance 1 / (1 + exp(-selection x the other's lead in payoff)).

Birth-death: a parent is chosen in proportion to the fitness 1 + selection x payoff. Its offspring,
which is of one of the other kinds with chance ``mutation``, replaces a random player.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from analytic.core.arrays import Floats, log

# Stands for a fitness of 0 where a chain must stay connected. If all have it, all breed alike.
LEAST_FITNESS = 1e-200


@dataclass(frozen=True)
class Process:
    """A ``mutation`` of 0 is the limit of rare mutations."""

    size: int
    selection: float
    mutation: float = 0.0
    birth_death: bool = False

    def fitness(self, payoffs: Floats) -> Floats:
        return np.maximum(1 + self.selection * payoffs, LEAST_FITNESS)

    def log_copying(self, lead: Floats) -> Floats:
        """The log of the chance of copying a player whose payoff is higher by ``lead``."""
        return np.asarray(log_expit(self.selection * lead))

    def log_adopting(self, log_copied: Floats, kinds: int) -> Floats:
        """The log of the chance that a player turns into one other kind, mutation included.

        ``log_copied`` is that of copying the kind, or of having a parent of that kind.
        """
        mutating = log(self.mutation) - np.log(kinds - 1)
        if self.birth_death:  # a parent's own kind is the one that its mutants cannot have
            mutating = mutating + np.log(np.maximum(-np.expm1(log_copied), LEAST_FITNESS))
        return np.asarray(np.logaddexp(log(1 - self.mutation) + log_copied, mutating))
