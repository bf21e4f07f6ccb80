"""The best long-run average against an automaton, by policy iteration for several closed classes.

A policy has a *gain* g, its long-run payoff per round from each state, and a *bias* h, the total
by which its payoffs exceed that. It is optimal if no action raises the expected gain, and none that
keeps the gain raises reward + expected bias.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError
from analytic.markov.gth import stationary
from analytic.repeated.process import ROUNDING, TIE, Flags, Optimum, Process, eliminated

MAX_STATES = 400  # memory 4: each step eliminates a dense matrix
GAIN_ROUNDING = 1e-13  # elimination in logarithms leaves a few hundred roundings
ACCURACY = 1e-8  # of the best payoff, as a share of the payoffs that it is made of


def long_run_optimum(process: Process) -> Optimum:
    if process.size > MAX_STATES:
        raise UnsolvableError(
            f"a long-run best reply can be found to {MAX_STATES} states, got {process.size:,}. "
            "Give a continuation or rounds."
        )
    states = np.arange(process.size)
    leaving = process.successors != states[:, None, None]
    actions, tried = process.rewards.argmax(axis=1), set()
    while actions.tobytes() not in tried:
        tried.add(actions.tobytes())
        moves = process.moves(actions)
        classes, sizes = closed_classes(moves), process.sizes[states, actions]
        gain, bias = _evaluate(moves, classes, process.rewards[states, actions])
        # Each margin is set by the states that the policy can lead to from there.
        reach = np.isfinite(shortest_path(moves.tocsr(), unweighted=True))
        lasting, stakes, swing = (_most(x, reach) for x in (sizes * (classes >= 0), sizes, bias))
        exposed = leaving * (lasting[process.successors] + lasting[:, None, None])
        drift, slack = process.drift(gain), GAIN_ROUNDING * process.mean(exposed)
        harmless, raising = drift >= -slack, drift > slack
        advantages = process.rewards + process.drift(bias) - gain[:, None]
        advantages[~harmless] = -np.inf
        scale = process.sizes + process.ahead(stakes) + stakes[:, None]
        tie = TIE * scale + ROUNDING / 2 * (process.ahead(swing) + swing[:, None])
        residual = advantages[states, actions]
        sure = drift - slack if raising.any() else advantages - tie
        actions = np.where(sure.max(axis=1) > 0, sure.argmax(axis=1), actions)
    # No policy beats the gain by more than the greatest advantage, however inexact the bias is.
    error = np.maximum(np.maximum(tie, advantages), _most(residual, reach)[:, None])
    if raising.any() or not (error <= ACCURACY * scale).all():
        raise _too_slow()
    payoff = float(process.centre + gain[process.rival.start])
    return Optimum(payoff, (advantages >= -error)[None], harmless)


def _most(values: Floats, reach: Flags) -> Floats:
    """For each state, the greatest size of the values in the states that it reaches."""
    return np.asarray(np.where(reach, abs(values), 0).max(axis=1))


def closed_classes(moves: sparse.coo_array) -> Indices:
    """For each state the number of the closed class that holds it, or -1 if it is transient."""
    _, classes = connected_components(moves, connection="strong")
    left = classes[moves.row][classes[moves.row] != classes[moves.col]]
    return np.where(np.isin(classes, left), -1, classes).astype(np.intp)


def _evaluate(moves: sparse.coo_array, classes: Indices, rewards: Floats) -> tuple[Floats, Floats]:
    """The policy's gain and bias."""
    matrix = moves.toarray()
    # Exits are summed, since 1 - staying would lose a small noise.
    exits = matrix * (1 - np.eye(len(matrix)))
    flows = np.diag(exits.sum(axis=1)) - exits
    members = classes[:, None] == np.unique(classes[classes >= 0])  # [state, class]
    shares = np.zeros(members.shape)
    for number, inside in enumerate(members.T):
        shares[inside, number] = stationary(matrix[np.ix_(inside, inside)])
    fates = members + _solve(flows, exits @ members, classes < 0)
    fates /= fates.sum(axis=1, keepdims=True)
    gain = fates @ (rewards @ shares)
    unpinned = ~np.isin(np.arange(len(matrix)), shares.argmax(axis=0))
    bias = _solve(flows, rewards - gain, unpinned)
    return gain, bias - fates @ (bias @ shares)


def _solve(flows: Floats, sources: Floats, free: Flags) -> Floats:
    """The x that is 0 outside the free states, and has flows x = sources in them."""
    solution = np.zeros(sources.shape)
    try:
        if free.any():
            solution[free] = eliminated(flows[np.ix_(free, free)]).solve(sources[free])
    except RuntimeError:  # singular
        raise _too_slow() from None
    if not np.isfinite(solution).all():
        raise _too_slow()
    return solution


def _too_slow() -> UnsolvableError:
    return UnsolvableError(
        "this player's long run turns on events too rare to find the best reply in floating "
        "point. Give a continuation or rounds, or more noise."
    )
