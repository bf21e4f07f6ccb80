"""Runs that another program played: their counts, from an array, a table or recorded play."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import files, tables
from ipdsim.core.errors import InputError
from ipdsim.core.numbers import read_numbers, readings
from ipdsim.core.text import inert, write_count
from ipdsim.simulation.result import OUTSIDE, Simulation
from ipdsim.simulation.support import Support
from ipdsim.specifications.match import Horizon, Match
from ipdsim.specifications.play import read_play
from ipdsim.specifications.play.columns import MAX_BYTES, split_source
from ipdsim.specifications.run import Run

Place = Callable[[int], str]

MAX_COUNT = 2**53  # a float holds whole numbers up to here
SUMMARY = re.compile(r"(grand )?(totals?|sum|all|mean|average):?", re.IGNORECASE)


def from_counts(counts: Any, match: Match, run: Run) -> Simulation:
    """``counts`` is an array, a DataFrame, a dict of columns, a list of dicts or a file."""
    horizon = run.horizon()
    if horizon.is_long_run:
        raise InputError("counts need the rounds of a run, or its continuation. Give one of them.")
    labels = horizon.labels(match.game)
    if isinstance(counts, str | os.PathLike):
        path, settings = split_source(counts)
        with files.naming(path):
            table, notes = _from_file(path, settings, labels, horizon)
        return _simulation(match, horizon, table, path, notes)
    if hasattr(counts, "keys") or (isinstance(counts, list) and any(map(_is_dict, counts))):
        table, notes = _from_frame(counts, labels, horizon)
        return _simulation(match, horizon, table, "a table of counts", notes)
    try:
        array = np.atleast_2d(np.asarray(counts, float))
    except (TypeError, ValueError):
        raise InputError(
            "simulation must be a result of simulate, or counts by run as an array, a DataFrame "
            f"or a file, got {counts!r:.80}."
        ) from None
    table = checked_counts(array, len(labels), horizon.rounds)
    note = f"The array's columns are taken to be {_listing(labels)}, in that order."
    return _simulation(match, horizon, table, "an array of counts", [note])


def from_play(data: Any, match: Match, run: Run, columns: Any, actions: Any) -> Simulation:
    """Each match in the data is a run. Rounds before the first recorded one are a burn-in."""
    play = read_play(data, match.game, columns=columns, actions=actions)
    source = "recorded play" if hasattr(data, "iloc") else split_source(data)[0]
    with files.naming(source):
        if any(game != match.game for game in play.games):
            raise InputError(f"the payoffs in the table are not those of {match.game}.")
        seat = int(play.seat.min())
        if not play.has_seats:
            raise InputError(
                "the table does not tell the row player from the column player, so a match could "
                "be counted twice. Add seat=NAME to columns, for a column of row and column, or "
                "of 1 and 2."
            )
        for at in np.flatnonzero((np.diff(play.seat) != 0) & ~play.opens[1:]):
            raise InputError(f"subject {play.subjects[play.subject[at]]!r} changes seats.")
        rows, others = np.bincount(play.seat, minlength=2)
        if 0 < rows != others > 0:
            raise InputError(
                f"the row seat has {rows:,} choices and the column seat {others:,}. Give every "
                "round from both seats, or all from one."
            )
        play = play.take(play.seat == seat)
        missed = max(int(play.round.min()) - 1, 0)
        if missed and len(firsts := np.unique(play.round[play.opens])) > 1:
            raise InputError(
                f"matches begin in rounds {firsts[0]} and {firsts[1]}. Number the rounds of each "
                "match from 1."
            )
        if 0 < run.burn_in < missed:
            raise InputError(
                f"burn_in is {run.burn_in:,}, but the play begins in round {missed + 1:,}. Leave "
                "burn_in out."
            )
        burn_in = max(run.burn_in, missed)
        row, column = (play.other, play.action) if seat else (play.action, play.other)
        outcomes, size = row * match.game.shape[1] + column, len(match.game.outcomes)
        width = len(Horizon(order=run.order).labels(match.game))
        ends = np.flatnonzero(play.age >= burn_in - missed + run.order - 1)
        sequences = sum(outcomes[ends - age] * size**age for age in range(run.order))
        cells = play.match[ends] * width + sequences
        table = np.bincount(cells, minlength=(play.match[-1] + 1) * width).reshape(-1, width)
        lengths = table.sum(axis=1)
        if not lengths.all():
            raise InputError("a match has no round to count. Lower the burn_in or the order.")
        if run.rounds is None and run.continuation is None:
            if lengths.min() != lengths.max():
                raise InputError(
                    f"the matches have from {lengths.min():,} to {lengths.max():,} rounds. If "
                    "they ended at random, give the continuation."
                )
            run = replace(run, rounds=int(lengths[0]))
        subjects = play.subject[play.opens]
        table = checked_counts(
            table, width, run.rounds, lambda i: f"subject {play.subjects[subjects[i]]!r}"
        )
    notes = list(play.notes)
    if play.unplayed:
        notes.append(f"Left out as unplayed: {write_count(play.unplayed, 'row')}.")
    return _simulation(match, replace(run, burn_in=burn_in).horizon(), table, source, notes)


def checked_counts(
    given: Any, width: int, rounds: int | None = None, place: Place = "run {}".format
) -> NDArray[np.int64]:
    """Whole numbers [run, outcome], which add up to ``rounds`` if those are given."""
    counts = np.asarray(given)
    if counts.ndim != 2 or counts.shape[1] != width or not counts.size:
        raise InputError(
            f"counts must have a row for each replicate and {width:,} columns, got the shape "
            f"{counts.shape}."
        )
    whole = (counts >= 0) & (counts < MAX_COUNT) & (counts == np.floor(counts))
    for row, column in np.argwhere(~whole):
        raise InputError(
            f"counts must be whole numbers from 0 up, got {counts[row, column]:g} in {place(row)}."
        )
    totals = counts.sum(axis=1, dtype=float)
    for row in np.flatnonzero(totals != rounds).tolist() if rounds else ():
        raise InputError(
            f"counts must add up to the {rounds:,} rounds, got {totals[row]:,.0f} in {place(row)}. "
            "Check the rounds, and that each row is one whole run."
        )
    for row in np.flatnonzero(totals == 0).tolist():
        raise InputError(f"counts must have a round in every replicate, got none in {place(row)}.")
    return counts.astype(np.int64)


def _simulation(
    match: Match, horizon: Horizon, counts: NDArray[np.int64], source: str, notes: Sequence[str]
) -> Simulation:
    """Another program may break the players' rules, so no outcome is ruled out."""
    counts.flags.writeable = False
    anything = Support(np.ones(len(match.game.outcomes), bool), np.ones(len(counts.T), bool), False)
    return Simulation(
        match, horizon, None, OUTSIDE, counts, None, anything, None, source, tuple(notes)
    )


