"""Follows every path through a Python function, and joins the paths where they meet again.

It reads numba's intermediate form, which needs no source text and is the same in every Python.
"""

import builtins
import dis
import inspect
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from numba.core import ir
from numba.core.compiler import run_frontend

from ipdsim.players.tracing.graph import Node, Term, both, negation, some
from ipdsim.players.tracing.library import Library, is_known, known, plain
from ipdsim.players.tracing.values import (
    UNBOUND,
    Either,
    Generator,
    Items,
    RaisedError,
    Stream,
    Traced,
    UnknownError,
    UntraceableError,
    merge,
)

MAX_STEPS = 1_000_000  # some seconds of tracing
MAX_TURNS = 2000
MAX_DEPTH = 30  # calls within calls
END = sys.maxsize  # the label of the block that follows a return
LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy"} - {"__main__"}

Variables = dict[Any, Any]  # by name, and each iterator's position under the iterator
Path = tuple[Term, Variables]


@dataclass
class Frame:
    """One call. ``free`` gives a variable of an enclosing function."""

    code: CodeType
    scope: dict[str, Any]
    free: Callable[[str], Any]
    arguments: list[Any]
    variables: Variables = field(default_factory=dict)
    condition: Term = True
    yielded: list[tuple[Term, Any]] = field(default_factory=list)

    def enclosed(self, name: str) -> Any:
        return (
            self.free(name) if name in self.code.co_freevars else self.variables.get(name, UNBOUND)
        )


