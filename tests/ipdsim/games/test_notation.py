"""Numbers in every locale."""

import re

import numpy as np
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
