"""Formats that list all their nodes: adjacency lists, matrices, markup and Pajek."""

import io
import re
from collections.abc import Collection, Hashable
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
from ipdsim.specifications.networks.readers import listing
from ipdsim.specifications.networks.readers.listing import MARKED, Listing, Nodes, Source

XML_DIRECTED = re.compile(r"""\s(\w*default\w*|type)=["']directed["']|\sdirected=["']true["']""")
# networkx refuses a mixture of directions, and the text is no longer in its declared encoding.
XML_DROPPED = r"""\s(type|directed)=["']((un)?directed|mutual|true|false)["']|^\s*<\?xml[^>]*>"""
NETWORKX_HEADING = r"#.*\n# GMT .*\n#.*\n"
SIDES = "If its rows and columns are different nodes, add the setting bipartite=yes."


def read_adjacency_list(source: Source) -> Listing:
    """Each row is a node and then its neighbours."""
    told, heading = source.told, re.match(NETWORKX_HEADING, source.text)
    rows = [row for row in _rows(source) if row[0] > 3 or not heading]
    marked = [row for row in rows if MARKED.match(row[1][0])]
    if marked and not heading and "comments" not in told:
        raise source.unclear(*marked[0], comment=True)
    rows = rows[1:] if told.get("header") == "yes" else rows
    lines = [line for line, row in rows for cell in row if cell]
    cells = np.array([cell.removesuffix(":") for _, row in rows for cell in row if cell], object)
    nodes, places = source.nodes(cells, lines)
    owners = np.searchsorted(lines, lines)  # the first cell of each cell's line
    parted = heading and not len(nodes) == len(rows) == len({*places[owners]})  # one line a node
    if parted or re.search(r"(?m)\s\{('|\}$)", source.text):
        raise InputError("this list has attributes or spaced names. Save it with nx.write_graphml.")
    apart = len(rows) > 1 and {*places[owners == 0]}.isdisjoint(places[owners > 0])
    if apart and not heading and "header" not in told:
        raise source.unclear(*rows[0])
    return Listing(nodes, np.c_[places[owners], places][owners != np.arange(len(cells))])


def _rows(source: Source) -> list[Row]:
    comment = r"[#%]" if source.told.get("comments") == "yes" else r"[#%]+(\s|$)"
    return [row for row in source.sheet.rows() if not re.match(comment, row[1][0])]


def read_matrix(source: Source) -> Listing:
    """Numbers, perhaps with the nodes' names above them, or above them and to their left."""
    told, rows = source.told, list(dropwhile(lambda row: len(row[1]) == 1, _rows(source)))
    above = rows.pop(0)[1] if rows and _is_header(source, *rows[0]) else []
    lines, body = [line for line, _ in rows], [cells for _, cells in rows]
    side, bipartite = [cells[0] for cells in body], told.get("bipartite") == "yes"
    cornerless = side == above or {*map(len, body)} == {len(above) + 1}  # as R writes it
    if above and (cornerless or not above[0] or side == above[1:] or _has_words(side)):
        above = above if cornerless and above[0] else above[1:]
        body = [cells[1:] + [""] * (len(above) + 1 - len(cells)) for cells in body]
    elif above and bipartite:  # the first column could be names or links
        raise InputError("the rows have no clear names. Put them below an empty corner cell.")
    else:
        side = []
    width = len(above) or max(map(len, body), default=0)
    if any(len(cells) != width for cells in body):
        raise InputError("the rows of a matrix must be equally long. Write 0 for no link.")
    texts = [text or "0" for cells in body for text in cells]
    values = np.reshape(source.numbers(texts, np.repeat(lines, width)), (len(body), width))
    if len({*side}) < len(side) or len({*above}) < len(above):
        raise InputError("a node's name is missing or given twice in the matrix.")
    if "names" not in told and re.fullmatch(listing.TOTAL, "".join(above[-1:])):
        raise InputError("the matrix ends in totals. Remove them, or add the setting names=exact.")
    if bipartite:
        return _entries(values, side or range(len(body)), above or range(width), told)
    if side and {*above} == {*side}:
        values = values[:, list(map(above.index, side))]
    elif len(body) != width or (side and [name.lstrip("VX") for name in above] != side):
        raise InputError(f"the matrix has other nodes in its rows than in its columns. {SIDES}")
    return _entries(values, side or above or range(width), (), told)


