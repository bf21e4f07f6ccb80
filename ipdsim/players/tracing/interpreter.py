"""Follows every path through a Python function, and joins the paths where they meet again.

It reads the bytecode, as a rule from a notebook or on a worker has no source text.
"""

import inspect
import operator
import sys
from functools import cached_property, partial, reduce
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ipdsim.players.tracing import equivalents
from ipdsim.players.tracing.blocks import Block, blocks_of, line_of
from ipdsim.players.tracing.graph import Node, Term, both, some
from ipdsim.players.tracing.instructions import END, Exit, Frame, Instructions, free_slots
from ipdsim.players.tracing.paths import is_known, known, plain
from ipdsim.players.tracing.values import (
    CHANGES,
    UNBOUND,
    Generator,
    Items,
    Pairs,
    RaisedError,
    Traced,
    UnknownError,
    UntraceableError,
    merge,
)

MAX_STEPS = 2_000_000  # some seconds of tracing
MAX_TURNS = 2000
MAX_DEPTH = 30  # calls within calls
LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy"} - {"__main__"}
_READERS = "index", "count", "copy", "__getitem__"  # of a constant list, which they leave alone


class Path(NamedTuple):
    """Each fork has a bit. A path came through all those ``within``, and may have ``met`` more."""

    condition: Term
    variables: dict[Any, Any]
    stack: tuple[Any, ...]
    within: int = 0
    met: int = 0


