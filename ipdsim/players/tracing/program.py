"""The formulas of a rule in one seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ipdsim.core.options import Count, Real
from ipdsim.players import steps
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    equal,
    in_order,
    negation,
    node,
)
from ipdsim.players.tracing.interpreter import Interpreter
from ipdsim.players.tracing.numbers import as_float, is_number
from ipdsim.players.tracing.values import (
    Items,
    RaisedError,
    UnknownError,
    UntraceableError,
)

if TYPE_CHECKING:
    from ipdsim.players.rule import Rule


@dataclass(frozen=True, eq=False)
class Program:
    """Formulas whose inputs are named (role, key).

    The roles are ``parameter`` (by name), ``state`` and ``earnings`` (by place), and ``action``
    (``own`` or ``other``). ``values`` has each action's weight or logit, and ``learned`` the state
    after a round. Each counts only where the condition after it is false, which is where the
    method returns: whether its numbers are finite is for the reader to check. The formulas hold for
    every rule of the class whose parameters are the ``fixed`` ones, and otherwise not None.
    """

    fixed: dict[str, Any]
    by_logit: bool
    state: list[Node]
    values: list[Term]
    values_fail: Term
    learned: list[Term]
    learning_fails: Term

    def fits(self, rule: "Rule") -> bool:
        return all(
            self.fixed[name] == value if name in self.fixed else value is not None
            for name, value in rule.parameters.items()
        )

    @property
    def reads_other(self) -> bool:
        inputs = in_order([*self.learned, self.learning_fails])
        return any(item.terms == (("action", "other"),) for item in inputs)


def trace(rule: "Rule", size: int, actions: int, other_actions: int) -> Program:
    """The program for a state of this size. Code that has none raises an ``InputError``."""
    fixed = {name: value for name, value in rule.parameters.items() if not is_number(value)}
    state = [node("input", ("state", place)) for place in range(size)]
    by_logit = hasattr(rule, "logit")
    while True:
        parameters = {n: fixed[n] if n in fixed else _parameter(rule, n) for n in rule.parameters}
        try:
            method: Any = rule.logit if by_logit else rule.weight
            values = _values(Interpreter(rule, parameters), method, state, actions)
            method = rule.learn
            learned = _learned(Interpreter(rule, parameters), method, state, actions, other_actions)
            return Program(fixed, by_logit, state, *values, *learned)
        except UntraceableError as error:
            if not (isinstance(error, UnknownError) and error.parameters):
                cause = f"{error}, so it cannot be compiled. {steps.WAY_OUT}"
                raise steps.fault(method, cause, error.place) from None
            fixed |= {name: rule.parameters[name] for name in error.parameters}


def _parameter(rule: "Rule", name: str) -> Node:
    option, kind = rule.options[name], type(getattr(rule, name))
    assert isinstance(option, Real | Count)
    return node("input", ("parameter", name), kind=kind, bounds=(option.low, option.high))


def _values(
    tracer: Interpreter, method: Any, state: list[Node], actions: int
) -> tuple[list[Term], Term]:
    seen, values = Items(list(state), True), list[Term]([0.0] * actions)
    with tracer.under(True):
        values = [_number(tracer, tracer.call(method, seen, action)) for action in range(actions)]
        for before, after in zip(state, _kept(tracer, seen, state), strict=True):
            tracer.fail(after is not before and negation(equal(before, after)))
    return values, tracer.fails


def _learned(
    tracer: Interpreter, method: Any, state: list[Node], actions: int, other_actions: int
) -> tuple[list[Term], Term]:
    own, other = (
        node("input", ("action", key), kind=int, bounds=(0, count - 1))
        for key, count in (("own", actions), ("other", other_actions))
    )
    earnings = Items([node("input", ("earnings", action)) for action in range(actions)], True)
    seen, after = Items(list(state), True), list[Term](state)
    with tracer.under(True):
        returned = tracer.call(method, seen, own, other, earnings)
        tracer.fail(tracer.each(lambda value: value is not None, returned))
        after = _kept(tracer, seen, state)
    return after, tracer.fails


def _kept(tracer: Interpreter, seen: Items, state: Sequence[Node]) -> list[Term]:
    if len(seen.whole()) != len(state):
        raise RaisedError
    return [_number(tracer, value) for value in seen.items]


def _number(tracer: Interpreter, value: Any) -> Any:
    def checked(one: Any) -> Term:
        if not is_number(one):
            raise RaisedError
        return as_float(one)

    return tracer.each(checked, value)
