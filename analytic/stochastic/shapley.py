"""Shapley's value iteration for zero-sum games.

The operator T gives each state the value of its stage game r + discount * P v. It contracts by the
discount, so |v - v*| <= |T v - v| / (1 - discount), and that holds however v was found. Two jumps
between sweeps save most of them:

- Newton's (Pollatschek and Avi-Itzhak) goes to the values of the sweep's two policies. It is very
  fast near v*, and can wander elsewhere.
- Hoffman and Karp's goes to what the row's policy guarantees against a best reply. From below v*
  it rises at least as fast as T does, so taking it every few sweeps ensures convergence.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.errors import UnsolvableError
from analytic.stochastic.evaluation import ROUNDING, best_reply, seat_values
from analytic.stochastic.matrix_games import bracket, optimal_strategies
from analytic.stochastic.model import Model, Policies

AIM = 1e-11  # for the error, relative to the size of the values
WORST = 1e-6  # that is accepted where rounding stops the iteration short of the aim
NEWTON_STEPS = 8  # in a row; enough to go from one digit to all
MAX_SWEEPS = 20_000


class Solved(NamedTuple):
    """An equilibrium. Neither player can gain more than twice ``error`` in any state."""

    values: Floats
    policies: Policies
    error: float
    sweeps: int


class _Sweep(NamedTuple):
    values: Floats
    policies: Policies
    error: float
    scale: float


def shapley_iteration(model: Model) -> Solved:
    """Solve the game in which the column pays the row's rewards.

    ``error`` bounds the distance of every value, and of what each policy guarantees, from the true
    value.
    """
    model = replace(model, rewards=np.array([model.rewards[0], -model.rewards[0]]))
    best = safe = _sweep(model, np.zeros(model.states))
    floor, sweeps = np.full(model.states, -np.inf), 1
    while best.error > AIM * best.scale and sweeps < MAX_SWEEPS:
        trials = _newton(model, safe)
        sweeps += len(trials)
        best = min(best, *trials, key=lambda sweep: sweep.error)
        if best.error <= AIM * best.scale:
            break
        raised = np.max([floor, _guarantee(model, safe), _guarantee(model, trials[-1])], axis=0)
        if (raised - floor).max() <= ROUNDING * best.scale:
            break
        floor, safe, sweeps = raised, _sweep(model, raised), sweeps + 1
        best = min(best, safe, key=lambda sweep: sweep.error)
    if not best.error <= WORST * best.scale:
        raise UnsolvableError(
            f"at discount {model.discount:.15g} the values are known only to {best.error:.1e} "
            f"after {sweeps:,} sweeps. Lower the discount."
        )
    return Solved(np.array([best.values, -best.values]) + 0.0, best.policies, best.error, sweeps)


def _sweep(model: Model, values: Floats) -> _Sweep:
    tables = model.stage_games(0, values)
    policies = optimal_strategies(tables, model.legal)
    low, high = bracket(tables, model.legal, policies)
    scale = model.scale(0, policies, values)
    residual = max((values - low).max(), (high - values).max(), 0) + ROUNDING * scale
    return _Sweep(values, policies, float(residual) / (1 - model.discount), scale)


def _newton(model: Model, sweep: _Sweep) -> list[_Sweep]:
    trials: list[_Sweep] = []
    while len(trials) < NEWTON_STEPS and not (trials and sweep.error <= AIM * sweep.scale):
        sweep = _sweep(model, seat_values(model, 0, sweep.policies, sweep.values))
        trials.append(sweep)
    return trials


def _guarantee(model: Model, sweep: _Sweep) -> Floats:
    return -best_reply(model, 1, sweep.policies[0], -sweep.values)[0]
