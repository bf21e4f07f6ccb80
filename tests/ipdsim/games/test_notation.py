"""Numbers in every locale, other solvers' files, and the advice that refusals give."""

import gzip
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
UNQUOTED = [[[1, 3], [1, 2]], [[100, 200], [250, 400]]]
SUMS = [[3200, 1100], [5500, 1400]]
THOUSANDS = {
    "decimal=comma": [SUMS, [[3200, 5500], [1100, 1400]]],
    "decimal=point": [[[3.2, 1.1], [5.5, 1.4]], [[3.2, 5.5], [1.1, 1.4]]],
}
WIDE = [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [0, 1, 0.5]]]


@pytest.fixture
def write(tmp_path):
    def write(text, name="game.txt"):
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return tmp_path / name

    return write


def symmetric(row):
    return [row, np.transpose(row).tolist()]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('"$2,300","$1,200" / "$4,500","-$1,700"', [[2300, 1200], [4500, -1700]]),
        ('"2,300.50","1,200.00" / "4,500.00","1,700.25"', [[2300.5, 1200], [4500, 1700.25]]),
        ("2 300,50;1 200,00 / 4 500,00;1 700,25", [[2300.5, 1200], [4500, 1700.25]]),
        ("2.300,50 \u20ac;1.200 \u20ac / 4 \u20ac;0,5 \u20ac", [[2300.5, 1200], [4, 0.5]]),
        ('"2,300.5","-1,200" / 4,1', [[2300.5, -1200], [4, 1]]),
        ("2,5;0 / 4.000;1", [[2.5, 0], [4000, 1]]),
        ("a;b;u / C;C;2,5 / C;D;0 / D;C;4.000 / D;D;1", [[2.5, 0], [4000, 1]]),
        ("2.125,0 / 4,1", [[2.125, 0], [4, 1]]),
        ("2'300;0 / 4'500.5;1", [[2300, 0], [4500.5, 1]]),
    ],
)
def test_one_number_is_never_a_pair(write, text, row):
    assert parse_game(write(text)).payoffs.tolist() == symmetric(row)


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        (
            ',C,D / C,"3,3","0,5" / D,"5,0","1,1"',
            {"cells=pairs": DILEMMA, "cells=numbers": symmetric([[3.3, 0.5], [5, 1.1]])},
        ),
        (
            "3/2\t1/4 / 5/2\t1/1",
            {
                "cells=pairs": [[[3, 1], [5, 1]], [[2, 4], [2, 1]]],
                "cells=numbers": symmetric([[1.5, 0.25], [2.5, 1]]),
            },
        ),
        (
            '"2,300","1,200" / "4,500","1,700"',
            {
                "cells=pairs": [[[2, 1], [4, 1]], [[300, 200], [500, 700]]],
                "decimal=point": symmetric([[2300, 1200], [4500, 1700]]),
                "decimal=comma": symmetric([[2.3, 1.2], [4.5, 1.7]]),
            },
        ),
        (
            "1.200;0 / 2.500;1",
            {
                "decimal=point": symmetric([[1.2, 0], [2.5, 1]]),
                "decimal=comma": symmetric([[1200, 0], [2500, 1]]),
            },
        ),
        (
            "1.200\t900 / 2.500\t1",
            {
                "decimal=point": symmetric([[1.2, 900], [2.5, 1]]),
                "decimal=comma": symmetric([[1200, 900], [2500, 1]]),
            },
        ),
        ("(1,100),(3,200) / (1,250),(2,400)", {"cells=pairs": UNQUOTED}),
        ('"3,5",0 / 5,1', {"cells=numbers": symmetric([[3.5, 0], [5, 1]])}),
        ('"3, 2",0/7 / "5, -1","1, 4"', {"cells=pairs": UNEQUAL}),
        ("3;2,0;7 / 5;-1,1;4", {"separator=comma": UNEQUAL}),
        ("3.200 1.100 / 5.500 1.400", THOUSANDS),
        ("3.200,1.100 / 5.500,1.400", THOUSANDS),
    ],
)
def test_each_setting_that_a_refusal_offers_gives_its_reading(write, text, meanings):
    path = write(text)
    with pytest.raises(InputError) as refusal:
        parse_game(path)
    offered = re.findall(r"\w+=\w+", str(refusal.value).removeprefix(str(path)))
    assert {each: parse_game(f"{path}:{each}").payoffs.tolist() for each in offered} == meanings


@pytest.mark.parametrize(
    "text", ["3,200 1100 / 5,500 1400", "R 3,200 / S 1,100 / T 5,500 / P 1,400"]
)
def test_commas_in_numbers_between_spaces_part_no_cells(write, text):
    with pytest.raises(InputError, match="separator=space"):
        parse_game(write(text))
    game = parse_game(f"{write(text)}:separator=space,decimal=point")
    assert game.payoffs.tolist() == symmetric(SUMS)


def test_two_matrices_share_their_decimal_mark(write):
    assert parse_game(write("2,5\t0 / 4\t1 /  / 2\t4.000 / 0\t1")).column == ((2, 4000), (0, 1))


@pytest.mark.parametrize("header", ["# payoffs", "# my game", "#my game", "% payoffs"])
def test_a_comment_names_no_actions(write, header):
    assert parse_game(write(f"{header} / 3 0 / 5 1")) == Game(ROW)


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


