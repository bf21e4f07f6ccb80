"""Python's operators, lists and built-in functions, for values that may be formulas."""

import math
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from ipdsim.players.tracing import numbers
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    both,
    bounds_of,
    equal,
    given,
    is_nan,
    is_whole,
    kind_of,
    less,
    negation,
    node,
    select,
    some,
)
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.values import (
    CHANGES,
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

MAX_VARYING = 256  # turns of a loop whose length is not known beforehand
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


class Library:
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
            operator.contains: lambda values, item: some(self._matches(values, item)),
            operator.getitem: self._read,
            operator.setitem: self._write,
            len: self._length,
            range: self._range,
            slice: slice,
            next: self._next,
            operator.itemgetter: lambda at: Traced(lambda v: self.call(operator.getitem, v, at)),
            list: self._list,
            tuple: lambda values=(): tuple(self._list(values).whole()),
            enumerate: self._enumerate,
            zip: self._zip,
            reversed: self._reversed,
            sorted: self._sorted,
            sum: self._sum,
            math.prod: lambda values, start=1: self._fold(operator.mul, values, start),
            min: partial(self._extreme, operator.lt),
            max: partial(self._extreme, operator.gt),
            any: lambda values: some(both(on, self.truth(v)) for on, v in self.entries(values)),
            all: lambda values: negation(
                some(both(on, negation(self.truth(v))) for on, v in self.entries(values))
            ),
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
            value = self._length(value)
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

    def _matches(self, values: Any, item: Any) -> list[Term]:
        values = tuple(values) if isinstance(values, set | frozenset) else values
        return [both(on, self._equal(value, item)) for on, value in self.entries(values)]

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

    def _places(self, index: Any, size: int) -> dict[int, Term]:
        """The condition for an index to mean each place. One outside the list fails."""
        if kind_of(index) is object:
            raise UntraceableError("has an index that may be a float")
        if not is_whole(index):
            raise RaisedError
        self.fail(some([less(index, -size), less(size - 1, index)]))
        low, high = bounds_of(index)
        places: dict[int, Term] = {}
        for value in range(int(max(low, -size)), int(min(high, size - 1)) + 1):
            places[value % size] = some([places.get(value % size, False), equal(index, value)])
        if not places:
            raise RaisedError
        return places

    def _read(self, values: Any, index: Any) -> Any:
        if not isinstance(values, Items | list) and is_known((values, index)):
            return known(operator.getitem, values, index)
        if isinstance(index, slice) and not is_known(index):
            return self._window(values, index)
        if isinstance(values, Items) and values.present and is_number(index):
            items, length = self._packed(values)
            index = merge(less(index, 0), self.call(operator.add, index, length), index)
            self.fail(some([less(index, 0), less(length, index, or_equal=True)]))
            values = items
        if type(values) in (dict, Pairs):
            options = [(self._equal(key, index), plain(item)) for key, item in values.items()]
            self.fail(negation(some(on for on, _ in options)))
        elif isinstance(values, np.ndarray) and isinstance(index, tuple):
            if not all(map(is_number, index)):
                raise UntraceableError("takes a slice of an array")
            return reduce(partial(self.call, operator.getitem), index, values)
        elif isinstance(index, slice):
            part = known(operator.getitem, self._items(values), index)
            return tuple(part) if isinstance(values, tuple) else Items(part, self.guard)
        else:
            items = self._items(values)
            options = [(on, items[place]) for place, on in self._places(index, len(items)).items()]
        result = NEVER
        for condition, item in reversed(options):
            if condition is not False:
                result = merge(condition, given(self.guard, item), result)
        if result is NEVER:
            raise RaisedError
        return result

    def _window(self, values: Any, index: slice) -> Items:
        """A slice whose ends vary. If parameters move them, fixing those gives shorter code."""
        error = UnknownError("takes a slice that varies", index.start, index.stop, index.step)
        if error.parameters or index.step is not None or not isinstance(values, Items | list):
            raise error
        items = list(self._items(values))
        ends = [
            0 if index.start is None else index.start,
            len(items) if index.stop is None else index.stop,
        ]
        if not all(map(is_whole, ends)):
            raise error
        start, stop = (
            select(less(end, 0), self.call(operator.add, end, len(items)), end) for end in ends
        )
        inside = [both(less(start, i, or_equal=True), less(i, stop)) for i in range(len(items))]
        return Items(items, self.guard, dict(enumerate(inside)))

    def _packed(self, values: Items) -> tuple[list[Any], Term]:
        """The items that are there, moved to the front, and how many they are."""
        items: list[Any] = []
        length: Term = 0
        for there, item in self.entries(values):
            items.append(item)
            for place in range(len(items) - 1):
                items[place] = merge(both(there, equal(length, place)), item, items[place])
            length = self.call(operator.add, length, there)
        return items, length

    def _write(self, values: Any, index: Any, value: Any) -> None:
        if not isinstance(values, Items):
            raise UntraceableError(CHANGES)
        items = values.whole()
        if isinstance(index, slice):
            self.fixed("changes a slice that varies", index.start, index.stop, index.step)
            places, new = range(len(items))[index], self._list(value).whole()
            if len(places) != len(new):
                raise UntraceableError("changes the length of a list through a slice")
            changes: list[tuple[int, Term, Any]] = [
                (place, True, item) for place, item in zip(places, new, strict=True)
            ]
        else:
            changes = [(p, on, value) for p, on in self._places(index, len(items)).items()]
        guard = True if self.guard is values.made else self.guard
        for place, condition, item in changes:
            items[place] = merge(both(guard, condition), item, items[place])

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

    def list_method(self, values: Items, name: str, *arguments: Any, **keywords: Any) -> Any:
        if name == "sort":
            return self._write(values, slice(None), self._sorted(values, **keywords))
        if name == "__getitem__":
            return self._read(values, *arguments)
        if name == "append":
            if self.guard is not values.made:
                values.present[len(values.items)] = self.guard
            return values.items.append(*arguments)
        if name == "copy":
            return self._list(values)
        if name == "count":
            return self._sum(tuple(self._matches(values, *arguments)))
        if name == "index":
            matches = self._matches(tuple(values.whole()), *arguments)
            self.fail(negation(some(matches)))
            found: Term = max(len(matches) - 1, 0)
            for place in reversed(range(len(matches) - 1)):
                found = select(matches[place], place, found)
            return found
        if name not in ("pop", "insert", "extend", "reverse", "__delitem__"):
            raise UntraceableError(f"calls a list's {name}")
        if self.guard is not values.made:
            raise UnknownError(f"calls a list's {name} in some rounds only", self.guard)
        if name == "extend":
            return values.whole().extend(self._list(*arguments).whole())
        self.fixed(f"calls a list's {name} at a place that varies", *arguments[:1])
        return known(getattr(values.whole(), name), *arguments)

    def stream(self, values: Any) -> Stream:
        """An iterator. That of a list sees later changes to it, as Python's does."""
        if isinstance(values, Generator):
            raise UntraceableError("loops over a generator")
        if isinstance(values, Stream):
            if values.used and not values.reusable:
                raise UntraceableError("uses an iterator twice")
            values.used = True
            return Stream(values.at)
        if isinstance(values, Either):
            sides = self.stream(values.yes), self.stream(values.no)
            return Stream(lambda i: merge(values.condition, sides[0].at(i), sides[1].at(i)))
        constant = None if isinstance(values, Items) else self._items(self._keys(values))
        packed = cache(lambda _: self._packed(values))  # such a list can only grow

        def at(place: int) -> tuple[Term, Any]:
            if constant is None and values.present:
                items, length = packed(len(values.items))
                return (less(place, length), items[place]) if place < len(items) else (False, NEVER)
            items = values.items if constant is None else constant
            return (True, items[place]) if place < len(items) else (False, NEVER)

        return Stream(at)

    def _keys(self, values: Any) -> Any:
        return tuple(values) if isinstance(values, dict) else values

    def entries(self, values: Any) -> list[tuple[Term, Any]]:
        """Every item, with the condition for it to be there."""
        if isinstance(values, Items):
            return [(values.present.get(i, True), item) for i, item in enumerate(values.items)]
        if isinstance(values, Generator):
            if values.used:
                raise UntraceableError("uses a generator twice")
            values.used = True
            return values.run()
        stream, found = self.stream(values), list[tuple[Term, Any]]()
        while (entry := stream.at(len(found)))[0] is not False:
            found.append(entry)
        return found

    def _list(self, values: Any = ()) -> Items:
        entries = self.entries(values)
        present = {place: on for place, (on, _) in enumerate(entries) if on is not True}
        return Items([item for _, item in entries], self.guard, present)

    def _length(self, values: Any) -> Any:
        if isinstance(values, Items):
            return self._sum(tuple(on for on, _ in self.entries(values)))
        if isinstance(values, Stream):
            raise UntraceableError("takes the length of an iterator")
        return known(len, values)

    def _range(self, *ends: Any) -> Any:
        if is_known(ends):
            return known(range, *ends)
        start, stop, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1)[:3]
        cause = "has a loop whose length varies without a small bound"
        if not (is_whole(start) and is_whole(stop) and type(step) is int and step):
            raise UnknownError(cause, *ends)
        first, last = (start, stop) if step > 0 else (stop, start)
        if (longest := bounds_of(last)[1] - bounds_of(first)[0]) > MAX_VARYING:
            raise UnknownError(cause, *ends)

        def at(place: int) -> tuple[Term, Any]:
            value = self.call(operator.add, start, place * step)
            inside = less(value, stop) if step > 0 else less(stop, value)
            return place * abs(step) < longest and inside, value

        return Stream(at, reusable=True)

    def _enumerate(self, values: Any, start: Any = 0) -> Stream:
        stream = self.stream(values)

        def at(place: int) -> tuple[Term, Any]:
            there, item = stream.at(place)
            return there, (self.call(operator.add, start, place), item)

        return Stream(at)

    def _zip(self, *several: Any, strict: bool = False) -> Stream:
        streams = list(map(self.stream, several))

        def at(place: int) -> tuple[Term, Any]:
            there, items = zip(*(stream.at(place) for stream in streams), strict=True)
            everywhere = reduce(both, there)
            if strict:
                self.fail(both(some(there), negation(everywhere)))
            return everywhere, items

        return Stream(at)

    def _reversed(self, values: Any) -> Stream:
        size, stream = len(self._items(values)), self.stream(values)
        return Stream(lambda i: stream.at(size - 1 - i) if i < size else (False, NEVER))

    def _sorted(self, values: Any, *, key: Any = None, reverse: Any = False) -> Items:
        items = self._list(values).whole()
        items = [(item if key is None else self.call(key, item), item) for item in items]
        (reverse,) = self.fixed("sorts in an order that varies", reverse)
        # Where a NaN lands depends on the order of comparisons.
        self.fail(some(is_nan(score) for score, _ in items if is_number(score)))
        for end in range(1, len(items)):
            for place in range(end, 0, -1):
                low, high = items[place - 1 : place + 1]
                swap = self.call(operator.gt if reverse else operator.lt, high[0], low[0])
                items[place - 1 : place + 1] = merge(swap, (high, low), (low, high))
        return Items([item for _, item in items], self.guard)

    def _next(self, values: Any, default: Any = NEVER) -> Any:
        if not isinstance(values, Generator):
            raise UntraceableError("calls next on something other than a generator")
        return self._extreme(operator.lt, values, key=Traced(lambda _: 0), default=default)

    def _fold(self, function: Any, values: Any, total: Any) -> Any:
        for there, item in self.entries(values):
            with self.under(there):
                total = merge(there, self.call(function, total, item), total)
        return total

    def _sum(self, values: Any, start: Any = 0) -> Any:
        items = self._list(values)
        total = self._fold(operator.add, items, start)
        if sys.version_info < (3, 12) or len(items.items) < 2 or not is_number(total):
            return total
        terms = [start, *(merge(there, item, 0) for there, item in self.entries(items))]
        if not isinstance(total, Node):
            return sum(terms)
        if is_whole(total):
            return total
        return node("same", numbers.compensated_sum(terms), kind=total.kind, bounds=total.bounds)

    def _extreme(self, beats: Any, *several: Any, key: Any = None, default: Any = NEVER) -> Any:
        """The first item that no later one beats, which also settles what a NaN does."""
        best, record = default, NEVER
        found: Term = False
        for there, item in self.entries(several[0] if len(several) == 1 else several):
            with self.under(there):
                score = item if key is None else self.call(key, item)
                better = record is NEVER or self.call(beats, score, record)
                wins = both(there, some([negation(found), better]))
                best, record = merge(wins, item, best), merge(wins, score, record)
                found = some([found, there])
        if best is NEVER:
            raise RaisedError
        self.fail(default is NEVER and negation(found))
        return best
