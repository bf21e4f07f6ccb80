"""``folk_theorem``: which payoffs repeated play can give, and which an equilibrium can."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ipdsim.core.errors import InputError
from ipdsim.core.results import Result
from ipdsim.games import Game, parse_game
from ipdsim.repeated.equilibrium import Equilibrium
from ipdsim.repeated.regions import Accuracy, FolkTheorem, Point, regions_of
from ipdsim.repeated.trigger import trigger
from ipdsim.simulation.result import Simulation
from ipdsim.solution import Solution
from ipdsim.solution.payoffs import SolvedPayoffs, solved_payoffs
from ipdsim.specifications.match import Horizon, Match, write_noise


def folk_theorem(
    game: Game | str,
    continuation: float | None = None,
    *,
    target: Sequence[float] | str | None = None,
    marks: Sequence[Match | Result] = (),
) -> FolkTheorem:
    """The minmax payoffs of a repeated game, and the payoffs that an equilibrium can give.

    Parameters
    ----------
    game : Game, str or path
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    continuation : float, optional
        The chance of another round, at least 0 and below 1. With it, the subgame-perfect payoffs
        are found too.
    target : pair of float, optional
        Payoffs per round, row first, for which to find trigger strategies.
    marks : sequence of Match or results, optional
        Matches to solve, or results of ``solve`` or ``simulate``, whose payoffs are shown too.

    Examples
    --------
    >>> from ipdsim import folk_theorem
    >>> folk_theorem("pd").minmax
    (1.0, 1.0)
    """
    game, horizon = parse_game(game), Horizon(continuation=continuation)
    given = [marks] if isinstance(marks, Match | Result | str) else marks
    marked = [_mark(mark, game, horizon) for mark in given]
    return replace(
        regions_of(game, horizon.continuation),
        marks=tuple((name, place) for name, place, _ in marked),
        accuracies=tuple(accuracy for _, _, accuracy in marked),
        trigger=None
        if target is None
        else trigger(game, target, continuation=horizon.continuation),
    )


def _mark(mark: Any, game: Game, horizon: Horizon) -> tuple[str, Point, Accuracy]:
    match = getattr(mark, "match", mark)
    if not isinstance(match, Match) or not (mark is match or hasattr(mark, "payoffs")):
        raise InputError(f"a mark must be a Match or its result, got a {type(mark).__name__}.")
    if match.game != game:
        raise InputError(f"a mark must be a match in {game}, got one in {match.game}.")
    name = f"{match.row} against {match.column}"
    name += f", noise {write_noise(match.noise)}" if match.noise else ""
    if isinstance(mark, Match | Solution):
        found = solved_payoffs(mark, horizon) if isinstance(mark, Match) else SolvedPayoffs.of(mark)
        return name, found.payoffs, Accuracy(max(found.errors), found.lock_in)
    if isinstance(mark, Simulation):
        return name, mark.payoffs, Accuracy(interval=mark.payoff_interval)
    if isinstance(mark, Equilibrium):
        return name, mark.payoffs, Accuracy(mark.error, mark.lock_in)
    return name, mark.payoffs, Accuracy()
