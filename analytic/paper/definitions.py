"""The game and the learners of Hidaka's section 2, in the form that his later sections use.

With m row actions and n column actions, outcome (i, j) is the state i * n + j, as in equation (2).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats
from analytic.learners.closure import learners_map, search_radius
from analytic.learners.scores import ScoreLearner
from analytic.learners.window import SharedWindow, log_policy_after
from analytic.markov.chain import Span
from analytic.markov.checks import numbers, sequences, whole
from analytic.markov.recursive import RecursiveProcess
from analytic.solver.exchangeable import pair_of
from analytic.solver.refinement import Estimate

PAYOFFS = (1, -2), (2, 0)  # of section 6
LARGEST = 1e15  # of a payoff or a beta, so that no score overflows


def is_prisoners_dilemma(payoffs: ArrayLike) -> bool:
    """Definition 1, for ``payoffs[own action, other's action]`` with cooperation first.

    Parameters
    ----------
    payoffs : array [own action, other's action]
        ``[[R, S], [T, P]]``. A dilemma has S < P < R < T and S + T < 2 R.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.is_prisoners_dilemma([[3, 0], [5, 1]])
    True
    """
    table = numbers("payoffs", payoffs, 2)
    if table.shape != (2, 2):
        return False
    (reward, sucker), (temptation, punishment) = table.tolist()
    ordered = sucker < punishment < reward < temptation
    return bool(ordered and sucker + temptation < 2 * reward)


class Learners:
    """The two players of Definition 2.

    Parameters
    ----------
    alpha : float or pair of float
        The share of a score that is kept each round, from 0 to 1: for both players, or for each.
    beta : float or pair of float
        How strongly the choice follows the scores, at least 0.
    payoffs : array [own action, other's action], default ((1, -2), (2, 0))
        The row player's payoffs.
    column_payoffs : array [own action, other's action], optional
        The column player's, if they differ.

    Examples
    --------
    >>> from analytic import paper
    >>> learners = paper.Learners(alpha=0.8, beta=1)
    >>> learners.choice(history=[0], seat=0).round(3).tolist()  # after mutual cooperation
    [0.69, 0.31]
    """

    def __init__(
        self,
        alpha: float | Sequence[float],
        beta: float | Sequence[float],
        payoffs: ArrayLike = PAYOFFS,
        column_payoffs: ArrayLike | None = None,
    ) -> None:
        row = numbers("payoffs", payoffs, 2)
        column = row if column_payoffs is None else numbers("column_payoffs", column_payoffs, 2)
        if column.shape != row.shape[::-1] or min(row.shape) < 2:
            raise ValueError(
                "payoffs must be m x n and column_payoffs n x m, with two actions or more each, "
                f"got {row.shape} and {column.shape}."
            )
        if (largest := np.abs([row, column.T]).max()) > LARGEST:
            raise ValueError(f"payoffs must be at most {LARGEST:g} in size, got {largest:g}.")
        sequences(row.size, 2)
        self.payoffs, self.states = (row, column), row.size
        self.alphas, self.betas = _each("alpha", alpha, 1), _each("beta", beta, LARGEST)

    def weighted_rewards(self, history: Sequence[int], seat: int) -> Floats:
        """The function phi, for each action of seat 0 or 1, after these states, oldest first."""
        seat = whole("seat", seat, 0, 1)
        rule = ScoreLearner.of(self.payoffs[seat], seat, self.alphas[seat], beta=1)
        seen = self._checked(history)
        return np.asarray(rule.alpha ** np.arange(len(seen), 0, -1) @ rule.credits[seen])

    def choice(self, history: Sequence[int], seat: int) -> Floats:
        """Equation (3): the chance of each action."""
        rule = self._rules()[whole("seat", seat, 0, 1)]
        return np.exp(log_policy_after(rule, self._checked(history)))

    def conditionals(self, k: int) -> Floats:
        """Equation (4): the tuple of order k."""
        sequences(self.states, whole("k", k, 0) + 1)
        return SharedWindow(*self._rules(), k, settled=True).chances

    def recursive(self) -> RecursiveProcess:
        """These learners as a recursive process, whose map is the matrix M(x) of section 6.2."""
        if self.alphas[0] != self.alphas[1]:
            raise ValueError(f"a recursive process needs equal alphas, got {self.alphas}.")
        rules, uniform = self._rules(), np.full(self.states, 1 / self.states)
        return RecursiveProcess(learners_map(*rules), uniform, search_radius(*rules))

    def exchangeable(self, rounds: int | None) -> Estimate:
        """Section 8: the next outcome after this many rounds, or with None the long run."""
        if self.alphas != (1, 1):
            raise ValueError(f"outcomes are exchangeable only at alpha 1, got {self.alphas}.")
        span = None if rounds is None else Span(1, whole("rounds", rounds, 0, 10**15))
        if not any(rule.window is None for rule in self._rules()):
            return Estimate(self.conditionals(0)[:, 0], 0, dropped=0)  # neither ever learns
        return pair_of(*self._rules()).frequencies(span)

    def _checked(self, history: Sequence[int]) -> list[int]:
        return [whole("a state", state, 0, self.states - 1) for state in history]

    def _rules(self) -> tuple[ScoreLearner, ScoreLearner]:
        row, column = (
            ScoreLearner.of(self.payoffs[i], i, self.alphas[i], self.betas[i]) for i in range(2)
        )
        return row, column


def _each(name: str, given: float | Sequence[float], most: float) -> tuple[float, float]:
    values = numbers(name, np.ravel(given), 1)
    if len(values) > 2 or values.min() < 0 or values.max() > most:
        raise ValueError(f"{name} must be one or two numbers between 0 and {most:g}, got {given}.")
    return float(values[0]), float(values[-1])
