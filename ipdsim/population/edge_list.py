"""A graph from a text file that names two nodes on each line.

Agents follow the nodes in sorted order, numbers first, so the order of the lines does not matter.
"""

import csv
import re
import unicodedata
from array import array
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from ipdsim.errors import InputError
from ipdsim.files import MEGABYTE, PathLike, naming, read_text
from ipdsim.population.graph import Graph

MAX_BYTES = 200 * MEGABYTE
HEAD = 50  # lines among which the separator and the header are sought
SEPARATORS = "\t;,|"
HEADERS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("fromnodeid", "tonodeid"),
]
ADD_HEADER = "Put the line source,target above the links, with the file's own separator."

MISSING = ("na", "n/a", "nan", "null", "none", "inf", "infinity")
STRAY_SHARE = 0.25  # words that name no more of the nodes than this stand among numbered ones

COMMENT = re.compile(r"\s*(%|#(?![A-Z/0]+[!?]|N/A))")  # but not a spreadsheet's #REF! or #N/A
NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]*)?([eE][+-]?[0-9]{1,2})?")  # R writes 1e+05
SEVERAL_NUMBERS = re.compile(r"[0-9]+([\s;|]+[0-9.,]+)+")
ATTRIBUTES = re.compile(r"\{.*\}\s*$")  # as networkx writes them after a link

Row = tuple[int, list[str]]  # a line's number and its fields
Node = int | str


def read_edge_list(path: PathLike) -> Graph:
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES))
    with naming(path):
        rows, columns = _below_header(_rows(text))
        places: dict[str, int] = {}
        ends, lines, weights = array("i"), array("i"), set()
        for number, (first, second, weight) in _links(rows, columns):
            ends.extend(places.setdefault(label, len(places)) for label in (first, second))
            lines.append(number)
            weights.add(weight)
        nodes = _nodes(list(places))
        links = np.reshape(ends, (-1, 2))
        if columns is None:
            skipped = _headings(links, nodes, lines)
            links, lines = links[skipped:], lines[skipped:]
        _check_strays(links, nodes, lines)
        used = sorted({nodes[place] for place in np.unique(links).tolist()}, key=_order)
        numbers = {node: number for number, node in enumerate(used)}
        renumbered = np.array([numbers.get(node, -1) for node in nodes], np.int32)[links]
        weighted = len(weights - {""}) > 1 or bool(re.search(r"\{.*'weight'", text))
        return Graph(used, renumbered, str(path), weighted)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, found in enumerate(re.finditer(r"(?m)^.*$", text), 1):
        line = ATTRIBUTES.sub("", found[0]).partition(" # ")[0]
        if line.strip(SEPARATORS + ' "') and not COMMENT.match(line):
            yield number, line


