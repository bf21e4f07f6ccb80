"""The text files of other solvers. In all but lrsnash's, the row action changes fastest."""

import re
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.games.readers.cells import MAX_CELLS, Field, Matrix, Payoffs

FORMS = {
    "Gambit": 'NFG 1 R "title" { "player" "player" } { strategies }, then the payoffs or outcomes',
    "GAMUT": "one line [i j] : [ payoff payoff ] for each outcome",
    "GameTracer .gam": "2, the two sizes, then all payoffs of each player in turn",
    "lrsnash": "the two sizes, then the row player's matrix and the column player's",
}
TEXT = r'"(?:[^"\\]|\\[\s\S])*+"'
STRATEGIES = rf"\s*+(\{{(?:[\s,]*+{TEXT}){{0,999}}+\s*\}}|\d{{1,3}}\b)"  # their names or number
OUTCOME = rf'\s*\{{\s*{TEXT}(?:[\s,]*+[^\s,{{}}"]++){{2}}\s*\}}'
NFG = re.compile(
    rf"(?i)\s*NFG\s+1\s+[RD]\s*{TEXT}\s*\{{\s*{TEXT}[\s,]*{TEXT}\s*\}}\s*\{{{STRATEGIES}"
    rf'{STRATEGIES}\s*\}}\s*+(?:{TEXT})?\s*+(?:\{{((?:{OUTCOME})*+)\s*\}})?([^{{}}"]*)'
)
GAMUT = re.compile(r"(\s*+\[\s*\d+\s+\d+\s*\]\s*:\s*\[\s*[^\s\]]+\s+[^\s\]]+\s*\])++\s*")
LRSNASH = re.compile(r"[\n ]*+(\d{1,3})[ \t]++(\d{1,3})[ \t]*+\n(\s*\n)?([-+.\d/eE\s]++)")


def read_solver(text: str, suffix: str) -> Payoffs | None:
    """Both matrices and any names of actions, if the text is a solver's."""
    if suffix == ".nfg" or text.lstrip().startswith(("NFG ", "EFG ")):
        return _gambit(text)
    bare = re.sub(r"(?m)^[ \t]*#.*", "", text) + "\n"
    if re.match(r"\s*+\[[\d \t]++\][ \t]*+:", bare):
        _require(GAMUT.fullmatch(bare), "GAMUT")
        lines = np.reshape(_numbers(bare), (-1, 4))
        declared = re.search(r"(?m)^# ?Actions:\s+(\d{1,3})\s+(\d{1,3})", text)
        m, n = map(int, declared.groups() if declared else lines[:, :2].max(axis=0).clip(0, 999))
        lines = lines[np.lexsort(lines.T[:2])]
        _require(np.array_equal(lines[:, 1::-1] - 1, list(np.ndindex(n, m))), "GAMUT")
        row, column = lines[:, 2:].reshape(n, m, 2).T
    elif suffix == ".gam":
        sizes = _require(re.match(r"\s*2\s+(\d{1,3})\s+(\d{1,3})\s", bare), "GameTracer .gam")
        m, n = map(int, sizes.groups())
        row, column = _shaped(_numbers(bare)[3:], (2, n, m), "GameTracer .gam").transpose(0, 2, 1)
    elif (found := LRSNASH.fullmatch(bare)) and _are_sizes(found):
        row, column = _shaped(_numbers(found[4]), (2, int(found[1]), int(found[2])), "lrsnash")
    else:
        return None
    return row, column, None


def _are_sizes(found: re.Match[str]) -> bool:
    """Whether two whole numbers are lrsnash's sizes, and not the first row of a matrix."""
    rows = [len(line.split()) for line in found[4].split("\n", 1000) if line.strip()]
    fits = sum(rows) == 2 * int(found[1]) * int(found[2])
    # Two stacked matrices have an even number of rows, and with the sizes lrsnash has an odd one.
    return (fits and len(rows) > 1 and len(rows) % 2 == 0) or bool(found[3] and set(rows) != {2})


def _gambit(text: str) -> Payoffs:
    if players := re.match(rf"\s*NFG[^\"]*{TEXT}\s*\{{((?:\s*{TEXT}){{3,99}})", text):
        _require(False, "Gambit", f"{len(re.findall(TEXT, players[1]))} players")
    *strategies, outcomes, body = _require(NFG.fullmatch(text), "Gambit").groups()
    actions, payoffs = [], _numbers(body)
    for own in strategies:  # empty and repeated names are told apart by their position
        names = [re.sub(r'\\(["\\])', r"\1", name[1:-1]) for name in re.findall(TEXT, own)]
        listed = enumerate([""] * int(own) if own.isdigit() else names, 1)
        actions.append([f"{s} ({i})" if s and names.count(s) > 1 else s or i for i, s in listed])
    if outcomes is not None:  # the body gives their numbers, and 0 pays nothing
        pairs = np.reshape([0, 0, *_numbers(re.sub(TEXT, " ", outcomes))], (-1, 2))
        _require(set(payoffs) <= set(range(len(pairs))), "Gambit", "an unlisted outcome")
        payoffs = list(pairs[list(map(int, payoffs))].flat)
    row, column = _shaped(payoffs, (len(actions[1]), len(actions[0]), 2), "Gambit").T
    return row, column, actions


def _numbers(text: str) -> list[float]:
    if len(tokens := re.findall(r"[^\s,:{}\[\]]+", text)) > MAX_CELLS:
        raise InputError(f"the file has more than {MAX_CELLS:,} numbers. Give the payoffs alone.")
    return [Field(token, "the file").number() for token in tokens]


def _shaped(numbers: list[float], shape: tuple[int, ...], kind: str) -> Matrix:
    _require(len(numbers) == (size := np.prod(shape)), kind, f"{len(numbers)} payoffs, not {size}")
    return np.reshape(numbers, shape)


def _require(found: Any, kind: str, fault: str = "a part missing or extra") -> Any:
    if not found:
        raise InputError(f"this {kind} file has {fault}. For two players, write {FORMS[kind]}.")
    return found
