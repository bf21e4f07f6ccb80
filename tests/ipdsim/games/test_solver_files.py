"""Other solvers' files."""

import numpy as np
import pytest

from ipdsim import InputError
from ipdsim.games import parse_game

ROW, COLUMN = [[3, 0], [5, 1]], [[2, 7], [-1, 4]]
DILEMMA, UNEQUAL = [ROW, [[3, 5], [0, 1]]], [ROW, COLUMN]
WIDE = [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [0, 1, 0.5]]]


def symmetric(row):
    return [row, np.transpose(row).tolist()]


GAMUT = (
    "# Players:\t2 / # Actions:\t2 3 / [1  1] :\t[ 1.0 7.0 ] / [2  1] :\t[ 4.0 0.0 ] / "
    "[1  2] :\t[ 2.0 8.0 ] / [2  2] :\t[ 5.0 1.0 ] / [1  3] :\t[ 3.0 9.0 ] / [2  3] :\t[ 6.0 0.5 ]"
)
NFG = 'NFG 1 R "" { "a" "b" } { 2 2 }'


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
