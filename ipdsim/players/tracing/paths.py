"""Python's calls, tests and errors on every path at once, for values that may be formulas."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ipdsim.players.tracing import numbers
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    both,
    equal,
    is_nan,
    kind_of,
    negation,
    some,
)
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.values import (
    NEVER,
    Either,
    Generator,
    Items,
    Pairs,
    RaisedError,
    Stream,
    Traced,
    UnknownError,
    UntraceableError,
    merge,
)

ORDERS = operator.lt, operator.le, operator.gt, operator.ge
SEQUENCES = tuple, list, range, np.ndarray


def plain(value: Any) -> Any:
    """A constant, with NumPy's numbers and the members of an IntEnum as Python's own."""
    if isinstance(value, np.generic):
        if value.dtype.kind == "f" and value.itemsize != 8:
            raise UntraceableError(f"uses a number of type {value.dtype}")
        return value.item()
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def is_known(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(is_known, value))
    if isinstance(value, slice):
        return is_known((value.start, value.stop, value.step))
    return not isinstance(value, Node | Items | Pairs | Stream | Generator | Either | Traced)


def known(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call a function that has no side effects, on constants."""
    try:
        result = function(*arguments, **keywords)
    except Exception:
        raise RaisedError from None
    return plain(result)


class Paths:
    """``guard`` is the condition for the present path, and ``fails`` that for an error so far."""

    def __init__(self) -> None:
        self.guard: Term = True
        self.fails: Term = False
        self.functions: dict[Any, Callable[..., Any]] = {
            bool: self.truth,
            operator.not_: lambda value: negation(self.truth(value)),
            operator.eq: self._equal,
            operator.ne: lambda a, b: negation(self._equal(a, b)),
            operator.is_: self._same,
            operator.is_not: lambda a, b: negation(self._same(a, b)),
            divmod: lambda *pair: tuple(
                self.call(part, *pair) for part in (operator.floordiv, operator.mod)
            ),
        }

    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """What a function without Python code of its own gives."""
        return self.each(partial(self._call, keywords), function, *arguments)

    def _call(self, keywords: dict[str, Any], function: Any, *arguments: Any) -> Any:
        function = numbers.SYNONYMS.get(function, function)
        everything = *arguments, *keywords.values()
        if isinstance(function, Traced):
            return function.call(*arguments, **keywords)
        if function in self.functions:
            return self.functions[function](*arguments, **keywords)
        if function in (operator.add, operator.mul) and any(
            isinstance(value, Items | list | tuple) for value in arguments
        ):
            return self._join(function, *arguments)
        if function in ORDERS and all(isinstance(v, Items | list | tuple) for v in arguments):
            return self._order(function, *arguments)
        name = getattr(function, "__name__", type(function).__name__)
        is_pure = getattr(function, "__module__", None) in ("math", "_operator")
        is_pure = is_pure and name != "call"
        if (is_pure or function in numbers.OPERATIONS) and is_known(everything):
            return known(function, *arguments, **keywords)
        if function in numbers.OPERATIONS and all(map(is_number, everything)):
            result, fails = numbers.OPERATIONS[function](*arguments, **keywords)
            self.fail(fails)
            return result
        if function in numbers.OPERATIONS and any(value is None for value in everything):
            raise RaisedError
        raise UnknownError(f"calls {name}", *(everything if is_pure else ()))

    def fail(self, condition: Term = True) -> None:
        self.fails = some([self.fails, both(self.guard, condition)])

    @contextmanager
    def under(self, condition: Term) -> Iterator[None]:
        before, self.guard = self.guard, both(self.guard, condition)
        try:
            yield
        except RaisedError:
            self.fail()
        finally:
            self.guard = before

    def each(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Apply a function to every value that the arguments may have."""
        for place, value in enumerate(arguments):
            if isinstance(value, Either):
                results = [NEVER, NEVER]
                for side, one in enumerate((value.yes, value.no)):
                    with self.under(negation(value.condition) if side else value.condition):
                        if self.guard is not False:
                            chosen = *arguments[:place], one, *arguments[place + 1 :]
                            results[side] = self.each(function, *chosen)
                if (result := merge(value.condition, *results)) is NEVER:
                    raise RaisedError
                return result
        return function(*arguments)

    def truth(self, value: Any) -> Any:
        if isinstance(value, Either):
            return self.each(self.truth, value)
        if isinstance(value, Items):
            value = self.call(len, value)
        if isinstance(value, Stream):
            raise UntraceableError("tests an iterator")
        return negation(equal(value, 0)) if isinstance(value, Node) else known(bool, value)

    def _equal(self, first: Any, second: Any) -> Any:
        if isinstance(first, Either) or isinstance(second, Either):
            return self.each(self._equal, first, second)
        if is_number(first) and is_number(second):
            return equal(first, second)
        if is_known((first, second)):
            return known(operator.eq, first, second)
        if all(isinstance(value, Items | list | tuple) for value in (first, second)):
            if isinstance(first, tuple) != isinstance(second, tuple):
                return False
            first, second = self._items(first), self._items(second)
            pairs = map(self._equal, first, second)
            return len(first) == len(second) and negation(some(map(negation, pairs)))
        if any(value is None or isinstance(value, str) for value in (first, second)):
            return False
        raise UntraceableError("compares things of different kinds")

    def _order(self, function: Any, first: Any, second: Any) -> Any:
        """The first items that differ decide, or else the lengths."""
        if isinstance(first, tuple) != isinstance(second, tuple):
            raise RaisedError
        first, second = self._items(first), self._items(second)
        result = function(len(first), len(second))
        for pair in reversed(list(zip(first, second, strict=False))):
            self.fail(some(is_nan(item) for item in pair if is_number(item)))
            result = merge(self._equal(*pair), result, self.call(function, *pair))
        return result

    def _same(self, first: Any, second: Any) -> Term:
        if first is None or second is None or not (is_number(first) and is_number(second)):
            return first is second
        if kind_of(first) is kind_of(second) is bool:
            return equal(first, second)
        raise UntraceableError("compares numbers with 'is'")

    def fixed(self, cause: str, *values: Any) -> tuple[Any, ...]:
        if not is_known(values):
            raise UnknownError(cause, *values)
        return values

    def _items(self, values: Any) -> list[Any]:
        if isinstance(values, Items):
            return values.whole()
        if isinstance(values, SEQUENCES):
            return list(map(plain, values))
        if values is None or is_number(values):
            raise RaisedError
        raise UntraceableError("uses something else as a list")

    def _join(self, function: Any, first: Any, second: Any) -> Any:
        if function is operator.mul:
            first, second = (second, first) if is_number(first) else (first, second)
            (times,) = self.fixed("repeats a list a varying number of times", second)
            items = known(operator.mul, self._items(first), times)
        elif isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
            raise UntraceableError("adds an array to a list")
        elif isinstance(first, tuple) != isinstance(second, tuple):
            raise RaisedError
        else:
            items = self._items(first) + self._items(second)
        return tuple(items) if isinstance(first, tuple) else Items(items, self.guard)
