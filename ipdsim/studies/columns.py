"""The columns of a sweep's table after its axes, and what each result puts in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.games import Game
from ipdsim.studies.cell import Cell

if TYPE_CHECKING:
    from ipdsim.simulation.simulating import Simulation
    from ipdsim.solution import Solution

Columns = dict[str, type]
Row = dict[str, Any]

OK = "ok"
INVALID = "invalid"
UNSOLVABLE = "unsolvable"
FAILED = "failed"  # for no reason of the cell's own, perhaps, so the next run tries again

SEAT_MEASURES = "row_cooperation", "column_cooperation", "row_payoff", "column_payoff"
MATCH_MEASURES = "cooperation", *SEAT_MEASURES
# What stands before the name of a simulated number, for its standard error and its 95% interval.
UNCERTAINTY = "stderr_", "low_", "high_"


def layout(
    base: Cell, games: Sequence[Game], methods: Sequence[str], axes: Sequence[str]
) -> Columns:
    """Names and types. They follow from the study alone, whichever cells can be computed."""
    outcomes = list(dict.fromkeys(outcome for game in games for outcome in game.outcomes))
    if base.network is None:
        numbers = [*outcomes, *MATCH_MEASURES]
    else:
        suffixes = ["", *(f"_{kind + 1}" for kind in range(len(base.players)))]
        numbers = [name + suffix for suffix in suffixes for name in ("cooperation", "payoff")]
    if "simulate" in methods:
        numbers += [prefix + name for prefix in UNCERTAINTY for name in numbers]
    errors: Columns = {"error": float, "payoff_error": float}
    columns: Columns = {"method": str, "status": str} | dict.fromkeys(numbers, float)
    extras: dict[str, Columns] = {
        "exact": errors | {"relaxation_time": float, "lock_in": str},
        "shift": errors | {"k": float},
        "closure": errors | {"stable_roots": int},
        "simulate": {"replicates": int, "seed": int},
    }
    for method, extra in extras.items():
        columns |= extra if method in methods else {}
    columns |= {"horizon": str, "notes": str, "reason": str}
    for name in columns.keys() & ({*axes} - {"k", "replicates"}):
        raise InputError(f"axis {name} has the name of a result. Write it as a dotted path.")
    return {name: kind for name, kind in columns.items() if name not in axes}


def simulated(simulation: "Simulation") -> Row:
    game = simulation.match.game
    found = simulation.estimate(_weights(game))
    row = _of_match(simulation) | _of_run(simulation)
    for name, stderr, interval in zip(MATCH_MEASURES, found.stderr, found.interval, strict=True):
        row |= _uncertainty(name, stderr, interval)
    for name, interval in simulation.interval.items():
        row |= _uncertainty(name, simulation.stderr[name], interval)
    return row | {"notes": " ".join(dict.fromkeys([*simulation.notes, *found.notes])) or None}


def solved(solution: "Solution") -> Row:
    from ipdsim.solution.payoffs import SolvedPayoffs, lock_in_text

    row = _of_match(solution) | {name: getattr(solution, name) for name in _DIAGNOSTICS}
    row["payoff_error"] = max(SolvedPayoffs.of(solution).errors)
    row["lock_in"] = lock_in_text(solution.lock_in) or None
    if solution.method == "closure":
        row["stable_roots"] = sum(root.stable for root in solution.roots)
    return row | {"status": OK, "horizon": str(solution.horizon)}


def populated(result: Any) -> Row:
    row = _of_run(result)
    for number, group in enumerate([result, *result.kinds]):
        suffix = f"_{number}" if number else ""
        row |= {f"cooperation{suffix}": group.cooperation, f"payoff{suffix}": group.payoff}
        row |= _uncertainty(f"cooperation{suffix}", group.stderr, group.interval)
        row |= _uncertainty(f"payoff{suffix}", group.payoff_stderr, group.payoff_interval)
    return row


def refused(error: BaseException) -> Row:
    if isinstance(error, InputError | UnsolvableError):
        status = INVALID if isinstance(error, InputError) else UNSOLVABLE
        return {"status": status, "reason": str(error)}
    return {"status": FAILED, "reason": f"{type(error).__name__}: {error}"}


_DIAGNOSTICS = "error", "relaxation_time", "k"


def _uncertainty(name: str, stderr: float | None, interval: tuple[float, float]) -> Row:
    return dict(zip((prefix + name for prefix in UNCERTAINTY), (stderr, *interval), strict=True))


def _weights(game: Game) -> Floats:
    """[outcome, measure]: what each outcome adds to each of MATCH_MEASURES."""
    row, column = np.indices(game.shape) == np.reshape(game.cooperative, (2, 1, 1))
    return np.reshape([row / 2 + column / 2, row, column, *game.payoffs], (5, -1)).T


def _of_match(result: "Simulation | Solution") -> Row:
    game = result.match.game
    table = np.reshape(list(result.frequencies.values()), game.shape)
    seats = float(table[game.cooperative[0]].sum()), float(table[:, game.cooperative[1]].sum())
    measures = zip(SEAT_MEASURES, (*seats, *result.payoffs), strict=True)
    return result.frequencies | {"cooperation": sum(seats) / 2} | dict(measures)


def _of_run(result: Any) -> Row:
    return {
        "status": OK,
        "replicates": result.replicates,
        "seed": result.seed,
        "horizon": str(result.horizon),
        "notes": " ".join(result.notes) or None,
    }
