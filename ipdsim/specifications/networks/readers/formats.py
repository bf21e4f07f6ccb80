"""Formats that list their nodes and say whether links are directed."""

import io
import re
from collections.abc import Hashable
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.tables import text_sheet
from ipdsim.specifications.networks.graph import networkx_links
from ipdsim.specifications.networks.named import SIZE
from ipdsim.specifications.networks.readers.listing import Listing, Settings

XML_DIRECTED = re.compile(r"""\s(\w*default\w*|type)=["']directed["']|\sdirected=["']true["']""")
LINK_DIRECTION = re.compile(r"""\s(type|directed)=["']((un)?directed|mutual|true|false)["']""")


def read_xml(text: str, settings: Settings, kind: str) -> Listing:
    """GraphML or GEXF, in which links may be directed one by one."""
    import networkx as nx

    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError("the file holds several graphs. Save the one that you want by itself.")
    plain = LINK_DIRECTION.sub("", text)  # networkx refuses a mixture
    content = io.BytesIO(re.sub(r"^\s*<\?xml[^>]*>", "", plain).encode())
    graph = nx.read_graphml(content) if kind == "graphml" else nx.read_gexf(content)
    defaults = {"weight": 1.0} if kind == "gexf" else {}  # Gephi leaves out a weight of 1
    for *_, data in graph.edges(data=True):
        data.update(defaults | graph.graph.get("edge_default", {}) | data)
    links, weights = networkx_links(graph, settings.weight)
    return Listing(list(graph), links, weights, directed=bool(XML_DIRECTED.search(text)))


def read_gml(text: str, settings: Settings) -> Listing:
    import networkx as nx

    # networkx refuses a repeated link in any other graph.
    graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), label=None)
    labels = [str(label) for _, label in graph.nodes(data="label", default="")]
    links, weights = networkx_links(graph, settings.weight)
    return Listing(_named(list(graph), labels), links, weights, graph.is_directed())


def read_pajek(text: str, settings: Settings) -> Listing:
    """networkx is not used, as it misreads all but the first section of links, and lists."""
    section, size, directed = "", 0, False
    labels: dict[int, str] = {}
    found: list[tuple[int, int, Any]] = []
    for line, cells in text_sheet(text, "space").rows():
        try:
            if cells[0].startswith("*"):
                section = cells[0][1:].lower()
                if section == "vertices" and (size or not 0 < (size := int(cells[1])) <= SIZE.high):
                    raise InputError(f"it must hold one network of up to {SIZE.high:,} nodes.")
            elif cells[0].startswith("%"):
                continue
            elif section == "vertices":
                labels[int(cells[0])] = "".join(cells[1:2])
            elif section in ("edges", "arcs"):
                weight = cells[2] if cells[2:] and not cells[2].isalpha() else "1"
                found.append((int(cells[0]), int(cells[1]), weight))
            elif section in ("edgeslist", "arcslist"):
                found += [(int(cells[0]), int(cell), "1") for cell in cells[1:]]
            else:
                raise InputError(f"*{section} is not read. Save the links as *Edges.")
        except (ValueError, IndexError) as error:
            cause = error if isinstance(error, InputError) else f"it does not fit *{section}."
            raise InputError(f"line {line} is not read as Pajek: {cause}") from None
        directed |= section.startswith("arcs") and not cells[0].startswith("*")
    if outside := [end for link in found for end in link[:2] if not 1 <= end <= size]:
        raise InputError(f"a link names node {outside[0]}, but *Vertices counts {size}.")
    links = np.array([link[:2] for link in found], np.int64).reshape(-1, 2) - 1
    weights = [float(weight) if settings.weight else weight for *_, weight in found]
    numbers = range(1, size + 1)
    names = [labels.get(number, "") for number in numbers] if len(labels) == size else [""]
    return Listing(_named(numbers, names), links, weights, directed)


def _named(numbers: Any, labels: list[str]) -> list[Hashable]:
    """The labels, if they tell all nodes apart."""
    return list(labels) if all(labels) and len(set(labels)) == len(labels) else numbers
