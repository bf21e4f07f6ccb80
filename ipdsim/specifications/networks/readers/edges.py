"""Edge lists: tables with one link in each row."""

import re
from collections import Counter
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import is_number
from ipdsim.core.tables import HEAD
from ipdsim.specifications.networks.readers.listing import MARKED, Listing, Source, shown

HEADERS = "source target,from to,src dst,node1 node2,nodea nodeb,fromnodeid tonodeid"
KONECT = re.compile(r"\s*% *(sym|asym|bip)[ \t]+\w+[ \t]*\n")  # the first line of its files
ATTRIBUTES = re.compile(r"(?m)^([^{\n]+[ \t,;|])\{('.*|)\} *$")  # networkx's, after a link
SPILT = re.compile(r"(\d{3}(\.\d+)?)?")  # the cell after a weight such as 1,500 without quotes
CALLED_DIRECTED = re.compile(r"\s*(% *asym\s|# Directed graph)")  # by KONECT and SNAP
BOTH_WAYS = "The file's first line calls its links directed. They are played both ways."
DIRECTIONS = {"type": {"directed"}, "directed": {"true", "yes", "1"}}  # columns, as in Gephi


def read_edges(source: Source) -> Listing:
    told, text, konect = source.told, source.text, KONECT.match(source.text)
    if attributes := "{" in text and ATTRIBUTES.search(text):  # the weight becomes a third column
        wanted = rf"'{re.escape(told.get('weight', 'weight'))}': (?:np\.\w+\()?'?([^,')]*)"
        source.text = ATTRIBUTES.sub(lambda m: m[1] + [*re.findall(wanted, m[2]), "-"][0], text)
    sheet, declared = source.sheet, bool(konect or attributes)  # then the ends come first
    top, names, rows = _header(source, declared)
    width = len(names) or (3 if attributes else _usual_width(rows))
    ends, weight = _columns(source, names, rows, width, declared)
    marks = {j: DIRECTIONS[key] for j, key in enumerate(map(_key, names)) if key in DIRECTIONS}
    table = sheet.columns(sorted({0, *ends, *marks, *weight, *(j + 1 for j in weight)}), top)
    table = table.drop(_comments(source, table, ends, width, bool(names)))
    if _known_ends(names, told):  # files that were joined repeat their header
        table = table[(table[ends] != [names[j] for j in ends]).any(axis=1)]
    # A row of another width may have its cells in the wrong columns.
    odd = table["width"] > width if names else table["width"] != width
    if konect or (sheet.separator not in (" ", ",") and (names or "source" in told)):
        odd &= odd.all()
    for line in table.index[odd | (table[ends] == "").any(axis=1)]:
        raise InputError(
            f"{sheet.place(line)} must be a link of two nodes in {width} columns, got "
            f"{shown(next(row for at, row in sheet.rows() if at == line))}. Mend or remove it, and "
            "put names that hold a separator in quotes. Or add skip=LINES for a title, comments=yes"
            " for a comment, source=2,target=3 for row names, or format=adjlist for neighbours."
        )
    cells, lines = table[ends].to_numpy(), table.index
    if len(cells) > 1 and not declared:
        _check_outer_rows(source, cells, lines, bool(names) or "header" in told, width > 2)
    weights: Any = table[weight[0]].tolist() if weight else ()
    if "weight" in told:
        after, parted = table[weight[0] + 1], sheet.separator == "," and "separator" not in told
        if parted and after.any() and ",\n" in text + "\n" and all(map(SPILT.fullmatch, after)):
            cause = f"{sheet.place(after.ne('').idxmax())} may hold a weight such as 1,500"
            raise InputError(f"{cause}. Put it in quotes or, for two cells, add separator=comma.")
        weights = source.numbers(weights, lines)
    directed = any(marks[j] & {*map(str.casefold, table[j].unique())} for j in marks.keys() - ends)
    notes = [BOTH_WAYS] if CALLED_DIRECTED.match(text) and "directions" not in told else []
    if told.get("bipartite", konect and konect[1]) in ("yes", "bip"):
        (left, first), (right, second) = (source.nodes(side, lines) for side in cells.T)
        return Listing(left, np.column_stack([first, second]), weights, directed, notes, right)
    nodes, places = source.nodes(cells.ravel(), lines.repeat(2))
    return Listing(nodes, places.reshape(-1, 2), weights, directed, notes)


