"""Workbooks, DataFrames, TOML, JSON and Gambit files."""

import datetime
import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ipdsim import Game, InputError
from ipdsim.games import parse_game

ROW, COLUMN, NAMES = [[3, 0], [5, 1]], [[2, 7], [-1, 4]], ["Hold", "Build"]
DILEMMA = Game(ROW, actions=NAMES)
UNEQUAL = Game(ROW, COLUMN, actions=NAMES)


def labelled(matrix):
    return [[None, *NAMES], *([name, *line] for name, line in zip(NAMES, matrix, strict=True))]


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for title, lines in sheets.items():
            sheet = book.create_sheet(title)
            for line in lines:
                sheet.append(line)
        book.save(tmp_path / "game.xlsx")
        return tmp_path / "game.xlsx"

    return write


@pytest.fixture
def read(tmp_path):
    def read(suffix, text):
        (tmp_path / f"game.{suffix}").write_text(text, encoding="utf-8")
        return parse_game(f"game.{suffix}", tmp_path)

    return read


def test_workbooks(workbook):
    top = [["Arms race"], ["Saved", datetime.date(2024, 3, 3)], []]
    assert parse_game(workbook(Game=top + labelled(ROW), About=[["Made up"]])) == DILEMMA
    assert parse_game(workbook(Game=labelled([["3,2", "0,7"], ["5,-1", "1,4"]]))) == UNEQUAL
    assert parse_game(workbook(Column=labelled(COLUMN), Row=labelled(ROW))) == UNEQUAL
    two = workbook(Low=labelled(COLUMN), High=labelled(ROW))
    assert parse_game(f"{two}:sheet=high") == Game.from_file(two, sheet="High") == DILEMMA
    with pytest.raises(InputError, match=r"two players, or two games.*sheet=NAME"):
        parse_game(two)
    with pytest.raises(InputError, match="unknown sheet 'Hihg'"):
        parse_game(f"{two}:sheet=Hihg")


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[datetime.date(2024, 3, 3), "0/5"], ["5/0", datetime.date(2024, 1, 1)]], "B2 .* date"),
        ([[3, "=1-1"], [5, 1]], "C2 .* no stored value"),
        ([["=3", "=0"], ["=5", "=1"]], "B2 .* no stored value"),
        ([[3, 0], [True, 1]], "B3 .* not a payoff"),
        ([[3, 0], [5, None]], "missing: cell C3 of sheet 'Game'"),
    ],
)
def test_a_spoilt_workbook_cell_is_named(workbook, matrix, message):
    with pytest.raises(InputError, match=message):
        parse_game(workbook(Game=labelled(matrix)))


def test_dataframes():
    row, column = (pd.DataFrame(matrix, NAMES, NAMES) for matrix in (ROW, COLUMN))
    assert (
        Game(row) == parse_game(row[NAMES[::-1]]) == Game.from_frame(row.reset_index()) == DILEMMA
    )
    assert Game(row, column.iloc[::-1, ::-1]) == Game(row, COLUMN) == UNEQUAL
    assert Game(pd.concat({"column": column, "row": row}, axis=1)) == UNEQUAL
    assert Game(row, row) == Game(ROW, ROW, actions=NAMES)
    assert Game(pd.DataFrame(ROW)) == Game(ROW)
    assert Game(pd.DataFrame(ROW)[[1, 0]]).row == DILEMMA.row
    assert Game(pd.DataFrame([[(3, 2), (0, 7)], [[5, -1], "1, 4"]], NAMES, NAMES)) == UNEQUAL
    listed = pd.DataFrame({"first": row.stack(), "second": column.stack()})
    assert Game(listed) == Game(listed.reset_index()) == UNEQUAL
    assert Game(pd.DataFrame(ROW, [10, 20], [10, 20])).actions[0] == ("10", "20")
    assert Game(row, cooperative="Build").cooperative == (1, 1)
    with pytest.raises(InputError, match="missing: row 2, column 3"):
        Game(row.replace(0, np.nan))


