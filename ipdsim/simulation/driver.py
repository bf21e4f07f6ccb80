"""The one way from plans to results, for matches, tournaments, populations and studies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ipdsim.core.errors import InputError
from ipdsim.core.progress import Advance, progress_bar
from ipdsim.players import Custom, Player
from ipdsim.simulation.plan import Plan, Subject
from ipdsim.specifications.run import Run

Found = TypeVar("Found")


class Engine(NamedTuple):
    """``mesa`` or ``compiled``, the threads that were asked for, and whom to tell of progress."""

    name: str
    threads: int | None
    advance: Advance


def drive(
    plans: Sequence[Plan[Subject]],
    run: Run,
    play: Callable[[Sequence[Plan[Subject]], Engine], Sequence[Found]],
) -> list[Found]:
    """A result for each plan. ``play`` gets all the plans of one engine at once."""
    names = [engine_for(plan.subject.seated, run.engine) for plan in plans]
    found: dict[int, Found] = {}
    work = sum(plan.work for plan in plans)
    with progress_bar("Simulating", work, shown=run.progress) as advance:
        for name in sorted(set(names)):
            chosen = {index: plan for index, plan in enumerate(plans) if names[index] == name}
            results = play(list(chosen.values()), Engine(name, run.threads, advance))
            found.update(zip(chosen, results, strict=True))
    return [found[index] for index in range(len(plans))]


def engine_for(seated: Sequence[Player], engine: str) -> str:
    """The engine that plays these players when ``engine`` is asked for."""
    custom = [player for player in seated if isinstance(player, Custom)]
    if custom and engine == "compiled":
        raise InputError(f"{custom[0]} is a Mesa agent, so it needs engine mesa or auto.")
    return "mesa" if custom or engine == "mesa" else "compiled"