def _header(source: Source, declared: bool) -> tuple[int, list[str], list[list[str]]]:
    """The last line above the links, the columns' names if any, and the first links."""
    head, given, top = source.sheet.head(20 * HEAD), source.told.get("header"), 0
    body = [row for row in head if not MARKED.match(row[1][0])][: 2 * HEAD]
    if not (body := body or [row for row in head if re.match(r"[#%][^\s#%]", row[1][0])]):
        raise InputError("the network has no link between two nodes.")
    width = _usual_width([row for _, row in body])
    if re.search(r'(?m)^"\d+"[ \t,;]', source.text[:100_000]):  # R's row names have no header
        body = [(at, ["", *row] if len(row) == width - 1 else row) for at, row in body]
    uses = Counter(cell for row in {tuple(row) for _, row in body} for cell in {*row} if cell)
    while len(body) > 1 and not declared and _is_title(body[0][1], body[-1][1], width, uses):
        top = body.pop(0)[0]
    remarks = [(at, row[row[0] == "#" :]) for at, row in head if top < at < body[0][0]]
    remarks = [row for row in remarks if len(row[1]) == width]  # as NumPy writes a header
    named = [row for row in body + remarks if _known_ends(row[1], source.told)]
    (line, names), below = [*named, *body][0], [row for _, row in body[1:]]
    columns = list(zip(*below, strict=False))
    worded = all(uses[cell] == 1 and not is_number(cell) for cell in names if cell)
    above_index = not names[0] and columns and all(columns[0])
    headed = named or above_index or (worded and any(all(map(is_number, c)) for c in columns))
    # Neither a header nor a row above it may look like a link. pandas numbers unnamed columns.
    skipped = [row for at, row in body if named and at <= line and len(row) == len(names)]
    linked = any(uses[row[0]] + uses[row[1]] > 2 or all(map(is_number, row)) for row in skipped)
    if not given and (linked or (width > 2 and names == list(map(str, range(width))))):
        raise source.unclear(line, names)
    if given == "no" or not (given or (headed and not declared)):
        return top, [], [row for _, row in body]
    rows = [row for at, row in body if at > line]
    if source.told.get("source", "").isdecimal() and rows and _usual_width(rows) == len(names) + 1:
        names = [""] * (len(names) + 1)  # which column lacks a name is not known
    return line, names, rows


def _is_title(row: list[str], link: list[str], width: int, uses: Counter[str]) -> bool:
    """Whether a row is one word, or unlike a link of numbers, and has no word that occurs again."""
    words = list(filter(None, row))
    apart = all(uses[word] == 1 or is_number(word) for word in words) and not is_number(words[0])
    odd = len(row) != width and all(map(is_number, link[:2])) and not _known_ends(row, {})
    return apart and (len(words) == 1 or odd)


def _columns(source: Source, names: list[str], head: Any, width: int, declared: bool) -> Any:
    """The ends' two columns, and a list of none or one for the weights."""
    told, keys, rows = source.told, list(map(_key, names)), [r for r in head if len(r) == width]
    filled = [j for j, cells in enumerate(names or zip(*rows, strict=True)) if any(cells)]

    def column(given: str) -> int:
        if given.isdecimal() and 0 < int(given[:9]) <= width:
            return int(given) - 1
        if keys.count(_key(given)) != 1:
            error = unknown("column", given, (n for n in names if keys.count(_key(n)) == 1))
            raise InputError(f"{error} Or give a column's number, counted from 1, as in source=1.")
        return keys.index(_key(given))

    own = [told["source"], told["target"]] if "source" in told else _known_ends(names, told)
    ends, wanted = list(map(column, own)) or filled[:2] or [0, 1], told.get("weight", "weight")
    if not names and (declared or _key(wanted) == "weight") and ends == filled[:2] != filled:
        weight = filled[2:3]
    else:
        weight = [column(wanted)] if "weight" in told or keys.count("weight") == 1 else []
    # Unless it is named, a third column is weights only if it has numbers unlike the nodes.
    kinds = [{(is_number(row[j]), row[j].isdecimal()) for row in rows} for j in filled[:3]]
    side = [row[0] for row in rows]
    indexed = source.sheet.separator != " " and side == list(map(str, range(len(side))))
    unlike = weight and (False, False) not in kinds[-1] and kinds[-1].difference(*kinds[:2])
    extra = len(weight) if names or "weight" in told or (unlike and not indexed) else 0
    other = names[1:] == side != [] or keys == ["id", "label"]  # a matrix, or Gephi's nodes
    if not (own or declared) and (len(filled) != 2 + extra or other):
        numbers = all(is_number(cell or "0") for cell in head[-1][1:]) if head else False
        square = numbers and abs(min(width, 2 * HEAD) - len(head)) <= 1
        ragged = not names and len(rows) < len(head)
        advice = "If each row is a link, add source=NAME,target=NAME, by name or by number from 1."
        if ragged or square:
            kind = "list, add format=adjlist" if ragged else "matrix, add format=matrix"
            advice = f"If it is an adjacency {kind}. {advice if width <= 3 else ''}".strip()
        rule = "an edge list has two columns, or a header such as source,target"
        raise InputError(f"{rule}, but this begins {shown(names or rows[0])}. {advice}")
    if len({*ends, *weight}) < 2 + len(weight):
        raise InputError("source, target and weight must be different columns.")
    return ends, weight


