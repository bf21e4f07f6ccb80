"""What every format's reader takes and gives, and the nodes that a table's cells name."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ipdsim.core import tables
from ipdsim.core.errors import InputError
from ipdsim.core.numbers import ambiguous, read_numbers
from ipdsim.core.options import Count
from ipdsim.specifications.networks.graph import DIRECTED, Graph, check_weights, unused_weights
from ipdsim.specifications.networks.named import link_keys

SKIP = Count("skip", "Lines to pass over at the top.", 0, 10**9)
NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{0,100})?([eE][+-]?[0-9]{1,2})?")  # R writes 1e+05
THOUSANDS = re.compile(r"(?<=\d)[,.'](?=\d{3})")
ERROR_CELL = r"#N/A|#[A-Z/0]+[!?]"
MARKED = re.compile(rf"(?!(?:{ERROR_CELL})$)[#%]")
FIRST_ROW = {"header=yes": "a header or count", "header=no": "a link", "skip=LINES": "a title"}
COMMENT = {"comments=yes": "a comment", "comments=no": "a link"}
TOTAL = r"(?i:(grand )?totals?:?|sum)"
DAMAGED = {
    "marks a missing node": rf"NA|N/A|n/a|NaN|nan|NULL|null|None|<NA>|\\N|[-?.]|{ERROR_CELL}",
    "begins a total or a note": rf"{TOTAL}|(?i:(sources?|notes?) ?:.*)",
    "has a stray bracket or colon": r"[(\[][^)\]]*|[^(\[]*[)\]],?|\w+:",
    "holds several numbers": r"\d+:?([ ;|][ \d.,;|]*|,(\d\d?|\d{4,})(,[\d,]*)?)",
    "a program has rounded": r"\d[.,](\d{1,5}[Ee]\+[1-9]\d|\d{4}[Ee]\+0[5-9]|\d{5}[Ee]\+0[6-9])",
}
DAMAGE = re.compile("|".join(DAMAGED.values()))
STRAY_SHARE = 0.25  # words that name no more of the nodes than this stand among numbered ones

Nodes = Sequence[Hashable]


@dataclass
class Source:
    """A file, its text if it is text, and the user's settings."""

    path: Path
    text: str
    told: dict[str, str]
    limit: int

    @cached_property
    def sheet(self) -> tables.Sheet:
        """The table, less the lines to skip and the comments that end a line."""
        text, comments = self.text.replace("\xa0", " "), self.told.get("comments")
        if "#" in text and comments != "no":
            before = r'(?:[^"#\n]|"[^"\n]*"|(?<!\s)#)' if comments else r"[\d. \t]"
            text = re.sub(rf"(?m)^({before}++)(?<=[ \t])#(?=\s).*", r"\1", text)
        if text and "sheet" not in self.told:
            whole = tables.text_sheet(text, self.told.get("separator"))
        else:
            whole = tables.read_sheet(self.path, self.limit, **self.told)
        skip = SKIP(self.told.get("skip", 0))
        return whole._replace(rows=lambda: dropwhile(lambda row: row[0] <= skip, whole.rows()))

    def unclear(self, line: int, cells: list[str], comment: bool = False) -> InputError:
        meanings = COMMENT if comment else FIRST_ROW
        return ambiguous(f"{self.sheet.place(line)}, {shown(cells)},", meanings)

    def numbers(self, cells: list[str], lines: ArrayLike) -> list[float]:
        decimal, sheet, at = self.told.get("decimal"), self.sheet, np.asarray(lines)
        return read_numbers(cells, lambda i: sheet.place(at[i]), decimal, sheet.separator)

    def nodes(self, cells: NDArray[np.object_], lines: Any) -> tuple[Nodes, NDArray[np.int64]]:
        """The nodes that cells name, sorted with numbers first, and each cell's place in them."""
        exact = "names" in self.told
        codes, texts = pd.factorize(cells)
        labels = [s if exact else " ".join(normalize("NFKC", s).split()) for s in texts]
        nodes = [_node(label, exact) for label in labels]
        if not exact and (found := next(_problems(labels, nodes, np.bincount(codes)), None)):
            i, problem = found
            raise InputError(
                f"{self.sheet.place(lines[np.argmax(codes == i)])} has {labels[i][:60]!r}, which "
                f"{problem}. Mend the line or, if every name is right, add the setting names=exact."
            )
        ordered = sorted({*nodes}, key=lambda n: (1, n.casefold(), n) if n == str(n) else (0, n))
        places = {node: index for index, node in enumerate(ordered)}
        return ordered, np.array([places[node] for node in nodes], np.int64)[codes]