class Interpreter(Library):
    """Runs functions on formulas. ``parameters`` stand in for those attributes of ``owner``."""

    def __init__(self, owner: object, parameters: dict[str, Any]) -> None:
        super().__init__()
        self.owner, self.parameters = owner, parameters
        self._steps, self._depth = 0, 0

    def _call(self, keywords: dict[str, Any], function: Any, *arguments: Any) -> Any:
        if isinstance(function, MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        if not isinstance(function, FunctionType | type):  # a cache or a compiler around one
            function = getattr(function, "__wrapped__", function)
        if not isinstance(function, FunctionType):
            return super()._call(keywords, function, *arguments)
        if str(function.__module__).partition(".")[0] in LIBRARIES:
            raise UntraceableError(f"calls {function.__name__}")
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        free = lambda name: known(getattr, cells[name], "cell_contents")  # noqa: E731
        return self._enter(function, free, *arguments, **keywords)

    def _enter(self, function: FunctionType, free: Any, /, *given: Any, **keywords: Any) -> Any:
        code = function.__code__
        if code.co_flags & inspect.CO_VARKEYWORDS:
            raise UntraceableError(f"calls {function.__name__}, which takes any keyword")
        bound = known(inspect.signature(function, follow_wrapped=False).bind, *given, **keywords)
        bound.apply_defaults()
        frame = Frame(code, function.__globals__, free, list(map(plain, bound.arguments.values())))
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
        blocks, ends = _blocks(frame.code)
        entry, self._depth = self.guard, self._depth + 1
        waiting: dict[tuple[int, int, int], list[Path]] = {(0, 0, min(blocks)): [(True, {})]}
        turns: set[tuple[int, Term]] = set()  # of loops, on ever narrower conditions
        try:
            while waiting:
                *_, label = first = min(waiting)
                frame.condition, frame.variables = _joined(waiting.pop(first))
                if not waiting:  # any other path has raised, and then no result counts
                    frame.condition = True
                if label == END:
                    return frame.variables[END]
                self.guard = both(entry, frame.condition)
                if first[1]:
                    turns.add((label, frame.condition))
                if len(turns) > MAX_TURNS:
                    error = UnknownError("has a loop whose length has no small bound", self.guard)
                    error.place = frame.code.co_filename, blocks[label].loc.line
                    raise error
                for target, condition in self._block(frame, blocks[label]):
                    if (reached := both(frame.condition, condition)) is not False:
                        # A path that turns back waits for the others to finish the loop's body.
                        rank = (ends[target], END - target) if target <= label else (target, 0)
                        path = reached, dict(frame.variables)
                        waiting.setdefault((*rank, target), []).append(path)
            raise RaisedError
        finally:
            self.guard, self._depth = entry, self._depth - 1

    def _block(self, frame: Frame, block: Any) -> list[tuple[int, Term]]:
        """Carry out a block, and say where it leads on which conditions."""
        try:
            if not isinstance(block.terminator, ir.Jump | ir.Branch | ir.Return):
                raise RaisedError  # whatever the message that it prepares
            for statement in block.body[:-1]:
                self._steps += 1
                self._statement(frame, statement)
            statement = block.body[-1]
            if self._steps > MAX_STEPS:
                raise UntraceableError("has too many steps once its loops are written out")
            if isinstance(statement, ir.Jump):
                return [(statement.target, True)]
            if isinstance(statement, ir.Return):
                frame.variables[END] = self._value(frame, statement.value)
                return [(END, True)]
            holds = self.truth(self._value(frame, statement.cond))
            return [(statement.truebr, holds), (statement.falsebr, negation(holds))]
        except RaisedError:
            self.fail()
            return []
        except UntraceableError as error:
            error.place = error.place or (frame.code.co_filename, statement.loc.line)
            raise
        except (TypeError, ValueError, ArithmeticError) as error:
            refusal = UntraceableError("uses a function or a value in a way that has no formula")
            refusal.place = frame.code.co_filename, statement.loc.line
            raise refusal from error

    def _statement(self, frame: Frame, statement: Any) -> None:
        read = partial(self._value, frame)
        if isinstance(statement, ir.Assign):
            frame.variables[statement.target.name] = read(statement.value)
        elif isinstance(statement, ir.Del):
            if statement.value not in frame.code.co_cellvars:
                frame.variables.pop(statement.value, None)
        elif isinstance(statement, ir.SetItem):
            self.call(
                operator.setitem, *map(read, (statement.target, statement.index, statement.value))
            )
        else:
            raise UntraceableError("changes something other than the state or a list of its own")

    def _value(self, frame: Frame, source: Any) -> Any:
        if isinstance(source, ir.Var):
            return self._bound(frame.variables.get(source.name, UNBOUND))
        if isinstance(source, ir.Const):
            return source.value
        if isinstance(source, ir.Arg):
            return frame.arguments[source.index]
        if isinstance(source, ir.FreeVar):
            return self._bound(frame.free(source.name))
        if isinstance(source, ir.Global):
            if source.name not in frame.code.co_names:  # numba's own, such as bool for an ``if``
                return source.value
            return self._bound(
                plain(frame.scope.get(source.name, vars(builtins).get(source.name, UNBOUND)))
            )
        if isinstance(source, ir.Yield):
            return frame.yielded.append((frame.condition, self._value(frame, source.value)))
        return self._expression(frame, source)

    def _bound(self, value: Any) -> Any:
        if value is UNBOUND:
            raise RaisedError
        return self.each(self._bound, value) if isinstance(value, Either) else value

    def _expression(self, frame: Frame, source: Any) -> Any:
        read = partial(self._value, frame)
        match source.op:
            case "binop":
                return self.call(source.fn, read(source.lhs), read(source.rhs))
            case "inplace_binop":
                return self.each(
                    partial(self._in_place, source), read(source.lhs), read(source.rhs)
                )
            case "unary":
                return self.call(source.fn, read(source.value))
            case "getitem":
                return self.call(operator.getitem, read(source.value), read(source.index))
            case "static_getitem":
                return self.call(operator.getitem, read(source.value), source.index)
            case "getattr":
                return self.each(self._attribute, read(source.value), source.attr)
            case "call":
                function, arguments = read(source.func), list(map(read, source.args))
                if source.vararg is not None:
                    arguments += self._list(read(source.vararg)).whole()
                if function is super and not arguments:
                    arguments = [frame.free("__class__"), frame.arguments[0]]
                if function is super:
                    return known(super, *arguments)
                if source.varkwarg is None:
                    return self.call(function, *arguments, **{k: read(v) for k, v in source.kws})
            case "cast":
                return read(source.value)
            case "build_tuple":
                return tuple(map(read, source.items))
            case "build_set" if is_known(items := tuple(map(read, source.items))):
                return frozenset(items)
            case "build_map" if is_known(
                items := tuple(tuple(map(read, pair)) for pair in source.items)
            ):
                return dict(items)
            case "build_list":
                return Items(list(map(read, source.items)), self.guard)
            case "exhaust_iter":
                items = self.each(lambda one: tuple(self._list(one).whole()), read(source.value))
                self.fail(self.call(operator.ne, self.call(len, items), source.count))
                return items
            case "getiter":
                return self.stream(read(source.value))
            case "iternext":
                stream = read(source.value)
                place = frame.variables.get(stream, 0)
                if not (isinstance(stream, Stream) and isinstance(place, int)):
                    raise UntraceableError("has a loop whose turns cannot be told apart")
                frame.variables[stream] = place + 1
                return stream.at(place)
            case "pair_first":
                return read(source.value)[1]
            case "pair_second":
                return read(source.value)[0]
            case "make_function":
                function = _function(source.code, frame.scope)
                function.__defaults__ = source.defaults and tuple(
                    map(read, source.defaults)
                    if isinstance(source.defaults, tuple)
                    else read(source.defaults)
                )
                return Traced(partial(self._enter, function, frame.enclosed))
            case "null" | "undef":
                return UNBOUND
        raise UntraceableError("uses more than numbers, lists, if and for")

    def _in_place(self, source: Any, target: Any, value: Any) -> Any:
        if isinstance(target, Items) and source.fn is operator.iadd:
            self.list_method(target, "extend", value)
            return target
        if isinstance(target, Items) or not (isinstance(target, Node | tuple) or target.__hash__):
            raise UntraceableError("changes a whole list or array at once")
        return self.call(source.immutable_fn, target, value)

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Items):
            return Traced(partial(self.list_method, owner, name))
        if owner is self.owner and name in self.parameters:
            return self.parameters[name]
        if isinstance(owner, tuple | list) and name in ("index", "count"):
            return self._attribute(self._list(owner), name)
        if not is_known(owner):
            raise UntraceableError(f"reads the attribute {name} of a number or a tuple")
        if not isinstance(owner, ModuleType | type):
            found = inspect.getattr_static(type(owner), name, None)
            if isinstance(found, property | cached_property):
                return self.call(found.fget if isinstance(found, property) else found.func, owner)
        varying = [value for value in self.parameters.values() if isinstance(value, Node)]
        if (
            owner is self.owner
            and varying
            and (name in vars(owner) or not hasattr(type(owner), name))
        ):
            raise UnknownError(f"reads self.{name}", *varying)  # any of them may have decided it
        return known(getattr, owner, name)


