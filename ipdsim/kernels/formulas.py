"""Formulas as numba functions on one lane of a table [row, lane].

This is the adapter for whatever compiles a rule: ``trace`` it, say which rows take which of its
formulas, and where its inputs lie. Every operation rounds as Python's does, and NaN is kept.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ipdsim.core.fingerprint import fingerprint
from ipdsim.kernels.arithmetic import ROUNDER
from ipdsim.kernels.compiler import exact
from ipdsim.kernels.elementary import EVERYWHERE, Expansions
from ipdsim.kernels.lanes import Reals
from ipdsim.players.tracing.graph import Node, Term, in_order, node

Step = Callable[[Reals, int, int, int], float]
Inputs = Mapping[tuple[str, Any], Term]

OWN, OTHER = (node("argument", place, kind=int) for place in (0, 1))

_REAL, _WORD, _BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(1)
_INSTRUCTIONS = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_INTRINSICS = {"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "copysign", "fma", "fmuladd"}
_INTRINSICS |= {"pow", "sin", "cos", "log2", "log10", "exp2"}
_FRACTION_BITS, _BIAS = 52, 1023


def row(number: Term) -> Node:
    """What that row of the lane holds when the step begins."""
    return node("row", number)


class Listing:
    """The operations of a step, in order, each on constants and on the places of earlier ones.

    Parameters
    ----------
    stores
        The formula that each row takes.
    inputs
        For each input of the formulas, by its (role, key), a ``row``, ``OWN``, ``OTHER`` or a
        formula of those.
    expansions
        The functions that are written out, so that they vectorise.
    result
        The formula that the step returns.
    """

    def __init__(
        self,
        stores: Mapping[int, Term],
        inputs: Inputs,
        expansions: Expansions = EVERYWHERE,
        result: Term = 0.0,
    ) -> None:
        self._expansions = expansions
        self._inputs, self._places = inputs, dict[Node, int | float]()
        self.operations: list[tuple[Any, ...]] = []
        self.stores = [(number, self._place(term)) for number, term in stores.items()]
        self.result = self._place(result)
        # Constants and helpers are written out, so no edit to a rule can leave this as it was.
        self.digest = fingerprint(repr((self.operations, self.stores, self.result)))

    def _place(self, term: Term) -> int | float:
        """A constant as a float, and a node as the int of its place."""
        if not isinstance(term, Node):
            return float(term)
        for item in in_order([term], self._places):
            if item in self._places:
                continue
            if item.operation == "input":
                self._places[item] = self._place(self._inputs[item.terms[0]])
            elif item.operation in self._expansions:
                self._places[item] = self._place(self._expansions[item.operation](*item.terms))
            else:
                terms = tuple(map(self._place, item.terms))
                self._places[item] = len(self.operations)
                self.operations.append((item.operation, item.kind is bool, *terms))
        return self._places[term]

    def compile(self, width: int) -> Step:
        """``step(reals, first, own, other)``, for a lane whose row r is at first + r * width."""

        @intrinsic  # type: ignore[untyped-decorator]
        def run(typing_context: Any, reals: Any, first: Any, own: Any, other: Any) -> Any:
            signature = types.float64(reals, types.int64, types.int64, types.int64)
            return signature, partial(self._emit, width)

        def step(reals: Reals, first: int, own: int, other: int) -> float:
            return run(reals, first, own, other)  # type: ignore[no-any-return]

        step.__qualname__ = f"step_{self.digest}_{width}"
        return exact(step, inline=True)

    def _emit(self, width: int, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        writer = _Writer(builder, builder.gep(data, [arguments[1]], True), width, arguments[2:])
        for operation in self.operations:
            writer.values.append(writer.write(*operation))
        for number, place in self.stores:
            builder.store(writer.real(place), writer.address(float(number)))
        return writer.real(self.result)


def _is_small(place: int | float) -> bool:
    return isinstance(place, float) and place.is_integer() and abs(place) < 2**53


class _Writer:
    """Writes operations in LLVM's language."""

    def __init__(self, builder: Any, lane: Any, width: int, actions: Any) -> None:
        self.builder, self.lane, self.width, self.actions = builder, lane, width, actions
        self.values: list[Any] = []

    def real(self, place: int | float) -> Any:
        value = _REAL(place) if isinstance(place, float) else self.values[place]
        if value.type == _WORD:
            return self.builder.sitofp(value, _REAL)
        return self.builder.uitofp(value, _REAL) if value.type == _BIT else value

    def bit(self, place: int | float) -> Any:
        value = _BIT(bool(place)) if isinstance(place, float) else self.values[place]
        return (
            value
            if value.type == _BIT
            else self.builder.fcmp_ordered("!=", self.real(place), _REAL(0))
        )

    def address(self, place: int | float) -> Any:
        builder = self.builder
        number = (
            _WORD(int(place))
            if isinstance(place, float)
            else builder.fptosi(self.real(place), _WORD)
        )
        return builder.gep(self.lane, [builder.mul(number, _WORD(self.width))], True)

    def write(self, operation: str, is_truth: bool, *places: Any) -> Any:
        builder = self.builder
        match operation:
            case "row":
                return builder.load(self.address(*places))
            case "argument":
                return self.actions[int(places[0])]
            case "==" if self._is_action(places[0]) and _is_small(places[1]):
                return builder.icmp_signed("==", self.values[places[0]], _WORD(int(places[1])))
            case "not":
                return builder.not_(self.bit(*places))
            case "and":
                return builder.and_(*map(self.bit, places))
            case "select":
                sides = map(self.bit if is_truth else self.real, places[1:])
                return builder.select(self.bit(places[0]), *sides)
        return self._arithmetic(operation, *map(self.real, places))

    def _is_action(self, place: int | float) -> bool:
        return isinstance(place, int) and self.values[place].type == _WORD

    def _arithmetic(self, operation: str, *reals: Any) -> Any:
        builder = self.builder
        word, real = partial(builder.bitcast, typ=_WORD), partial(builder.bitcast, typ=_REAL)
        match operation:
            case "same":
                return reals[0]
            case "negate":
                return builder.fneg(*reals)
            case "<" | "<=" | "==":
                return builder.fcmp_ordered(operation, *reals)
            case "ldexp":
                whole = word(self._with_rounder(reals[1]))
                return real(builder.add(word(reals[0]), builder.shl(whole, _WORD(_FRACTION_BITS))))
            case "exponent":
                biased = builder.lshr(word(reals[0]), _WORD(_FRACTION_BITS))
                shifted = real(builder.or_(biased, word(_REAL(ROUNDER))))
                return builder.fsub(shifted, _REAL(ROUNDER + _BIAS))
        if operation in _INSTRUCTIONS:
            return getattr(builder, _INSTRUCTIONS[operation])(*reals)
        name = f"llvm.{operation}.f64" if operation in _INTRINSICS else operation
        signature = ir.FunctionType(_REAL, [_REAL] * len(reals))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), reals)

    def _with_rounder(self, whole: Any) -> Any:
        """A float whose low bits hold this whole number, which rounding may just have left."""
        if getattr(whole, "opname", "") == "fsub" and whole.operands[1] == _REAL(ROUNDER):
            return whole.operands[0]
        return self.builder.fadd(whole, _REAL(ROUNDER))
