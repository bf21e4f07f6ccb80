"""Where the links of an edge list begin, and which columns hold their ends."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import is_number
from ipdsim.core.tables import HEAD, Row, Sheet
from ipdsim.specifications.networks.readers.listing import Settings
from ipdsim.specifications.networks.readers.names import ERROR_CELL

HEADERS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("fromnodeid", "tonodeid"),
]
MARKED = re.compile(rf"(?!(?:{ERROR_CELL})$)[#%]")
QUOTED_ROW_NAME = re.compile(r'^"\d+"[ \t,;]', re.MULTILINE)


@dataclass(frozen=True)
class Layout:
    """``rows`` are the first links, below line ``top``. ``names`` is the header, if any."""

    top: int
    rows: list[list[str]]
    names: list[str]
    ends: tuple[int, ...] = ()

    @property
    def width(self) -> int:
        return len(self.names) or _usual_width(self.rows)

    @property
    def filled(self) -> list[int]:
        """The columns that hold anything."""
        rows = [row for row in self.rows if len(row) == self.width or self.names]
        return sorted({column for row in rows for column, cell in enumerate(row) if cell})

    @property
    def end_names(self) -> list[str]:
        return [name for end in self.ends for name in self.names[end : end + 1]]

    def find(self, name: str) -> int | None:
        """The column of this name. Without a header, weights come right after the ends."""
        if not self.names and _key(name) == "weight" and list(self.ends) == self.filled[:2]:
            return next(iter(self.filled[2:]), None)
        found = [column for column, own in enumerate(self.names) if _key(own) == _key(name)]
        if len(found) > 1 and not self.ends:
            raise InputError(f"two columns are named {name!r}. Give their numbers, as in source=1.")
        return found[0] if len(found) == 1 else None

    def column(self, given: str) -> int:
        """The column that a setting names, or counts from 1."""
        found = int(given[:9]) - 1 if given.isdecimal() else self.find(given)
        if found is None or not 0 <= found < max(self.width, *map(len, self.rows)):
            error = unknown("column", given, filter(None, self.names))
            raise InputError(f"{error} Or give a column's number, counted from 1.")
        return found


def find_layout(sheet: Sheet, text: str, settings: Settings, declared: bool) -> Layout:
    """``declared`` says that the format itself puts the ends in the first two columns."""
    rows = (row for row in sheet.rows() if row[0] > settings.skip)
    body = list(islice((row for row in rows if not MARKED.match(row[1][0])), 2 * HEAD))
    head = [row for row in sheet.head(2 * HEAD) if row[0] > settings.skip]
    body = body or [row for row in head if re.match(r"[#%][^\s#%]", row[1][0])]  # all hashtags
    layout = Layout(settings.skip, [cells for _, cells in body], [])
    if body and not declared and settings.header != "no":
        # R quotes its row names, and puts no name above them.
        quoted = bool(QUOTED_ROW_NAME.search(text[:100_000]))
        found = _named_header(head, body, sheet, settings)
        top, names = found or _other_header(body, sheet, settings, quoted)
        links = [cells for line, cells in body if line > top]
        links = links or [cells for line, cells in head if line > top]
        if names and all(len(row) == len(names) + 1 for row in links):
            if quoted:
                names = ["", *names]
            elif (settings.source or "").isdecimal():  # which column lacks a name is not known
                names = [""] * (len(names) + 1)
        layout = Layout(top, links, names)
    if not layout.rows:
        raise InputError("the network has no link between two nodes.")
    ends = _ends(layout, sheet, settings, declared)
    if ends[0] == ends[1]:
        raise InputError("source and target must be different columns.")
    return replace(layout, ends=ends)


def header_doubt(place: str, cells: list[str]) -> InputError:
    return InputError(
        f"{place} may be a header or a link: {shown(cells)}. Add the setting header=yes if it is "
        "a header, header=no if it is a link, or skip=LINES to pass over a title."
    )


def shown(cells: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:8]) + (", ..." if cells[8:] else "")


def _named_header(head: list[Row], body: list[Row], sheet: Sheet, settings: Settings) -> Row | None:
    """The row that names the ends' columns. It may be a comment, as NumPy writes it."""
    comments = takewhile(lambda row: row[0] < body[0][0], head)
    bare = [(line, [cells[0].lstrip("#% "), *cells[1:]]) for line, cells in comments]
    if sheet.separator == " ":
        bare = [(line, list(filter(None, cells))) for line, cells in bare]
    for line, names in [*body, *(row for row in bare if len(row[1]) == len(body[0][1]))]:
        if _known_ends(names, settings):
            later = {cell for at, cells in body if at > line and cells != names for cell in cells}
            for at, cells in takewhile(lambda row: row[0] < line, body):  # noqa: B023
                like_link = not later.isdisjoint(cells) or all(map(is_number, cells))
                if like_link and len(cells) == len(names) and not settings.header:
                    raise header_doubt(f"{sheet.place(line)}, below {sheet.place(at)},", names)
            return line, names
    return None


