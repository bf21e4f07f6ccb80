"""What a traced method holds besides numbers and constants."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ipdsim.players.tracing.graph import Node, Term, in_order, select

CHANGES = "changes something other than the state or a list of its own"
UNBOUND = object()  # a variable on a path that has not set it
NEVER = object()  # the result of a path that has raised


class UntraceableError(Exception):
    """Code that has no formula. The message goes on from the name of the method."""

    place: tuple[str, int] | None = None


class RaisedError(Exception):
    """Python would raise an error on the path that is being followed."""


class UnknownError(UntraceableError):
    """A number must be known, which it can be if only these parameters decide it."""

    def __init__(self, cause: str, *terms: Term) -> None:
        super().__init__(cause)
        inputs = [item.terms[0] for item in in_order(terms) if item.operation == "input"]
        self.parameters = {key for role, key in inputs if role == "parameter"}


@dataclass(eq=False)
class Items:
    """A list that was made under the condition ``made``.

    ``present[i]`` is the condition for item i to be in it, if it was not added under that one.
    """

    items: list[Any]
    made: Term
    present: dict[int, Term] = field(default_factory=dict)

    def whole(self) -> list[Any]:
        if self.present:
            raise UnknownError("needs a list whose length varies", *self.present.values())
        return self.items


class Pairs(dict[Any, Any]):
    """A dictionary that traced code has made. Its keys are constants, and it never changes."""


@dataclass(eq=False)
class Stream:
    """An iterator: ``at(i)`` gives whether it gets as far as item i, and that item."""

    at: Callable[[int], tuple[Term, Any]]
    reusable: bool = False  # as a range is
    used: bool = False


@dataclass(eq=False)
class Generator:
    """``run()`` gives each item with the condition on which it is yielded."""

    run: Callable[[], list[tuple[Term, Any]]]
    used: bool = False


@dataclass(eq=False)
class Either:
    """One of two values that are not both numbers."""

    condition: Node
    yes: Any
    no: Any


@dataclass(eq=False)
class Traced:
    """A function that takes the values of a trace as they are."""

    call: Callable[..., Any]


def merge(condition: Term, yes: Any, no: Any) -> Any:
    """``yes`` if the condition holds, else ``no``."""
    if yes is no or no is NEVER or condition is True:
        return yes
    if yes is NEVER or not isinstance(condition, Node):
        return no
    if {type(yes), type(no)} <= {Node, float, int, bool}:
        return select(condition, yes, no)
    if type(yes) is type(no) is tuple and len(yes) == len(no):
        return tuple(merge(condition, *pair) for pair in zip(yes, no, strict=True))
    return Either(condition, yes, no)
