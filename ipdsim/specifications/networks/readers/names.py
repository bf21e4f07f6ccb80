"""The nodes that the cells of a table name.

Nodes are sorted, numbers first, so the order of a file's lines does not matter.
"""

import re
import unicodedata
from collections.abc import Callable, Hashable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipdsim.core.errors import InputError

NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{0,100})?([eE][+-]?[0-9]{1,2})?")  # R writes 1e+05
ERROR_CELL = r"#N/A|#[A-Z/0]+[!?]"
SUMMARY = re.compile(r"(?i)(grand )?totals?:?|sum|(sources?|notes?) ?:.*")
DAMAGED = {
    "begins a total or a note. Remove the line": SUMMARY,
    "has a mark left over from a program. Remove brackets and colons": re.compile(
        r"[(\[][^)\]]*|[^(\[]*[)\]],?|\w+:"
    ),
    "marks a missing node. Remove the line": re.compile(
        rf"NA|N/A|n/a|NaN|nan|NULL|null|None|<NA>|\\N|[-?.]|{ERROR_CELL}"
    ),
    "holds several numbers. Use one separator, and name it as in separator=space": re.compile(
        r"[0-9]+:?([ ;|][ 0-9.,;|]*|,([0-9]{1,2}|[0-9]{4,})(,[0-9,]*)?)"
    ),
    "is a long number that a spreadsheet or Matlab has rounded. Save it in full": re.compile(
        r"\d[.,](\d{1,5}[Ee]\+[1-9]\d|\d{4}[Ee]\+0[5-9]|\d{5}[Ee]\+0[6-9])"
    ),
}
STRAY_SHARE = 0.25  # words that name no more of the nodes than this stand among numbered ones


def name_nodes(
    cells: NDArray[Any], place: Callable[[int], str], exact: bool
) -> tuple[list[Hashable], NDArray[np.int64]]:
    """The nodes, and each cell's place among them. ``place(i)`` locates cell i for a message."""
    codes, found = pd.factorize(cells)
    labels = found.tolist()
    if not exact:
        labels = [" ".join(unicodedata.normalize("NFKC", label).split()) for label in labels]
    nodes = [_node(label, exact) for label in labels]
    if not exact and (doubt := _doubt(labels, nodes, np.bincount(codes))):
        index, problem = doubt
        raise InputError(
            f"{place(int(np.argmax(codes == index)))} has {labels[index][:60]!r}, which {problem}. "
            "If every name is right as it stands, add the setting names=exact."
        )
    numbers = sorted({node for node in nodes if isinstance(node, int)})
    words = sorted({node for node in nodes if isinstance(node, str)})
    ordered: list[Hashable] = [*numbers, *sorted(words, key=str.casefold)]
    places = {node: index for index, node in enumerate(ordered)}
    return ordered, np.array([places[node] for node in nodes], np.int64)[codes]


def _node(label: str, exact: bool) -> int | str:
    """7, 7.0 and 7e0 are one node."""
    if NUMBER.fullmatch(label) and (number := Decimal(label)) == int(number):
        return label if exact and str(int(number)) != label else int(number)
    return label


def _doubt(labels: list[str], nodes: list[int | str], uses: Any) -> tuple[int, str] | None:
    """The first label that may not mean what it says, and why."""
    words = [index for index, node in enumerate(nodes) if isinstance(node, str)]
    for index, label in enumerate(labels):
        for problem, pattern in () if label.isdecimal() else DAMAGED.items():
            if pattern.fullmatch(label):
                return index, problem
    spellings: dict[int | str, str] = {}
    for index, (label, node) in enumerate(zip(labels, nodes, strict=True)):
        if isinstance(node, str):
            key = _node(re.sub(r"(?<=\d)[,.'](?=\d{3})", "", label.casefold()), exact=False)
        elif re.fullmatch(r"0\d+|\d+\.000|\d+[eE]\d+", label):  # 007 need not be 7, nor 1.000 be 1
            key = node
        else:
            key, label = node, str(node)
        if (other := spellings.setdefault(key, label)) != label:
            return index, f"may or may not be the node {other!r}. Spell each node in one way"
    for index in words:
        name, mark, _ = labels[index].partition(" #")
        if mark and _node(name.casefold(), exact=False) in spellings:
            return index, "may end in a comment. If so, add the setting comments=yes"
        first, *others = re.split(r" ?[,;|] ?|: ", labels[index].casefold())
        listed = others if ": " in labels[index] else [first, *others]
        if others and all(_node(name, exact=False) in spellings for name in listed):
            return index, "lists other nodes. Give each link a row of its own"
        if uses[index] == 1 and len(words) <= STRAY_SHARE * len(nodes):
            return index, "is a word among numbered nodes. Correct it, or remove the line"
    return None
