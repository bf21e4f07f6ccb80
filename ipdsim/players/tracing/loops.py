"""Python's iterators, and the built-in functions that loop over them."""

import math
import operator
import sys
from functools import cache, partial, reduce
from typing import Any

from ipdsim.players.tracing import numbers
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    both,
    bounds_of,
    equal,
    is_nan,
    is_whole,
    less,
    negation,
    node,
    some,
)
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.paths import Paths, is_known, known
from ipdsim.players.tracing.values import (
    NEVER,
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

MAX_VARYING = 256  # turns of a loop whose length is not known beforehand


class Loops(Paths):
    """An item may be there on some paths only, so each comes with its condition."""

    def __init__(self) -> None:
        super().__init__()
        self.functions |= {
            len: self._length,
            range: self._range,
            next: self._next,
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
        }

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
