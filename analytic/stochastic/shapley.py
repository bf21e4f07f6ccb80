"""Shapley's value iteration for zero-sum games.

The operator T gives each state the value of its stage game r + discount * P v. It contracts by the
discount, so |v - v*| <= |T v - v| / (1 - discount), and that holds however v was found. Two jumps
between sweeps save most of them:

- Newton's (Pollatschek and Avi-Itzhak) goes to the values of the sweep's two policies. It is very
  fast near v*, and can wander elsewhere.
- Hoffman and Karp's goes to what the row's policy guarantees against a best reply. From below v*
  it rises at least as fast as T does, so taking it every few sweeps ensures convergence.

A discount near 1 is approached through lower ones, whose policies start Newton's steps near v*.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.stochastic.evaluation import ROUNDING, best_reply, seat_values
from analytic.stochastic.matrix_games import bracket, optimal_strategies
from analytic.stochastic.model import Model, Policies

AIM = 1e-11  # for the error, relative to the size of the values
WORST = 1e-6  # that is accepted where rounding stops the iteration short of the aim
NEWTON_STEPS = 8  # in a row; enough to go from one digit to all
RUNG, LOWEST_RUNG = 4, 0.8
MAX_SWEEPS = 3000  # the hardest games tried took a few hundred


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
    best, sweeps = _sweep(model, np.zeros(model.states)), 1
    for discount in _ladder(model.discount):
        rung = replace(model, discount=discount)
        best, sweeps = _converge(rung, seat_values(rung, 0, best.policies), sweeps + 1)
        if not best.error <= WORST * best.scale and (
            discount == model.discount or sweeps >= MAX_SWEEPS
        ):
            raise UnsolvableError(
                f"at discount {discount:.15g} the values are known only to {best.error:.1e} "
                f"after {sweeps:,} sweeps. Lower the discount."
            )
    return Solved(np.array([best.values, -best.values]) + 0.0, best.policies, best.error, sweeps)


def _ladder(discount: float) -> list[float]:
    """Discounts up to this one, each with RUNG times the horizon of the one before."""
    ladder = [discount]
    while (lower := 1 - RUNG * (1 - ladder[0])) >= LOWEST_RUNG:
        ladder.insert(0, lower)
    return ladder


def _converge(model: Model, values: Floats, sweeps: int) -> tuple[_Sweep, int]:
    """The best sweep from these values on, and the count of sweeps carried forward."""
    best = safe = _sweep(model, values)
    floor = np.full(model.states, -np.inf)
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
    return best, sweeps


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
