"""A network from a user's file. What could be read in two ways is refused, naming a setting."""

import re
from pathlib import Path

from ipdsim.core import files, tables
from ipdsim.core.errors import InputError
from ipdsim.core.stored import reading
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.networks.readers import adjacency, edges, formats
from ipdsim.specifications.networks.readers.listing import Listing, Settings

MAX_BYTES = 200 * files.MEGABYTE
MAX_MARKUP = 50 * files.MEGABYTE  # networkx takes some 25 times a file's size in memory

MARKUP = ("graphml", "gexf", "gml")
OPENINGS = {
    "graphml": r"\s*(<[?!][^<]*)*<graphml",
    "gexf": r"\s*(<[?!][^<]*)*<gexf",
    "gml": r"(\s*+(#|Creator|Version).*\n)*+\s*graph\s*\[",
    "pajek": r"(?i)(\s*+%.*\n)*+\s*\*(vertices|network)\s",
    "mtx": r"(?i)\s*%%?MatrixMarket",
    "adjlist": adjacency.NETWORKX_HEADING.pattern,
}
UNREAD = ".json .dot .gv .g6 .s6 .dl .gdf .lgl .leda .html .tex .yaml .gpickle .npy .npz .mat"
TABLE_SETTINGS = ("source", "header", "skip", "comments", "names", "decimal", *tables.SETTINGS)
TUPLE = re.compile(r"""(?m)(?<![^\s,;|])\([-\d'(](?:[^()"\n]|\([^()"\n]*\))*+\)(?![^\s,;|])""")


def read_network(path: Path, written: str = "") -> Graph:
    """The network in a file, under the settings ``key=value,...``."""
    with files.naming(path):
        settings = Settings.from_text(written)
        name = f"{path}:{written}" if written else str(path)
        return _listing(path, settings).graph(name, settings)


def _listing(path: Path, settings: Settings) -> Listing:
    suffix = files.suffix(path)
    if suffix in UNREAD.split() and not settings.format:
        raise InputError(
            f"{suffix} files are not read. Save the network as GraphML (nx.write_graphml), as "
            "Matrix Market (scipy.io.mmwrite) or as an edge list."
        )
    stored = suffix in (*tables.WORKBOOKS, *tables.PARQUET, *tables.UNREAD)
    limit = MAX_MARKUP if suffix[1:] in MARKUP else MAX_BYTES
    text = "" if stored else files.read_text(path, limit)
    kinds = [kind for kind, pattern in OPENINGS.items() if re.match(pattern, text[:10_000])]
    by_suffix = suffix[1:] if suffix[1:] in (*MARKUP, "adjlist") else "edges"
    kind = settings.format or next(iter(kinds), by_suffix)
    if kind in ("matrix", "mtx", "pajek") and (settings.weight or "weight").lower() != "weight":
        raise InputError(f"the format {kind} has no columns to choose. Write weight=weight.")
    if kind not in ("edges", "adjlist", "matrix"):
        return _own_format(kind, text, settings)
    attributes: list[str] = []
    if stored:
        sheet = tables.read_sheet(path, limit, sheet=settings.sheet, hidden=settings.hidden)
        if suffix in tables.PARQUET and kind != "adjlist":
            settings = settings._replace(header="yes")
    else:
        settings.refuse("a text file", "sheet", "hidden")
        if kind == "edges":
            text, attributes = edges.without_attributes(text, settings.weight)
        sheet = tables.text_sheet(_plain(text, settings), settings.separator)
    if kind == "edges":
        return edges.read_edges(sheet, text, settings, attributes)
    read = adjacency.read_matrix if kind == "matrix" else adjacency.read_adjacency_list
    return read(sheet, text, settings)


def _plain(text: str, settings: Settings) -> str:
    """Text with networkx's tuples in quotes, and without comments at the ends of lines."""
    text = text.replace("\xa0", " ")
    if re.search(r"(?m)^\(", text[:10_000]):
        text = TUPLE.sub(r'"\g<0>"', text)
    if "#" in text and settings.comments != "no":
        before = r'(?:[^"#\n]|"[^"\n]*"|(?<!\s)#)' if settings.comments else r"[\d. \t]"
        text = re.sub(rf"(?m)^({before}++)(?<=[ \t])#(?=\s).*", r"\1", text)
    return text


def _own_format(kind: str, text: str, settings: Settings) -> Listing:
    settings.refuse(f"the format {kind}", *TABLE_SETTINGS)
    if kind in MARKUP and len(text) > MAX_MARKUP:
        raise files.too_large(MAX_MARKUP)
    with reading(f"file in the format {kind}"):
        if kind == "mtx":
            return adjacency.read_matrix_market(text, settings)
        settings.refuse(f"the format {kind}", "bipartite")
        if kind in ("graphml", "gexf"):
            return formats.read_xml(text, settings, kind)
        return (formats.read_gml if kind == "gml" else formats.read_pajek)(text, settings)