@pytest.mark.parametrize(
    ("name", "text", "payoffs"),
    [
        ("game", "2 3 /  / 1 2 3 / 4 5 6 /  / 7 8 9 / 0 1 1/2", WIDE),
        ("game.txt", "2 2 / 3 0 / 5 1 / 2 7 / -1 4", UNEQUAL),
        ("game.txt", "2 2 / 5 1", symmetric([[2, 2], [5, 1]])),
        ("game.txt", "2 2 /  / 5 1", symmetric([[2, 2], [5, 1]])),
        ("game.gam", "2 2 3 1 4 2 5 3 6 7 0 8 1 9 0.5", WIDE),
        ("game.gam", "2 / 2 3 /  / 1 4 2 5 3 6 7 0 8 1 9 0.5", WIDE),
        ("game.game", GAMUT, WIDE),
        ("game.txt", 'NFG 1 R "" { "a" "b" } { 2 2 } 3 2 5 -1 0 7 1 4', UNEQUAL),
    ],
)
def test_files_of_other_solvers(write, name, text, payoffs):
    assert parse_game(write(text, name)).payoffs.tolist() == payoffs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("game.txt", "3 3 /  / 1 2 3 / 4 5 6 / 7 8 9", "lrsnash"),
        ("game.txt", "2 2 /  / 3 0 / 5 1 /  / 2 7 / -1", "lrsnash"),
        ("game.gam", "3 / 2 2 2 /  / 1 2", r"\.gam .* two players"),
        ("game.gam", "2 / 2 2 /  / 1 2 3 4 5 6 7 8 9", r"\.gam file has 9 payoffs, not 8"),
        ("game.game", "[1 1 1] : [ 1 2 3 ]", "GAMUT .* two players"),
        ("game.game", GAMUT.partition(" / [1  3]")[0], "GAMUT file has a part missing"),
    ],
)
def test_a_broken_file_of_another_solver_is_refused_by_that_name(write, name, text, message):
    with pytest.raises(InputError, match=message):
        parse_game(write(text, name))


def test_a_gam_file_as_quantecon_writes_it(tmp_path):
    theory = pytest.importorskip("quantecon.game_theory")
    theory.to_gam(theory.NormalFormGame(np.dstack(WIDE)), tmp_path / "game.gam")
    assert parse_game(tmp_path / "game.gam").payoffs.tolist() == WIDE


def frames(payoffs, named):
    """Each usual arrangement of a game in a DataFrame."""
    m, n = payoffs[0].shape
    axes = ([f"up{i}" for i in range(m)], [f"{'up' if m == n else 'to'}{j}" for j in range(n)])
    row, column = (pd.DataFrame(matrix, *axes[: 2 * named]) for matrix in payoffs)
    if np.array_equal(payoffs[0], payoffs[1].T):
        yield row
    pairs = [list(zip(*both, strict=True)) for both in zip(*payoffs.tolist(), strict=True)]
    yield pd.DataFrame(pairs, row.index, row.columns).map(str)
    both = {"row player": row, "column player": column}
    yield pd.DataFrame({seat: frame.stack() for seat, frame in both.items()}).reset_index()
    if named:
        yield pd.concat(both, axis=1)


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "b.csv": lambda frame, path: frame.to_csv(path, index=False),
    "c.csv.gz": lambda frame, path: frame.to_csv(path, quoting=1),
    "d.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "e.csv": lambda frame, path: frame.to_csv(path, decimal=","),
    "f.tsv": lambda frame, path: frame.to_csv(path, sep="\t", float_format="%.3f"),
    "g.csv": lambda frame, path: frame.to_csv(path, float_format="{:,.3f}".format),
    "h.csv": lambda frame, path: frame.to_csv(path, header=False),
    "i.txt": lambda frame, path: frame.to_csv(path, sep=" "),
    "j.txt": lambda frame, path: frame.to_string(path),
    "k.xlsx": lambda frame, path: frame.to_excel(path),
    "l.parquet": lambda frame, path: frame.to_parquet(path),
    "m.json": lambda frame, path: frame.to_json(path, orient="split"),
}


def saved(payoffs, named, folder):
    for frame in frames(payoffs, named):
        for name, writer in WRITERS.items():
            if name == "h.csv" and frame.columns.nlevels > 1:
                continue  # two matrices that touch, without a header, are one matrix
            writer(frame, folder / name)
            yield folder / name
    one = np.array_equal(payoffs[0], payoffs[1].T)
    for options in ({}, {"delimiter": ",", "fmt": "%.3f"}, {"fmt": "%10g", "footer": "seed 7"}):
        with gzip.open(folder / "n.txt.gz", "wt") as file:
            for matrix, seat in zip(payoffs[: 2 - one], ("row", "column"), strict=False):
                np.savetxt(file, matrix, header=f"{seat} payoffs", **options)
        yield folder / "n.txt.gz"


@pytest.mark.parametrize("seed", range(12))
def test_a_random_game_reads_back_equal_or_is_refused(tmp_path, seed):
    generator = np.random.default_rng(seed)
    m, n = generator.integers(2, 5, 2)
    low, high, unit = [(0, 6, 1), (-9000, 9000, 1), (1, 4000, 0.125)][seed % 3]
    payoffs = generator.integers(low, high, (2, m, m if seed % 2 else n)) * unit
    if seed % 2:
        payoffs[1] = payoffs[0].T
    read = []
    for path in saved(payoffs, seed % 4 < 2, tmp_path):
        try:
            game = parse_game(path)
        except InputError:
            continue
        assert np.array_equal(game.payoffs, payoffs), path.read_bytes()
        read.append(path.name)
    assert len(read) >= 20  # so that refusing everything does not pass