def _rows(text: str) -> Iterator[Row]:
    """The fields of each line, split at the separator that most lines have, or else at spaces."""
    head = [line.strip() for _, line in islice(_lines(text), HEAD)]
    common = (mark for mark in SEPARATORS if 2 * sum(mark in line for line in head) >= len(head))
    separator = next(common, " ")
    for number, line in _lines(text):
        if '"' in line:
            try:
                (fields,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
            except csv.Error as error:
                raise InputError(f"line {number} cannot be read: {error}.") from None
        else:
            fields = line.split(separator if separator != " " and separator in line else None)
        yield number, [" ".join(field.split()) for field in fields]


def _below_header(rows: Iterator[Row]) -> tuple[Iterator[Row], list[int] | None]:
    """The rows of links, and the columns of their ends and weight if a header names them."""
    head = list(islice(rows, HEAD))
    for place, (_, fields) in enumerate(head):
        names = [re.sub(r"[\s_-]", "", field.lower()) for field in fields]
        for header in HEADERS:
            if set(header) <= set(names):
                columns = [names.index(name) for name in (*header, "weight") if name in names]
                below = chain(head[place + 1 :], rows)
                return (row for row in below if row[1] != fields), columns
    while len(head) > 1 and _is_title(head):
        del head[0]
    return chain(head, rows), None


def _is_title(rows: list[Row]) -> bool:
    """Whether the first row is one word or a sentence, and names no node of the rows below."""
    words = list(filter(None, rows[0][1]))
    if any(set(words) & set(fields) for _, fields in rows[1:] if len(fields) <= 3):
        return False
    if len(words) == 1:
        return not words[0][0].isdigit()
    return len(words) > 2 and not any(map(_is_number, words))


def _links(rows: Iterator[Row], columns: list[int] | None) -> Iterator[Row]:
    """Each link's two ends and its weight, which may be empty."""
    width = None
    for number, fields in rows:
        if columns is not None:
            link = [fields[column] if column < len(fields) else "" for column in columns]
        else:
            link = list(filter(None, fields))
            width = width or len(link)
            if len(link) > 3 or (len(link) > 1 and not all(fields[fields.index(link[0]) :][:2])):
                raise InputError(
                    f"line {number} must be two nodes and perhaps a weight, got {_shown(fields)}. "
                    f"An adjacency list or matrix is not read. For more columns: {ADD_HEADER}"
                )
        first, second, weight = (*link, "", "")[:3]
        if not (first and second):
            raise InputError(
                f"line {number} must name two nodes, got {_shown(fields)}. A node without a "
                "neighbour cannot play: complete the line or remove it."
            )
        if columns is None and len(link) != width:
            raise InputError(
                f"line {number} has {len(link)} fields, and the lines before it have {width}. "
                "Give one link on each line."
            )
        if weight and not (_is_number(weight) and _number(weight) > 0):
            raise InputError(
                f"line {number}: a link's weight must be a positive number, got {weight!r}. "
                f"If that column is no weight: {ADD_HEADER}"
            )
        yield number, [first, second, weight]


def _nodes(labels: list[str]) -> list[Node]:
    """The node that each label names: 7, 07, 7.0 and 7e0 are one."""
    nodes: list[Node] = []
    spellings: dict[str, str] = {}
    for label in labels:
        if NUMBER.fullmatch(label) and (number := Decimal(label)) == int(number):
            nodes.append(int(number))
            continue
        if label.startswith(("#", "%")):
            raise InputError(f"node {label!r} reads as a comment or an error cell. Rename it.")
        if SEVERAL_NUMBERS.fullmatch(label):
            raise InputError(f"{label!r} holds several numbers. Use one separator throughout.")
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(
                f"nodes {other!r} and {label!r} differ only in letter case. "
                "Spell them alike if they are one node, and rename one if not."
            )
        nodes.append(label)
    return nodes


def _headings(links: NDArray[np.integer], nodes: list[Node], lines: "array[int]") -> int:
    """How many leading rows are no links: their words stand above numbers, and nowhere else."""
    uses = np.bincount(links.ravel(), minlength=len(nodes))
    named = np.array([isinstance(node, str) for node in nodes], bool)
    lone = (uses[links] == 1).all(axis=1) & named[links].any(axis=1)
    if lone.all() or not lone[0]:
        return 0
    count = int(lone.argmin())
    if named[links[:count]].all() and not named[links[count:]].any():
        return count
    first, second = (nodes[place] for place in links[0])
    raise InputError(
        f"line {lines[0]} may be a header or a link, as {first!r} and {second!r} occur nowhere "
        f"else. {ADD_HEADER}"
    )


def _check_strays(links: NDArray[np.integer], nodes: list[Node], lines: "array[int]") -> None:
    """Among numbered nodes, a word that occurs once or means "missing" is a damaged cell."""
    uses = np.bincount(links.ravel(), minlength=len(nodes))
    words = [place for place, node in enumerate(nodes) if isinstance(node, str) and uses[place]]
    for place in words if len(words) <= STRAY_SHARE * np.count_nonzero(uses) else ():
        if uses[place] == 1 or str(nodes[place]).lower() in MISSING:
            line = lines[(links == place).any(axis=1).argmax()]
            raise InputError(
                f"line {line} has {nodes[place]!r}, where other nodes are whole numbers. "
                "Give it a number, or remove the line."
            )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _is_number(text: str) -> bool:
    try:
        _number(text)
    except ValueError:
        return False
    return True


def _order(node: Node) -> tuple[bool, Node]:
    return (True, node.casefold()) if isinstance(node, str) else (False, node)


def _shown(fields: list[str]) -> str:
    return repr(" ".join(fields).strip()[:60])
