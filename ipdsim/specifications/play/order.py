"""Which rows make a match, in what order, and who met whom."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import is_number
from ipdsim.specifications.play.columns import WITNESSES, Cells
from ipdsim.specifications.play.play import Codes, changes, combined


def check_labels(cells: Cells, subject: Codes, rounds: Codes) -> None:
    """A number that recurs in another session may be one person or two."""
    if not _are_ordered(cells["subject"].labels):
        return
    for role in filter(cells.__contains__, WITNESSES):
        # Subjects often play several treatments, and then their matches or rounds run on.
        if role == "treatment" and ("match" in cells or not _repeats(subject, rounds)):
            continue
        column = cells[role]
        for row in cells.first(column.codes != _least(subject, column.codes)):
            raise InputError(
                f"{cells.place(row)}: subject {cells['subject'][row]!r} has several values in "
                f"column {column.name!r}. If those are different people, add "
                f"session={column.name} to columns. If it is one person, add session= with no name."
            )


def check_mirrors(cells: Cells, subject: Codes, rounds: Codes) -> None:
    """A table with a row for each pair must not give every round from both sides."""
    if "side" not in cells or "match" not in cells or "partner" not in cells:
        return
    choice = combined(subject, rounds, *map(cells.codes, ("match", "partner", "action", "other")))
    apart = cells.codes("subject") != cells.codes("partner")
    sides = cells.codes("side")
    mirrored = (_least(choice, sides) == 0) & (_least(choice, 1 - sides) == 0)
    for row in cells.first(apart) if mirrored[apart].all() else ():
        twin = np.flatnonzero((choice == choice[row]) & (sides != sides[row]))[0]
        raise InputError(
            f"{cells.place(row)} and {cells.place(twin)} are one round seen from both sides, and "
            "so are all others. If a row is one subject's, name the roles subject, action and "
            "other in columns. If these are two matches, give each a number of its own."
        )


def skipped_matches(cells: Cells, subject: Codes, match: Codes) -> list[str]:
    """A note, as the subject may have sat it out. The rows are in order."""
    if "match" not in cells or not _are_ordered(cells["match"].labels):
        return []
    later = changes(match) & ~changes(subject)
    skips = later & (np.diff(cells.codes("match"), prepend=0) > 1)
    if 2 * skips.sum() >= later.sum():  # then the numbers belong to pairs, and do not count matches
        return []
    return [
        f"In {cells.place(row)}, subject {cells['subject'][row]!r} goes from match "
        f"{cells['match'][row - 1]!r} to {cells['match'][row]!r} (such gaps: {skips.sum():,}). A "
        "rule that is carried over learns nothing from a match that the table lacks."
        for row in cells.first(skips)
    ]


def find_matches(cells: Cells, subject: Codes, rounds: Codes, notes: list[str]) -> Codes:
    """A code for each subject's match, which rises in the order of play."""
    match = combined(subject, cells.codes("match"))
    if "side" in cells and _repeats(match, rounds):  # a name may play several matches at once
        match = combined(match, cells.codes("side"), cells.codes("partner"))
    if "match" not in cells and _repeats(match, rounds):
        match = _restarted(cells, match, rounds)
    _check_rounds(cells, match, rounds)
    first_round, first_line = _least(match, rounds), _least(match, cells.lines)
    numbered = "match" in cells and _are_ordered(cells["match"].labels)
    label = cells.codes("match") if numbered else np.zeros_like(match)
    if combined(subject, first_round, label).max() < match.max():
        told = "" if "match" in cells else "A match begins where the round starts again. "
        notes.append(f"{told}Matches are taken to have been played in the order of the rows.")
    if not _repeats(subject, rounds):  # the rounds run on, and so tell the order themselves
        return combined(subject, first_round)
    return combined(subject, label, first_round * numbered, first_line, match)


def check_openings(cells: Cells, subject: Codes, match: Codes, rounds: Codes) -> None:
    """Every match starts with the table's first round, or runs on from the match before."""
    follows = np.append(False, np.diff(rounds) == 1) & ~changes(subject)
    opens = changes(match)
    # Rounds that count from 0 do so everywhere, so a lone 0 leaves the 1s in peace.
    first = max(rounds.min(), int(np.median(rounds[opens]) == 1))
    for row in cells.first(opens & ~follows & (rounds != first)):
        raise InputError(
            f"{cells.place(row)}: subject {cells['subject'][row]!r} begins a match in round "
            f"{rounds[row]}, but others begin in round {first}. Add the missing rounds, or "
            "correct the label of the subject or the match."
        )


