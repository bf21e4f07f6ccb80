"""Edge lists: tables with one link in each row."""

import re
from collections import Counter

import numpy as np
from pandas import DataFrame

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import is_number
from ipdsim.core.tables import HEAD
from ipdsim.specifications.networks.readers.listing import MARKED, Listing, Source, shown

HEADERS = "source target,from to,src dst,node1 node2,nodea nodeb,fromnodeid tonodeid"
KONECT = re.compile(r"\s*% *(sym|asym|bip)([ \t]+\w+)?[ \t]*\n")  # the first line of its files
ATTRIBUTES = re.compile(r"(?m)^([^{\n]+[ \t,;|])\{('.*|)\} *$")  # networkx's, after a link
FIRST_LINK = r"^(?:\s*[#%].*\n)*+\s*.*"  # with the comments above it
ROW_NAME = re.compile(r'(?m)^"\d+"[ \t,;]')  # R's, which has no cell in the header
FRACTION = r"-?\d*[.,]\d*[1-9]\d*"  # no node, so a third column that has one is weights
SPILT = re.compile(r"(\d{3}(\.\d+)?)?")  # the cell after a weight such as 1,500 without quotes
CALLED_DIRECTED = re.compile(r"\s*(% *asym\s|# Directed graph)")  # by KONECT and SNAP
BOTH_WAYS = "The file's first line calls its links directed. They are played both ways."
DIRECTIONS = {"type": {"directed"}, "directed": {"true", "yes", "1"}}  # columns, as in Gephi


def read_edges(source: Source) -> Listing:
    told, dialect = source.told, _adopt_dialect(source)
    top, names, rows = _header(source)
    width = len(names) or (3 if dialect == "networkx" else _usual_width(rows))
    ends, weight = _columns(told, names, rows, width)
    marks = {j: DIRECTIONS[key] for j, key in enumerate(map(_key, names)) if key in DIRECTIONS}
    table = source.sheet.columns(sorted({0, *ends, *marks, *weight, *(j + 1 for j in weight)}), top)
    table = table.drop(_comments(source, table, ends, bool(names)))
    if names and not is_number(names[ends[0]]):  # files that were joined repeat their header
        table = table[(table[ends] != [names[j] for j in ends]).any(axis=1)]
    # A row of another width may have its cells astray, unless no name can hold the separator.
    odd = table["width"] > width if names else table["width"] != width
    firm = not names and "source" in told and source.sheet.separator not in (" ", ",")
    if dialect == "KONECT" or (firm and not dialect):
        odd[:] = False
    if len(faulty := table.index[odd | (table[ends] == "").any(axis=1)]):
        got = shown(next(row for line, row in source.sheet.rows() if line == faulty[0]))
        raise InputError(
            f"{source.sheet.place(faulty[0])} must be a link of two nodes in {width} columns, got "
            f"{got}. Mend or remove it, and put names that hold a separator in quotes. Or add "
            "skip=LINES for a title, comments=yes for a comment, format=adjlist for neighbours, "
            f"separator=space for a mix with tabs, or skip={top},source=2,target=3 for row names."
        )
    if len(table) > 1 and not dialect:
        _check_outer_links(source, table[ends], headed=bool(names) or "header" in told)
    cells, lines = table[ends].to_numpy(), table.index
    weights = _weights(source, table, weight[0]) if weight else ()
    directed = any(marks[j] & {*map(str.casefold, table[j].unique())} for j in marks.keys() - ends)
    notes = [BOTH_WAYS] if CALLED_DIRECTED.match(source.text) and "directions" not in told else []
    if told.get("bipartite") == "yes":
        (left, first), (right, second) = (source.nodes(side, lines) for side in cells.T)
        return Listing(left, np.column_stack([first, second]), weights, directed, notes, right)
    nodes, places = source.nodes(cells.ravel(), lines.repeat(2))
    return Listing(nodes, places.reshape(-1, 2), weights, directed, notes)


def _adopt_dialect(source: Source) -> str:
    """KONECT's and networkx's lists have fixed columns, which stand in for the settings."""
    told, text = source.told, source.text
    own = {"header": "no", "source": "1", "target": "2", "decimal": "point"}
    if konect := KONECT.match(text):
        own |= {"separator": "space", "bipartite": "yes" if konect[1] == "bip" else "no"}
    elif ATTRIBUTES.search(re.findall(FIRST_LINK, text[:100_000])[0]):  # weights become a column
        wanted = rf"'{re.escape(told.get('weight', 'weight'))}': (?:np\.\w+\()?'?([^,')]*)"
        source.text = ATTRIBUTES.sub(lambda m: m[1] + [*re.findall(wanted, m[2]), "-"][0], text)
        told.update({"weight": "3"} if "weight" in told else {})
    else:
        return ""
    told.update(own | told)
    return "KONECT" if konect else "networkx"


