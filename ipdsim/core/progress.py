"""A progress bar on standard error for work that turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[float], None]

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: float, *, shown: bool = True) -> Iterator[Advance]:
    """Yield a function that any thread may call with the amount of work it has just done."""
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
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
