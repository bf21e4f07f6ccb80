"""Formats that list all their nodes: adjacency lists, matrices, markup and Pajek."""

import io
import re
from itertools import dropwhile
from typing import Any

import numpy as np
from scipy.io import mminfo, mmread
from scipy.sparse import coo_array

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import is_number
from ipdsim.core.stored import reading
from ipdsim.core.tables import Row, text_sheet
from ipdsim.specifications.networks.graph import networkx_links
from ipdsim.specifications.networks.named import MAX_LINKS, SIZE
from ipdsim.specifications.networks.readers.listing import MARKED, Listing, Source

XML_DIRECTED = re.compile(r"""\s(\w*default\w*|type)=["']directed["']|\sdirected=["']true["']""")
# networkx refuses a mixture of directions, and the text is no longer in its declared encoding.
XML_DROPPED = r"""\s(type|directed)=["']((un)?directed|mutual|true|false)["']|^\s*<\?xml[^>]*>"""
NETWORKX_HEADING = r"#.*\n# GMT .*\n#.*\n"
NODE_HEADER = r"(?i)node|vertex|name|id|source|from|ego"
SIDES = "If its rows and columns are different nodes, add the setting bipartite=yes."


def read_adjacency_list(source: Source) -> Listing:
    """Each row is a node and then its neighbours."""
    told, heading = source.told, re.match(NETWORKX_HEADING, source.text)
    rows = [row for row in _rows(source) if row[0] > 3 or not heading]
    if rows and "header" not in told and re.fullmatch(NODE_HEADER, rows[0][1][0]):
        raise source.unclear(*rows[0])
    rows = rows[1:] if told.get("header") == "yes" else rows
    for row in (r for r in rows if MARKED.match(r[1][0]) and not (heading or "comments" in told)):
        raise source.unclear(*row, comment=True)
    lines = [line for line, row in rows for cell in row if cell]
    cells = np.array([cell.removesuffix(":") for _, row in rows for cell in row if cell], object)
    (nodes, places), owners = source.nodes(cells, lines), np.searchsorted(lines, lines)
    parted = heading and not len(nodes) == len(rows) == len({*places[owners]})  # one line a node
    if parted or re.search(r"(?m)\s\{('|\}$)", source.text):
        raise InputError("this list has attributes or spaced names. Save it with nx.write_graphml.")
    return Listing(nodes, np.c_[places[owners], places][owners != np.arange(len(cells))])


def _rows(source: Source) -> list[Row]:
    comment = r"[#%]" if source.told.get("comments") == "yes" else r"[#%]+(\s|$)"
    return [row for row in source.sheet.rows() if not re.match(comment, row[1][0])]


def read_matrix(source: Source) -> Listing:
    """A square of numbers, perhaps with the nodes' names above it and to its left."""
    told, rows = source.told, list(dropwhile(lambda row: len(row[1]) == 1, _rows(source)))
    top, side = (rows or [(0, [""])])[0][1], [cells[0] for _, cells in rows[1:]]
    counting = [list(map(str, range(first, first + len(side)))) for first in (0, 1)]
    square = told.get("bipartite") != "yes" and len(top) > 1  # so that numbers can be names
    repeated = top in (side, *counting) or (top[1:] == side and len({*top}) == len(top) > 3)
    headed = _has_words(top) or (not top[0] and all(side)) or (square and repeated)
    if told.get("header", "yes" if headed else "no") == "no":
        top, side, rows, square = [], [top[0], *side], rows[:1] + rows, False
    beside = _has_words(side) or top[:1] == [""] or (square and side in (top[1:], top, counting[1]))
    width = max(widths := {len(cells) - beside for _, cells in rows[1:]} or {0})
    top = top[1:] if beside and (top[:1] == [""] or len(top) > width) else top
    if width > len(top) > 0 or (len(widths) > 1 and not (top and beside)):
        raise InputError("the rows of a matrix must be equally long. Write 0 for no link.")
    width, lines = len(top) or width, [line for line, _ in rows[1:]]
    cells = [text or "0" for _, row in rows[1:] for text in (row[beside:] + [""] * width)[:width]]
    values = source.numbers(cells, np.repeat(lines, width)).reshape(len(lines), width)
    left, above = side if beside else range(len(lines)), top or range(width)
    if len({*left}) < len(left) or len({*above}) < len(above):
        raise InputError("a node's name is missing or given twice in the matrix.")
    if "names" not in told and re.fullmatch(r"(?i)(grand )?totals?:?|sum", "".join(top[-1:])):
        raise InputError("the matrix ends in totals. Remove them, or add the setting names=exact.")
    if told.get("bipartite") == "yes":
        return _entries(values, left, above, told)
    if beside and {*top} == {*side}:
        values = values[:, list(map(top.index, side))]
    elif len(left) != len(above) or (beside and top and [s.lstrip("VX") for s in top] != side):
        raise InputError(f"the matrix has other nodes in its rows than in its columns. {SIDES}")
    return _entries(values, left if beside else above, (), told)