def _joined(paths: list[Path]) -> Path:
    """One path in place of several, of which at most one is taken."""
    condition, variables = paths.pop()
    for earlier, others in reversed(paths):
        variables = {
            name: merge(earlier, others.get(name, UNBOUND), variables.get(name, UNBOUND))
            for name in variables | others
        }
        condition = some([earlier, condition])
    return condition, variables


def _function(code: CodeType, scope: dict[str, Any]) -> FunctionType:
    return FunctionType(code, scope, closure=tuple(CellType(None) for _ in code.co_freevars))


@lru_cache(maxsize=1024)
def _blocks(code: CodeType) -> tuple[dict[int, Any], dict[int, int]]:
    """The blocks by label, and for each block that begins a loop the label of the loop's last."""
    line = code.co_firstlineno
    try:
        for step in dis.get_instructions(code):
            line = (step.positions and step.positions.lineno) or line
            if step.opname in _REFUSED and not (
                step.opname == "STORE_DEREF" and step.argval in code.co_cellvars
            ):
                raise UntraceableError(_REFUSED[step.opname])
        line = code.co_firstlineno
        blocks = run_frontend(_function(code, {"__name__": "rule"}), emit_dels=True).blocks
    except Exception as error:
        is_ours = isinstance(error, UntraceableError)
        refusal = UntraceableError(
            error if is_ours else "uses more than numbers, lists, if and for"
        )
        refusal.place = code.co_filename, getattr(getattr(error, "loc", None), "line", line)
        raise refusal from error
    ends: dict[int, int] = {}
    for label in sorted(blocks):
        ends |= {to: label for to in blocks[label].terminator.get_targets() if to <= label}
    for start in sorted(ends, reverse=True):
        ends[start] = max(end for inner, end in ends.items() if start <= inner <= ends[start])
    return blocks, ends


_REFUSED = {
    "STORE_DEREF": "changes a variable of an enclosing function",
    "STORE_GLOBAL": "changes a global variable",
    "IMPORT_NAME": "imports a module, which belongs at the top of the file",
    "BEFORE_WITH": "has a with statement",
    "CHECK_EXC_MATCH": "catches an exception",
    "POP_EXCEPT": "catches an exception",
}
