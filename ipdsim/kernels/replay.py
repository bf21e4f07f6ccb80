"""A rule that is shown recorded play, and says how likely each choice was.

A lane is one set of parameters, and all lanes see the same choices. Its rows are its fault, the
likelihood so far as a mantissa and an exponent (which spares a logarithm a choice), the tremble,
the least chance that a choice is given, the parameters, the state, this round's earnings, and each
action's chance.
"""

import math
from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from ipdsim.kernels.alignment import aligned_zeros
from ipdsim.kernels.compiler import kernel
from ipdsim.kernels.formulas import OTHER, OWN, Inputs, Listing, row
from ipdsim.players.tracing.graph import Term, equal, is_finite, less, negation, node, select, some
from ipdsim.players.tracing.program import Program

WIDTH = 8  # a central difference in three parameters, and its centre
FAULT, MANTISSA, EXPONENT, TREMBLE, FLOOR, PARAMETERS = range(6)

_KERNELS: dict[tuple[Any, ...], Callable[..., None]] = {}


class Rows(NamedTuple):
    """Where the state, the earnings and the chances begin, and where they end."""

    state: int
    earnings: int
    chances: int
    end: int

    @classmethod
    def of(cls, parameters: int, size: int, actions: int) -> "Rows":
        state = PARAMETERS + parameters
        return cls(state, state + size, state + size + actions, state + size + 2 * actions)


def empty_lanes(rows: Rows) -> Any:
    """Zeros [row, lane]. Each row is one cache line, so that a load finds the store before it."""
    return aligned_zeros(rows.end * WIDTH, float).reshape(-1, WIDTH)


def replayer(program: Program, names: list[str], rows: Rows) -> Callable[..., None]:
    """``replay(reals, starts, start, ends, earnings, own, other, logs)``.

    ``reals`` is [row, lane], flattened. History h begins in the state ``starts[start[h]]``, has the
    choices from ``ends[h]`` to ``ends[h + 1]``, and leaves its log-likelihood in ``logs[h, lane]``.
    """
    chances, fails = _chances(program)
    chance = chances[-1]
    for action in reversed(range(len(chances) - 1)):
        chance = select(equal(OWN, action), chances[action], chance)
    product = row(MANTISSA) * select(less(row(FLOOR), chance), chance, row(FLOOR))
    stores = _learning(program, rows, some([fails, program.learning_fails]))
    power = node("exponent", product)
    stores[MANTISSA], stores[EXPONENT] = node("ldexp", product, 0.0 - power), row(EXPONENT) + power
    listing = Listing(stores, _inputs(names, rows))
    if (key := ("replay", listing.digest, rows)) in _KERNELS:
        return _KERNELS[key]
    logged = node("log", row(MANTISSA)) + row(EXPONENT) * math.log(2)
    step, finish = listing.compile(WIDTH), Listing({MANTISSA: logged}, {}).compile(WIDTH)
    state, paid, actions = rows.state * WIDTH, rows.earnings * WIDTH, len(chances)

    def replay(
        reals: Any,
        starts: Any,
        start: Any,
        ends: Any,
        earnings: Any,
        own: Any,
        other: Any,
        logs: Any,
    ) -> None:
        # Not a constant, or the loops over it would be unrolled instead of vectorised.
        lanes = min(logs.shape[1], WIDTH)
        for history in range(len(start)):
            for lane in range(lanes):
                reals[MANTISSA * WIDTH + lane], reals[EXPONENT * WIDTH + lane] = 1.0, 0.0
            begun = starts[start[history]]
            for first in range(0, paid - state, WIDTH):
                for lane in range(lanes):
                    reals[state + first + lane] = begun[first + lane]
            for choice in range(ends[history], ends[history + 1]):
                for action in range(actions):
                    earned = earnings[choice, action]
                    for lane in range(lanes):
                        reals[paid + action * WIDTH + lane] = earned
                mine, theirs = own[choice], other[choice]
                for lane in range(lanes):
                    step(reals, lane, mine, theirs)
            for lane in range(lanes):
                finish(reals, lane, 0, 0)
            for lane in range(lanes):
                logs[history, lane] = reals[MANTISSA * WIDTH + lane]

    return _KERNELS.setdefault(key, kernel(replay, key))


def stepper(program: Program, names: list[str], rows: Rows) -> Callable[..., None]:
    """``advance(reals, own, other, learns)``, where ``reals`` is [agent, row], flattened.

    Every agent either learns from its round, or writes down its chances.
    """
    chances, fails = _chances(program)
    inputs = _inputs(names, rows)
    stores = {FAULT: select(fails, 1.0, row(FAULT)), **dict(enumerate(chances, rows.chances))}
    choosing = Listing(stores, inputs)
    learning = Listing(_learning(program, rows, program.learning_fails), inputs)
    if (key := ("advance", choosing.digest, learning.digest, rows)) in _KERNELS:
        return _KERNELS[key]
    choose, learn, length = choosing.compile(1), learning.compile(1), rows.end

    def advance(reals: Any, own: Any, other: Any, learns: bool) -> None:
        for agent in range(len(own)):
            if learns:
                learn(reals, agent * length, own[agent], other[agent])
            else:
                choose(reals, agent * length, 0, 0)

    return _KERNELS.setdefault(key, kernel(advance, key))


def _inputs(names: list[str], rows: Rows) -> Inputs:
    return {
        ("action", "own"): OWN,
        ("action", "other"): OTHER,
        **{("parameter", name): row(at) for at, name in enumerate(names, PARAMETERS)},
        **{("state", at - rows.state): row(at) for at in range(rows.state, rows.earnings)},
        **{("earnings", at - rows.earnings): row(at) for at in range(rows.earnings, rows.chances)},
    }


def _learning(program: Program, rows: Rows, fails: Term) -> dict[int, Term]:
    pairs = enumerate(zip(program.state, program.learned, strict=True), rows.state)
    moved = {place: new for place, (old, new) in pairs if new is not old}
    fails = some([fails, *(negation(is_finite(new)) for new in moved.values())])
    return {FAULT: select(fails, 1.0, row(FAULT)), **moved}


def _chances(program: Program) -> tuple[list[Term], Term]:
    """Each action's chance after the tremble, exact even where it is tiny, and when they fail."""
    values: list[Any] = program.values
    if not program.by_logit:
        weights, sound = values, [less(0.0, value, or_equal=True) for value in values]
    else:
        sound = [less(value, math.inf) for value in values]
        if len(values) == 2:  # one exponential gives the odds
            gap = node("subtract", values[1], values[0])
            lesser, second = node("exp", 0.0 - abs(gap)), less(0.0, gap)
            weights = [select(second, lesser, 1.0), select(second, 1.0, lesser)]
        else:
            top = reduce(lambda best, value: select(less(best, value), value, best), values)
            weights = [node("exp", node("subtract", value, top)) for value in values]
    total = reduce(add, weights)
    sound += [less(0.0, total), less(total, math.inf)]
    stray = row(TREMBLE) * (1 / (len(values) - 1))
    kept = (1.0 - row(TREMBLE) - stray) / total
    fails = some([program.values_fail, *map(negation, sound)])
    return [kept * weight + stray for weight in weights], fails
