"""Python's instructions, carried out on a stack of values that may be formulas.

Each version of Python renames or fuses a few. Where only the depth of the stack differs between
them, ``dis.stack_effect`` says by how much.
"""

import builtins
import dis
import opcode
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any

from ipdsim.players.tracing.graph import Node, Term, negation
from ipdsim.players.tracing.library import Library
from ipdsim.players.tracing.paths import is_known, known, plain
from ipdsim.players.tracing.values import (
    CHANGES,
    UNBOUND,
    Either,
    Items,
    Pairs,
    RaisedError,
    Stream,
    Traced,
    UntraceableError,
)

END = sys.maxsize  # the label of the block that follows a return
NULL = object()  # lies beside a function that is called without a ``self``

Exit = tuple[int, Term, tuple[Any, ...]]  # to which label, on which condition, with which stack

_NAMES = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul lt le eq ne gt ge"
_SIGNS = "+ - * / // % ** << >> & | ^ @ < <= == != > >="
_OPERATORS = {
    sign: getattr(operator, name) for sign, name in zip(_SIGNS.split(), _NAMES.split(), strict=True)
} | {"[]": operator.getitem}
_UNARY: dict[str, Any] = {
    "TO_BOOL": bool,
    "UNARY_NOT": operator.not_,
    "UNARY_NEGATIVE": operator.neg,
    "UNARY_POSITIVE": operator.pos,
    "UNARY_INVERT": operator.invert,
    "LIST_TO_TUPLE": tuple,
}
_IDLE = "NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "NOT_TAKEN"


@dataclass(eq=False)
class Frame:
    """One call, on the path that is being followed.

    ``variables`` has each local by its slot, each ``Cell``'s content, and each iterator's position.
    """

    code: CodeType
    scope: dict[str, Any]
    variables: dict[Any, Any]
    stack: list[Any] = field(default_factory=list)
    keywords: tuple[str, ...] = ()
    condition: Term = True
    yielded: list[tuple[Term, Any]] = field(default_factory=list)

    def pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]


@dataclass(eq=False)
class Cell:
    """A variable of this call that inner functions read."""

    frame: Frame


@dataclass(eq=False)
class Inner(Traced):
    """A function that traced code has made, whose ``closure`` holds ``Cell``s."""

    function: FunctionType
    closure: tuple[Any, ...] = ()