def _comments(source: Source, table: Any, ends: list[int], width: int, headed: bool) -> Any:
    """The lines that begin with # or % and are no links."""
    marked = table[0].isin(list(filter(MARKED.match, table[0].unique())))
    if (given := source.told.get("comments")) == "yes" or not marked.any():
        return table.index[marked]
    known, lines = set(table.loc[~marked, ends].to_numpy().ravel()), []
    numbered = known and not headed and all(map(is_number, known))
    for line, start, a, b, size in table.loc[marked, [0, *ends, "width"]].itertuples(name=None):
        bare, spaced, linked = start.lstrip("#% "), start[1:2].isspace(), given or start in known
        prose = (spaced and (bare in known or b not in known)) or (numbered and not is_number(b))
        if (prose and not linked) or not (bare and a and b and size <= width):
            lines.append(line)
        elif not linked and (spaced or not headed or bare in known or is_number(bare)):
            raise source.unclear(line, [a, b], comment=True)
    return lines


def _check_outer_rows(source: Source, cells: Any, lines: Any, headed: bool, wide: bool) -> None:
    """Refuse a first row that may be a header, title or count, and a last that may be a note."""
    first, rest, spaced = cells[0].tolist(), cells[1:], source.sheet.separator == " "
    apart = [all((cells == name).sum() == 1 for name in cells[row]) for row in (0, -1)]
    unclear = apart[0] and not all(map(is_number, cells[:2].flat))
    if all(map(str.isdecimal, first)) and float(first[1]) in (len(rest), len(rest) / 2):
        unclear |= all(n.isdecimal() and float(n) <= float(first[0]) for n in {*rest.flat})
    if first == ["0", "1"] and not source.text.startswith(("0, ", "#", "%")):
        # This is pandas' header for unnamed columns, and also how most of networkx's lists begin.
        again = any((rest == link).all(axis=1).any() for link in (first, first[::-1]))
        path = all(list(link) == [str(i), str(i + 1)] for i, link in enumerate(cells))
        unclear |= not (again or (spaced and (path or (rest == "0").any())))
    if unclear and not headed:
        raise source.unclear(lines[0], first)
    forms = [[(" " in name, is_number(name)) for name in link] for link in cells[-2:]]
    prose = spaced and not wide and not all(re.search(r"\d", name) for name in cells[-1])
    set_off = prose or forms[0] != forms[1] or lines[-1] > lines[-2] + 1
    if apart[1] and set_off and not is_number(cells[-1, 0]) and "names" not in source.told:
        note = f"{source.sheet.place(lines[-1])}, {shown(cells[-1])}, may be a note"
        raise InputError(f"{note}. Remove it or, if it is a link, add the setting names=exact.")


def _known_ends(names: list[str], told: dict[str, str]) -> list[str]:
    own = [_key(told[end]) for end in ("source", "target") if not told.get(end, "1").isdecimal()]
    pairs = (pair for pair in [own, *map(str.split, HEADERS.split(","))] if len(pair) == 2)
    return next((pair for pair in pairs if {*pair} <= {*map(_key, names)}), [])


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _key(name: str) -> str:
    return re.sub(r"[\s_#%-]", "", name.casefold())
