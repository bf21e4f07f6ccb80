"""The decision process of a player who faces an automaton, and its discounted solution.

The automaton's state follows the actions carried out, which both players see. So the state is
known, and some best reply takes one fixed action in each state. Noise acts on the reply too.

With continuation d, V is the expected total from a state, and an action's *advantage* is what
taking it once, then following the policy, adds to V. An action's *stakes* are the same total, taken
over the sizes of the payoffs that follow it. Rounding is proportional to them, and so is the margin
for ties: a payoff that neither of two actions leads to has no say in whether they tie.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError

Flags = NDArray[np.bool_]

# Actions this close, as a share of their stakes per round, are tied. It absorbs the rounding of
# inputs such as 1/3, and of a threshold that is typed back in.
TIE = 1e-11
ROUNDING = 32 * float(np.finfo(float).eps)  # of an advantage, for each unit of its stakes
# Totals grow as 1 / (1 - d) while some advantages shrink as 1 - d. Here they are 100 roundings.
MAX_CONTINUATION = 1 - 2.0**-20
MAX_STATES = 6_000  # memory 6, whose linear systems take about a second each


def slips(actions: int, noise: float) -> Floats:
    """[action chosen, action carried out]."""
    return np.where(np.eye(actions), 1 - noise, noise / (actions - 1))


def centre_of(payoffs: Floats) -> float:
    """The payoff nearest 0: counting from it removes an offset, and at most doubles any size."""
    return float(payoffs.flat[abs(payoffs).argmin()])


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
    """Playing for ``payoffs[own action, other's]`` against ``rival``.

    Payoffs count from ``centre``. One that play reaches keeps a common offset out of the stakes.
    """

    payoffs: Floats
    rival: Rival
    noises: tuple[float, float] = (0, 0)  # own, and the rival's
    centre: float = 0

    @property
    def size(self) -> int:
        return len(self.rival.policy)

    @cached_property
    def successors(self) -> Indices:
        """[state, own action carried out, other's]: the rival's transitions from this side."""
        return self.rival.transitions.transpose(0, 2, 1)

    @cached_property
    def slips(self) -> Floats:
        return slips(len(self.payoffs), self.noises[0])

    @cached_property
    def other(self) -> Floats:
        """[state, other's action carried out]."""
        return self.rival.carried_out(self.noises[1])

    @cached_property
    def rewards(self) -> Floats:
        """[state, action chosen], from the centre."""
        return np.asarray(self.other @ (self.payoffs - self.centre).T @ self.slips.T)

    @cached_property
    def sizes(self) -> Floats:
        """[state, action chosen]: the mean distance of the round's payoff from the centre."""
        return np.asarray(self.other @ abs(self.payoffs - self.centre).T @ self.slips.T)

    def ahead(self, values: Floats) -> Floats:
        """[..., state, action chosen]: the mean of ``values[..., state]`` a round later."""
        return self.mean(values[..., self.successors])

    def mean(self, values: Floats) -> Floats:
        """[..., state, action chosen] from [..., state, own action carried out, other's]."""
        return np.asarray(np.einsum("...sab,sb->...sa", values, self.other) @ self.slips.T)

    def drift(self, values: Floats) -> Floats:
        """[..., state, action chosen]: the expected change of ``values[..., state]`` in a round.

        Differences are taken first, so that large values cost no accuracy.
        """
        return self.mean(values[..., self.successors] - values[..., None, None])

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


class Appraisal(NamedTuple):
    """A policy's V[..., state], and for [..., state, action] its advantages and their margins."""

    values: Floats
    advantages: Floats
    rounding: Floats
    tie: Floats


def eliminated(matrix: sparse.sparray | Floats) -> SuperLU:
    """LU without exchanging rows, so that a state's value is not rounded by those it cannot reach.

    That is stable where the diagonal dominates, as in I - d P.
    """
    return splu(sparse.csc_array(matrix), diag_pivot_thresh=0)


def evaluate(process: Process, actions: Indices, continuations: Floats) -> Appraisal:
    """The policy at each of these continuations, which are the first index."""
    count, moves = len(continuations), process.moves(actions)
    blocks = sparse.kron(sparse.diags_array(continuations), moves, format="csc")
    solve = eliminated(sparse.eye_array(count * process.size, format="csc") - blocks).solve
    keep, taken = continuations[:, None, None], (np.arange(process.size), actions)
    values, advantages = np.zeros((count, process.size)), np.tile(process.rewards, (count, 1, 1))
    # The policy's own advantages are the residual. Solving for it again removes the error of
    # forming 1 - d P, which would grow as the square of 1 / (1 - d).
    for _ in range(2):
        values += solve(advantages[:, *taken].ravel()).reshape(count, -1)
        advantages = process.rewards + keep * process.drift(values) - (1 - keep) * values[..., None]
    later = keep * process.ahead(solve(np.tile(process.sizes[taken], count)).reshape(count, -1))
    # An advantage compares two actions, so it has the margins of both.
    rounding, tie = (
        margin + margin[:, *taken][..., None]
        for margin in (
            ROUNDING / 2 * (process.sizes + later),
            TIE * (process.sizes + (1 - keep) * later),
        )
    )
    return Appraisal(values, advantages, rounding, tie + rounding)


def improve(
    process: Process, continuation: float, actions: Indices, free: Flags | bool = True
) -> tuple[Indices, Appraisal]:
    """Howard's policy iteration, over the ``free`` states: the best actions, and their worth."""
    if process.size > MAX_STATES:
        raise UnsolvableError(
            f"a best reply can be found to {MAX_STATES:,} states, got {process.size:,}. "
            "Give the player less memory."
        )
    tried = set()
    while True:
        tried.add(actions.tobytes())
        found = Appraisal(*(a[0] for a in evaluate(process, actions, np.array([continuation]))))
        sure = found.advantages - found.rounding / 4
        following = np.where(free & (sure.max(axis=1) > 0), sure.argmax(axis=1), actions)
        if following.tobytes() in tried:  # unchanged, or cycling among ties by rounding
            return actions, found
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
    values, advantages, _, tie = improve(process, continuation, first)[1]
    payoff = process.centre + (1 - continuation) * values[process.rival.start]
    return Optimum(float(payoff), (advantages >= -tie)[None])