class Interpreter(Instructions):
    """Runs functions on formulas. ``parameters`` stand in for those attributes of ``owner``."""

    def __init__(self, owner: object, parameters: dict[str, Any]) -> None:
        super().__init__()
        self.owner, self.parameters = owner, parameters
        self._steps, self._depth = 0, 0

    def _call(self, keywords: dict[str, Any], function: Any, *arguments: Any) -> Any:
        if isinstance(function, MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        if function is super:
            return known(super, *arguments)
        if function in equivalents.FUNCTIONS:
            return self._equivalent(keywords, function, *arguments)
        if not isinstance(function, FunctionType | type):  # a cache or a compiler around one
            function = getattr(function, "__wrapped__", function)
        if not isinstance(function, FunctionType):
            if any(argument is self.owner is not None for argument in arguments):
                self._fix_parameters("hands self on")
            return super()._call(keywords, function, *arguments)
        if str(function.__module__).partition(".")[0] in LIBRARIES:
            raise UntraceableError(f"calls {function.__name__}")
        return self.enter(function, function.__closure__ or (), *arguments, **keywords)

    def _equivalent(self, keywords: dict[str, Any], function: Any, *arguments: Any) -> Any:
        if function in equivalents.NUMPY and is_known((*arguments, *keywords.values())):
            return known(function, *arguments, **keywords)
        try:
            inspect.signature(equivalent := equivalents.FUNCTIONS[function]).bind(
                *arguments, **keywords
            )
            return self.enter(equivalent, (), *arguments, **keywords)
        except (TypeError, UntraceableError) as error:
            refusal = error if isinstance(error, UntraceableError) else UntraceableError()
            refusal.args = (f"calls {function.__name__} in a way that has no formula",)
            raise refusal from None

    def enter(self, function: FunctionType, closure: Any, /, *given: Any, **keywords: Any) -> Any:
        code = function.__code__
        if code.co_flags & inspect.CO_VARKEYWORDS:
            raise UntraceableError(f"calls {function.__name__}, which takes any keyword")
        bound = known(inspect.signature(function, follow_wrapped=False).bind, *given, **keywords)
        bound.apply_defaults()
        slots = {name: slot for slot, name in enumerate(code.co_varnames)}  # a comprehension's is 0
        variables = {slots.get(name, 0): plain(value) for name, value in bound.arguments.items()}
        variables.update(zip(free_slots(code), closure, strict=True))
        frame = Frame(code, function.__globals__, variables)
        if not code.co_flags & inspect.CO_GENERATOR:
            return self._run(frame)

        def run() -> list[tuple[Term, Any]]:
            self._run(frame)
            return frame.yielded

        return Generator(run)

    def _run(self, frame: Frame) -> Any:
        """Paths wait at the blocks that they reach. The earliest block in the code goes next."""
        if self._depth == MAX_DEPTH:
            raise UnknownError("calls itself without a small bound", self.guard)
        blocks = blocks_of(frame.code)
        entry, self._depth = self.guard, self._depth + 1
        waiting = {(0, 0, 0): [Path(True, frame.variables, ())]}
        forks: list[Term] = []  # the condition on which each was reached
        turns: set[tuple[int, Term]] = set()  # of loops, on ever narrower conditions
        try:
            while waiting:
                *_, label = first = min(waiting)
                path = reduce(_joined, reversed(waiting.pop(first)))
                frame.condition, frame.variables, stack, within, met = path
                others = (other.met for paths in waiting.values() for other in paths)
                if closed := within & ~reduce(operator.or_, others, 0):
                    # Any other path from that fork has raised, and then no result counts.
                    frame.condition = forks[(closed & -closed).bit_length() - 1]
                if label == END:
                    return stack[0]
                self.guard, frame.stack = both(entry, frame.condition), list(stack)
                if first[1]:
                    turns.add((label, frame.condition))
                exits = self._block(frame, blocks[label], len(turns))
                if any(isinstance(condition, Node) for _, condition, _ in exits):
                    within, met = within | 1 << len(forks), met | 1 << len(forks)
                    forks.append(frame.condition)
                for target, condition, stack in exits:
                    if (reached := both(frame.condition, condition)) is not False:
                        # A path that turns back waits for the others to finish the loop's body.
                        back = target <= label
                        rank = (blocks[target].last, END - target) if back else (target, 0)
                        path = Path(reached, dict(frame.variables), stack, within, met)
                        waiting.setdefault((*rank, target), []).append(path)
            raise RaisedError
        finally:
            self.guard, self._depth = entry, self._depth - 1

    def _block(self, frame: Frame, block: Block, turns: int) -> list[Exit]:
        """Carry out a block, and say where it leads on which conditions."""
        step, self._steps = block.steps[0], self._steps + len(block.steps)
        try:
            try:
                if turns > MAX_TURNS:
                    raise UnknownError("has a loop whose length has no small bound", self.guard)
                if self._steps > MAX_STEPS:
                    raise UntraceableError("has too many steps once its loops are written out")
                if block.steps[-1].opname == "RAISE_VARARGS":
                    raise RaisedError  # whatever the message that it prepares
                for step in block.steps[:-1]:
                    self.carry_out(frame, step)
                return self.leave(frame, step := block.steps[-1], block.following)
            except (TypeError, ValueError, ArithmeticError, RecursionError) as error:
                cause = "uses a function or a value in a way that has no formula"
                raise UntraceableError(cause) from error
        except RaisedError:
            self.fail()
            return []
        except UntraceableError as error:
            if error.place is None and frame.scope is not vars(equivalents) and line_of(step):
                error.place = frame.code.co_filename, line_of(step) or 0
            raise

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Items):
            return Traced(partial(self.list_method, owner, name))
        if owner is self.owner and name in self.parameters:
            return self.parameters[name]
        if type(owner) in (tuple, list) and name in _READERS:
            return self.attribute(self._list(owner), name)
        if type(owner) in (dict, Pairs) and name in equivalents.OF_DICTIONARIES:
            return MethodType(equivalents.OF_DICTIONARIES[name], owner)
        if type(owner) in (list, dict, set, Pairs):
            raise UntraceableError(CHANGES)
        if not is_known(owner):
            raise UntraceableError(f"reads the attribute {name} of a number or a tuple")
        if not isinstance(owner, ModuleType | type):
            holder, kinds = owner, type(owner).__mro__
            if isinstance(owner, super):
                holder, kinds = owner.__self__, owner.__self_class__.__mro__  # type: ignore[attr-defined]
                kinds = kinds[kinds.index(owner.__thisclass__) + 1 :]  # type: ignore[attr-defined]
            found: Any = next((vars(kind)[name] for kind in kinds if name in vars(kind)), UNBOUND)
            if isinstance(found, property | cached_property):
                return self.call(found.fget if isinstance(found, property) else found.func, holder)
            is_method = isinstance(found, FunctionType | staticmethod | classmethod)
            is_shared = is_method or not (found is UNBOUND or hasattr(found, "__get__"))
            if holder is self.owner and (name in vars(holder) or not is_shared):
                if hasattr(found, "__wrapped__") and not is_method:  # a cache around a method
                    return MethodType(found, holder)
                self._fix_parameters(f"reads self.{name}")
        return known(getattr, owner, name)

    def _fix_parameters(self, cause: str) -> None:
        """What is about to be computed in Python may depend on any of them."""
        if varying := [value for value in self.parameters.values() if isinstance(value, Node)]:
            raise UnknownError(cause, *varying)


def _joined(later: Path, earlier: Path) -> Path:
    """One path in place of two, of which at most one is taken."""
    variables = {
        name: merge(
            earlier.condition,
            earlier.variables.get(name, UNBOUND),
            later.variables.get(name, UNBOUND),
        )
        for name in later.variables | earlier.variables
    }
    return Path(
        some([earlier.condition, later.condition]),
        variables,
        merge(earlier.condition, earlier.stack, later.stack),
        earlier.within & later.within,
        earlier.met | later.met,
    )
