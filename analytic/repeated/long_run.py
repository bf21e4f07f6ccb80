"""The best long-run average against an automaton, by policy iteration for several closed classes.

A policy has a *gain* g, its long-run payoff per round from each state, and a *bias* h, the total
by which its payoffs exceed that. It is optimal if no action raises the expected gain, and none that
keeps the gain raises reward + expected bias.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analytic.arrays import Floats, Indices
from analytic.errors import UnsolvableError
from analytic.markov.gth import stationary
from analytic.repeated.process import Flags, Optimum, Process, tolerance

MAX_STATES = 400  # memory 4: each step eliminates a dense matrix
GAIN_ROUNDING = 1e-13  # elimination in logarithms leaves a few hundred roundings
ACCURACY = 1e-8  # of the best payoff, as a share of the payoffs' range


def long_run_optimum(process: Process) -> Optimum:
    if process.size > MAX_STATES:
        raise UnsolvableError(
            f"a long-run best reply can be found to {MAX_STATES} states, got {process.size:,}. "
            "Give a continuation or rounds."
        )
    states = np.arange(process.size)
    leaving = (process.successors != states[:, None, None]) * process.other[:, None]
    slack = GAIN_ROUNDING * leaving.sum(axis=2) @ process.slips.T
    actions, tried = process.rewards.argmax(axis=1), set()
    while actions.tobytes() not in tried:
        tried.add(actions.tobytes())
        gain, bias = _evaluate(process, actions)
        drift = process.drift(gain)
        harmless, raising = drift >= -slack, drift > slack
        advantages = np.where(harmless, process.rewards + process.drift(bias) - gain[:, None], -1)
        tie, residual = tolerance(float(np.abs(bias).max())), advantages[states, actions]
        if raising.any():
            actions = np.where(raising.any(axis=1), (drift - slack).argmax(axis=1), actions)
        else:
            actions = np.where(advantages.max(axis=1) > tie, advantages.argmax(axis=1), actions)
    # No policy beats the gain by more than the greatest advantage, however inexact the bias is.
    error = max(tie, advantages.max(), np.abs(residual).max())
    if raising.any() or not error <= ACCURACY:
        raise _too_slow()
    payoff = process.unscaled(gain[process.rival.start])
    return Optimum(payoff, (advantages >= -error)[None], harmless)


def closed_classes(moves: sparse.coo_array) -> Indices:
    """For each state the number of the closed class that holds it, or -1 if it is transient."""
    _, classes = connected_components(moves, connection="strong")
    left = classes[moves.row][classes[moves.row] != classes[moves.col]]
    return np.where(np.isin(classes, left), -1, classes).astype(np.intp)


def _evaluate(process: Process, actions: Indices) -> tuple[Floats, Floats]:
    """The policy's gain and bias."""
    moves = process.moves(actions)
    matrix, classes = moves.toarray(), closed_classes(moves)
    # Exits are summed, since 1 - staying would lose a small noise.
    exits = matrix * (1 - np.eye(process.size))
    flows = np.diag(exits.sum(axis=1)) - exits
    members = classes[:, None] == np.unique(classes[classes >= 0])  # [state, class]
    shares = np.zeros(members.shape)
    for number, inside in enumerate(members.T):
        shares[inside, number] = stationary(matrix[np.ix_(inside, inside)])
    fates = members + _solve(flows, exits @ members, classes < 0)
    fates /= fates.sum(axis=1, keepdims=True)
    rewards = process.rewards[np.arange(process.size), actions]
    gain = fates @ (rewards @ shares)
    unpinned = ~np.isin(np.arange(process.size), shares.argmax(axis=0))
    bias = _solve(flows, rewards - gain, unpinned)
    return gain, bias - fates @ (bias @ shares)


def _solve(flows: Floats, sources: Floats, free: Flags) -> Floats:
    """The x that is 0 outside the free states, and has flows x = sources in them."""
    solution = np.zeros(sources.shape)
    try:
        solution[free] = np.linalg.solve(flows[np.ix_(free, free)], sources[free])
    except np.linalg.LinAlgError:
        raise _too_slow() from None
    if not np.isfinite(solution).all():
        raise _too_slow()
    return solution


def _too_slow() -> UnsolvableError:
    return UnsolvableError(
        "this player's long run turns on events too rare to find the best reply in floating "
        "point. Give a continuation or rounds, or more noise."
    )