class Instructions(Library):
    """The steps within a block. Its subclass enters functions and reads attributes."""

    enter: Callable[..., Any]
    attribute: Callable[..., Any]

    def leave(self, frame: Frame, step: dis.Instruction, following: int) -> list[Exit]:
        """Carry out a block's last instruction, and say where it leads."""
        name, stack = step.opname, frame.stack
        if name in ("RETURN_VALUE", "RETURN_CONST"):
            return [(END, True, (stack[-1] if name == "RETURN_VALUE" else step.argval,))]
        if name == "FOR_ITER":
            stream, place = stack[-1], frame.variables.get(stack[-1], 0)
            if not (isinstance(stream, Stream) and isinstance(place, int)):
                raise UntraceableError("has a loop whose turns cannot be told apart")
            frame.variables[stream] = place + 1
            there, item = stream.at(place)
            depth = len(stack) + dis.stack_effect(step.opcode, step.arg, jump=True)
            done = (*stack, None)[:depth]
            return [(following, there, (*stack, item)), (step.argval, negation(there), done)]
        if "JUMP" not in name:
            self.carry_out(frame, step)
            return [(following, True, tuple(stack))]
        if "_IF_" not in name:
            return [(step.argval, True, tuple(stack))]
        tested = stack.pop()
        holds = self.call(operator.is_, tested, None) if "NONE" in name else self.truth(tested)
        jumps = negation(holds) if "FALSE" in name or "NOT_NONE" in name else holds
        kept = (*stack, tested) if name.endswith("OR_POP") else tuple(stack)
        return [(step.argval, jumps, kept), (following, negation(jumps), tuple(stack))]

    def carry_out(self, frame: Frame, step: dis.Instruction) -> None:
        name, stack, number = step.opname.replace("_BORROW", ""), frame.stack, step.arg or 0
        if name == "CALL_INTRINSIC_1":
            name = step.argrepr.removeprefix("INTRINSIC_")
        match name:
            case _ if name in _IDLE:
                pass
            case _ if name in _UNARY:
                stack.append(self.call(_UNARY[name], stack.pop()))
            case _ if name.count("_FAST") == 2:
                for part, slot in zip(name.split("_")[::2], divmod(number, 16), strict=True):
                    self._variable(frame, f"{part}_FAST", slot)
            case _ if name.endswith(("_FAST", "_DEREF", "_CELL", "_CHECK", "_CLEAR", "_CLOSURE")):
                self._variable(frame, name, number)
            case "POP_TOP" | "POP_ITER" | "END_FOR":
                frame.pop(-_effect(step))
            case "COPY":
                stack.append(stack[-number])
            case "SWAP":
                stack[-1], stack[-number] = stack[-number], stack[-1]
            case "PUSH_NULL" | "RETURN_GENERATOR":
                stack.append(NULL)
            case "KW_NAMES":
                frame.keywords = frame.code.co_consts[number]
            case "GET_ITER":
                stack += [self.stream(stack.pop())] * (1 + _effect(step))
            case "YIELD_VALUE":
                frame.yielded.append((frame.condition, stack[-1]))
                stack[-1] = None
            case "UNPACK_SEQUENCE" | "UNPACK_EX":
                counts = divmod(number, 256)[::-1] if name == "UNPACK_EX" else [number]
                stack += self.each(self._unpacked, stack.pop(), *counts)[::-1]
            case "LIST_APPEND" | "LIST_EXTEND":
                item = stack.pop()
                self.each(self.list_method, stack[-number], name[5:].lower(), item)
            case "MAP_ADD":
                pair = frame.pop(2)
                stack[-number] = self.each(lambda old: self._pairs([pair], old), stack[-number])
            case "SET_UPDATE":
                items = self.fixed("makes a set that varies", self.call(tuple, stack.pop()))
                stack[-number] = stack[-number].union(*items)
            case "STORE_SUBSCR" | "STORE_SLICE":
                index = stack.pop() if name == "STORE_SUBSCR" else self.call(slice, *frame.pop(2))
                self.call(operator.setitem, stack.pop(), index, stack.pop())
            case "DELETE_SUBSCR":
                values, index = frame.pop(2)
                self.call(self.each(self.attribute, values, "__delitem__"), index)
            case "STORE_GLOBAL" | "STORE_ATTR":
                raise UntraceableError(CHANGES)
            case _:
                depth, value = len(stack), self._value(frame, step, name)
                if name.startswith("LOAD") and depth + _effect(step) > len(stack) + 1:
                    stack.append(NULL)
                stack.append(value)

    def _value(self, frame: Frame, step: dis.Instruction, name: str) -> Any:
        """Take an instruction's operands from the stack, and give its result."""
        stack, number = frame.stack, step.arg or 0
        match name:
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                return step.argval
            case "LOAD_COMMON_CONSTANT":  # ``any`` is written out if it is this one, so it is not
                constant = vars(opcode)["_common_constants"][number]
                return partial(constant) if callable(constant) else constant
            case "LOAD_GLOBAL":
                found = frame.scope.get(step.argval, vars(builtins).get(step.argval, UNBOUND))
                return self._bound(plain(found))
            case "LOAD_ATTR" | "LOAD_METHOD":
                return self.each(self.attribute, stack.pop(), step.argval)
            case "LOAD_SUPER_ATTR":
                return self.attribute(self.call(*frame.pop(3)), step.argval)
            case "IMPORT_NAME":
                level, wanted = frame.pop(2)
                return known(__import__, step.argval, frame.scope, None, wanted, level)
            case "IMPORT_FROM":
                return self.attribute(stack[-1], step.argval)
            case "BINARY_OP" if step.argrepr.endswith("="):
                return self.each(self._in_place, _OPERATORS[step.argrepr[:-1]], *frame.pop(2))
            case "BINARY_OP" | "COMPARE_OP":
                sign = step.argrepr if name == "BINARY_OP" else step.argval
                return self.call(_OPERATORS[sign], *frame.pop(2))
            case "IS_OP" | "CONTAINS_OP":
                test = operator.is_ if name == "IS_OP" else operator.contains
                holds = self.call(test, stack.pop(), stack.pop())
                return negation(holds) if number else holds
            case "BINARY_SUBSCR" | "BINARY_SLICE":
                index = stack.pop() if name == "BINARY_SUBSCR" else self.call(slice, *frame.pop(2))
                return self.call(operator.getitem, stack.pop(), index)
            case "BUILD_SLICE":
                return self.call(slice, *frame.pop(number))
            case "BUILD_TUPLE":
                return tuple(frame.pop(number))
            case "BUILD_LIST":
                return Items(frame.pop(number), self.guard)
            case "BUILD_SET":
                return frozenset(self.fixed("makes a set that varies", *frame.pop(number)))
            case "BUILD_MAP":
                return self._pairs([frame.pop(2) for _ in range(number)][::-1], {})
            case "BUILD_CONST_KEY_MAP":
                return Pairs(zip(stack.pop(), frame.pop(number), strict=True))
            case "GET_LEN":
                return self.call(len, stack[-1])
            case "MATCH_SEQUENCE":
                return self.each(lambda v: isinstance(v, Items | list | tuple | range), stack[-1])
            case "CALL" | "CALL_KW":
                names, frame.keywords = stack.pop() if name == "CALL_KW" else frame.keywords, ()
                keywords = dict(zip(names, frame.pop(len(names)), strict=True))
                given = [item for item in frame.pop(number - len(names) + 2) if item is not NULL]
                if len(given) == 1 and given[0] is super:
                    given += self._own_class(frame)
                return self.call(*given, **keywords)
            case "CALL_FUNCTION_EX":
                given = [item for item in frame.pop(1 - _effect(step)) if item is not NULL]
                function, arguments, keywords, *_ = *given, {}
                return self.call(function, *self._list(arguments).whole(), **keywords)
            case "MAKE_FUNCTION":
                inner = self._inner(stack.pop(), frame.scope)
                for flag in (8, 4, 2, 1):
                    if number & flag:
                        _equip(inner, flag, stack.pop())
                return inner
            case "SET_FUNCTION_ATTRIBUTE":
                _equip(inner := stack.pop(), number, stack.pop())
                return inner
        raise UntraceableError("uses more than numbers, lists, if and for")

    def _variable(self, frame: Frame, name: str, slot: int) -> None:
        variables, stack = frame.variables, frame.stack
        held = variables.get(slot, UNBOUND)
        match name:
            case "LOAD_FAST" | "LOAD_FAST_CHECK" | "LOAD_CLOSURE":
                stack.append(self._bound(held))
            case "LOAD_FAST_AND_CLEAR":
                stack.append(variables.pop(slot, UNBOUND))
            case "STORE_FAST":
                variables[slot] = stack.pop()
            case "DELETE_FAST":
                self._bound(variables.pop(slot, UNBOUND))
            case "MAKE_CELL":
                variables[slot] = cell = Cell(frame)
                variables[cell] = held
            case "LOAD_DEREF":
                stack.append(self._content(held))
            case "STORE_DEREF" if isinstance(held, Cell) and held.frame is frame:
                variables[held] = stack.pop()
            case _:
                raise UntraceableError("changes a variable of an enclosing function")

    def _bound(self, value: Any) -> Any:
        if value is UNBOUND:
            raise RaisedError
        return self.each(self._bound, value) if isinstance(value, Either) else value

    def _content(self, held: Any) -> Any:
        if isinstance(held, CellType):
            return known(getattr, held, "cell_contents")
        return self._bound(held.frame.variables[held]) if isinstance(held, Cell) else held

    def _own_class(self, frame: Frame) -> list[Any]:
        """What ``super()`` stands for."""
        slot = free_slots(frame.code).start + frame.code.co_freevars.index("__class__")
        return [self._content(frame.variables[place]) for place in (slot, 0)]

    def _inner(self, code: CodeType, scope: dict[str, Any]) -> Inner:
        function = FunctionType(code, scope, closure=tuple(CellType() for _ in code.co_freevars))
        inner = Inner(lambda *a, **k: self.enter(function, inner.closure, *a, **k), function)
        return inner

    def _pairs(self, pairs: list[list[Any]], before: dict[Any, Any]) -> Pairs:
        self.fixed("makes a dictionary whose keys vary", *(key for key, _ in pairs))
        return Pairs(before | dict(pairs))

    def _unpacked(self, values: Any, before: int, after: int | None = None) -> tuple[Any, ...]:
        """With ``after``, a list takes what lies between that many at each end."""
        items = self._list(values).whole()
        if len(items) != before if after is None else len(items) < before + after:
            raise RaisedError
        if after is None:
            return tuple(items)
        stop = len(items) - after
        return *items[:before], Items(items[before:stop], self.guard), *items[stop:]

    def _in_place(self, function: Any, target: Any, value: Any) -> Any:
        if isinstance(target, Items) and function is operator.add:
            self.list_method(target, "extend", value)
            return target
        if not (isinstance(target, Node | tuple) or (is_known(target) and target.__hash__)):
            raise UntraceableError("changes a whole list or array at once")
        return self.call(function, target, value)


def free_slots(code: CodeType) -> range:
    """Where a function keeps the variables of those that enclose it."""
    first = len({*code.co_varnames, *code.co_cellvars})
    return range(first, first + len(code.co_freevars))


def _effect(step: dis.Instruction) -> int:
    return dis.stack_effect(step.opcode, step.arg)


def _equip(inner: Inner, flag: int, value: Any) -> None:
    """Annotations, which have other flags, have no effect."""
    if flag == 1:
        inner.function.__defaults__ = value
    elif flag == 2:
        inner.function.__kwdefaults__ = value
    elif flag == 8:
        inner.closure = value
