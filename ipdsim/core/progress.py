"""A progress bar on standard error for work that turns out to be long."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

Advance = Callable[[float], None]

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: float, *, shown: bool = True) -> Iterator[Advance]:
    """Yield a function that any thread may call with the amount of work it has just done."""
    console = Console(stderr=True) if shown else None
    if console is None or not (console.is_terminal or console.is_jupyter):
        yield lambda amount: None
        return
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total)
    begun = time.monotonic()

    def advance(amount: float) -> None:
        bar.advance(task, amount)
        if time.monotonic() - begun > QUIET_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        bar.stop()


@contextmanager
def activity(label: str, unit: str, *, shown: bool = True) -> Iterator[Advance]:
    """The same for work of unknown length: its time so far, and how much of it is done."""
    console = Console(stderr=True) if shown else None
    if console is None or not (console.is_terminal or console.is_jupyter):
        yield lambda amount: None
        return
    columns = SpinnerColumn(), label, TimeElapsedColumn(), "{task.fields[done]}"
    line = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    line.add_task(label, total=None, done="")
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        line.tasks[0].fields["done"] = f"{done:.1e} {unit}"

    timer = threading.Timer(QUIET_SECONDS, line.start)  # as some work reports nothing
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        if line.live.is_started:
            line.stop()
