"""Formulas over floats and truth values. Equal formulas are one object."""

import math
from collections.abc import Container, Iterable
from typing import Any, TypeAlias, Union, cast
from weakref import WeakValueDictionary

Term: TypeAlias = Union["Node", float]  # or an int or a bool
Bounds = tuple[float, float]

ANY_WHOLE = -math.inf, math.inf


class Node:
    """An operation on terms. Its operators are the processor's, which never raise.

    ``kind`` is the type that Python would give it: bool, int, float, or object if that depends on
    the branch taken. ``bounds`` hold whenever it is no float. Whole numbers are kept in floats.
    """

    __slots__ = ("__weakref__", "bounds", "kind", "operation", "terms")

    def __init__(self, operation: str, terms: tuple[Any, ...], kind: type, bounds: Bounds) -> None:
        self.operation, self.terms, self.kind, self.bounds = operation, terms, kind, bounds

    def __bool__(self) -> bool:
        raise TypeError("a formula has no truth value")

    def __add__(self, other: Term) -> "Node":
        return node("add", self, other)

    def __sub__(self, other: Term) -> "Node":
        return node("subtract", self, other)

    def __rsub__(self, other: Term) -> "Node":
        return node("subtract", other, self)

    def __mul__(self, other: Term) -> "Node":
        return node("multiply", self, other)

    def __truediv__(self, other: Term) -> "Node":
        return node("divide", self, other)

    def __abs__(self) -> "Node":
        return node("fabs", self)

    __radd__, __rmul__ = __add__, __mul__


_NODES: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def node(operation: str, *terms: Any, kind: type = float, bounds: Bounds = ANY_WHOLE) -> Node:
    bounds = (0, 1) if kind is bool else bounds
    key = operation, kind, bounds, *(id(t) if isinstance(t, Node) else repr(t) for t in terms)
    return _NODES.setdefault(key, Node(operation, terms, kind, bounds))


def kind_of(term: Term) -> type:
    return term.kind if isinstance(term, Node) else type(term)


def is_whole(term: Term) -> bool:
    return kind_of(term) in (int, bool)


def bounds_of(term: Term) -> Bounds:
    return term.bounds if isinstance(term, Node) else (term, term)


def _is(term: Term, operation: str) -> bool:
    return isinstance(term, Node) and term.operation == operation


def negation(condition: Term) -> Term:
    if not isinstance(condition, Node):
        return not condition
    return condition.terms[0] if _is(condition, "not") else node("not", condition, kind=bool)


def both(first: Term, second: Term) -> Term:
    if not isinstance(first, Node):
        return second if first else False
    if not isinstance(second, Node):
        return first if second else False
    if first is negation(second):
        return False
    return first if first is second else node("and", first, second, kind=bool)


def some(conditions: Iterable[Term]) -> Term:
    """Whether any of them holds."""
    found: Term = False
    for condition in conditions:
        found = _either(found, condition)
    return found


def _either(first: Any, second: Any) -> Term:
    if _is(first, "and") and _is(second, "and") and first.terms[0] is second.terms[0]:
        return both(first.terms[0], _either(first.terms[1], second.terms[1]))
    return negation(both(negation(first), negation(second)))


def select(condition: Term, yes: Term, no: Term) -> Term:
    if not isinstance(condition, Node):
        return yes if condition else no
    if _is(condition, "not"):
        return select(condition.terms[0], no, yes)
    yes, no = cast(Term, given(condition, yes)), cast(Term, given(negation(condition), no))
    if yes is no or (not isinstance(yes, Node) and repr(yes) == repr(no)):
        return yes
    kinds = {kind_of(yes), kind_of(no)}
    kind = next(iter(kinds)) if len(kinds) == 1 else int if kinds == {int, bool} else object
    ends = [end for term in (yes, no) if kind_of(term) is not float for end in bounds_of(term)]
    bounds = (min(ends), max(ends)) if ends else ANY_WHOLE
    return node("select", condition, yes, no, kind=kind, bounds=bounds)


def given(condition: Term, term: Any) -> Any:
    """A term, without a selection that the condition has already made."""
    if _is(term, "select") and term.terms[0] is condition:
        return term.terms[1]
    if _is(term, "select") and term.terms[0] is negation(condition):
        return term.terms[2]
    return term


def less(first: Term, second: Term, or_equal: bool = False) -> Term:
    """False if either is NaN."""
    if not (isinstance(first, Node) or isinstance(second, Node)):
        return first <= second if or_equal else first < second
    if is_whole(first) and is_whole(second):
        (a, b), (c, d) = bounds_of(first), bounds_of(second)
        if less(b, c, or_equal) is True or less(a, d, or_equal) is False:
            return less(b, c, or_equal)
    return node("<=" if or_equal else "<", first, second, kind=bool)


def equal(first: Term, second: Term) -> Term:
    if not isinstance(first, Node):
        return equal(second, first) if isinstance(second, Node) else first == second
    if is_whole(first) and not isinstance(second, Node):
        low, high = first.bounds
        if not low <= second <= high:
            return False
        if first.kind is bool and second in (0, 1):
            return first if second else negation(first)
        if low + 1 == second == high:
            return negation(equal(first, low))
        if _is(first, "add") and is_whole(second):  # as in state[2 + own]
            for unknown, known in (first.terms, first.terms[::-1]):
                if not isinstance(known, Node):
                    return equal(unknown, second - known)
    return node("==", first, second, kind=bool)


def size(term: Term) -> Term:
    return abs(term) if isinstance(term, Node) else math.fabs(term)


def is_finite(term: Term) -> Term:
    return is_whole(term) or less(size(term), math.inf)


def is_nan(term: Term) -> Term:
    return False if is_whole(term) else negation(equal(term, term))


def in_order(terms: Iterable[Term], had: Container[Node] = ()) -> list[Node]:
    """All the nodes that these terms need beyond those ``had``, each after those that it needs."""
    done: dict[Node, None] = {}
    pending = [term for term in terms if isinstance(term, Node)][::-1]
    while pending:
        parts = (term for term in pending[-1].terms if isinstance(term, Node))
        needed = [term for term in parts if term not in done and term not in had]
        if needed:
            pending += needed[::-1]
        else:
            done[pending.pop()] = None
    return list(done)