def _other_header(body: list[Row], sheet: Sheet, settings: Settings, quoted: bool) -> Row:
    """A header of unknown names, or else no names on the line above the first link."""
    width = _usual_width([cells for _, cells in body])
    last = [cells for _, cells in body if len(cells) == width][-1]
    numbered = all(map(is_number, list(filter(None, last))[:2]))
    counts = Counter(cell for _, cells in body for cell in set(cells))
    top = settings.skip
    for index, (line, cells) in enumerate(body):
        words, below = list(filter(None, cells)), [row for _, row in body[index + 1 :]]
        if quoted and len(cells) == width - 1 and below and len(below[0]) == width:
            return line, cells
        apart = all(counts[word] == 1 for word in words) and not is_number(words[0])
        if apart and below and (len(words) == 1 or (len(cells) != width and numbered)):
            top = line  # a title
            continue
        columns = list(zip(*below, strict=False))
        above_numbers = any(all(map(is_number, column)) for column in columns)
        above_index = not cells[0] and bool(columns) and all(columns[0])
        if [*map(_key, cells)] == ["id", "label"] and not settings.source:
            raise InputError("this is Gephi's table of nodes. Give its table of edges.")
        if settings.header or above_index or (above_numbers and apart and not is_number(words[-1])):
            return line, cells
        if width > 2 and cells == list(map(str, range(width))):
            raise header_doubt(sheet.place(line), cells)  # pandas numbers unnamed columns so
        break
    return top, []


def _ends(layout: Layout, sheet: Sheet, settings: Settings, declared: bool) -> tuple[int, ...]:
    names, rows, filled = layout.names, layout.rows, layout.filled
    if settings.source and settings.target:
        return layout.column(settings.source), layout.column(settings.target)
    if declared:
        return 0, 1
    if known := _known_ends(names, settings):
        return tuple(map(layout.column, known))
    numbers = all(is_number(cell or "0") for row in rows for cell in row[1:])
    corner = numbers and names[1:] == [row[0] for row in rows]
    if names:
        filled = [column for column, name in enumerate(names) if name]
        if filled and _key(names[filled[-1]]) in ("weight", _key(settings.weight or "")):
            filled.pop()
    elif len(filled) == 3 and (settings.weight or _third_is_weight(rows, filled, sheet)):
        filled = filled[:2]
    if len(filled) == 2 and not corner:
        return tuple(filled)
    square = abs(min(layout.width, 2 * HEAD) - len(rows)) <= 1
    example = "source=NAME,target=NAME" if names else "source=NUMBER,target=NUMBER (from 1)"
    advice = f"If each row is a link, name the columns of its ends with the setting {example}."
    if len(filled) < 2:
        advice = "Put the two ends of each link in cells of their own, as in 1,2."
    elif not names and len(set(map(len, rows))) > 1 and all(map(all, rows)):
        advice = "If each row is a node and its neighbours, add the setting format=adjlist."
    elif corner or (square and numbers):
        also = f" {advice}" if layout.width <= 3 else ""
        advice = f"If it is an adjacency matrix, add the setting format=matrix.{also}"
    raise InputError(
        "an edge list has two columns, or a header such as source,target, but this begins "
        f"{shown(names or rows[0])}. {advice}"
    )


def _third_is_weight(rows: list[list[str]], filled: list[int], sheet: Sheet) -> bool:
    """Whether it has numbers beside words, or decimals beside whole numbers, as networkx writes."""
    columns = [[row[column] for row in rows if len(row) > filled[2]] for column in filled]
    first, second, third = ({(is_number(c), c.isdecimal()) for c in column} for column in columns)
    indexed = sheet.separator != " " and columns[0] == list(map(str, range(len(rows))))  # by pandas
    return all(number for number, _ in third) and bool(third - first - second) and not indexed


def _known_ends(names: list[str], settings: Settings) -> tuple[str, str] | None:
    own = [(settings.source, settings.target)] if settings.source and settings.target else []
    pairs = [pair for pair in own if not pair[0].isdecimal()] + HEADERS
    keys = set(map(_key, names))
    return next((pair for pair in pairs if keys.issuperset(map(_key, pair))), None)


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
