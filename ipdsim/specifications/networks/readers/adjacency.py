"""Adjacency lists and matrices, as tables or in the Matrix Market format."""

import io
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import is_number, read_numbers
from ipdsim.core.tables import Row, Sheet
from ipdsim.specifications.networks.named import MAX_LINKS, SIZE
from ipdsim.specifications.networks.readers.layout import MARKED, header_doubt, shown
from ipdsim.specifications.networks.readers.listing import Listing, Settings, two_sided
from ipdsim.specifications.networks.readers.names import SUMMARY, name_nodes

ZERO = re.compile(r"0(\.0+(e\+00)?)?")  # most entries, which need not be kept
NO_NAME = re.compile(r"(?i)|-?(inf)?|nan?|true|false")  # entries, though no finite numbers
NODE_HEADER = re.compile(r"(?i)(node|vertex|name|id|source|from|ego)$")
NETWORKX_HEADING = re.compile(r"#.*\n# GMT .*\n#.*\n")


def read_adjacency_list(sheet: Sheet, text: str, settings: Settings) -> Listing:
    """Each row is a node and then its neighbours."""
    settings.refuse("an adjacency list", "source", "weight", "bipartite")
    if re.search(r"(?m)\s\{('|\}$)", text):
        raise InputError(
            "an adjacency list with {attributes} is not read. Save it with nx.write_graphml."
        )
    heading = 3 if NETWORKX_HEADING.match(text) else 0
    rows = _rows(sheet, settings, max(heading, settings.skip))
    if settings.header == "yes":
        next(rows, None)
    elif not settings.header and (first := sheet.head(1)) and NODE_HEADER.match(first[0][1][0]):
        raise header_doubt(sheet.place(first[0][0]), first[0][1])
    cells: list[str] = []
    owners: list[int] = []
    lines: list[int] = []
    for line, row in rows:
        if MARKED.match(row[0]) and not (heading or settings.comments):
            raise InputError(
                f"{sheet.place(line)} may be a comment or a node: {shown(row)}. Add the setting "
                "comments=yes if it is a comment, or comments=no if it is a node."
            )
        node, *neighbours = filter(None, row)
        owners += [len(cells)] * (1 + len(neighbours))
        lines += [line] * (1 + len(neighbours))
        cells += [node.removesuffix(":"), *neighbours]
    exact = bool(settings.names)
    nodes, places = name_nodes(np.array(cells, object), lambda i: sheet.place(lines[i]), exact)
    own = np.arange(len(cells)) == owners
    if heading and not np.array_equal(np.sort(places[own]), np.arange(len(nodes))):
        raise InputError(
            "networkx gives each node one line, but this file does not. Its names may hold spaces "
            "or commas. Save it with nx.write_graphml."
        )
    return Listing(nodes, np.column_stack([places[owners], places])[~own])


def read_matrix(sheet: Sheet, text: str, settings: Settings) -> Listing:
    """A square of numbers, perhaps with the nodes' names above it and to its left."""
    settings.refuse("a matrix", "source")
    rows = _rows(sheet, settings, settings.skip)
    rows = dropwhile(lambda row: len(row[1]) == 1 and row[1][0][:1].isalpha(), rows)  # titles
    line, top = next(rows, (0, [""]))
    starts = [cells[:2] for _, cells in _rows(sheet, settings, line)]
    side = [cells[0] for cells in starts]
    two_sides = settings.bipartite == "yes"
    if not (settings.header == "yes" if settings.header else _is_header(top, starts, two_sides)):
        if not settings.header and len(set(top)) == len(top) > 3 and top[1:] == side:
            raise header_doubt(sheet.place(line), top)
        side, rows, top = [top[0], *side], chain([(line, top)], rows), []
    counted = list(map(str, range(1, len(side) + 1)))  # as R names rows
    has_side = _has_words(side) or top[:1] == [""]
    has_side |= bool(top) and not two_sides and side in (top[1:], top, counted)
    links, values, widths = _cells(rows, has_side, sheet, settings)
    width = max(widths, default=0)
    if has_side and top and (not top[0] or len(top) > width):
        top = top[1:]
    if (top and width > len(top)) or (len(widths) > 1 and not (top and has_side)):
        raise InputError("the rows of a matrix must be equally long. Write 0 for no link.")
    left, above = side if has_side else range(len(side)), top or range(width)
    if len(set(left)) < len(left) or len(set(above)) < len(above):
        raise InputError("a node's name is missing or given twice in the matrix.")
    if not settings.names and any(SUMMARY.fullmatch(name) for name in (*top[-1:], *side[-1:])):
        raise InputError("the matrix ends in totals. Remove them, or add the setting names=exact.")
    if two_sides:
        return _entries(left, above, links, values, settings)
    if len(left) != len(above):
        raise _not_square(f"has {len(left)} rows and {len(above)} columns")
    if top and has_side and set(top) == set(side):
        places = {name: place for place, name in enumerate(side)}
        links[:, 1] = np.array([places[name] for name in top])[links[:, 1]]
    elif top and has_side and [re.sub(r"^[VX]", "", name) for name in top] != side:  # R's V1, X1
        raise _not_square("has other names for its rows than for its columns")
    return _entries(left if has_side else above, None, links, values, settings)


