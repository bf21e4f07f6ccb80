"""Random mutants, one at a time, each fixing with the exact chance that its payoffs give it.

A strategy is the values of five parameters, of which some may be fixed. In names such as ``rm``,
the payoff is that of the first, a resident, against the second, a mutant.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from analytic.evolution.process import LEAST_FITNESS
from ipdsim.kernels.arithmetic import uniform
from ipdsim.kernels.compiler import inlined, kernel

Strategy = tuple[float, float, float, float, float]

PARAMETERS = 5
UNIFORM, ARCSINE, WHOLE = 0, -1, -2  # in ``choices``, in place of a number of values
LOG_NEGLIGIBLE = -60.0  # ten million such terms do not show beside 1


class World(NamedTuple):
    """``values[parameter]`` has the ``choices[parameter]`` values of a list, or a range's ends.

    Time is tallied by the ``parts[parameter]`` into which its first ``cuts[parameter]`` divide it.
    """

    generator: NDArray[np.int64]
    resident: Floats
    takeovers: NDArray[np.int64]  # one number
    choices: NDArray[np.int64]
    values: Floats
    parts: NDArray[np.int64]
    cuts: Floats
    size: int
    selection: float
    birth_death: bool
    totals: Floats  # by the parts of all parameters; then cooperation, payoff and the parameters


Mutate = Callable[[World, Any, int], None]


@inlined
def _drawn(world: World, parameter: int) -> float:
    choices, low = world.choices[parameter], float(world.values[parameter, 0])
    if choices == 1:
        return low
    share, span = uniform(world.generator, 0, 1), float(world.values[parameter, 1]) - low
    if choices > 1:
        return float(world.values[parameter, int(share * choices)])
    if choices == WHOLE:
        return low + int(share * (span + 1))
    if choices == ARCSINE:
        share = math.sin(share * math.pi / 2) ** 2
    return low + share * span


@inlined
def _fixes(world: World, draw: float, rr: float, rm: float, mr: float, mm: float) -> bool:
    """Hold the draw against the sum of ``analytic.evolution.fixation``, until that is too big."""
    others, selection = world.size - 1, world.selection
    falling, rising = (rm - rr) / others, (mm - mr) / others
    total, log_product = 1.0, 0.0
    for k in range(1, world.size):
        resident, mutant = rr + k * falling, mr + (k - 1) * rising
        if world.birth_death:
            losing = max(1 + selection * resident, LEAST_FITNESS)
            log_product += math.log(losing / max(1 + selection * mutant, LEAST_FITNESS))
        else:
            log_product += selection * (resident - mutant)
        if log_product > LOG_NEGLIGIBLE:
            total += math.exp(min(log_product, -LOG_NEGLIGIBLE))
            if draw * total >= 1:
                return False
    return True


@inlined
def _tally(world: World, resident: Strategy, payoff: float, cooperation: float, steps: int) -> None:
    place, means = 0, len(world.totals) - PARAMETERS
    for parameter in range(PARAMETERS):
        world.totals[means + parameter] += steps * resident[parameter]
        world.resident[parameter] = resident[parameter]
        place *= world.parts[parameter]
        for cut in range(world.parts[parameter] - 1):
            place += resident[parameter] > world.cuts[parameter, cut]
    world.totals[place] += steps
    world.totals[means - 2] += steps * cooperation
    world.totals[means - 1] += steps * payoff


def mutating(
    name: str,
    settle: Callable[[Any, Strategy], tuple[float, float]],
    meet: Callable[[Any, Strategy, Strategy], tuple[float, float, float]],
    alone: Callable[[Any, Strategy], float],
) -> Mutate:
    """The kernel that lets some mutants try, and counts the resident after each.

    ``settle`` gives a new resident's payoff and cooperation. ``meet`` gives rm, mr and a bound on
    mm from above, which turns most mutants away before ``alone`` is asked for mm itself.
    """

    def mutate(world: World, matches: Any, mutants: int) -> None:
        p, tallied = world.resident, 0
        resident = p[0], p[1], p[2], p[3], p[4]
        rr, cooperation = settle(matches, resident)
        for step in range(mutants):
            early = _drawn(world, 0), _drawn(world, 1)
            mutant = early[0], early[1], _drawn(world, 2), _drawn(world, 3), _drawn(world, 4)
            rm, mr, most = meet(matches, resident, mutant)
            draw = uniform(world.generator, 0, 1)
            if _fixes(world, draw, rr, rm, mr, most) and _fixes(
                world, draw, rr, rm, mr, alone(matches, mutant)
            ):
                _tally(world, resident, rr, cooperation, step - tallied)
                resident, tallied = mutant, step
                world.takeovers[0] += 1
                rr, cooperation = settle(matches, resident)
        _tally(world, resident, rr, cooperation, mutants - tallied)

    return kernel(mutate, name)
