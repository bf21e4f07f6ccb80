"""Python's indices, slices and list methods, which complete the library that a rule may use."""

import operator
from functools import partial, reduce
from typing import Any

import numpy as np

from ipdsim.players.tracing.graph import (
    Term,
    both,
    bounds_of,
    equal,
    given,
    is_whole,
    kind_of,
    less,
    negation,
    select,
    some,
)
from ipdsim.players.tracing.loops import Loops
from ipdsim.players.tracing.numbers import is_number
from ipdsim.players.tracing.paths import is_known, known, plain
from ipdsim.players.tracing.values import (
    CHANGES,
    NEVER,
    Items,
    Pairs,
    RaisedError,
    Traced,
    UnknownError,
    UntraceableError,
    merge,
)


class Library(Loops):
    """An index that varies reads or writes every place, each on its own condition."""

    def __init__(self) -> None:
        super().__init__()
        self.functions |= {
            operator.contains: lambda values, item: some(self._matches(values, item)),
            operator.getitem: self._read,
            operator.setitem: self._write,
            slice: slice,
            operator.itemgetter: lambda at: Traced(lambda v: self.call(operator.getitem, v, at)),
        }

    def _matches(self, values: Any, item: Any) -> list[Term]:
        values = tuple(values) if isinstance(values, set | frozenset) else values
        return [both(on, self._equal(value, item)) for on, value in self.entries(values)]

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