def _is_header(top: list[str], starts: list[list[str]], two_sides: bool) -> bool:
    """Whether a matrix's first row holds names. ``starts`` are the first two cells of the rest."""
    side = [cells[0] for cells in starts]
    if _has_words(top):
        return True
    if not top[0]:  # a corner, unless the whole diagonal is empty
        return all(len(cells) == 2 and cells[1] for cells in starts[:1])
    counting = [list(map(str, range(first, first + len(side)))) for first in (0, 1)]
    return not two_sides and len(top) > 2 and top in (side, *counting)


def _has_words(cells: list[str]) -> bool:
    return not all(is_number(cell) or NO_NAME.fullmatch(cell) for cell in cells)


def _cells(
    rows: Iterator[Row], first: int, sheet: Sheet, settings: Settings
) -> tuple[Any, Any, set[int]]:
    """The places and values of the entries from column ``first`` on, and the rows' lengths."""
    places, texts, lines, widths = [np.empty((0, 2), np.int64)], [], [], set()
    for row, (line, cells) in enumerate(rows):
        filled = [i for i, cell in enumerate(cells[first:]) if cell and not ZERO.fullmatch(cell)]
        places.append(np.column_stack([np.full(len(filled), row), filled]).astype(np.int64))
        texts += [cells[i + first] for i in filled]
        lines += [line] * len(filled)
        widths.add(len(cells) - first)
    values = read_numbers(texts, lambda i: sheet.place(lines[i]), settings.decimal, sheet.separator)
    return np.concatenate(places), np.array(values), widths


def read_matrix_market(text: str, settings: Settings) -> Listing:
    """Nodes count from 1, as in the file. A matrix that is not square is bipartite."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    content = f"{text.lstrip()}\n".encode()
    rows, columns, entries, _, field, _ = mminfo(io.BytesIO(content))
    if max(rows, columns) > SIZE.high or entries > min(2 * MAX_LINKS, len(content) + 4):
        raise InputError(
            f"it declares {rows:,} by {columns:,} nodes and {entries:,} entries, which is more "
            f"than the file holds or the limit of {SIZE.high:,} nodes."
        )
    # SciPy reads as much of a number as it can, so that 0,5 would be 0.
    digits = r"\d\s+-" if field.endswith("integer") else r"\d\s.eE+-"
    if stray := re.search(rf"(?m)^(?![ \t]*%)[^\n]*?[^{digits}].*", text):
        raise InputError(f"the line {stray[0][:60]!r} does not hold plain {field} numbers.")
    matrix = coo_array(mmread(io.BytesIO(content)))
    two_sides = rows != columns or settings.bipartite == "yes"
    above = range(1, columns + 1) if two_sides else None
    links = np.column_stack(matrix.coords).astype(np.int64)
    return _entries(range(1, rows + 1), above, links, matrix.data, settings)


def _entries(
    side: Sequence[Hashable],
    above: Sequence[Hashable] | None,
    links: Any,
    values: Any,
    settings: Settings,
) -> Listing:
    """The links at a matrix's entries other than 0. A bipartite one has its own nodes ``above``."""
    links, values = links[values != 0], values[values != 0]
    if above is not None:
        return Listing(two_sided(side, above), links + np.array([0, len(side)]), values)
    there, back = (np.unique(links @ np.array(scale)) for scale in ([2**32, 1], [1, 2**32]))
    if not np.array_equal(there, back) and not settings.directions:
        raise InputError(
            "network must be undirected, as neighbours play each other, got a matrix that is not "
            "symmetric. To ignore directions, add the setting directions=drop. If its rows and "
            "columns are different nodes, add bipartite=yes."
        )
    return Listing(side, links, values)


def _not_square(problem: str) -> InputError:
    return InputError(
        f"the matrix {problem}. If its rows and columns are different nodes, add the setting "
        "bipartite=yes. If not, give it the same names above and to the left, or none."
    )


def _rows(sheet: Sheet, settings: Settings, below: int) -> Iterator[Row]:
    marks = {"yes": r"[#%]", "no": r"[#%]+$", None: r"[#%]+(\s|$)"}[settings.comments]
    return (row for row in sheet.rows() if row[0] > below and not re.match(marks, row[1][0]))
