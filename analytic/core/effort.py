"""The work of a solve, counted in transitions followed, for whoever watches or limits it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

Watcher = Callable[[float], None]

_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


class OverspentError(Exception):
    """The work went past its allowance. No part of the solver catches this to try another way."""


@dataclass
class Meter:
    allowance: float = float("inf")
    spent: float = 0

    def __call__(self, work: float) -> None:
        self.spent += work
        if self.spent > self.allowance:
            raise OverspentError


def spend(work: float) -> None:
    """To be called before the work is done."""
    for watcher in _watchers.get():
        watcher(work)


def afford(work: float) -> None:
    """To be called before work that is of no use unless all of it is done."""
    if any(isinstance(m, Meter) and m.spent + work > m.allowance for m in _watchers.get()):
        raise OverspentError


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)
