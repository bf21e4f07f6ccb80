"""An edge list: a table with one link in each row."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import is_number, read_numbers
from ipdsim.core.tables import Sheet
from ipdsim.specifications.networks.readers.layout import (
    MARKED,
    Layout,
    find_layout,
    header_doubt,
    shown,
)
from ipdsim.specifications.networks.readers.listing import Listing, Settings, two_sided
from ipdsim.specifications.networks.readers.names import name_nodes

KONECT = re.compile(r"\s*% *(sym|asym|bip)[ \t]+\w+[ \t]*\n")  # the first line of its files
CALLED_DIRECTED = re.compile(r"\s*(% *asym\s|# Directed graph)")  # by KONECT and SNAP
ATTRIBUTES = re.compile(r"(?m)^([^{\n]*[^{\n])([ \t,;|])\{('.*|)\} *$")  # networkx's, after a link
DIRECTIONS = {"type": {"directed"}, "directed": {"true", "yes", "1"}}  # columns, as in Gephi


def without_attributes(text: str, weight: str | None) -> tuple[str, list[str]]:
    """Text without networkx's attributes, and their weights. One asked for becomes a column."""
    wanted = re.compile(rf"'{re.escape(weight or 'weight')}': (?:np\.\w+\()?'?([^,')]*)")
    weights = []

    def link(line: re.Match[str]) -> str:
        weights.append(found[1] if (found := wanted.search(line[3])) else "")
        return f"{line[1]}{line[2]}{weights[-1] or 'None'}" if weight else line[1]

    return ATTRIBUTES.sub(link, text) if "{" in text else text, weights


