"""Which column of a file or a DataFrame has which role, and the cells of each."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import files, tables
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import read_numbers, readings
from ipdsim.core.text import read_settings
from ipdsim.games.parse import FILE
from ipdsim.specifications.play.play import Codes, combined

MAX_BYTES = 200 * files.MEGABYTE
BLANKS = ("", "na", "n/a", "#n/a", "nan", "none", "null", ".", "-")

# Each role, with the names under which it is found unasked. The dotted ones are oTree's.
USUAL = {
    "subject": ("subject", "participant.code", "subject_id", "participant", "id"),
    "match": ("match", "supergame"),
    "round": ("round", "subsession.round_number", "period"),
    "action": ("action", "choice"),
    "other": ("other", "other_action", "other_choice", "other.choice"),
    "group": ("group", "group.id_in_subsession"),
    "partner": ("partner",),
    "session": ("session.code",),
    "seat": ("seat",),
    "payoff": ("payoff", "player.payoff"),
    "cluster": ("cluster",),
    **dict.fromkeys("RSTP", ()),
    **{f"subject{side}": (f"subject{side}", f"player{side}") for side in "12"},
    **{f"action{side}": (f"action{side}", f"choice{side}", f"answer{side}") for side in "12"},
    **{f"payoff{side}": (f"payoff{side}", f"points{side}") for side in "12"},
}
# Columns that have no role unasked, but show that a subject's label may have been used again.
WITNESSES = {"sitting": ("session", "session_id", "session_number"), "treatment": ("treatment",)}
PAIRED = ("subject", "action", "payoff")
KEYS = ("subject", "subject1", "subject2", "partner", "match", "group", "session", "cluster", "by")


@dataclass(frozen=True)
class Column:
    """Cells as ``labels[codes]``. The labels are sorted, with their numbers by value."""

    name: str
    codes: Codes
    labels: list[str]

    @classmethod
    def of(cls, name: str, cells: Any) -> "Column":
        import pandas as pd

        codes, values = pd.factorize(cells, use_na_sentinel=False)
        texts = ["" if pd.isna(value) else _text(value) for value in values]
        labels = sorted(set(texts), key=_natural)
        number = {label: code for code, label in enumerate(labels)}
        return cls(name, np.array([number[text] for text in texts], np.intp)[codes], labels)

    def __getitem__(self, row: Any) -> str:
        return self.labels[int(self.codes[row])]

    def where(self, test: Callable[[str], Any]) -> NDArray[Any]:
        """The test's result for each cell."""
        return np.array([test(label) for label in self.labels])[self.codes]


@dataclass(frozen=True)
class Cells:
    """The columns by role. ``lines`` has each row's number, which ``spot`` puts in words."""

    columns: dict[str, Column]
    lines: Codes
    spot: Callable[[int], str]
    decimal: str | None = None
    separator: str = ""

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role]

    def place(self, row: Any) -> str:
        return self.spot(int(self.lines[row]))

    def first(self, faulty: NDArray[np.bool_]) -> list[int]:
        """The faulty row that comes first in the file, if there is one."""
        rows = np.flatnonzero(faulty)
        return [int(rows[self.lines[rows].argmin()])] if len(rows) else []

    def codes(self, role: str) -> Codes:
        return self[role].codes if role in self else np.zeros(len(self.lines), np.intp)

    def take(self, rows: Any) -> "Cells":
        taken = {role: replace(c, codes=c.codes[rows]) for role, c in self.columns.items()}
        return replace(self, columns=taken, lines=self.lines[rows])

    def numbers(self, role: str, whole: bool = False) -> NDArray[np.float64]:
        column = self[role]
        used, rows, codes = np.unique(column.codes, return_index=True, return_inverse=True)
        texts = [column.labels[code] for code in used]
        if whole and any(map(str.isdigit, texts)):  # among 1, 2, 3 the mark in 1,000 is no decimal
            texts = [re.sub(r"^([1-9]\d{0,2})[.,](\d{3})$", r"\1\2", text) for text in texts]

        def place(index: Any) -> str:
            return f"{self.place(rows[index])}, column {column.name!r},"

        values = np.array(read_numbers(texts, place, self.decimal, self.separator))
        for index in np.flatnonzero((values % 1 != 0) | (abs(values) > 1e15)) if whole else ():
            raise InputError(f"{place(index)} holds {texts[index]!r}, which is no whole number.")
        return values[codes]


