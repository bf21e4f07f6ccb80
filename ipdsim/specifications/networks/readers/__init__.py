"""A network from a user's file. What could be read in two ways is refused, naming a setting."""

import gc
import re
from pathlib import Path

from ipdsim.core import files, tables
from ipdsim.core.errors import InputError
from ipdsim.core.options import Choice
from ipdsim.core.text import read_settings
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.networks.readers import edges, formats
from ipdsim.specifications.networks.readers.listing import Source

MAX_BYTES = 200 * files.MEGABYTE
MAX_MARKUP = 50 * files.MEGABYTE  # these and matrices take some 25 times their size in memory
UNREAD = r"\.(json|dot|gv|[gs]6|dl|gdf|lgl|leda|html|tex|yaml|gpickle|np[yz]|mat)"
TABLE = "header skip separator sheet hidden comments names"
FORMATS = {  # each one's reader, the text by which a file is known, and its own settings
    "edges": (edges.read_edges, "", f"{TABLE} source target decimal bipartite"),
    "adjlist": (formats.read_adjacency_list, formats.NETWORKX_HEADING, TABLE),
    "matrix": (formats.read_matrix, "", f"{TABLE} decimal bipartite"),
    "mtx": (formats.read_matrix_market, r"(?i)\s*%%?MatrixMarket", "bipartite"),
    "pajek": (formats.read_pajek, r"(?i)(\s*+%.*\n)*+\s*\*(vertices|network)\s", ""),
    "graphml": (formats.read_markup, r"\s*(<[?!][^<]*)*<graphml", ""),
    "gexf": (formats.read_markup, r"\s*(<[?!][^<]*)*<gexf", ""),
    "gml": (formats.read_markup, r"(\s*+(#|Creator|Version).*\n)*+\s*graph\s*\[", ""),
}
COMMON = ("format", "weight", "directions", "repeats")
CHOICES = {"format": " ".join(FORMATS), "names": "exact", "directions": "drop"}
CHOICES |= dict.fromkeys(("header", "comments", "bipartite"), "yes no") | {"repeats": "sum mean"}


def read_network(path: Path, written: str = "") -> Graph:
    """The network in a file, under the settings ``key=value,...``."""
    with files.naming(path):
        told = read_settings(written, "network file", [*COMMON, *FORMATS["edges"][2].split()])
        for key in told.keys() & CHOICES:
            told[key] = Choice(key, "", tuple(CHOICES[key].split()))(told[key])
        if ("source" in told) != ("target" in told):
            raise InputError("the settings source and target go together. Give both.")
        if files.suffix(path) in tables.PARQUET and told.get("format") != "adjlist":
            told["header"] = "yes"
        if re.fullmatch(UNREAD, suffix := files.suffix(path)) and "format" not in told:
            raise InputError(f"{suffix} files are not read. Save it with nx.write_graphml.")
        text = files.read_text(path, MAX_BYTES) if tables.is_text(path) else ""
        known = (k for k, (_, top, _) in FORMATS.items() if top and re.match(top, text[:10_000]))
        named = suffix[1:] if suffix in (".adjlist", ".graphml", ".gexf", ".gml") else "edges"
        read, _, own = FORMATS[kind := told.setdefault("format", next(known, named))]
        if key := min(told.keys() - {*COMMON, *own.split()}, default=""):
            raise InputError(f"the setting {key} does not apply to the format {kind}. Remove it.")
        if kind in ("matrix", "mtx", "pajek") and told.get("weight", "weight").lower() != "weight":
            raise InputError(f"the format {kind} has no columns to choose. Write weight=weight.")
        limit = MAX_MARKUP if read in (formats.read_markup, formats.read_matrix) else MAX_BYTES
        if len(text) > limit:
            raise files.too_large(limit)
        collecting = gc.isenabled()
        gc.disable()  # its passes over a growing graph would take longer than the reading
        try:
            listing = read(Source(path, text, told, limit))
        finally:
            if collecting:
                gc.enable()
        return listing.graph(f"{path}:{written}" if written else str(path), told)