def _header(source: Source) -> tuple[int, list[str], list[list[str]]]:
    """The last line above the links, the columns' names if any, and the first links."""
    head, given = source.sheet.head(20 * HEAD), source.told.get("header")
    body = [row for row in head if not MARKED.match(row[1][0])][: 2 * HEAD]
    if not (body := body or [row for row in head if re.match(r"[#%][^\s#%]", row[1][0])]):
        raise InputError("the network has no link between two nodes.")
    width = _usual_width([row for _, row in body])
    if ROW_NAME.search(source.text[:100_000]) and len({row[0] for _, row in body}) == len(body):
        body = [(at, ["", *row] if len(row) == width - 1 else row) for at, row in body]
    uses = Counter(cell for row in {tuple(row) for _, row in body} for cell in {*row} if cell)
    new = {cell for cell in uses if uses[cell] == 1 and not is_number(cell)} | {""}
    remarks = [(at, row[1:] if row[0] == "#" else row) for at, row in head if at < body[0][0]]
    headers = body + [row for row in remarks if len(row[1]) == width]  # NumPy's is a comment
    known, top = next((row for row in headers if _known_ends(row[1], source.told)), None), 0
    numbered = not given and is_number(body[-1][1][0])
    for line, row in [] if known else body[:-1]:  # a title is one cell, or unlike numbered links
        fits = len({*row} - {""}) > 1 and (len(row) == width or not numbered)
        if fits or not {*row} <= new:
            break
        top, body = line, body[1:]
    (line, names), rows = known or body[0], [row for _, row in body]
    if not given and width > 2 and names == list(map(str, range(width))):
        raise source.unclear(line, names)  # pandas' header for unnamed columns
    if known and not given:  # neither this header nor a row above it may look like a link
        above = [row for at, row in body if at <= line and len(row) == len(names)]
        if any(uses[row[0]] + uses[row[1]] > 2 or all(map(is_number, row)) for row in above):
            raise source.unclear(line, names)
    # A header of other names has new words above numbers, or a gap above the rows' names.
    numeric = any(all(map(is_number, column)) for column in zip(*rows[1:], strict=False))
    stands_out = (numeric and {*names} <= new) or (not names[0] and rows[-1][0])
    if given == "no" or not (given or known or stands_out):
        return top, [], rows
    return line, names, [row for at, row in body if at > line]


def _columns(
    told: dict[str, str], names: list[str], head: list[list[str]], width: int
) -> tuple[list[int], list[int]]:
    """The ends' two columns, and a list of none or one for the weights."""
    keys, rows = list(map(_key, names)), [row for row in head if len(row) == width]
    filled = [j for j, cells in enumerate(names or zip(*rows, strict=True)) if any(cells)]

    def column(given: str) -> int:
        if given.isdecimal() and 0 < int(given[:9]) <= width:
            return int(given) - 1
        if keys.count(_key(given)) != 1:
            error = unknown("column", given, (n for n in names if keys.count(_key(n)) == 1))
            raise InputError(f"{error} Or give a column's number, counted from 1, as in source=1.")
        return keys.index(_key(given))

    own = [told["source"], told["target"]] if "source" in told else _known_ends(names, told)
    ends, wanted = list(map(column, own)) or filled[:2], told.get("weight", "weight")
    if not names and _key(wanted) == "weight" and ends == filled[:2] != filled:
        weight = filled[2:3]
    else:
        weight = [column(wanted)] if "weight" in told or keys.count("weight") == 1 else []
    fractions = [any(re.fullmatch(FRACTION, row[j]) for row in rows) for j in filled]
    weighted = weight and (names or "weight" in told or fractions == [False, False, True])
    other = keys == ["id", "label"] or (rows and names[1:] == [row[0] for row in rows])
    if not own and (len(filled) != (3 if weighted else 2) or other):  # Gephi's nodes, or a matrix
        advice = "If each row is a link, add source=NAME,target=NAME, by name or by number from 1."
        if not names and len(rows) < len(head):
            advice = f"If it is an adjacency list, add format=adjlist. {advice}"
        elif head and abs(min(width, 2 * HEAD) - len(head)) <= 1 and is_number(head[-1][-1]):
            advice = f"If it is a matrix, add format=matrix. {advice if width <= 3 else ''}".strip()
        rule = "an edge list has two columns, or a header such as source,target"
        raise InputError(f"{rule}, but this begins {shown(names or rows[0])}. {advice}")
    if len({*ends, *weight}) < 2 + len(weight):
        raise InputError("source, target and weight must be different columns.")
    return ends, weight


