"""A tournament in words and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ipdsim.core.results import Table, show_estimate, show_solved
from ipdsim.solution.payoffs import early_payoffs

if TYPE_CHECKING:
    from ipdsim.repeated.tournament import Tournament

MAX_PRINTED = 12  # players whose matrix fits across a terminal
MAX_LOCKED = 24  # pairs that are listed
LOCKED = "*"


def tournament_report(result: "Tournament") -> list[str | Table]:
    parts: list[str | Table] = [result.heading, _ranking(result), _rules(result)]
    if len(result.players) > MAX_PRINTED:
        parts.append("The matrix of payoffs is in the JSON and the plot.")
    else:
        parts += ["The row player's payoff per round:", _matrix(result, 0)]
        if not result.schedule.symmetric:
            parts += ["The column player's:", _matrix(result, 1)]
    return [*parts, *_lock_in(result), *result.notes]


def _ranking(result: "Tournament") -> Table:
    ranking = result.ranking
    columns = {
        "rank": [str(standing.rank) for standing in ranking],
        "player": [standing.player for standing in ranking],
        "score": [LOCKED * bool(s.locked) + show_solved(s.score, s.error or 0) for s in ranking],
    }
    if result.seed is not None:
        cells = [show_estimate(s.score, s.interval, s.stderr) for s in ranking if s.interval]
        for place, name in enumerate(("score", "95% interval", "standard error")):
            columns[name] = [row[place] for row in cells]
    if not result.schedule.horizon.is_long_run:
        columns["total"] = [f"{standing.total:.8g}" for standing in ranking]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), labels=2)


def _rules(result: "Tournament") -> str:
    schedule = result.schedule
    against = "every player, itself included" if schedule.self_play else "the others"
    seats = "" if schedule.symmetric else ", with both seats weighted equally"
    rules = f"A score is the mean payoff per round against {against}{seats}."
    if result.error is None:
        return rules
    return f"{rules}\nEach payoff and score is computed to within {result.error:.1e}."


def _matrix(result: "Tournament", seat: int) -> Table:
    """Long names would make it too wide, so they head their columns by number."""
    names = heads = list(result.players)
    if max(map(len, names)) > 8:
        heads = [str(place + 1) for place in range(len(names))]
        names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
    rows = []
    for row, name in enumerate(names):
        cells = zip(result.locked[row].tolist(), result.found.values[seat, row], strict=True)
        rows.append([name, *(LOCKED * locked + _brief(value) for locked, value in cells)])
        if sampling := result.found.sampling:
            ends = zip(("  95% from", "  to"), sampling.interval[:, seat, row], strict=True)
            rows += [[label, *map(_brief, values)] for label, values in ends]
    return Table(["", *heads], rows)


def _brief(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:.5g}"


def _lock_in(result: "Tournament") -> Iterator[str | Table]:
    if not (pairs := list(result.lock_in)):
        return
    contrast = (
        "A run much shorter than the stay pays the early payoffs, not those above. Give rounds "
        "to rank such runs."
        if result.schedule.horizon.is_long_run
        else "The payoffs above are an average over runs that may each stay in one state."
    )
    yield f"{LOCKED} Play locks in, here or in a match that this score counts. {contrast}"
    rows = []
    for pair in pairs[:MAX_LOCKED]:
        if not (states := result.lock_in[pair]):
            rows.append([*pair, "not resolved", "n/a", "n/a"])
            continue
        first, early = states[0], early_payoffs(result.schedule.game, states)
        state = f"{first.name} ({first.first_reached:.0%})"
        rows.append([*pair, state, first.dwell, "{:.3g}, {:.3g}".format(*early)])
    yield Table(["row", "column", "first falls into", "mean stay", "early payoffs"], rows, labels=3)
    if len(pairs) > MAX_LOCKED:
        yield f"The JSON lists all {len(pairs):,} pairs that lock in."
