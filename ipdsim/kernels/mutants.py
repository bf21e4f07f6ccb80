"""Random memory-one mutants, one at a time, each fixing with its exact chance.

A strategy is five chances of cooperating: after CC, CD, DC and DD, own move first, and in the first
round. A match is a chain on the four outcomes, and its shares are found with nothing subtracted.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from analytic.evolution.process import LEAST_FITNESS
from ipdsim.kernels.arithmetic import uniform
from ipdsim.kernels.compiler import exact, inlined, kernel

Row = tuple[float, float, float, float]
Matrix = tuple[Row, Row, Row, Row]
Strategy = tuple[float, float, float, float, float]

UNIFORM, ARCSINE = 0, -1  # in ``choices``, in place of a number of values
CORNERS = 16
# The long run is the limit of matches that start again with a small chance. That settles play which
# never forgets its opening, and its cube, the least that a tree gets from it, is still a float.
LONG_RUN_RESTART = 1e-90
LOG_NEGLIGIBLE = -60.0  # ten million such terms do not show beside 1


class World(NamedTuple):
    """``values[chance]`` has the ``choices[chance]`` values of a list, or the ends of a range."""

    generator: NDArray[np.int64]
    resident: Floats
    choices: NDArray[np.int64]
    values: Floats
    stage: Row  # R, S, T and P
    noise: float
    burn_in: int
    rounds: int  # 0 if the match ends at random or never
    restart: float
    size: int
    selection: float
    birth_death: bool
    totals: Floats  # by nearest pure strategy; then cooperation, payoff and the five chances


@inlined
def _drawn(world: World, chance: int) -> float:
    choices, low = world.choices[chance], float(world.values[chance, 0])
    if choices == 1:
        return low
    share = uniform(world.generator, 0, 1)
    if choices > 1:
        return float(world.values[chance, int(share * choices)])
    if choices == ARCSINE:
        share = math.sin(share * math.pi / 2) ** 2
    return float(low + share * (world.values[chance, 1] - low))


@inlined
def _outcomes(own: float, other: float, noise: float) -> Row:
    c, d = own * (1 - noise) + (1 - own) * noise, (1 - own) * (1 - noise) + own * noise
    C, D = other * (1 - noise) + (1 - other) * noise, (1 - other) * (1 - noise) + other * noise
    return c * C, c * D, d * C, d * D


@inlined
def _mixed(a: float, x: Row, b: float, y: Row) -> Row:
    return a * x[0] + b * y[0], a * x[1] + b * y[1], a * x[2] + b * y[2], a * x[3] + b * y[3]


@inlined
def _after(x: Row, m: Matrix) -> Row:
    return _mixed(1.0, _mixed(x[0], m[0], x[1], m[1]), 1.0, _mixed(x[2], m[2], x[3], m[3]))


@inlined
def _shares(x: Row) -> Row:
    scale = 1 / (x[0] + x[1] + x[2] + x[3])
    return x[0] * scale, x[1] * scale, x[2] * scale, x[3] * scale


@exact
def _advanced(start: Row, m: Matrix, rounds: int) -> tuple[Row, Row]:
    """The distribution after these rounds and its sum over them, by repeated squaring."""
    now, total, block = start, (0.0, 0.0, 0.0, 0.0), start
    while rounds:
        if rounds & 1:
            now, total = _after(now, m), _mixed(1.0, block, 1.0, _after(total, m))
        rounds >>= 1
        block = _mixed(1.0, block, 1.0, _after(block, m))
        first, second = _shares(_after(m[0], m)), _shares(_after(m[1], m))
        m = first, second, _shares(_after(m[2], m)), _shares(_after(m[3], m))
    return now, total


@inlined
def _trees(m: Matrix, root: int, a: int, b: int, c: int) -> float:
    """The 16 spanning trees that lead to ``root``. Its long-run share is in proportion to them."""
    x, y, z = m[a][root], m[b][root], m[c][root]
    ab, ac, ba, bc, ca, cb = m[a][b], m[a][c], m[b][a], m[b][c], m[c][a], m[c][b]
    return (
        x * y * (z + ca + cb)
        + z * (x * (ba + bc) + y * (ab + ac))
        + x * (ba * (ca + cb) + bc * ca)
        + y * (ab * (cb + ca) + ac * cb)
        + z * (ac * (bc + ba) + ab * bc)
    )


@inlined
def _frequencies(world: World, p: Strategy, q: Strategy) -> Row:
    noise = world.noise
    start = _outcomes(p[4], q[4], noise)
    m = (
        _outcomes(p[0], q[0], noise),
        _outcomes(p[1], q[2], noise),
        _outcomes(p[2], q[1], noise),
        _outcomes(p[3], q[3], noise),
    )
    if world.burn_in:
        start = _advanced(start, m, world.burn_in)[0]
    if world.rounds:
        return _shares(_advanced(start, m, world.rounds)[1])
    going, restart = 1 - world.restart, world.restart
    first, second = _mixed(going, m[0], restart, start), _mixed(going, m[1], restart, start)
    m = first, second, _mixed(going, m[2], restart, start), _mixed(going, m[3], restart, start)
    early = _trees(m, 0, 1, 2, 3), _trees(m, 1, 0, 2, 3)
    return _shares((early[0], early[1], _trees(m, 2, 0, 1, 3), _trees(m, 3, 0, 1, 2)))


@inlined
def _paid(stage: Row, x: Row) -> float:
    return stage[0] * x[0] + stage[1] * x[1] + stage[2] * x[2] + stage[3] * x[3]


@inlined
def _fixes(world: World, rr: float, rm: float, mr: float, mm: float) -> bool:
    """Draw against the sum of ``analytic.evolution.fixation``, stopping once it is too big."""
    draw, others, selection = uniform(world.generator, 0, 1), world.size - 1, world.selection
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
def _tally(world: World, resident: Strategy, own: Row, steps: int) -> None:
    corner = 0
    for chance in range(5):
        world.totals[CORNERS + 2 + chance] += steps * resident[chance]
        world.resident[chance] = resident[chance]
        if chance < 4:
            corner = 2 * corner + (resident[chance] > 0.5)
    world.totals[corner] += steps
    world.totals[CORNERS] += steps * (own[0] + own[1])
    world.totals[CORNERS + 1] += steps * _paid(world.stage, own)


@kernel
def mutate(world: World, mutants: int) -> None:
    """Let this many mutants try, and count the resident after each."""
    p, stage = world.resident, world.stage
    resident = p[0], p[1], p[2], p[3], p[4]
    own, tallied = _frequencies(world, resident, resident), 0
    for step in range(mutants):
        early = _drawn(world, 0), _drawn(world, 1)
        mutant = early[0], early[1], _drawn(world, 2), _drawn(world, 3), _drawn(world, 4)
        alone, x = _frequencies(world, mutant, mutant), _frequencies(world, resident, mutant)
        rm, mr = _paid(stage, x), _paid(stage, (x[0], x[2], x[1], x[3]))
        if _fixes(world, _paid(stage, own), rm, mr, _paid(stage, alone)):
            _tally(world, resident, own, step - tallied)
            resident, own, tallied = mutant, alone, step
    _tally(world, resident, own, mutants - tallied)