def _weights(source: Source, table: DataFrame, column: int) -> list[str] | list[float]:
    cells, after = list(table[column]), table[column + 1]
    if "weight" not in source.told:
        return cells
    guessed = source.sheet.separator == "," and "separator" not in source.told
    if guessed and after.any() and ",\n" in f"{source.text}\n" and all(map(SPILT.fullmatch, after)):
        cause = f"{source.sheet.place(after.index[after != ''][0])} may hold a weight such as 1,500"
        raise InputError(f"{cause}. Put it in quotes or, for two cells, add separator=comma.")
    return source.numbers(cells, table.index)


def _comments(source: Source, table: DataFrame, ends: list[int], headed: bool) -> list[int]:
    """The lines that begin with # or % and are no links."""
    marked = table[0].isin(list(filter(MARKED.match, table[0].unique())))
    if (given := source.told.get("comments")) == "yes" or not marked.any():
        return list(table.index[marked])
    nodes, lines = set(table.loc[~marked, ends].to_numpy().ravel()), []
    numbered = nodes and not headed and all(map(is_number, nodes))
    width = table.loc[~marked, "width"].max() if nodes else np.inf
    for line, start, a, b, size in table.loc[marked, [0, *ends, "width"]].itertuples(name=None):
        bare = start.lstrip("#% ")
        tag = headed and " " not in start and bare not in nodes and not is_number(bare)
        linked = given == "no" or start in nodes or tag
        prose = start[1:2].isspace() and (bare in nodes or b not in nodes)
        shaped = bare and a and b and (linked or size <= width)
        if not shaped or (not linked and (prose or (numbered and not is_number(b)))):
            lines.append(line)
        elif not linked:
            raise source.unclear(line, [a, b], comment=True)
    return lines


def _check_outer_links(source: Source, links: DataFrame, headed: bool) -> None:
    """Refuse a first row that may be a header, title or count, and any row that may be a note."""
    cells, steps, spaced = links.to_numpy(), np.diff(links.index), source.sheet.separator == " "
    first, rest = cells[0].tolist(), cells[1:]
    recurs = [(rest[(rest != first).any(axis=1)] == name).any() for name in first]
    unclear = not any(recurs) and not all(map(is_number, cells[:2].flat))
    if all(map(str.isdecimal, first)) and float(first[1]) in (len(rest), len(rest) / 2):
        unclear |= all(n.isdecimal() and float(n) <= float(first[0]) for n in {*rest.flat})
    if first == ["0", "1"]:
        # This is pandas' header for unnamed columns, and also how most of networkx's lists begin.
        path = all(list(link) == [str(i), str(i + 1)] for i, link in enumerate(cells))
        unclear |= not ((spaced or MARKED.match(source.text)) and (path or recurs[0]))
    if unclear and not headed:
        raise source.unclear(links.index[0], first)
    # A note has two words that occur nowhere else. It follows a gap, or ends the file oddly.
    suspects = (np.flatnonzero(steps > steps.min()) + 1).tolist()
    forms = [[(" " in name, is_number(name)) for name in link] for link in cells[-2:]]
    if forms[0] != forms[1] or (spaced and not all(re.search(r"\d", s) for s in cells[-1])):
        suspects.append(len(cells) - 1)
    uses = Counter(cells.flat if suspects and "names" not in source.told else ())
    partners = len(uses) == cells.size and forms[0] == forms[1]  # then no name occurs again
    for i in suspects:
        if (
            all(uses[name] == 1 for name in cells[i])
            and not partners
            and not is_number(cells[i, 0])
        ):
            note = f"{source.sheet.place(links.index[i])}, {shown(cells[i])}, may be a note"
            raise InputError(f"{note}. Remove it or, if it is a link, add the setting names=exact.")


def _known_ends(names: list[str], told: dict[str, str]) -> list[str]:
    own = [_key(told[end]) for end in ("source", "target") if not told.get(end, "1").isdecimal()]
    pairs = (pair for pair in [own, *map(str.split, HEADERS.split(","))] if len(pair) == 2)
    return next((pair for pair in pairs if {*pair} <= {*map(_key, names)}), [])


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _key(name: str) -> str:
    return re.sub(r"[\s_#%-]", "", name.casefold())