def _is_header(source: Source, line: int, cells: list[str]) -> bool:
    """Words or an empty corner make a header. Rising whole numbers could be names or weights."""
    if "header" in source.told:
        return source.told["header"] == "yes"
    numbers = [float(cell) for cell in cells if cell.isdecimal()]
    if len(cells) > 2 and len(numbers) == len(cells) and numbers == sorted({*numbers}):
        raise source.unclear(line, cells)
    return not cells[0] or _has_words(cells)


def _has_words(cells: list[str]) -> bool:
    return not all(is_number(s) or re.fullmatch(r"(?i)-?(inf)?|nan?|true|false", s) for s in cells)


def read_matrix_market(source: Source) -> Listing:
    """Nodes count from 1, as in the file. A matrix that is not square is bipartite."""
    content = f"{source.text.lstrip()}\n".encode()
    with reading("Matrix Market file"):
        m, n, entries, _, field, _ = mminfo(io.BytesIO(content))
        if max(m, n) > SIZE.high or entries > min(2 * MAX_LINKS, len(content) + 4):
            excess = f"more than the file holds, or over {SIZE.high:,} nodes"
            raise InputError(f"its line of sizes declares {excess}. Mend that line.")
        digits = r"\d\s+-" if field.endswith("integer") else r"\d\s.eE+-"  # SciPy reads 0,5 as 0
        if stray := re.search(rf"(?m)^(?![ \t]*%)[^\n]*?[^{digits}].*", source.text):
            rule = f"must hold {field} numbers alone. Only real ones take a decimal point"
            raise InputError(f"the line {stray[0][:60]!r} {rule}, and none a comma.")
        above = range(1, n + 1) if m != n or source.told.get("bipartite") == "yes" else ()
        return _entries(mmread(io.BytesIO(content)), range(1, m + 1), above, source.told)


def _entries(values: Any, side: Nodes, above: Nodes, told: dict[str, str]) -> Listing:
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
            graph = nx.parse_gml(
                re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), None
            )
        else:
            graph = getattr(nx, f"read_{kind}")(io.BytesIO(re.sub(XML_DROPPED, "", text).encode()))
    defaults = {"weight": 1.0} if kind == "gexf" else graph.graph.get("edge_default", {})
    for *_, data in graph.edges(data=True):  # Gephi leaves out a weight of 1
        data.update(defaults | data)
    labels = dict(graph.nodes(data="label")) if kind == "gml" else {}
    directed = graph.is_directed() or bool(XML_DIRECTED.search(text))
    links, weights = networkx_links(graph, source.told.get("weight"))
    return Listing(_named(graph, labels), links, list(map(_weight, weights)), directed)


def read_pajek(source: Source) -> Listing:
    """networkx is not used, as it misreads all but the first section of links, and lists."""
    section, size, directed = "", 0, False
    labels, links, weights = {}, [], []
    for line, cells in text_sheet(re.sub(r"(?m)^[ \t]*%.*", "", source.text), "space").rows():
        with reading(f"Pajek file at line {line}"):
            if cells[0].startswith("*"):
                section = cells[0][1:].lower()
                if section == "vertices" and (size or not 0 < (size := int(cells[1])) <= SIZE.high):
                    raise InputError(f"it must hold one network of up to {SIZE.high:,} nodes.")
            elif section == "vertices":
                labels[int(cells[0])] = "".join(cells[1:2])
            elif section in ("edges", "arcs"):
                links.append((int(cells[0]), int(cells[1])))
                styled = cells[3:] and cells[2].isalpha()  # as in "1 2 c Red"
                weights.append(_weight(cells[2]) if cells[2:] and not styled else 1.0)
                directed |= section == "arcs"
            else:
                raise InputError(f"Pajek's *{section} is not read. Save the links as *Edges.")
    if unknown := [end for link in links for end in link if not 1 <= end <= size]:
        raise InputError(f"a link names node {unknown[0]}, but *Vertices counts {size}.")
    places = np.array(links, np.int64).reshape(-1, 2) - 1
    return Listing(_named(range(1, size + 1), labels), places, weights, directed)


def _weight(value: Any) -> Any:
    """A number that is stored as text. Other text stays, to be refused if it is used."""
    return float(value) if isinstance(value, str) and listing.NUMBER.fullmatch(value) else value


def _named(nodes: Collection[Hashable], labels: dict[Any, Any]) -> list[Hashable]:
    """The nodes' labels, if they tell all nodes apart."""
    apart = len(set(map(str, filter(None, labels.values())))) == len(nodes)
    return [str(labels.get(node)) for node in nodes] if apart else list(nodes)
