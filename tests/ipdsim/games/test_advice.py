"""Following the advice of a refusal gives the game."""

import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ipdsim import Game, InputError
from ipdsim.games import parse_game

ROW, COLUMN = [[3, 0], [5, 1]], [[2, 7], [-1, 4]]
DILEMMA, UNEQUAL = [ROW, [[3, 5], [0, 1]]], [ROW, COLUMN]
SUMS = [[3200, 1100], [5500, 1400]]
WIDE = [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [0, 1, 0.5]]]


def symmetric(row):
    return [row, np.transpose(row).tolist()]


GAMUT = (
    "# Players:\t2 / # Actions:\t2 3 / [1  1] :\t[ 1.0 7.0 ] / [2  1] :\t[ 4.0 0.0 ] / "
    "[1  2] :\t[ 2.0 8.0 ] / [2  2] :\t[ 5.0 1.0 ] / [1  3] :\t[ 3.0 9.0 ] / [2  3] :\t[ 6.0 0.5 ]"
)
NFG = 'NFG 1 R "" { "a" "b" } { 2 2 }'
LISTED = "a,b,u,v / C,C,3,2 / C,D,0,7 / D,C,5,-1"
BOTH = "row player / 3,0 / 5,1 /  / column player / 2,7 / -1,4"
PAIRS = ",C,D / C,3 2,0 7 / D,5 -1,1 4"
WHOLE = LISTED + " / D,D,1,4"
SEATED = ",,P2, / ,,C,D / P1,C,3 2,0 7 / ,D,5 -1,1 4"
NAMED = "row player / 1,2,3,4 / 5,6,7,8 / column player / 4,3,2,1 / 8,7,6,5"
HEADED = "row,column,row payoff,column payoff"
COLUMNS = WHOLE.replace("a,b,u,v", HEADED)
HALVES = [[[1, 2, 3, 4], [5, 6, 7, 8]], [[4, 3, 2, 1], [8, 7, 6, 5]]]
NINE = symmetric([[1, 2, 3], [4, 5, 6], [7, 8, 9]])