def read_edges(sheet: Sheet, text: str, settings: Settings, attributes: list[str]) -> Listing:
    """``attributes`` are the weights that ``without_attributes`` took from the text."""
    konect = KONECT.match(text)
    layout = find_layout(sheet, text, settings, declared=bool(konect or attributes))
    if attributes and not layout.names and layout.width != (3 if settings.weight else 2):
        raise InputError(
            f"a link must be two names before its {{attributes}}, got {shown(layout.rows[0])}. If "
            'names hold spaces, write the file with delimiter=",", or with nx.write_graphml.'
        )
    weight = layout.find("weight")
    if settings.weight:
        weight = 2 if attributes and not layout.names else layout.column(settings.weight)
        if weight in layout.ends:
            raise InputError("weight must be another column than source and target.")
    marks = {layout.find(name): words for name, words in DIRECTIONS.items()}
    wanted = {column for column in (0, *layout.ends, weight, *marks) if column is not None}
    table = sheet.columns(sorted(wanted), layout.top)
    table = table.drop(_comments(table, layout, sheet, settings))
    named = table[list(layout.ends)].isin(layout.end_names)
    if not any(map(is_number, layout.end_names)) and named.any(axis=1).equals(named.all(axis=1)):
        table = table[~named.any(axis=1)]  # files that were joined repeat their header
    _check_rows(table, layout, sheet, settings, ragged=bool(konect))

    def place(row: int) -> str:
        return sheet.place(table.index[row])

    cells, exact = table[list(layout.ends)].to_numpy(), bool(settings.names)
    if len(cells) and not settings.header:
        numbered = table.index[0] == 1 and not attributes and not text.startswith("0, ")
        _check_top(cells, layout, sheet, place(0), numbered)
    nodes: list[Hashable]
    if settings.bipartite == "yes" or (not settings.bipartite and konect and konect[1] == "bip"):
        (left, first), (right, second) = (name_nodes(side, place, exact) for side in cells.T)
        nodes, links = two_sided(left, right), np.column_stack([first, second + len(left)])
    else:
        nodes, places = name_nodes(cells.ravel(), lambda cell: place(cell // 2), exact)
        links = places.reshape(-1, 2)
    weights: Any = attributes if weight is None else table[weight].tolist()
    if settings.weight:
        weights = np.array(read_numbers(weights, place, settings.decimal, sheet.separator))
    directed = any(
        cell.casefold() in words
        for column, words in marks.items()
        if column is not None and column not in layout.ends
        for cell in table[column].unique()
    )
    notes = []
    if CALLED_DIRECTED.match(text) and not settings.directions:
        notes.append("The file's first line calls its links directed. They are played both ways.")
    if not settings.comments and (marked := list(filter(MARKED.match, table[0].unique()))):
        notes.append(f"Lines that begin with {shown(marked)} are read as links, not as comments.")
    return Listing(nodes, links, weights, directed, notes)


def _comments(table: pd.DataFrame, layout: Layout, sheet: Sheet, settings: Settings) -> list[int]:
    """The lines that begin with # or % and are no links."""
    marked = table[0].isin(list(filter(MARKED.match, table[0].unique())))
    if settings.comments == "yes" or not marked.any():
        return list(table.index[marked])
    known = set(table.loc[~marked, list(layout.ends)].to_numpy().ravel())
    numbered = bool(known) and all(map(is_number, known))
    lines = []
    for line, start, first, second, width in table.loc[
        marked, [0, *layout.ends, "width"]
    ].itertuples(name=None):
        bare, spaced = start.lstrip("#% "), start[1:2].isspace()
        fits = bare and first and second and width <= layout.width
        if fits and (settings.comments == "no" or start in known):
            continue
        prose = spaced and (bare in known or second not in known)
        if not fits or prose or (numbered and not is_number(second) and not layout.names):
            lines.append(line)
        elif spaced or not layout.names or (start == first and (bare in known or is_number(bare))):
            raise InputError(
                f"{sheet.place(line)} may be a comment or a link: {shown([first, second])}. Add "
                "the setting comments=yes if it is a comment, or comments=no if it is a link."
            )
    return lines


def _check_rows(
    table: pd.DataFrame, layout: Layout, sheet: Sheet, settings: Settings, ragged: bool
) -> None:
    """A row of another width may have its cells in the wrong columns."""
    widths, width = table["width"], layout.width
    odd = (table[list(layout.ends)] == "").any(axis=1)
    loose = sheet.separator not in (" ", ",")  # which no name or number holds
    if layout.names and (not loose or (widths > width).all()):
        odd |= widths > width
    elif not (layout.names or ragged or (loose and settings.source)):
        odd |= widths != width
    for line in table.index[odd][:1]:
        cells = next(cells for at, cells in sheet.rows() if at == line)
        advice = "Complete or remove the line, and put names that hold a separator in quotes."
        if layout.names and odd.all() and len(cells) > width:
            advice = "Give the ends' columns by number. After row names, that is source=2,target=3."
        elif "#" in cells[1:]:
            advice = "If # begins a comment, add the setting comments=yes."
        elif not layout.names and line == table.index[0]:
            advice += f" If it is a title or a count, add the setting skip={line}."
        if not layout.names:
            advice += " For an adjacency list, add format=adjlist."
        raise InputError(
            f"{sheet.place(line)} must be a link of two nodes in {width} columns, got "
            f"{shown(cells)}. {advice}"
        )


def _check_top(cells: Any, layout: Layout, sheet: Sheet, place: str, numbered: bool) -> None:
    """Refuse a header that may be a link, and a first link that may be none.

    ``numbered`` says that a first row of 0 and 1 may be pandas' header for unnamed columns.
    """
    if layout.names:
        names = layout.end_names
        like_link = len(layout.filled) == 2 or is_number(layout.names[-1])
        if like_link and layout.names[0] and any((cells == name).any() for name in names):
            raise header_doubt(sheet.place(layout.top), names)
        return
    first, rest = cells[0].tolist(), cells[1:]
    if not len(rest):
        return
    if all(map(str.isdecimal, first)) and first[1] in (str(len(rest)), f"{len(rest) / 2:.15g}"):
        others = pd.unique(rest.ravel())
        if all(name.isdecimal() and float(name) <= float(first[0]) for name in others):
            raise InputError(
                f"{place} may count the nodes and links, or be a link: {shown(first)}. Add the "
                "setting header=yes if it is a count, or header=no if it is a link."
            )
    apart = not any((rest == name).any() for name in first)
    if numbered and first == ["0", "1"] and len(layout.filled) == 2:
        listed_again = any((rest == link).all(axis=1).any() for link in (first, first[::-1]))
        if apart or not (listed_again or sheet.separator == " "):  # as networkx's lists begin
            raise header_doubt(place, first)
    if apart and not all(map(is_number, [*first, *rest[0]])):
        raise header_doubt(place, first)
