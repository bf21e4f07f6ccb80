"""The columns of a sweep's table after its axes, and what each result puts in them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ipdsim.errors import InputError, UnsolvableError
from ipdsim.games import Game
from ipdsim.studies.cell import Cell

if TYPE_CHECKING:
    from ipdsim.simulation import Simulation
    from ipdsim.solution import Solution

Columns = dict[str, type]
Row = dict[str, Any]

OK = "ok"
INVALID = "invalid"
UNSOLVABLE = "unsolvable"
FAILED = "failed"  # for no reason of the cell's own, perhaps, so the next run tries again

SEAT_MEASURES = "row_cooperation", "column_cooperation", "row_payoff", "column_payoff"
KIND_MEASURES = {"cooperation": "cooperation", "stderr": "stderr_cooperation", "payoff": "payoff"}


def layout(
    base: Cell, games: Sequence[Game], methods: Sequence[str], axes: Sequence[str]
) -> Columns:
    """Names and types. They follow from the study alone, whichever cells can be computed."""
    outcomes = list(dict.fromkeys(outcome for game in games for outcome in game.outcomes))
    if base.network is None:
        numbers = [*outcomes, "cooperation", *SEAT_MEASURES]
        numbers += [f"stderr_{outcome}" for outcome in outcomes if "simulate" in methods]
    else:
        suffixes = ["", *(f"_{kind + 1}" for kind in range(len(base.players)))]
        numbers = [name + suffix for suffix in suffixes for name in KIND_MEASURES.values()]
    columns: Columns = {"method": str, "status": str} | dict.fromkeys(numbers, float)
    extras: dict[str, Columns] = {
        "exact": {"error": float, "relaxation_time": float},
        "shift": {"error": float, "k": float},
        "closure": {"error": float, "stable_roots": int},
        "simulate": {"replicates": int, "seed": int},
    }
    for method, extra in extras.items():
        columns |= extra if method in methods else {}
    columns |= {"horizon": str, "notes": str, "reason": str}
    for name in columns.keys() & ({*axes} - {"k", "replicates"}):
        raise InputError(f"axis {name} has the name of a result. Write it as a dotted path.")
    return {name: kind for name, kind in columns.items() if name not in axes}


def simulated(simulation: "Simulation") -> Row:
    errors = {f"stderr_{outcome}": error for outcome, error in simulation.stderr.items()}
    return _of_match(simulation) | errors | _of_run(simulation)


def solved(solution: "Solution") -> Row:
    row = _of_match(solution) | {name: getattr(solution, name) for name in _DIAGNOSTICS}
    if solution.method == "closure":
        row["stable_roots"] = sum(root.stable for root in solution.roots)
    return row | {"status": OK, "horizon": str(solution.horizon)}


def populated(result: Any) -> Row:
    row = _of_run(result)
    for number, group in enumerate([result, *result.kinds]):
        suffix = f"_{number}" if number else ""
        row |= {name + suffix: getattr(group, field) for field, name in KIND_MEASURES.items()}
    return row


def refused(error: BaseException) -> Row:
    if isinstance(error, InputError | UnsolvableError):
        status = INVALID if isinstance(error, InputError) else UNSOLVABLE
        return {"status": status, "reason": str(error)}
    return {"status": FAILED, "reason": f"{type(error).__name__}: {error}"}


_DIAGNOSTICS = "error", "relaxation_time", "k"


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