def find_partners(
    cells: Cells, subject: Codes, match: Codes, rounds: Codes, played: NDArray[np.bool_]
) -> Codes:
    """The partner's row, or a row's own if it was not played. The rows are in order."""
    when = cells.codes("match") if "match" in cells else match - _least(subject, match)
    if "group" in cells:
        pair, role = cells.codes("group"), "group"
    else:
        known = {label: code for code, label in enumerate(cells["subject"].labels)}
        own = cells.codes("subject")
        named = cells["partner"].where(lambda label: known.get(label, -1))
        pair, role = combined(np.minimum(own, named), np.maximum(own, named)), "partner"
    group = combined(cells.codes("session"), when, rounds, pair)
    # Sessions and treatments may reuse numbers, but a treatment may also part a pair.
    for setting in ("sitting", "by", "treatment"):
        if np.bincount(group).max() > 2:
            group = combined(cells.codes(setting), group)
    sizes = np.bincount(group)[group]
    for row in cells.first((sizes != 2) & played):
        others = [cells.place(at) for at in np.flatnonzero(group == group[row]) if at != row]
        remedy = (
            f"Its other rows are {', '.join(others[:4])}. If sessions use the same numbers, add "
            "session=NAME to columns."
            if others
            else "Add the partner's row, or take this one out."
        )
        raise InputError(
            f"{cells.place(row)}: {role} {cells[role][row]!r} in round {rounds[row]} is not a "
            f"pair, as it has {sizes[row]} row{'s' * bool(others)}. {remedy}"
        )
    index = np.arange(len(group))
    return np.where(sizes == 2, np.bincount(group, index).astype(np.intp)[group] - index, index)


def _repeats(key: Codes, rounds: Codes) -> bool:
    return bool(combined(key, rounds).max() + 1 < len(key))


def _least(key: Codes, values: Codes) -> Codes:
    least = np.full(key.max() + 1, values.max())
    np.minimum.at(least, key, values)
    return least[key]


def _are_ordered(labels: list[str]) -> bool:
    """Whether they are numbers, or one word with numbers."""
    return all(map(is_number, labels)) or len({re.sub(r"\d+", "0", text) for text in labels}) == 1


def _restarted(cells: Cells, key: Codes, rounds: Codes) -> Codes:
    """Matches that begin wherever the rows start again, if none can be a row given twice."""
    order = np.lexsort((cells.lines, key))
    begins = rounds[order] == rounds.min()
    runs_on = np.append(False, np.diff(rounds[order]) == 1) & ~changes(key[order])
    match = np.empty_like(key)
    match[order] = np.cumsum(begins | changes(key[order])) - 1
    # One subject who alone starts again is as likely to have been pasted twice.
    again = np.unique(key[order][begins & ~changes(key[order])])
    usual = "side" in cells or 2 * len(again) > key.max() + 1
    return match if usual and (begins | runs_on).all() and np.bincount(match).min() > 1 else key


def _check_rounds(cells: Cells, match: Codes, rounds: Codes) -> None:
    order = np.lexsort((cells.lines, rounds, match))
    ordered, steps = cells.take(order), np.append(1, np.diff(rounds[order]))
    steps[changes(match[order])] = 1

    def who(at: Any) -> str:
        where = f" in match {ordered['match'][at]!r}" if "match" in cells else ""
        return f"{ordered.place(at)}: subject {ordered['subject'][at]!r}{where}"

    for at in ordered.first(steps == 0):
        hint = "" if "match" in cells else "If a column numbers the matches, add match=NAME. "
        raise InputError(
            f"{who(at)} has round {rounds[order[at]]} twice, here and in {ordered.place(at - 1)}. "
            f"{hint}If sessions reuse labels, add session=NAME to columns. If it is a duplicate, "
            "take it out."
        )
    for at in ordered.first(steps > 1):
        before, after = rounds[order[at - 1 : at + 1]]
        raise InputError(
            f"{who(at)} goes from round {before} to round {after}, so round {before + 1} is "
            "missing. Fill the gap, or take out the rest of the match."
        )
