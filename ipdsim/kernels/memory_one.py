"""The exact payoffs of memory-one mutants.

A strategy is five chances of cooperating: after CC, CD, DC and DD, own move first, and in the first
round. A match is a chain on the four outcomes, and its shares are found with nothing subtracted.
"""

from typing import NamedTuple

from ipdsim.kernels.compiler import exact, inlined
from ipdsim.kernels.mutants import Strategy, mutating

Row = tuple[float, float, float, float]
Matrix = tuple[Row, Row, Row, Row]

# The long run is the limit of matches that start again with a small chance. That settles play which
# never forgets its opening, and its cube, the least that a tree gets from it, is still a float.
LONG_RUN_RESTART = 1e-90


class Matches(NamedTuple):
    stage: Row  # R, S, T and P
    noise: float
    burn_in: int
    rounds: int  # 0 if the match ends at random or never
    restart: float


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
def _frequencies(matches: Matches, p: Strategy, q: Strategy) -> Row:
    noise = matches.noise
    start = _outcomes(p[4], q[4], noise)
    m = (
        _outcomes(p[0], q[0], noise),
        _outcomes(p[1], q[2], noise),
        _outcomes(p[2], q[1], noise),
        _outcomes(p[3], q[3], noise),
    )
    if matches.burn_in:
        start = _advanced(start, m, matches.burn_in)[0]
    if matches.rounds:
        return _shares(_advanced(start, m, matches.rounds)[1])
    going, restart = 1 - matches.restart, matches.restart
    first, second = _mixed(going, m[0], restart, start), _mixed(going, m[1], restart, start)
    m = first, second, _mixed(going, m[2], restart, start), _mixed(going, m[3], restart, start)
    early = _trees(m, 0, 1, 2, 3), _trees(m, 1, 0, 2, 3)
    return _shares((early[0], early[1], _trees(m, 2, 0, 1, 3), _trees(m, 3, 0, 1, 2)))


@inlined
def _paid(stage: Row, x: Row) -> float:
    return stage[0] * x[0] + stage[1] * x[1] + stage[2] * x[2] + stage[3] * x[3]


@inlined
def _settle(matches: Matches, resident: Strategy) -> tuple[float, float]:
    x = _frequencies(matches, resident, resident)
    return _paid(matches.stage, x), x[0] + x[1]


@inlined
def _alone(matches: Matches, mutant: Strategy) -> float:
    return _paid(matches.stage, _frequencies(matches, mutant, mutant))


@inlined
def _meet(matches: Matches, resident: Strategy, mutant: Strategy) -> tuple[float, float, float]:
    x, stage = _frequencies(matches, resident, mutant), matches.stage
    return _paid(stage, x), _paid(stage, (x[0], x[2], x[1], x[3])), _alone(matches, mutant)


mutate = mutating("memory-one", _settle, _meet, _alone)
