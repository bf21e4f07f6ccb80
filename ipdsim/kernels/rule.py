"""A rule in lanes.

Its rows are its fault, its parameters, its state, and the payoffs [own, other's]. Against a
neighbourhood those are the earnings of one round, and a copy of them follows.

The fault is 0 until Python would raise an error. The quick steps only flag that, along with a few
rare cases that would take time to handle, and play is then repeated with the careful steps. Their
fault says which step failed, and the state and the copy stay as they were, so that Python can take
that one step and name the line.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.kernels.arithmetic import LOG2_E
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.elementary import EVERYWHERE, QUICK, beyond_quick, odds
from ipdsim.kernels.formulas import OTHER, OWN, Inputs, Listing, row
from ipdsim.kernels.lanes import FAULT, FEW, Family, Reals, Seat, Sitting, Words, actions_of
from ipdsim.players import Rule, steps
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    both,
    equal,
    is_finite,
    less,
    negation,
    node,
    select,
    some,
)
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.program import Program, trace

Stores = dict[int, Term]  # by row

PARAMETERS = FAULT + 1
CHOOSING = -1.0  # a fault in learning is 1 + the outcome
TINY = 2.0**-500  # smaller weights are scaled up, as their products with a draw would lose digits

# By the digests of their steps, so that a rule which has not changed finds its kernels again.
_FAMILIES: dict[tuple[str, str, int, int], Family] = {}


def family(rule: Rule, sitting: Sitting) -> Family:
    size = len(steps.first_state(rule, sitting.game, sitting.seat))
    shape = sitting.game.shape[sitting.seat], sitting.other_actions
    kinds = tuple(map(type, (rule, *rule.parameters.values())))
    traced = sitting.memo.setdefault((kinds, size, shape, sitting.width), [])
    for program, found in traced:
        if program.fits(rule):
            return found  # type: ignore[no-any-return]
    try:
        program = trace(rule, size, *shape)
    except InputError:
        _try_in_python(rule, sitting)
        raise
    traced.append((program, _family(program, list(rule.parameters), sitting)))
    return family(rule, sitting)


def _try_in_python(rule: Rule, sitting: Sitting) -> None:
    """An error that the other engine would meet at once is the more useful one."""
    state, payoffs = steps.first_state(rule, sitting.game, sitting.seat), sitting.payoffs
    steps.policy(rule, state, len(payoffs))
    errors = []
    for own, other in np.ndindex(payoffs.shape):
        try:
            steps.learned(rule, state, own, other, payoffs[:, other].tolist())
        except InputError as error:
            errors.append(error)
        else:
            return
    raise errors[0]


def start(rule: Rule, sitting: Sitting) -> tuple[Reals, Reals]:
    parameters = [value if is_number(value) else 0 for value in rule.parameters.values()]
    payoffs = np.tile(sitting.payoffs.ravel(), 2 if sitting.among_neighbours else 1)
    state = steps.first_state(rule, sitting.game, sitting.seat)
    return np.concatenate([[0.0], parameters, state, payoffs]), np.zeros(0)


def _family(program: Program, names: list[str], sitting: Sitting) -> Family:
    (actions, others), state = sitting.payoffs.shape, PARAMETERS + len(names)
    payoffs = state + len(program.state)
    inputs: Inputs = {
        ("action", "own"): OWN,
        ("action", "other"): OTHER,
        **{("parameter", name): row(PARAMETERS + place) for place, name in enumerate(names)},
        **{("state", place): row(state + place) for place in range(len(program.state))},
        **{("earnings", own): _payoff(payoffs + own * others, others) for own in range(actions)},
    }
    pairs = enumerate(zip(program.state, program.learned, strict=True), state)
    moves = {place: new for place, (old, new) in pairs if new is not old}
    if sitting.careful:
        copied = range(payoffs, payoffs + actions * sitting.among_neighbours)
        stores = _choose_carefully(program), _learn_carefully(program, moves, others, copied)
    else:
        stores = _choose_quickly(program), _flagged(moves, program.learning_fails, moves.values())
    expansions = EVERYWHERE if sitting.careful else QUICK
    choosing, learning = (Listing(step, inputs, expansions) for step in stores)
    leaning = None if sitting.careful else _lean(program, inputs)
    key = choosing.digest, learning.digest, payoffs, sitting.width
    if key not in _FAMILIES:
        found = _steps(choosing, learning, leaning, sitting.width)
        _FAMILIES[key] = found._replace(payoffs=payoffs, explain=partial(_explain, payoffs))
    return _FAMILIES[key]


def _steps(choosing: Listing, learning: Listing, leaning: Listing | None, width: int) -> Family:
    weigh, move = choosing.compile(width), learning.compile(width)

    def choose(reals: Reals, seat: Seat, lane: int) -> None:
        weigh(reals, seat.rows * width + lane, 0, 0)

    def learn(
        words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int
    ) -> None:
        for lane in range(lanes):  # apart from the exact draws, so that more lanes overlap
            own, other = actions_of(words, seat, lane)
            move(reals, seat.rows * width + lane, own, other)

    def named(step: Any, listing: Listing) -> Any:
        step.__name__ = step.__qualname__ = f"{step.__name__}_{listing.digest}"
        return inlined(step)

    if leaning is None:
        return Family(start, named(choose, choosing), update_store=named(learn, learning))
    lean = leaning.compile(width)

    def lead(reals: Reals, seat: Seat, lane: int) -> float:
        return lean(reals, seat.rows * width + lane, 0, 0)

    def update(reals: Reals, seat: Seat, lane: int, own: int, other: int) -> None:
        move(reals, seat.rows * width + lane, own, other)

    return Family(
        start, named(choose, choosing), named(update, learning), lead=named(lead, leaning)
    )


def _payoff(first: int, others: int) -> Term:
    if others > FEW:
        return row(OTHER + first)
    payoff: Term = row(first + others - 1)
    for other in reversed(range(others - 1)):
        payoff = select(equal(OTHER, other), row(first + other), payoff)
    return payoff


def _flagged(stores: Stores, fails: Term, finite: Iterable[Term]) -> Stores:
    """These stores, and a fault unless all those numbers are finite."""
    fault = row(FAULT)
    for number in finite:
        fault = node("fmuladd", number, 0.0, fault)  # NaN from then on, in one instruction
    doubt = some([fails, beyond_quick([fails, *stores.values()])])
    return stores | {FAULT: select(doubt, 1.0, fault)}


def _choose_quickly(program: Program) -> Stores:
    values = program.values
    if program.by_logit:
        finite = [values[1] - values[0]] if len(values) == 2 else values
        return _flagged(_as_weights(_softmax(values)), program.values_fail, finite)
    total = reduce(operator.add, values)
    fails = some([program.values_fail, *(less(value, 0.0) for value in values), less(total, TINY)])
    return _flagged(_as_weights(values), fails, [total])


def _lean(program: Program, inputs: Inputs) -> Listing | None:
    """The step that gives the lead, if the choice is a softmax of two actions."""
    logits, fails = program.values, program.values_fail
    if len(logits) != 2:
        return None
    if not program.by_logit:
        powers = [value for value in logits if isinstance(value, Node) and value.operation == "exp"]
        if len(powers) != 2:
            return None
        logits, fails = [power.terms[0] for power in powers], some([fails, beyond_quick(powers)])
    gap = node("subtract", logits[1], logits[0])
    lead = select(less(gap, 900.0), gap, 900.0) * LOG2_E  # which is no NaN
    return Listing(_flagged({}, some([fails, beyond_quick([gap])]), [gap]), inputs, QUICK, lead)


def _choose_carefully(program: Program) -> Stores:
    values = program.values
    if program.by_logit:  # one may be minus infinity, unless all are
        needed = [*(less(value, math.inf) for value in values), less(-math.inf, _top(values))]
        weights = _softmax(values)
    else:
        total = reduce(operator.add, values)
        needed = [less(0.0, total), less(total, math.inf)]
        needed += [less(0.0, value, or_equal=True) for value in values]
        weights = [value * select(less(total, TINY), 1 / TINY, 1.0) for value in values]
    fails = some([program.values_fail, *map(negation, needed)])
    return _as_weights(weights) | {FAULT: select(fails, CHOOSING, row(FAULT))}


def _learn_carefully(program: Program, moves: Stores, others: int, copied: range) -> Stores:
    fails = some([program.learning_fails, *(negation(is_finite(new)) for new in moves.values())])
    sound, outcome = equal(row(FAULT), 0.0), OWN * others + OTHER
    return {
        FAULT: select(both(sound, fails), outcome + 1.0, row(FAULT)),
        **{
            place: select(both(sound, negation(fails)), new, row(place))
            for place, new in moves.items()
        },
        **{
            copy: select(sound, row(place), row(copy))
            for copy, place in enumerate(copied, copied.stop)
        },
    }


def _as_weights(weights: Sequence[Term]) -> Stores:
    """A seat's weights lie just before its family's rows."""
    return dict(enumerate(weights, -len(weights)))


def _top(values: Sequence[Term]) -> Term:
    return reduce(lambda best, value: select(less(best, value), value, best), values)


def _softmax(logits: Sequence[Term]) -> Sequence[Term]:
    if len(logits) == 2:  # one exponential gives the odds
        return odds(logits[1] - logits[0])[::-1]
    top = _top(logits)
    return [above / below for above, below in (odds(logit - top) for logit in logits)]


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