def split_source(data: Any) -> tuple[str, dict[str, str]]:
    """A file's path and settings, from ``lab.xlsx:sheet=Choices``."""
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"data must be a file or a DataFrame, got {type(data).__name__}.")
    text = os.fspath(data)
    if os.path.exists(files.locate(text)) or not (parts := FILE.fullmatch(text)):
        return text, {}
    known = (*tables.SETTINGS, "decimal")
    return parts["path"], read_settings(parts["settings"] or "", "data file", known)


def read_roles(columns: str | Mapping[str, Any] | None, by: str | None) -> dict[str, str]:
    """The names that the user gave. An empty one keeps a column from being found unasked."""
    if not isinstance(columns, Mapping):
        given = read_settings(columns or "", "columns", USUAL)
    else:
        given = {}
        for role, name in columns.items():
            (known,) = read_settings(f"{role}=", "columns", USUAL)
            given[known] = "" if name is None else str(name)
    return given | ({"by": by} if by else {})


def frame_cells(frame: Any, given: dict[str, str]) -> Cells:
    index = frame.index
    if any(name is not None and name not in frame.columns for name in index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [str(name).strip() for name in frame.columns]
    columns = _columns(header, _positions(header, given), lambda place: frame.iloc[:, place])
    return Cells(columns, np.arange(len(frame)), lambda row: f"row {index[row]}")


def file_cells(path: str, settings: dict[str, str], given: dict[str, str]) -> Cells:
    decimal = settings.pop("decimal", None)
    sheet = tables.read_sheet(path, MAX_BYTES, **settings)
    wanted = {_plain(n) for names in USUAL.values() for n in names}
    wanted |= {_plain(part) for name in given.values() for part in (name, *name.split("+"))}
    wanted -= {""}
    line, header = max(sheet.head(), key=lambda row: len(wanted & set(map(_plain, row[1]))))
    positions = _positions(header, given)
    used = sorted({place for places in positions.values() for place in places})
    frame = sheet.columns(used, line)
    repeats = np.logical_and.reduce([frame[place].to_numpy() == header[place] for place in used])
    frame = frame[~repeats]  # files that were joined end to end repeat their header
    for wide in frame.index[frame["width"] > len(header)]:
        raise InputError(
            f"{sheet.place(wide)} has {frame['width'][wide]} cells, but the header has "
            f"{len(header)}. Name every column, and quote any cell that holds the separator."
        )
    columns = _columns(header, positions, lambda place: frame[place])
    return Cells(columns, frame.index.to_numpy(), sheet.place, decimal, sheet.separator)


def by_subject(cells: Cells) -> Cells:
    """A row for each subject, where the table has one for each pair."""
    if "action1" not in cells:
        return cells
    size = len(cells.lines)
    doubled = cells.take(np.tile(np.arange(size), 2))
    columns = {role: c for role, c in doubled.columns.items() if role[-1] not in "12"}
    for role, mirror in zip(PAIRED, ("partner", "other", None), strict=True):
        if f"{role}1" in cells:
            sides = cells[f"{role}1"], cells[f"{role}2"]
            texts = np.concatenate([np.array(side.labels, object)[side.codes] for side in sides])
            both = columns[role] = Column.of(f"{sides[0].name};{sides[1].name}", texts)
            if mirror:
                columns[mirror] = replace(both, codes=np.roll(both.codes, size))
    columns["side"] = columns["seat"] = Column("", np.repeat([0, 1], size), ["row", "column"])
    if "subject" not in columns:  # each match then has two subjects of its own
        parts = [columns[role] for role in ("match", "side") if role in columns]
        columns["subject"] = _joined(parts)
    return replace(doubled, columns=columns)


def _positions(header: Sequence[str], given: dict[str, str]) -> dict[str, list[int]]:
    names = [_plain(name) for name in header]

    def find(name: str) -> int:
        exact = [place for place, title in enumerate(header) if title == name.strip()]
        found = exact or [place for place, title in enumerate(names) if title == _plain(name)]
        if not found:
            raise unknown("column", name, filter(None, header))
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {name!r}. Rename all but one.")
        return found[0]

    found = {}
    for role, name in given.items():
        joined = role in KEYS and _plain(name) not in names
        if name:
            found[role] = [find(part) for part in (name.split("+") if joined else [name])]
    taken = {places[0] for role, places in found.items() if role not in ("by", "cluster")}
    for role, usual in USUAL.items():
        present = (find(name) for name in usual if _plain(name) in names)
        if role not in given and (place := next(present, None)) not in (None, *taken):
            found[role] = [place or 0]
    if "subject" not in found and "replicate" in names and "seat" in found:
        found["subject"] = [find("replicate"), *found["seat"]]
        if "group" not in given and "partner" not in found:
            found.setdefault("group", [find("replicate")])
    paired = "action1" in given or ("action" not in found and "action1" in found)
    alone = (*PAIRED, "other", "group", "partner", "seat")
    for role in [r for r in found if (r in alone if paired else r[-1] in "12")]:
        if role in given:
            raise InputError(
                f"the role {role} does not fit a table with a row for each "
                f"{'pair' if paired else 'subject'}. A row for each pair has the roles subject1, "
                "subject2, action1, action2, payoff1 and payoff2."
            )
        del found[role]
    for role, usual in () if "session" in given else WITNESSES.items():
        named = [place for place, name in enumerate(names) if name in usual]
        if named and named[:1] != found.get("match"):
            found[role] = named[:1]
    needed = ["action1", "action2", "round"] if paired else ["subject", "round", "action"]
    for role in PAIRED:
        needed += [f"{role}{a}" for a, b in ("12", "21") if f"{role}{b}" in found]
    if not (paired or {"other", "group", "partner"} & found.keys()):
        needed.append("other")
    if missing := [role for role in dict.fromkeys(needed) if role not in found]:
        example = ",".join(f"{role}=NAME" for role in missing)
        instead = " In place of other, group or partner will do." if "other" in missing else ""
        raise InputError(
            f"no column has the role {' or '.join(missing)}. Add to columns: {example}.{instead} "
            f"The table has {', '.join(header[:40])}."
        )
    return found


def _columns(
    header: Sequence[str], positions: dict[str, list[int]], cells: Callable[[int], Any]
) -> dict[str, Column]:
    used = {place for places in positions.values() for place in places}
    read = {place: Column.of(header[place], cells(place)) for place in used}
    if not len(read[min(used)].codes):
        raise InputError("the table has no rows below its header.")
    return {role: _joined([read[place] for place in at]) for role, at in positions.items()}


def _joined(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    codes = combined(*(part.codes for part in parts))
    rows = np.unique(codes, return_index=True)[1]
    texts = ([part[row] for part in parts] for row in rows)
    labels = ["/".join(text) if all(text) else "" for text in texts]
    return Column("+".join(part.name for part in parts if part.name), codes, labels)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _text(value: Any) -> str:
    text = unicodedata.normalize("NFC", str(value).strip())
    return text.removesuffix(".0") if isinstance(value, float | np.floating) else text


def _natural(label: str) -> tuple[Any, ...]:
    if found := readings(label):
        return 0, max(found.values()), label
    parts = re.split(r"([0-9]{1,18})", label.casefold())
    return 1, [int(part) if place % 2 else part for place, part in enumerate(parts)], label
