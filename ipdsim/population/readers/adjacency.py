"""Adjacency lists and matrices, as tables or in the Matrix Market format."""

import io
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import Any

import numpy as np

from ipdsim.core.numbers import is_number, read_numbers
from ipdsim.core.tables import Row, Sheet
from ipdsim.errors import InputError
from ipdsim.population.networks import MAX_LINKS, SIZE
from ipdsim.population.readers.layout import MARKED, header_doubt, shown
from ipdsim.population.readers.listing import Listing, Settings, two_sided
from ipdsim.population.readers.names import name_nodes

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
    settings.refuse("a matrix", "source", "names")
    rows = _rows(sheet, settings, settings.skip)
    rows = dropwhile(lambda row: sum(map(bool, row[1])) == 1 and row[1][0][:1].isalpha(), rows)
    line, top = next(rows, (0, [""]))
    starts = [cells[0] for at, cells in _rows(sheet, settings, line)]
    two_sides = settings.bipartite == "yes"
    counting = [[str(i + first) for i in range(len(starts))] for first in (0, 1)]
    has_top = settings.header == "yes" or not all(is_number(cell or "0") for cell in top)
    has_top |= not top[0] and len(set(top)) == len(top) and (two_sides or top[1:] == starts)
    has_top |= not two_sides and len(top) > 2 and (top in counting or top == starts)
    if settings.header == "no" or not has_top:
        if not two_sides and len(top) > 3 and top[1:] == starts and not settings.header:
            raise header_doubt(sheet.place(line), top)
        starts, rows, top = [top[0], *starts], chain([(line, top)], rows), []
    has_side = not all(is_number(cell or "0") for cell in starts) or (bool(top) and not top[0])
    has_side |= bool(top) and not two_sides and starts in (top[1:], top, counting[1])
    ends, texts, widths = [], [], set()
    lines = []
    for row, (line, cells) in enumerate(rows):
        filled = [i for i, cell in enumerate(cells[has_side:]) if cell and cell != "0"]
        ends.append(np.column_stack([np.full(len(filled), row), filled]).astype(np.int64))
        texts += [cells[i + has_side] for i in filled]
        lines += [line] * len(filled)
        widths.add(len(cells) - has_side)
    width = max(widths, default=0)
    if has_side and top and (not top[0] or len(top) > width):
        top = top[1:]
    if (top and width > len(top)) or (len(widths) > 1 and not (top and has_side)):
        raise InputError("the rows of a matrix must be equally long. Write 0 for no link.")
    values = read_numbers(texts, lambda i: sheet.place(lines[i]), settings.decimal, sheet.separator)
    links = np.concatenate([np.empty((0, 2), np.int64), *ends])
    side: Sequence[Hashable] = starts if has_side else top if top and not two_sides else ()
    if len(set(top)) < len(top) or len(set(side)) < len(side):
        raise InputError("a node's name is given twice in the matrix. Rename one.")
    side, above = side if has_side else range(len(starts)), top or range(width)
    if not two_sides and len(side) == len(above):
        # R names unnamed columns V1, V2, ..., and puts X before a number.
        as_in_r = [re.sub(r"^[VX](?=\d+$)", "", name) for name in top]
        if top and has_side and set(top) == set(side):
            places = {name: place for place, name in enumerate(side)}
            links[:, 1] = np.array([places[name] for name in top])[links[:, 1]]
        elif not (top and has_side) or as_in_r == side or side == counting[1]:
            side = top or side
        else:
            raise _not_square("has other names for its rows than for its columns")
    elif not two_sides:
        raise _not_square(f"has {len(side)} rows and {len(above)} columns")
    return _entries(side, above if two_sides else None, links, np.array(values), settings)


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
    if (settings.weight or "weight").casefold() != "weight":
        raise InputError("a matrix has no columns to choose. For its entries, write weight=weight.")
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
    if settings.repeats == "sum" and not settings.directions:  # each link is there twice
        links, values = (each[links[:, 0] <= links[:, 1]] for each in (links, values))
    return Listing(side, links, values)


def _not_square(problem: str) -> InputError:
    return InputError(
        f"the matrix {problem}. If its rows and columns are different nodes, add the setting "
        "bipartite=yes. If not, give it the same names above and to the left, or none."
    )


def _rows(sheet: Sheet, settings: Settings, below: int) -> Iterator[Row]:
    marks = {"yes": r"[#%]", "no": r"[#%]+$", None: r"[#%]+(\s|$)"}[settings.comments]
    return (row for row in sheet.rows() if row[0] > below and not re.match(marks, row[1][0]))
