"""A rule in lanes.

Its rows are its fault, its parameters, its state, and the payoffs [own, other's]. Against a
neighbourhood those are the earnings of one round, and a copy of them follows.

The fault is 0 until Python would raise an error. It then says in which step, and the state and the
copy stay as they were, so that Python can take that one step and name the line.
"""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.elementary import odds
from ipdsim.kernels.formulas import OTHER, OWN, Inputs, Listing, row
from ipdsim.kernels.lanes import FAULT, FEW, Family, Reals, Seat, Sitting
from ipdsim.players import Rule, steps
from ipdsim.players.tracing.graph import (
    Term,
    both,
    equal,
    is_nan,
    less,
    negation,
    node,
    select,
    some,
)
from ipdsim.players.tracing.program import Program, trace

PARAMETERS = FAULT + 1
CHOOSING = -1.0  # a fault in learning is 1 + the outcome
TINY = 2.0**-500  # smaller weights are scaled up, as their products with a draw would lose digits

# By the digests of their steps, so that a rule which has not changed finds its kernels again.
_FAMILIES: dict[tuple[str, str, int, int], Family] = {}


def family(rule: Rule, sitting: Sitting) -> Family:
    size = len(steps.first_state(rule, sitting.game, sitting.seat))
    shape = sitting.game.shape[sitting.seat], sitting.other_actions
    traced = sitting.memo.setdefault((type(rule), size, shape, sitting.width), [])
    for program, found in traced:
        if program.fits(rule):
            return found  # type: ignore[no-any-return]
    try:
        program = trace(rule, size, *shape)
    except InputError:
        _try_in_python(rule, sitting)
        raise
    traced.append((program, _family(program, list(rule.parameters), *shape, sitting.width)))
    return family(rule, sitting)


def _try_in_python(rule: Rule, sitting: Sitting) -> None:
    """An error that the other engine would meet at once is the more useful one."""
    game, seat = sitting.game, sitting.seat
    steps.policy(rule, steps.first_state(rule, game, seat), game.shape[seat])


def start(rule: Rule, sitting: Sitting) -> tuple[Reals, Reals]:
    parameters = [value or 0 for value in rule.parameters.values()]
    payoffs = np.tile(sitting.payoffs.ravel(), 2 if sitting.among_neighbours else 1)
    state = steps.first_state(rule, sitting.game, sitting.seat)
    return np.concatenate([[0.0], parameters, state, payoffs]), np.zeros(0)


def _family(program: Program, names: list[str], actions: int, others: int, width: int) -> Family:
    state = PARAMETERS + len(names)
    payoffs = state + len(program.state)
    inputs: Inputs = {
        ("action", "own"): OWN,
        ("action", "other"): OTHER,
        **{("parameter", name): row(PARAMETERS + place) for place, name in enumerate(names)},
        **{("state", place): row(state + place) for place in range(len(program.state))},
        **{("earnings", own): _payoff(payoffs + own * others, others) for own in range(actions)},
    }
    weights, fails = (_softmax if program.by_logit else _proportions)(program)
    stores = {FAULT: select(fails, CHOOSING, row(FAULT)), **dict(enumerate(weights, -actions))}
    choosing = Listing(stores, inputs)

    sound = equal(row(FAULT), 0.0)
    moves = both(sound, negation(program.learning_fails))
    outcome = node("fmuladd", OWN, others, OTHER) + 1.0
    stores = {FAULT: select(both(sound, program.learning_fails), outcome, row(FAULT))}
    for place, (old, new) in enumerate(zip(program.state, program.learned, strict=True)):
        if new is not old:
            stores[state + place] = select(moves, new, old)
    for place in range(payoffs, payoffs + actions) if others == 1 else ():
        stores[place + actions] = select(sound, row(place), row(place + actions))
    learning = Listing(stores, inputs)

    key = choosing.digest, learning.digest, payoffs, width
    if key not in _FAMILIES:
        explain = partial(_explain, payoffs)
        _FAMILIES[key] = Family(
            start, *_steps(choosing, learning, width), payoffs=payoffs, explain=explain
        )
    return _FAMILIES[key]


def _steps(choosing: Listing, learning: Listing, width: int) -> tuple[Any, Any]:
    weigh, learn = choosing.compile(width), learning.compile(width)

    def choose(reals: Reals, seat: Seat, lane: int) -> None:
        weigh(reals, seat.rows * width + lane, 0, 0)

    def update(reals: Reals, seat: Seat, lane: int, own: int, other: int) -> None:
        learn(reals, seat.rows * width + lane, own, other)

    for step, listing in ((choose, choosing), (update, learning)):
        step.__name__ = step.__qualname__ = f"{step.__name__}_{listing.digest}"
    return inlined(choose), inlined(update)


def _payoff(first: int, others: int) -> Term:
    if others > FEW:
        return row(OTHER + first)
    payoff: Term = row(first + others - 1)
    for other in reversed(range(others - 1)):
        payoff = select(equal(OTHER, other), row(first + other), payoff)
    return payoff


def _proportions(program: Program) -> tuple[list[Term], Term]:
    """The weights, which are harmless even where they fail, and when they do."""
    total = reduce(lambda first, second: first + second, program.values)
    needed = [less(0.0, total), less(total, math.inf)]
    needed += [less(0.0, value, or_equal=True) for value in program.values]
    fails = some([program.values_fail, *map(negation, needed)])
    scale = select(less(total, TINY), 1 / TINY, 1.0)
    return [select(fails, 1.0, value * scale) for value in program.values], fails


def _softmax(program: Program) -> tuple[list[Term], Term]:
    """A logit may be minus infinity, unless all are."""
    logits = program.values
    fails = some([program.values_fail, *(negation(less(logit, math.inf)) for logit in logits)])
    if len(logits) == 2:  # one exponential gives the odds
        gap = logits[1] - logits[0]
        return [*odds(gap)[::-1]], some([fails, is_nan(gap)])
    top = reduce(lambda best, logit: select(less(best, logit), logit, best), logits)
    fractions = (odds(logit - top) for logit in logits)
    return [above / below for above, below in fractions], some([fails, equal(top, -math.inf)])


def _explain(payoffs: int, rule: Rule, seat: Seat, rows: Reals) -> InputError:
    """The error that Python gives for the step at which a lane stopped."""
    state = rows[PARAMETERS + len(rule.parameters) : payoffs].tolist()
    method: Any = rule.logit if hasattr(rule, "logit") else rule.weight
    try:
        if rows[FAULT] == CHOOSING:
            steps.policy(rule, state, seat.actions)
        else:
            method = rule.learn
            own, other = divmod(int(rows[FAULT]) - 1, seat.other_actions)
            table = rows[payoffs + seat.actions * (seat.other_actions == 1) :]
            earnings = table[other :: seat.other_actions][: seat.actions].tolist()
            steps.learned(rule, state, own, other, earnings)
    except InputError as error:
        return error
    cause = "met a number that compiled code cannot follow, such as an int beyond 2**53"
    return steps.fault(method, f"{cause}, in state {steps.shown(state)}. {steps.WAY_OUT}")
