"""The decision process of a player who faces an automaton, and its discounted solution.

The automaton's state follows the actions carried out, which both players see. So the state is
known, and some best reply takes one fixed action in each state. Noise acts on the reply too.

Payoffs are scaled to [0, 1]. With continuation d, V is the expected total from a state, and an
action's *advantage* is what taking it once, then following the policy, adds to V.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from analytic.arrays import Floats, Indices
from analytic.errors import UnsolvableError

Flags = NDArray[np.bool_]

# Actions this close, as a share of the payoffs' range, are tied. It absorbs the rounding of inputs
# such as 1/3, and of a threshold that is typed back in.
TIE = 1e-11
ROUNDING = 32 * float(np.finfo(float).eps)  # of an advantage, for each unit of V
# Totals grow as 1 / (1 - d) while some advantages shrink as 1 - d. Here they are 100 roundings.
MAX_CONTINUATION = 1 - 2.0**-20
MAX_STATES = 6_000  # memory 6, whose linear systems take about a second each


def slips(actions: int, noise: float) -> Floats:
    """[action chosen, action carried out]."""
    return np.where(np.eye(actions), 1 - noise, noise / (actions - 1))


@dataclass(frozen=True, eq=False)
class Rival:
    """An automaton: ``policy[state, own]`` before noise, ``transitions[state, own, other]``."""

    policy: Floats
    transitions: Indices
    start: int = 0

    def carried_out(self, noise: float) -> Floats:
        """[state, action] after noise."""
        return self.policy @ slips(self.policy.shape[1], noise)


@dataclass(frozen=True, eq=False)
class Process:
    """Playing for ``payoffs[own action, other's]`` against ``rival``."""

    payoffs: Floats
    rival: Rival
    noise: float = 0

    @property
    def size(self) -> int:
        return len(self.rival.policy)

    @cached_property
    def successors(self) -> Indices:
        """[state, own action carried out, other's]."""
        return self.rival.transitions.transpose(0, 2, 1)

    @cached_property
    def slips(self) -> Floats:
        return slips(len(self.payoffs), self.noise)

    @cached_property
    def other(self) -> Floats:
        """[state, other's action carried out]."""
        return self.rival.carried_out(self.noise)

    @cached_property
    def rewards(self) -> Floats:
        """[state, action chosen], scaled."""
        scaled = (self.payoffs - self.payoffs.min()) / (np.ptp(self.payoffs) or 1)
        return np.asarray(self.other @ scaled.T @ self.slips.T)

    def unscaled(self, value: float) -> float:
        return float(self.payoffs.min() + np.ptp(self.payoffs) * value)

    def drift(self, values: Floats) -> Floats:
        """[..., state, action chosen]: the expected change of ``values[..., state]`` in a round.

        Differences are taken first, so that large values cost no accuracy.
        """
        steps = values[..., self.successors] - values[..., None, None]
        return np.asarray(np.einsum("...sab,sb->...sa", steps, self.other) @ self.slips.T)

    def moves(self, actions: Indices) -> sparse.coo_array:
        """[state, next state] under the policy that chooses these actions."""
        chances = self.slips[actions][:, :, None] * self.other[:, None, :]
        cells = np.nonzero(chances)
        places = cells[0], self.successors[cells]
        return sparse.coo_array((chances[cells], places), shape=(self.size, self.size))


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best payoff per round, and which actions keep to it.

    ``best[stage, state, action]`` has a stage for each round of a known end, or else just one. In
    the long run, actions that are not best but ``harmless`` cost nothing if taken finitely often.
    """

    payoff: float
    best: Flags
    harmless: Flags | None = None


def tolerance(total: Floats | float) -> Floats | float:
    """Below this, an advantage is a tie, where totals are of this size."""
    return TIE + ROUNDING * total


def evaluate(process: Process, actions: Indices, continuations: Floats) -> tuple[Floats, Floats]:
    """A policy's V[continuation, state] and advantages[continuation, state, action]."""
    count, moves = len(continuations), process.moves(actions)
    blocks = sparse.kron(sparse.diags_array(continuations), moves, format="csc")
    solve = splu(sparse.eye_array(count * process.size, format="csc") - blocks).solve
    keep = continuations[:, None, None]
    values, advantages = np.zeros((count, process.size)), np.tile(process.rewards, (count, 1, 1))
    # The policy's own advantages are the residual. Solving for it again removes the error of
    # forming 1 - d P, which would grow as the square of 1 / (1 - d).
    for _ in range(2):
        values += solve(advantages[:, np.arange(process.size), actions].ravel()).reshape(count, -1)
        advantages = process.rewards + keep * process.drift(values) - (1 - keep) * values[..., None]
    return values, advantages


def improve(
    process: Process, continuation: float, actions: Indices, free: Flags | bool = True
) -> tuple[Indices, Floats, Floats]:
    """Howard's policy iteration, over the ``free`` states: the actions, V and the advantages."""
    if process.size > MAX_STATES:
        raise UnsolvableError(
            f"a best reply can be found to {MAX_STATES:,} states, got {process.size:,}. "
            "Give the player less memory."
        )
    tried = set()
    while True:
        tried.add(actions.tobytes())
        (values,), (advantages,) = evaluate(process, actions, np.array([continuation]))
        better = free & (advantages.max(axis=1) > ROUNDING / 4 / (1 - continuation))
        following = np.where(better, advantages.argmax(axis=1), actions)
        if following.tobytes() in tried:  # unchanged, or cycling among ties by rounding
            return actions, values, advantages
        actions = following


def discounted_optimum(
    process: Process, continuation: float, guess: Indices | None = None
) -> Optimum:
    if continuation > MAX_CONTINUATION:
        raise UnsolvableError(
            f"rounding hides the best reply above continuation 0.999999, got {continuation!r}. "
            "Leave the continuation out for the long run."
        )
    first = process.rewards.argmax(axis=1) if guess is None else guess
    _, values, advantages = improve(process, continuation, first)
    best = advantages >= advantages.max(axis=1, keepdims=True) - tolerance(1 / (1 - continuation))
    return Optimum(process.unscaled((1 - continuation) * values[process.rival.start]), best[None])