def _has_words(cells: list[str]) -> bool:
    return not all(is_number(s) or re.fullmatch(r"(?i)-?(inf)?|nan?|true|false", s) for s in cells)


def read_matrix_market(source: Source) -> Listing:
    """Nodes count from 1, as in the file. A matrix that is not square is bipartite."""
    content = f"{source.text.lstrip()}\n".encode()
    with reading("Matrix Market file"):
        m, n, entries, _, field, _ = mminfo(io.BytesIO(content))
        if max(m, n) > SIZE.high or entries > min(2 * MAX_LINKS, len(content) + 4):
            raise InputError(f"it declares more than the file holds, or over {SIZE.high:,} nodes.")
        digits = r"\d\s+-" if field.endswith("integer") else r"\d\s.eE+-"  # SciPy reads 0,5 as 0
        if stray := re.search(rf"(?m)^(?![ \t]*%)[^\n]*?[^{digits}].*", source.text):
            raise InputError(f"the line {stray[0][:60]!r} does not hold plain {field} numbers.")
        above = range(1, n + 1) if m != n or source.told.get("bipartite") == "yes" else ()
        return _entries(mmread(io.BytesIO(content)), range(1, m + 1), above, source.told)


def _entries(values: Any, side: Any, above: Any, told: dict[str, str]) -> Listing:
    """The links at a matrix's entries other than 0. A bipartite one has its own nodes ``above``."""
    matrix = coo_array(values)
    matrix.eliminate_zeros()
    links = np.column_stack(matrix.coords).astype(np.int64)
    one_way = not above and (matrix.astype(bool) != matrix.T.astype(bool)).nnz
    if one_way and "directions" not in told:
        cause = "the matrix is not symmetric, but neighbours play each other"
        raise InputError(f"{cause}. To make it undirected, add directions=drop. {SIDES}")
    return Listing(side, links, matrix.data, others=above)


def read_markup(source: Source) -> Listing:
    """GraphML, GEXF or GML."""
    import networkx as nx

    text, kind = source.text, source.told["format"]
    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError("the file holds several graphs. Save the one that you want by itself.")
    with reading(f"file in the format {kind}"):
        if kind == "gml":  # networkx refuses a repeated link in any but a multigraph
            graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text), None)
        else:
            graph = getattr(nx, f"read_{kind}")(io.BytesIO(re.sub(XML_DROPPED, "", text).encode()))
    defaults = {"weight": 1.0} if kind == "gexf" else graph.graph.get("edge_default", {})
    for *_, data in graph.edges(data=True):  # Gephi leaves out a weight of 1
        data.update(defaults | data)
    labels = dict(graph.nodes(data="label")) if kind == "gml" else {}
    directed = graph.is_directed() or bool(XML_DIRECTED.search(text))
    links, weights = networkx_links(graph, source.told.get("weight"))
    return Listing(_named(graph, labels), links, weights, directed)


def read_pajek(source: Source) -> Listing:
    """networkx is not used, as it misreads all but the first section of links, and lists."""
    section, size, directed, labels, found = "", 0, False, {}, list[tuple[int, int, float]]()
    for line, cells in text_sheet(re.sub(r"(?m)^[ \t]*%.*", "", source.text), "space").rows():
        with reading(f"Pajek file at line {line}"):
            if cells[0].startswith("*"):
                section = cells[0][1:].lower()
                if section == "vertices" and (size or not 0 < (size := int(cells[1])) <= SIZE.high):
                    raise InputError(f"it must hold one network of up to {SIZE.high:,} nodes.")
            elif section == "vertices":
                labels[int(cells[0])] = "".join(cells[1:2])
            elif section in ("edges", "arcs", "edgeslist", "arcslist"):
                listed, directed = section.endswith("list"), directed or section.startswith("arcs")
                weight = "1" if listed or not cells[2:] or cells[2].isalpha() else cells[2]
                value, ends = float(weight.replace(",", ".")), cells[1:] if listed else [cells[1]]
                found += [(int(cells[0]), int(end), value) for end in ends]
            else:
                raise InputError(f"Pajek's *{section} is not read. Save the links as *Edges.")
    for end in (end for link in found for end in link[:2] if not 1 <= end <= size):
        raise InputError(f"a link names node {end}, but *Vertices counts {size}.")
    links = np.array([link[:2] for link in found], np.int64).reshape(-1, 2) - 1
    return Listing(_named(range(1, size + 1), labels), links, [w for *_, w in found], directed)


def _named(nodes: Any, labels: dict[Any, Any]) -> Any:
    """The nodes' labels, if they tell all nodes apart."""
    apart = len(set(map(str, filter(None, labels.values())))) == len(nodes)
    return [str(labels.get(node)) for node in nodes] if apart else list(nodes)