@pytest.mark.parametrize(
    ("data", "game"),
    [
        ({"payoffs": ROW}, DILEMMA),
        ({"r": 3, "s": 0, "t": "10/2", "p": 1}, DILEMMA),
        ({"payoffs": {"R": 3, "S": 0, "T": 5, "P": 1}}, DILEMMA),
        ({"payoffs": [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}, DILEMMA),
        ({"payoffs": [ROW, [[3, 5], [0, 1]]]}, DILEMMA),
        ({"payoffs": [["3, 2", "0, 7"], ["(5,-1)", "1 4"]]}, UNEQUAL),
        ({"row": ROW, "column": COLUMN, "description": "Made up"}, UNEQUAL),
        ({"A": ROW, "B": COLUMN}, UNEQUAL),
    ],
)
def test_toml_json_and_mappings(read, data, game):
    data = data | {"actions": NAMES}
    toml = "\n".join(
        f"{key} = {json.dumps(value).replace(':', ' =')}" for key, value in data.items()
    )
    assert parse_game(data) == read("json", json.dumps(data)) == read("toml", toml) == game
    assert read("TOML", "\ufeff[game]\n" + toml) == game


def test_a_game_reads_back_from_its_own_data():
    actions = (["1", "2"], ["2", "1"])
    for game in (Game(ROW, COLUMN, actions=actions, cooperative=(1, 0)), Game([[1, 5], [0, 3]])):
        assert parse_game(game.to_dict()) == game
    turned = {"row": [[0, 3], [1, 5]], "actions": [NAMES, NAMES[::-1]]}
    assert parse_game(turned) == DILEMMA


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"payoffs": [[[3, 2], [0, 7]], [[5, -1], [1, 4]]]}', "pairs, or a pair of matrices"),
        ('{"payoffs": [[3, 0], [5]]}', r"missing or extra: payoffs\[1\]"),
        ('{"payoffs": [[3, true], [5, 1]]}', r"payoffs\[0\]\[1\]"),
        ('{"payoffs": [[3, "0,5"], [5, 1]]}', "ambiguous"),
        ("[[[1,1,1], [2,2,2]], [[3,3,3], [4,4,4]]]", "three"),
        ("[[[[1, 1, 1]]]]", "two players"),
        ('{"row": [[3, 0], [5, 1]], "colum": []}', "Did you mean 'column'"),
        ('{"R": 3, "S": 0, "T": 5}', "got R, S, T"),
        ('{"R": 3, "R": 4}', "given twice"),
        ('{"row": [[3, 0], [5, 1]], "actions": "CD"}', "list of names"),
        ('{"row": [[3, 0], [5, 1]], "actions": [1, 2], "cooperative": 1}', "ambiguous"),
        ('{"row": 3}', "must be a matrix"),
        ("3", "must be a matrix"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda text: text[:30],
)
def test_wrong_data_is_refused(read, text, message):
    with pytest.raises(InputError, match=f"game.json: .*{message}"):
        read("json", text)


START = 'NFG 1 R "A \\"made-up\\" {game}" { "Ann" "" }\n'
LISTS = '{ { "up" "down" } { "x" "x" "" } }\n'


@pytest.mark.parametrize(
    "text",
    [
        "{ 2 3 }\n1 7 4 0.5 0 0 5 1 1 7 -6 2",
        LISTS + '"two\nlines"\n1 7 4 1/2 0 0 5 1 1 7 -6.0 2e0',
        LISTS + '{ { "a" 5, 1 } { "" 1 7 } { "3" 4,1/2 } { "" -6, 2 } }\n2 3 0 1 2 4',
    ],
)
def test_gambit_files(read, text):
    game = read("nfg", START + text)
    assert game.payoffs.tolist() == [[[1, 0, 1], [4, 5, -6]], [[7, 0, 7], [0.5, 1, 2]]]
    assert game.actions[1] == (("x (1)", "x (2)", "3") if "up" in text else ("1", "2", "3"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('NFG 1 R "" { "a" "b" "c" } { 2 2 2 }', "has 3 players"),
        ('EFG 2 R ""', "write NFG 1 R"),
        (START + "{ 2 2 }\n1 2 3 4 5 6 7", "7 payoffs, not 8"),
        (START + "{ 2 2 }\n1 2 3 4 5 6 7 8\n9", "9 payoffs, not 8"),
        (START + "{ 2 2 }\n1 2 3 4 5 6 7 1/0", "holds '1/0'"),
        (START + "{ 2 999999999 }", "missing or extra"),
        (START + '{ 2 2 } { { "" 1 2 3 } } 1 1 1 1', "missing or extra"),
        (START + '{ 2 2 } { { "" 1 2 } } 1 1 1 2', "an unlisted outcome"),
        (START + '{ { "a', "missing or extra"),
    ],
)
def test_wrong_gambit_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read("nfg", text)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("game.pkl", pickle.dumps(ROW), "cannot be read"),
        ("game.xlsx", b"3,0\n5,1", "not a readable workbook"),
        ("game.csv", "3,0\ncaf\u00e9".encode("cp1252"), "line 2 is not UTF-8"),
        ("game.csv", b"", "empty"),
        ("game.toml", "R = 3\nS =\u00a00".encode(), r"line 2.* 'S =\\xa00'"),
    ],
)
def test_other_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        parse_game(tmp_path / name)
    with pytest.raises(InputError, match=r"absent\.csv: the file cannot be read"):
        parse_game("absent.csv:cooperative=C", tmp_path)