class Listing(NamedTuple):
    """Links as places among the nodes. Weights are numbers if asked for, and else unchecked."""

    nodes: Nodes
    links: NDArray[np.int64]
    weights: Any = ()
    directed: bool = False
    notes: Sequence[str] = ()
    others: Nodes = ()  # a bipartite network's second side, which may repeat names

    def graph(self, name: str, told: dict[str, str]) -> Graph:
        nodes, links = self.nodes, self.links
        if self.others:
            links = links + np.array([0, len(nodes)])
            nodes = [(1, node) for node in nodes] + [(2, node) for node in self.others]
        if self.directed and "directions" not in told:
            raise InputError(f"{DIRECTED} To ignore directions, add the setting directions=drop.")
        if "weight" not in told:
            unused = unused_weights(self.weights, "Add the setting weight=weight")
            return Graph(nodes, links, name, notes=[*self.notes, *unused])
        weights = check_weights(nodes, links, self.weights)
        repeats = pd.Series(weights).groupby(link_keys(*links.T))
        # A link may be listed once from each end, with the same weight.
        again = pd.DataFrame(links).duplicated() | (repeats.transform("first") != weights)
        if "repeats" not in told and len(repeated := links[again & np.not_equal(*links.T)]):
            a, b = repeated[0]
            cause = f"the link of {nodes[a]!r} and {nodes[b]!r} has several weights"
            raise InputError(f"{cause}. Add the setting repeats=sum or repeats=mean.")
        if told.get("repeats") != "sum":
            weights = weights / repeats.transform("size").to_numpy()
        return Graph(nodes, links, name, weights=weights, notes=self.notes)


def shown(cells: Sequence[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:8]) + (", ..." if len(cells) > 8 else "")


def _node(label: str, exact: bool = False) -> int | str:
    """7, 7.0 and 7e0 are one node."""
    if NUMBER.fullmatch(label) and (number := Decimal(label)) == int(number):
        return label if exact and str(int(number)) != label else int(number)
    return label


def _problems(labels: list[str], nodes: list[int | str], uses: Any) -> Iterator[tuple[int, str]]:
    """The labels that may not mean what they say, each with the reason."""
    spellings: dict[int | str, str] = {}
    for i, (label, node) in enumerate(zip(labels, nodes, strict=True)):
        if not label.isdecimal() and DAMAGE.fullmatch(label):
            yield i, next(why for why, form in DAMAGED.items() if re.fullmatch(form, label))
        key = _node(THOUSANDS.sub("", label.casefold())) if node == label else node
        plain = node != label and not re.fullmatch(r"0\d+|\d+\.000|\d+[eE]\d+", label)  # not 007
        if (other := spellings.setdefault(key, own := str(node) if plain else label)) != own:
            yield i, f"may or may not be the node {other!r}"
    words = [i for i, node in enumerate(nodes) if isinstance(node, str)]
    for i in words:
        names = re.split(r" ?[,;|] ?", labels[i].casefold().rpartition(": ")[2])
        if names != [labels[i].casefold()] and all(_node(name) in spellings for name in names):
            yield i, "lists other nodes"
        if " #" in labels[i] and _node(labels[i].partition(" #")[0].casefold()) in spellings:
            yield i, "may end in a comment, which comments=yes leaves out"
        if uses[i] == 1 and len(words) <= STRAY_SHARE * len(nodes):
            yield i, "is a word among numbered nodes"
