"""The one reader of recorded play, in any of its three layouts."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from ipdsim.core import files
from ipdsim.core.errors import InputError
from ipdsim.games import Game, GameLike, parse_game
from ipdsim.specifications.play import labels, order
from ipdsim.specifications.play.columns import (
    WITNESSES,
    Cells,
    by_subject,
    file_cells,
    frame_cells,
    read_roles,
    split_source,
)
from ipdsim.specifications.play.play import Codes, Play, changes, combined


def read_play(
    data: Any,
    game: GameLike | None = None,
    *,
    columns: str | Mapping[str, Any] | None = None,
    actions: str | Mapping[Any, Any] | None = None,
    by: str | None = None,
) -> Play:
    """The choices in a file or a DataFrame, checked and put in order.

    A table has a row for each subject and round, with the other's action beside it or found by
    group, or else a row for each pair and round. The keywords are those of ``fit``.
    """
    roles, given = read_roles(columns, by), None if game is None else parse_game(game)
    names = labels.Labels(given, actions)
    if hasattr(data, "iloc"):
        return _play(frame_cells(data, roles), names, given, roles)
    path, settings = split_source(data)
    with files.naming(path):
        return _play(file_cells(path, settings, roles), names, given, roles)


def _play(cells: Cells, names: labels.Labels, given: Game | None, asked: Container[str]) -> Play:
    columns = {role: c.name for role, c in cells.columns.items() if role not in WITNESSES}
    cells, notes = by_subject(cells), list[str]()
    for role in ("subject", "match", "round", "cluster", "by"):
        for row in cells.first(cells[role].where(lambda text: not text)) if role in cells else ():
            raise InputError(
                f"{cells.place(row)} has nothing in column {cells[role].name!r}. Fill it in, or "
                "take out the row."
            )
    spelt: dict[str, str] = {}
    for label in cells["subject"].labels:
        if (first := spelt.setdefault(label.casefold(), label)) != label and not notes:
            notes.append(f"{first!r} and {label!r} differ only in case, and count as two subjects.")
    subject = combined(*map(cells.codes, ("by", "session", "subject")))
    rounds = cells.numbers("round", whole=True).astype(np.intp)
    order.check_labels(cells, subject, rounds)
    order.check_mirrors(cells, subject, rounds)
    match = order.find_matches(cells, subject, rounds, notes)
    rows = np.lexsort((rounds, match))
    cells, subject, match, rounds = cells.take(rows), subject[rows], match[rows], rounds[rows]
    order.check_openings(cells, subject, match, rounds)
    notes += order.skipped_matches(cells, subject, match)

    seat = names.seats(cells)
    action = names.read(cells, "action", seat)
    other, partner = _others(cells, names, subject, match, rounds, seat, action, "group" in asked)
    played = _played(cells, match, action, other)
    if "match" not in cells and (changes(match, partner) != changes(match))[played].any():
        match = np.cumsum(changes(match, partner))
        notes.append("No column numbers the matches, so a new one begins with each new partner.")
    if "side" in cells and "partner" in cells and (partner == cells.codes("subject")).any():
        notes.append("A name that fills both seats has played two matches, one after the other.")
    for row in cells.first(played & changes(seat) & ~changes(match)):
        if labels.has_two_roles(names.game):
            raise InputError(f"{cells.place(row)}: the subject changes seats within a match.")
    cells = cells.take(played)
    subject, match, rounds, seat, action, other = (
        values[played] for values in (subject, match, rounds, seat, action, other)
    )
    games, table, has_payoffs = _games(cells, names.game, given, seat, action, other)
    for row in cells.first(changes(cells.codes("cluster")) & ~changes(subject)):
        raise InputError(
            f"{cells.place(row)}: subject {cells['subject'][row]!r} is in two clusters. A cluster, "
            "such as a session, must hold whole subjects. If labels are used again, add "
            "session=NAME to columns."
        )
    firsts = np.flatnonzero(changes(subject))

    def labelled(*roles: str) -> tuple[str, ...]:
        present = [cells[role] for role in roles if role in cells]
        return tuple("/".join(column[row] for column in present) for row in firsts)

    subjects = labelled("session", "subject")
    return Play(
        games,
        subject=np.cumsum(changes(subject)) - 1,
        match=np.cumsum(changes(match)) - 1,
        round=rounds,
        seat=seat,
        action=action,
        other=other,
        table=table,
        line=cells.lines,
        subjects=subjects,
        clusters=labelled("cluster") if "cluster" in cells else subjects,
        treatments=labelled("by"),
        columns=columns,
        has_payoffs=has_payoffs,
        has_seats=bool(labels.seat_names(cells)) or labels.has_two_roles(names.game),
        unplayed=int((~played).sum()),
        notes=tuple(notes),
    )


def _others(
    cells: Cells,
    names: labels.Labels,
    subject: Codes,
    match: Codes,
    rounds: Codes,
    seat: Codes,
    action: Codes,
    by_group: bool,
) -> tuple[Codes, Codes]:
    """The other's action, and a code for who that was, which is 0 if the table does not say."""
    stated = names.read(cells, "other", 1 - seat) if "other" in cells else None
    if stated is not None and ("side" in cells or not ("group" in cells or "partner" in cells)):
        return stated, cells.codes("partner")
    try:
        rows = order.find_partners(cells, subject, match, rounds, action >= 0)
    except InputError:
        # Beside the other's action, pairs are needed only if nothing else ends a match.
        regrouped = (changes(match, cells.codes("group")) != changes(match)).any()
        if (
            stated is None
            or by_group
            or (regrouped and not ("match" in cells or "partner" in cells))
        ):
            raise
        return stated, cells.codes("partner")
    both = (action >= 0) & (action[rows] >= 0)
    for row in cells.first(both & (seat == seat[rows]) & labels.has_two_roles(names.game)):
        raise InputError(f"{cells.place(row)} and {cells.place(rows[row])} have the same seat.")
    for row in () if stated is None else cells.first(both & (stated != action[rows])):
        raise InputError(
            f"{cells.place(row)} says that the other played {cells['other'][row]!r}, but the "
            f"partner in {cells.place(rows[row])} played {cells['action'][rows[row]]!r}. If they "
            "were not partners, add group=,partner= to columns."
        )
    return action[rows] if stated is None else stated, subject[rows]