def _from_file(
    path: str, settings: dict[str, str], labels: Sequence[str], horizon: Horizon
) -> tuple[NDArray[np.int64], list[str]]:
    decimal = settings.pop("decimal", None)
    sheet = tables.read_sheet(path, MAX_BYTES, **settings)
    line, header = max(sheet.head(), key=lambda row: len(_positions(row[1], labels)))
    rows = [row for row in sheet.rows() if row[0] > line and row[1] != header]
    for number, cells in rows:
        if len(cells) > len(header):
            raise InputError(
                f"{sheet.place(number)} has {len(cells)} cells, but the header has {len(header)}. "
                "Name every column, and quote any cell that holds the separator."
            )
    lines = [number for number, _ in rows]
    body = [cells + [""] * (len(header) - len(cells)) for _, cells in rows]
    return _from_cells(header, body, labels, horizon, lambda i: sheet.place(lines[i]), decimal)


def _from_frame(
    data: Any, labels: Sequence[str], horizon: Horizon
) -> tuple[NDArray[np.int64], list[str]]:
    import pandas as pd

    one_run = hasattr(data, "keys") and all(np.ndim(data[key]) == 0 for key in data.keys())  # noqa: SIM118
    try:
        frame = pd.DataFrame([dict(data)] if one_run else data)
    except (TypeError, ValueError) as error:
        raise InputError(f"the counts do not make a table ({error}).") from None
    header = ["/".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    index = frame.index
    for name in filter(SUMMARY.fullmatch, map(str, index)):
        raise InputError(f"row {name!r} sums up the others. Take it out.")
    # With four decimals at least, no number can be taken for thousands.
    body = [
        [f"{cell:.17e}" if isinstance(cell, float) and cell == cell else str(cell) for cell in row]
        for row in frame.itertuples(index=False, name=None)
    ]
    return _from_cells(header, body, labels, horizon, lambda i: f"row {index[i]}", None)


def _from_cells(
    header: list[str],
    body: list[list[str]],
    labels: Sequence[str],
    horizon: Horizon,
    place: Place,
    decimal: str | None,
) -> tuple[NDArray[np.int64], list[str]]:
    """An outcome may lack a column only if the others are seen to make up all the rounds."""
    found = _positions(header, labels)
    for outcome, columns in found.items():
        if len(columns) > 1:
            raise InputError(f"{len(columns)} columns are called {labels[outcome]}. Keep one.")
    used = [columns[0] for columns in found.values()]
    missing = [label for outcome, label in enumerate(labels) if outcome not in found]
    unnamed = InputError(
        f"no column is called {_listing(missing)}. Give each outcome a column of its name, with "
        f"the row player's action first. The table has {_listing(header)}."
    )
    if not found or (missing and not horizon.rounds):
        raise unnamed
    if not body:
        raise InputError("the table has no rows below its header.")
    others = sorted(set(range(len(header))) - set(used))
    for row, cells in enumerate(body):
        for name in filter(SUMMARY.fullmatch, (cells[column] for column in others)):
            raise InputError(f"{place(row)} ({name}) sums up the others. Take it out.")
    texts = [cells[column] for cells in body for column in used]

    def cell(index: int) -> str:
        return f"{place(index // len(used))}, column {header[used[index % len(used)]]!r},"

    counts = np.zeros((len(body), len(labels)))
    numbers = read_numbers(texts if decimal else _ungrouped(texts), cell, decimal)
    counts[:, list(found)] = np.reshape(numbers, (len(body), -1))
    if missing and (counts.sum(axis=1) != horizon.rounds).any():
        raise unnamed
    notes = [f"Counted as 0, having no column: {_listing(missing)}."] if missing else []
    if unread := [header[column] for column in others if header[column]]:
        notes.append(f"Columns that name no outcome were left out: {_listing(unread)}.")
    return checked_counts(counts, len(labels), horizon.rounds, place), notes


def _ungrouped(texts: list[str]) -> list[str]:
    """Counts are whole, so 1,500 and 1.500 are thousands, unless all cells end as 0.000 does."""
    distinct = set(texts)
    if all(re.search(r"[.,]000$", text) for text in distinct):
        return texts
    twofold = {text for text in distinct if len(set(readings(text).values())) == 2}
    return [re.sub("[.,]", "", text) if text in twofold else text for text in texts]


def _positions(header: Sequence[str], labels: Sequence[str]) -> dict[int, list[int]]:
    """The columns of each outcome. Case and punctuation count only where outcomes differ by it."""
    exact = {spelt: i for i, label in enumerate(labels) for spelt in (inert(label), label)}
    loose: dict[str, int | None] = {}
    for outcome, key in enumerate(map(_letters, labels)):
        loose[key] = None if key in loose or not key else outcome
    found: dict[int, list[int]] = {}
    for column, name in enumerate(header):
        if (known := exact.get(name, loose.get(_letters(name)))) is not None:
            found.setdefault(known, []).append(column)
    return found


def _letters(name: str) -> str:
    return re.sub(r"[\s_/,;:|()-]", "", name.casefold())


def _is_dict(row: object) -> bool:
    return hasattr(row, "keys")


def _listing(names: Sequence[str]) -> str:
    return ", ".join(names[:9]) + (f" and {len(names) - 9:,} more" if len(names) > 9 else "")
