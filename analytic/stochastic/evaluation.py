"""What stationary policies are worth, and what a best reply to each would earn.

Against a fixed policy a player faces a Markov decision process, which policy iteration solves.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import bicgstab, splu

from analytic.core.arrays import Floats
from analytic.stochastic.model import EPSILON, Model, Policies, expected

MAX_DENSE = 200  # states; up to here a dense solve takes under a millisecond
KRYLOV_STEPS = 300  # what mixes more slowly is nearly a chain or a grid, where LU fills in little
ROUNDING = 8 * EPSILON  # of a residual, relative to the terms that make it up


class Appraisal(NamedTuple):
    """``values`` of a pair of policies, and each seat's best reply with its ``best_values``."""

    values: Floats
    best_values: Floats
    replies: Policies


def appraise(model: Model, policies: Policies) -> Appraisal:
    values = policy_values(model, policies)
    row, column = (best_reply(model, seat, policies[1 - seat], values[seat]) for seat in (0, 1))
    return Appraisal(values, np.maximum([row[0], column[0]], values), (row[1], column[1]))


def policy_values(model: Model, policies: Policies) -> Floats:
    return np.array([seat_values(model, seat, policies) for seat in (0, 1)])


def stakes(model: Model, policies: Policies) -> Floats:
    """[seat, state]: the values if every reward counted by its size, which set their rounding."""
    totals = policy_values(replace(model, rewards=np.abs(model.rewards)), policies)
    return _floored(totals)


def seat_values(model: Model, seat: int, policies: Policies, guess: Floats | None = None) -> Floats:
    """The solution of v = r + discount * P v."""
    weights = policies[0][:, :, None] * policies[1][:, None, :]
    moves = _mixed(model, weights, np.arange(model.states)[:, None, None], model.states)
    return _total(moves, expected(model.rewards[seat], policies), model.discount, guess)


def best_reply(model: Model, seat: int, other: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """The seat's best values against the other's policy, and a pure policy that earns them.

    The search starts from the actions that are best if the values are ``guess``.
    """
    legal = model.legal[seat]
    choices = np.arange(legal.size).reshape(legal.shape)
    weights = np.expand_dims(other, 1 + seat)
    moves = _mixed(model, weights, np.expand_dims(choices, 2 - seat), legal.size)
    rewards = (weights * model.rewards[seat]).sum(axis=2 - seat).ravel()
    sizes = (weights * np.abs(model.rewards[seat])).sum(axis=2 - seat).ravel()
    open_to_choice = legal | ~legal.any(axis=1, keepdims=True)

    def prospects(values: Floats) -> Floats:
        totals = rewards + model.discount * (moves @ values)
        return np.where(open_to_choice, totals.reshape(legal.shape), -np.inf)

    def beyond_rounding(options: Floats, chosen: np.ndarray, totals: Floats) -> Floats:
        """Each action's lead over the chosen one, less the rounding of ``totals`` of this size."""
        margins = ROUNDING / 2 * (sizes + model.discount * (moves @ _floored(totals)))
        bar = (options.ravel() + margins)[chosen, None]
        return np.asarray(options - margins.reshape(legal.shape) - bar)

    values, chosen = guess, choices[:, 0] + prospects(guess).argmax(axis=1)
    tried = set()  # a policy that returns differs from the others by rounding alone
    while (key := hash(chosen.tobytes())) not in tried:
        tried.add(key)
        policy = np.isin(choices, chosen) & legal
        values = _total(moves[chosen], rewards[chosen], model.discount, values)
        options = prospects(values)
        leads = beyond_rounding(options, chosen, np.full(len(values), np.abs(values).max()))
        # A state that play avoids may be worth far more than the rest, and must not hide a lead.
        if leads.max() <= 0 < beyond_rounding(options, chosen, values).max():
            totals = _total(moves[chosen], sizes[chosen], model.discount)
            leads = beyond_rounding(options, chosen, totals)
        chosen = np.where(leads.max(axis=1) > 0, choices[:, 0] + leads.argmax(axis=1), chosen)
    return values, policy.astype(float)


def _floored(values: Floats) -> Floats:
    """Sizes, of which none is less than the rounding of the largest."""
    return np.asarray(np.abs(values) + EPSILON * np.abs(values).max(axis=-1, keepdims=True))


def _mixed(model: Model, weights: Floats, rows: np.ndarray, count: int) -> csr_array:
    """The cells' transitions, weighted and added up in ``rows``. Both broadcast to [s, i, j]."""
    weights, rows = (np.broadcast_to(a, model.rewards.shape[1:]).ravel() for a in (weights, rows))
    cells = np.flatnonzero(weights)
    mixing = csr_array((weights[cells], (rows[cells], cells)), shape=(count, len(weights)))
    return mixing @ model.transitions


def _total(
    moves: csr_array, rewards: Floats, discount: float, guess: Floats | None = None
) -> Floats:
    """The discounted total of a Markov chain's rewards, with a residual as small as rounding.

    No rows are exchanged, so a state's value is not rounded by those that it cannot reach.
    """
    size = len(rewards)
    if size <= MAX_DENSE:
        factors = lu_factor(np.eye(size) - discount * moves.toarray().T, check_finite=False)
        return np.asarray(lu_solve(factors, rewards, trans=1, check_finite=False))
    system = eye_array(size, format="csr") - discount * moves
    values = np.zeros(size) if guess is None or not rewards.any() else guess
    for _ in range(6):  # each pass gains eight digits, unless the method breaks down
        residual = rewards - system @ values
        terms = _floored(values)
        residual[np.abs(residual) <= ROUNDING * (terms + moves @ terms)] = 0
        if not (largest := np.abs(residual).max()):
            return values
        with np.errstate(all="ignore"):
            # A sparse residual is soon orthogonal to its successors, so start from a dense one.
            start = np.cos(np.arange(size))
            step, _ = bicgstab(system, residual / largest, start, rtol=1e-8, maxiter=KRYLOV_STEPS)
        if not np.abs(system @ step - residual / largest).max() < 1e-3:
            break
        values = values + largest * step
    return np.asarray(splu(system.tocsc(), diag_pivot_thresh=0).solve(rewards))