@pytest.mark.parametrize(
    ("text", "advice", "mended", "payoffs"),
    [
        (
            ",C,D / C,$3,200,$1,100 / D,$5,500,$1,400",
            "put quotes around",
            ',C,D / C,"$3,200","$1,100" / D,"$5,500","$1,400"',
            symmetric(SUMS),
        ),
        ("3, / 5,1", "Fill it in", "3,0 / 5,1", DILEMMA),
        ("3,0 / 5,one", "Write a number", "3,0 / 5,1", DILEMMA),
        ("3-Mar,0/5 / 5/0,1-Jan", r"type \(3, 3\)", "(3, 3),(0, 5) / (5, 0),(1, 1)", DILEMMA),
        ("3 2,0 7 / 5 -1,1", "Give both", PAIRS, UNEQUAL),
        ("3,0 5 / 5,1", "one in every cell", "3,0 / 5,1", DILEMMA),
        ("3,0 / 5e15,1", "must be between", "3,0 / 5,1", DILEMMA),
        (",C,D / C,3,0,7 / D,5,1", "a payoff is extra", ",C,D / C,3,0 / D,5,1", DILEMMA),
        (",C,C / C,3,0 / D,5,1", "its own name", ",C,D / C,3,0 / D,5,1", DILEMMA),
        (",D,X / C,3,0 / D,5,1", "same names", ",C,D / C,3,0 / D,5,1", DILEMMA),
        (",C,D,Mean / C,3,0,1.5 / D,5,1,3", "drop it", ",C,D / C,3,0 / D,5,1", DILEMMA),
        ("3,2,0,7 / 5,-1,1,4", "write pairs", '"(3, 2)","(0, 7)" / "(5, -1)","(1, 4)"', UNEQUAL),
        ("Ann / 3,0 / 5,1 /  / Bob / 2,7 / -1,4", "Head them", BOTH, UNEQUAL),
        ("3,0 / 5,1 /  / 3,0 / 5,1", "Keep one matrix", "3,0 / 5,1", DILEMMA),
        ("Column payoffs / 2,7 / -1,4", "one for each player", BOTH, UNEQUAL),
        (",L,R / U,3,0 / D,5,1 /  / ,U,D / L,2,-1 / R,7,4", "as rows", BOTH, UNEQUAL),
        (f"{PAIRS} /  / {PAIRS}", "keep one table", PAIRS, UNEQUAL),
        ("2 3,7 0 / -1 5,4 1 / Column player first", "Swap it, and each pair", PAIRS, UNEQUAL),
        ("row column / C D C D / C 3 0 2 7 / D 5 1 -1 4", "below the other", BOTH, UNEQUAL),
        (
            ",L,R / U,1 7,2 8 / M,4 0,5 1 / Added much later / D,3 9,6 2",
            "Join them",
            ",L,R / U,1 7,2 8 / M,4 0,5 1 / D,3 9,6 2",
            [[[1, 2], [4, 5], [3, 6]], [[7, 8], [0, 1], [9, 2]]],
        ),
        (",a,b,c / a,1,2,3 / ,4,5,6 / c,7,8,9", "or none", "1,2,3 / 4,5,6 / 7,8,9", NINE),
        (",,P1, / ,,C,D / P2,C,2 3,-1 5 / ,D,7 0,4 1", "player 1 there", SEATED, UNEQUAL),
        ("Payoffs / are to come", "two or more rows", PAIRS, UNEQUAL),
        ("1,2,3,4 / 5,6,7,8 /  / 4,3,2,1 / 8,7,6,5", "Head them", NAMED, HALVES),
        (
            "a,b,u,v,w / C,C,3,2,1 / C,D,0,7,1 / D,C,5,-1,1 / D,D,1,4,1",
            HEADED,
            COLUMNS,
            UNEQUAL,
        ),
        ("p1,p2,u2 / C,C,2 / C,D,7 / D,C,-1 / D,D,4", HEADED, COLUMNS, UNEQUAL),
        ("x,y,C,D / A,C,3,0 / A,D,5,1 / B,C,2,7 / B,D,-1,4", HEADED, COLUMNS, UNEQUAL),
        ('3,0 / "5,1 / Note', "its quotes", "3,0 / 5,1 / Note", DILEMMA),
        (
            "row / me,L,R / 5,3,0 / 9,5,1 / column / me,L,R / 5,2,7 / 9,-1,4",
            "rows in words",
            "row / me,L,R / U,3,0 / D,5,1 / column / me,L,R / U,2,7 / D,-1,4",
            UNEQUAL,
        ),
        ("1.0e+03 * / 3.2 1.1 / 5.5 1.4", "writematrix", "3200,1100 / 5500,1400", symmetric(SUMS)),
        ("1 2 / " * 25_001, "payoffs alone", "3,0 / 5,1", DILEMMA),
        (
            "2 2 /  / 3 0 / 5 1 /  / 2 7 / -1",
            "sizes, then",
            "2 2 / 3 0 / 5 1 / 2 7 / -1 4",
            UNEQUAL,
        ),
        ("[1 1] : [ 1 7 ] / [2 3] : [ 6 0.5 ]", "for each outcome", GAMUT, WIDE),
        (
            ",C,D / C,3,2,0,7 / D,5,-1,1,4",
            "quotes",
            ',C,D / C,"3, 2","0, 7" / D,"5, -1","1, 4"',
            UNEQUAL,
        ),
        (",L,R / U,3 2,0 7 / D,5 -1,1 4 / Mine", "with '# '", f"{PAIRS} / # Mine", UNEQUAL),
        (f"{PAIRS} / Mix / p,0.5,0.5", "with '# '", f"{PAIRS} / Mix / # p,0.5,0.5", UNEQUAL),
        (
            "Payoffs,Player 2 / ,C,D / C,3,0 / D,5,1",
            "remove a heading",
            "3,0 / 5,1",
            DILEMMA,
        ),
        (f"{NFG} 3 2 5 -1", "then the payoffs", f"{NFG} 3 2 5 -1 0 7 1 4", UNEQUAL),
        (LISTED, "Add one", WHOLE, UNEQUAL),
        (LISTED + " / D,D,1,4" * 2, "Keep one", WHOLE, UNEQUAL),
        (
            "0,0,3,2 / 0,1,0,7 / 1,0,5,-1 / 1,1,1,4",
            HEADED,
            "row,column,row payoff,column payoff / 0,0,3,2 / 0,1,0,7 / 1,0,5,-1 / 1,1,1,4",
            UNEQUAL,
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_mended_as_advised_gives_the_game(write, text, advice, mended, payoffs):
    with pytest.raises(InputError, match=advice):
        parse_game(write(text))
    assert parse_game(write(mended)).payoffs.tolist() == payoffs


APART = {"row": ROW, "column": COLUMN}


@pytest.mark.parametrize(
    ("data", "advice", "mended"),
    [
        ({"payoffs": np.dstack(UNEQUAL).tolist()}, "as row and column", APART),
        ({"payoffs": [["3/2", "0/7"], ["5/1", "1/4"]]}, "as row and column", APART),
        ({"payoffs": np.ones((2, 2, 3)).tolist()}, "as row and column", APART),
        (APART | {"row": [[3, "0,0"], [5, 1]]}, "without a comma", APART),
        (APART | {"row": [[3, 0], [5]]}, "one shape", APART),
        (APART | {"row": [[3, "none"], [5, 1]]}, "Write a number", APART),
        (APART | {"A": ROW}, "Keep one", APART),
        ({"row": ROW, "colum": COLUMN}, "Did you mean 'column'", APART),
        ({"column": COLUMN}, "or row and column", APART),
        (APART | {"actions": "CD"}, r'as \["C", "D"\]', APART | {"actions": ["C", "D"]}),
    ],
)
@pytest.mark.parametrize("name", ["game.json", "game.toml"])
def test_data_mended_as_advised_gives_the_game(write, name, data, advice, mended):
    def saved(data):
        lines = (f"{key} = {json.dumps(value)}" for key, value in data.items())
        return write(json.dumps(data) if "json" in name else " / ".join(lines), name)

    with pytest.raises(InputError, match=advice):
        parse_game(saved(data))
    assert parse_game(saved(mended)).payoffs.tolist() == UNEQUAL


def test_both_ways_to_mend_an_ambiguous_cooperative_action():
    data = APART | {"actions": [1, 2]}
    with pytest.raises(InputError, match=r'"1" for that name, or \[1, 1\] for positions'):
        parse_game(data | {"cooperative": 1})
    assert parse_game(data | {"cooperative": "1"}).cooperative == (0, 0)
    assert parse_game(data | {"cooperative": [1, 1]}).cooperative == (1, 1)


SAVED = {
    ".csv": lambda path: pd.DataFrame(ROW).to_csv(path),
    ".xlsx": lambda path: pd.DataFrame(ROW).to_excel(path),
    ".parquet": lambda path: pd.DataFrame(ROW).to_parquet(path),
    ".toml": lambda path: path.write_text(f"payoffs = {ROW}"),
    ".nfg": lambda path: path.write_text(f"{NFG} 3 3 5 0 0 5 1 1"),
}


@pytest.mark.parametrize(
    ("name", "content", "advice", "suffixes"),
    [
        ("game.ods", b"PK", "Save the table as .csv or .xlsx", ".csv .xlsx"),
        ("game.yaml", b"R: 3", "Save it as .csv, .toml or .nfg", ".csv .toml .nfg"),
        ("game.csv", "3,0\n5,1".encode("utf-16"), "Save the file as UTF-8", ".csv"),
        ("game.csv", "3,0\n5,1".encode("utf-16-le"), "as CSV in UTF-8", ".csv"),
        ("game.xlsx", b"PK", "Save it again", ".xlsx"),
        ("game.parquet", b"PAR1", "Save it again", ".parquet"),
    ],
)
def test_a_file_saved_as_advised_gives_the_game(tmp_path, name, content, advice, suffixes):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=advice):
        parse_game(path)
    for suffix in suffixes.split():
        SAVED[suffix](path.with_suffix(suffix))
        assert parse_game(path.with_suffix(suffix)).payoffs.tolist() == DILEMMA


def test_a_formula_is_read_once_a_spreadsheet_has_stored_its_value(tmp_path):
    book, path, saved = openpyxl.Workbook(), tmp_path / "game.xlsx", tmp_path / "saved.xlsx"
    for line in ([3200, 1100], ["=A1+2300", 1400]):
        book.active.append(line)
    book.save(path)
    with pytest.raises(InputError, match=r"cell A2 .* in a spreadsheet and save it again"):
        parse_game(path)
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(saved, "w") as after:
        for name in before.namelist():  # a spreadsheet writes the value behind the formula
            after.writestr(
                name, re.sub(rb"</f><v ?(/|></v)>", b"</f><v>5500</v>", before.read(name))
            )
    assert parse_game(saved).payoffs.tolist() == symmetric(SUMS)


def test_a_hidden_action_is_neither_used_nor_dropped_unasked(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "game.xlsx"
    for line in ([None, "C", "X", "D"], ["C", 3, 9, 0], ["X", 9, 9, 9], ["D", 5, 9, 1.125]):
        book.active.append(line)
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["C"].hidden = True
    book.save(path)
    with pytest.raises(InputError, match=r"hidden=skip .* hidden=read"):
        parse_game(path)
    assert parse_game(f"{path}:hidden=skip,decimal=comma").row == ((3, 0), (5, 1.125))
    assert Game.from_file(path, hidden="read").shape == (3, 3)