def _played(cells: Cells, match: Codes, action: Codes, other: Codes) -> Any:
    """Which rows were played. The others must come at the end of their match."""
    played = (action >= 0) & (other >= 0)
    early = ~played & np.append(played[1:] & ~changes(match)[1:], False)
    for row in cells.first(early & (action < 0)) or cells.first(early):
        whose = "the" if action[row] < 0 else "the other's"
        raise InputError(
            f"{cells.place(row)}: {whose} action is missing, "
            f"but subject {cells['subject'][row]!r} plays on in {cells.place(row + 1)}. Fill the "
            "gap, or take out the rest of the match."
        )
    if not played.any():
        raise InputError("no round has the actions of both players.")
    return played


def _games(
    cells: Cells, game: Game, given: Game | None, seat: Codes, action: Codes, other: Codes
) -> tuple[tuple[Game, ...], Codes, bool]:
    """The games, each row's among them, and whether their payoffs are known."""
    stated = [role for role in "RSTP" if role in cells]
    if given is None and 0 < len(stated) < 4:
        raise InputError(f"the columns give only {', '.join(stated)}. Give the game for the rest.")
    if given is None and not stated and "payoff" in cells:
        given = labels.game_of_payoffs(cells, action, other)
    games, table = labels.games_by_row(cells, given or game)
    if (known := bool(given or stated)) and "payoff" in cells:
        labels.check_payoffs(cells, games, table, seat, action, other)
    return games, table, known
