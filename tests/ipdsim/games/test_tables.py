"""Tables of text as people type them. In these samples a slash between spaces ends a line."""

import itertools

import numpy as np
import pytest

from ipdsim import Game, InputError
from ipdsim.games import parse_game

DILEMMA = [[3, 0], [5, 1]], [[3, 5], [0, 1]]
UNEQUAL = [[3, 0], [5, 1]], [[2, 7], [-1, 4]]
HALVES = [[3, -0.5], [5.5, 1]], [[3, 5.5], [-0.5, 1]]
HUNDREDS = [[300, 100], [500, 200]], [[300, 500], [100, 200]]
WIDE = [[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [0, 1, 2]]
PAIRS = ',C,D / C,"3, 2","0, 7" / D,"5, -1","1, 4"'


@pytest.fixture
def read(tmp_path):
    def read(text, settings="", ending="\n"):
        path = tmp_path / "game.csv"
        path.write_bytes((text.replace(" / ", ending) + ending).encode())
        return parse_game(f"{path}{settings}")

    return read


READABLE = [
    ("3,0 / 5,1", DILEMMA),
    ("3 0 / 5 1", DILEMMA),
    ("My game / 3  0 / 5  1 / Source: a lecture in 2019", DILEMMA),
    ("C,D / 3,0 / 5,1", DILEMMA),
    ("C,3,0 / D,5,1", DILEMMA),
    ("C,D / C,3,0 / D,5,1", DILEMMA),
    (",C,D / 0,3,0 / 1,5,1", DILEMMA),
    (",,C,D / 0,C,3,0 / 1,D,5,1", DILEMMA),
    ("D,C,action / 0,3,C / 1,5,D", DILEMMA),
    (",d,c / C,0,3 / D,1,5", DILEMMA),
    (",Other cooperates,Other defects / I cooperate,3,0 / I defect,5,1", DILEMMA),
    (",C,D / Cooperate,3,0 / Defect,5,1", DILEMMA),
    ("     [,1] [,2] / [1,]    3    0 / [2,]    5    1", DILEMMA),
    (",C,D / C,(300,300),(100,500) / D,(500,100),(200,200)", HUNDREDS),
    (",0,1 / 0,3,0 / 1,5,1", DILEMMA),
    ("price,20,10 / 10,0,3 / 20,1,5", DILEMMA),
    (",1,2 / C,3,0 / D,5,1", DILEMMA),
    (",C,D,Total / C,3,0,3 / D,5,1,6 / Total,8,1,9", DILEMMA),
    (",C,D / C,3,0 / D,5,1 / Source: Axelrod, 1984", DILEMMA),
    (",C,D / C,3 3,0 5* / D,5* 0,1* 1*", DILEMMA),
    ("3,0 / 5,1 / The column player's payoffs are the transpose", DILEMMA),
    (",Player 1,,Player 2, / ,C,D,C,D / C,3,0,2,7 / D,5,1,-1,4", UNEQUAL),
    (",Player 2,,Player 1, / ,L,R,L,R / U,2,7,3,0 / D,-1,4,5,1", UNEQUAL),
    (",L,,R, / ,P1,P2,P1,P2 / U,3,2,0,7 / D,5,-1,1,4", UNEQUAL),
    (",Limited,Total / Limited,3,0 / Total,5,1", DILEMMA),
    (",C,D,Sum / C,3 2,0 7,3 9 / D,5 -1,1 4,6 3", UNEQUAL),
    (",None,Partial,Total / U,1 7,2 8,3 9 / D,4 0,5 1,6 2", WIDE),
    ("a,b,u,v / No,C,3,2 / No,D,0,7 / Total,C,5,-1 / Total,D,1,4", UNEQUAL),
    ("a,b,u,v / C,C,3,2 / C,D,0,7 / D,C,5,-1 / D,D,1,4 / Total,,9,12", UNEQUAL),
    (",,Bob,Bob / ,Ann,1st,2nd / 0,1st,3 2,0 7 / 1,2nd,5 -1,1 4", UNEQUAL),
    (",C,D,why / C,3,0,3 is the reward for both / D,5,1,5 is the temptation", DILEMMA),
    (",Nice,Mean / Nice,3,0 / Mean,5,1", DILEMMA),
    (",C,D,notes / C,3,0,kind / D,5,1,", DILEMMA),
    ("Year,2024 /  / ,C,D / C,3,0 / D,5,1 /  / rounds,100 / noise,0.1", DILEMMA),
    (",C,D,,R,3 / C,3,0,,S,0 / D,5,1,,T,5 / ,,,,P,1", DILEMMA),
    (",C,D /  / C,3,0 /  / D,5,1", DILEMMA),
    (",,C,,D / C,,3,,0 / D,,5,,1", DILEMMA),
    (",C,D / C,3,0 / # the second row / D,5,1", DILEMMA),
    (",C,D / C,$3,$0 / D,$5,+1.00", DILEMMA),
    ("T,5 / R,3 / P,1 / S,0", DILEMMA),
    ("R,S,T,P / 3,0,5,1", DILEMMA),
    ("\ufeffTitle;; / ;; / ;C;D / C;3,0;0 / D;5;1,0 / ;;", DILEMMA),
    ("\tC\tD / C\t3/3\t0/5 / D\t5/0\t1/1", DILEMMA),
    ("C D / C 3,2 0,7 / D 5,-1 1,4", UNEQUAL),
    ("Race, Hold, Build / Hold, 3 3, 0 5 / Build, 5 0, 1 1", DILEMMA),
    (',C,D / C,"$3, $3","$0, $5" / D,"$5, 0","($1,$1)"', DILEMMA),
    ("# payoffs / 3.0e+00 0.0e+00 / 5.0e+00 1.0e+00", DILEMMA),
    ("# 2 by 2, seed 7 / # 1 2 / 3 0 / 5 1 / # the end", DILEMMA),
    ("# row player / 3 0 / 5 1 / # column player / 2 7 / -1 4", UNEQUAL),
    ("# column player / 2,7 / -1,4 / # row player / 3,0 / 5,1", UNEQUAL),
    ("# R S T P / 3 0 5 1", DILEMMA),
    ("# row,column,u1,u2 / 0,0,3,2 / 0,1,0,7 / 1,0,5,-1 / 1,1,1,4", UNEQUAL),
    ('"V1" "V2" / "1" 3 0 / "2" 5 1', DILEMMA),
    ("row player,C,D / C,3,0 /  / D,5,1 / column player,C,D / C,2,7 / D,-1,4", UNEQUAL),
    (",L,R / --,3 2,0 7 / ++,5 -1,1 4", UNEQUAL),
    ("sep=; / 3;0 / 5;1", DILEMMA),
    ("me,other,payoff / C,C,3 / C,D,0 / D,C,5 / D,D,1", DILEMMA),
    ("3;\u22120,5 / 5,5;1", HALVES),
    ("3,-1/2 / 11/2,1", HALVES),
    ("3,\u2212\u00bd / \uff15.\uff15,100%", HALVES),
    (";C;D / C;(3; 3);(-0,5; 5,5) / D;(5,5; -0,5);(1; 1)", HALVES),
    (',C,D / C,"3, 3","-1/2, 11/2" / D,"11/2,-1/2","1, 1"', HALVES),
    (PAIRS, UNEQUAL),
    (PAIRS + " / Note: the row player's payoff is first, then the column player's.", UNEQUAL),
    (PAIRS + " / In each cell: (row, column)", UNEQUAL),
    (PAIRS + " / Rows are Ann and columns are Bob / Version 2, 2024", UNEQUAL),
    (",C,D / C,(3,2),(0,7) / D,(5,-1),(1,4)", UNEQUAL),
    ("(3, 2) (0, 7) / (5, - 1) (1, 4)", UNEQUAL),
    (",C,D / C,3;2,0;7 / D,5;-1,1;4", UNEQUAL),
    ("C,3;2,0;7 / D,5;-1,1;4", UNEQUAL),
    (",C,D / C,3/3,0/5 / D,5/0,1/1 / Total,8/3,1/6", DILEMMA),
    (",C,D / C,3|2,0|7 / D,5|-1,1|4", UNEQUAL),
    (",C,,D, / C,3,2,0,7 / D,5,-1,1,4", UNEQUAL),
    (",C,,D, / ,Ann,Bob,Ann,Bob / C,3,2,0,7 / D,5,-1,1,4", UNEQUAL),
    ("| | C | D | / |---|:-:|--| / | C | 3, 2 | 0, 7 | / | D | 5, -1 | 1, 4 |", UNEQUAL),
    (",d,c / C,0 7,3 2 / D,1 4,5 -1", UNEQUAL),
    (",10,20 / 1,3 2,0 7 / 2,5 -1,1 4", UNEQUAL),
    (",,Player 2, / ,,C,D / Player 1,C,3 2,0 7 / ,D,5 -1,1 4", UNEQUAL),
    (",,Bob,Bob / ,,1,2 / Ann,1,3 2,0 7 / Ann,2,5 -1,1 4", UNEQUAL),
    ("3,0 / 5,1 /  / 2,7 / -1,4", UNEQUAL),
    ("3,0,,2,7 / 5,1,,-1,4", UNEQUAL),
    (",C,D / C,3,0 / D,5,1 / ,D,C / D,4,-1 / C,7,2", UNEQUAL),
    (",1,2 / 1,3,0 / 2,5,1 /  / ,1,2 / 1,2,7 / 2,-1,4", UNEQUAL),
    ("Column player / 2,7 / -1,4 / Row player / 3,0 / 5,1", UNEQUAL),
    ("Player 1,C,D,,Player 2,C,D / C,3,0,,C,2,7 / D,5,1,,D,-1,4", UNEQUAL),
    ("Player 2,,,,Player 1,, / ,C,D,,,C,D / C,2,7,,C,3,0 / D,-1,4,,D,5,1", UNEQUAL),
    ("C,C,3,2 / D,D,1,4 / c,D,0,7 / D,C,5,-1", UNEQUAL),
    ("row,column,u1,u2 / 0,0,3,2 / 0,1,0,7 / 1,0,5,-1 / 1,1,1,4", UNEQUAL),
    ("Ann,Bob,Ann gets,Bob gets / C,C,3,2 / C,D,0,7 / D,C,5,-1 / D,D,1,4", UNEQUAL),
    ("me,other,mine,theirs / 0,0,3,2 / 0,1,0,7 / 1,0,5,-1 / 1,1,1,4", UNEQUAL),
    (",Player 1,,Player 2, / ,A,B,A,B / U,3,0,2,7 / D,5,1,-1,4", UNEQUAL),
    ("Row player / ,L,R / 10,3,0 / 20,5,1 / Column player / ,L,R / 10,2,7 / 20,-1,4", UNEQUAL),
    ("A = /  3 0 /  5 1 / B = /  2 7 / -1 4", UNEQUAL),
    ("Column player / row,C,D / C,2,7 / D,-1,4 / Row player / row,C,D / C,3,0 / D,5,1", UNEQUAL),
    ("Row player / Act L R / U 3 0 / D 5 1 / Column player / Act L R / U 2 7 / D -1 4", UNEQUAL),
    ("opponent,me,payoff / C,C,3 / D,C,0 / C,D,5 / D,D,1", DILEMMA),
    ("column,row,payoff / C,C,3 / D,C,0 / C,D,5 / D,D,1", DILEMMA),
    ("Ann,Bob,Bob gets,Ann gets / C,C,2,3 / C,D,7,0 / D,C,-1,5 / D,D,4,1", UNEQUAL),
    ("u2,u1,column,row / 2,3,C,C / 7,0,D,C / -1,5,C,D / 4,1,D,D", UNEQUAL),
    ("p1,u1,p2,u2 / C,3,C,2 / C,0,D,7 / D,5,C,-1 / D,1,D,4", UNEQUAL),
    ("Sum of payoff,Column Labels / Row Labels,C,D,Grand Total / C,3,0,3 / D,5,1,6", DILEMMA),
    ("0,1 / 3,0 / 5,1", DILEMMA),
    (",C,D,Summe / C,3,0,3 / D,5,1,6 / Summe,8,1,9", DILEMMA),
    (",None,Half,All / U,1 7,2 8,4 9 / D,4 0,5 1,6 2", [[[1, 2, 4], [4, 5, 6]], WIDE[1]]),
    (",a,b,pay / 0,C,C,3 2 / 1,C,D,0 7 / 2,D,C,5 -1 / 3,D,D,1 4", UNEQUAL),
    (",L,M,R / U,1 7,2 8,3 9 / D,4 0,5 1,6 2", WIDE),
    (",L,M,R / U,1 7,2 8,3 9 / D,4 0,5 1,6 2 /  / Notes / Made up", WIDE),
    ("1,2,3 / 4,5,6 /  / 7,8,9 / 0,1,2", WIDE),
]


@pytest.mark.parametrize(("text", "payoffs"), READABLE)
def test_an_ordinary_table_gives_the_clean_game(read, text, payoffs):
    assert read(text).payoffs.tolist() == list(payoffs)
    assert read(" / " + text + " /  / ", ending="\r\n") == read(text)


REFUSED = [
    (",C,D / C,3, / D,5,1", "missing: line 2, column 3"),
    (",C,D / C,3,0 / D,5", "missing: line 3, column 3"),
    (",C,D / C,3,0,7 / D,5,1", "line 1, column 4 is empty, so a payoff is extra"),
    (",C,D / C,3,0 / D,5,1 / ,7,", "line 4, column 1"),
    ("3,0,7 / 5,1", "missing: line 2, column 3"),
    ("3,0,7 / 5,1,2", "2 rows of 3 numbers"),
    (",0,1 / 5,1,2 / 3,4,7", "missing: line 1, column 1"),
    (',C,D / C,"3, 3","0, 5" / D,"5, 0",1', "missing: line 3, column 3"),
    (',C,D / C,"3,3","0,5" / D,"5,0",1', "line 3, column 3"),
    (";C;D / C;3,3;0,5 / D;5,0;1", "line 3, column 3"),
    ("3/3\t0/5 / 5/0\t1", "missing: line 2, column 2"),
    (',C,D / C,3,"0, 5" / D,5,1', "line 2, column 3 holds '0, 5', an extra"),
    (',C,D / C,"3,3,3","0,5,5" / D,"5,0,0","1,1,1"', "line 2, column 2 .* an extra payoff"),
    (',C,D / C,"3, 3","0, 5, 2" / D,"5, 0","1, 1"', "line 2, column 3 .* an extra payoff"),
    (",A,B,C / A,1 1,2 2,3 3 / B,4 4,5 5,6 6 / C,,,", "missing: line 4, column 2"),
    (",A,B,C / A,,, / B,4 4,5 5,6 6 / C,1 1,2 2,3 3", "missing: line 2, column 2"),
    (",A,B,C / A,1 1,2 2, / B,4 4,5 5, / C,7 7,8 8,", "missing: line 2, column 4"),
    (",A,B,C / A,,1 1,2 2 / B,,4 4,5 5 / C,,7 7,8 8", "missing: line 2, column 2"),
    (",L,M,R / U,,1 1,2 2 / D,,4 4,5 5", "missing: line 2, column 2"),
    (",L,M,R / U,1 1,,2 2 / D,4 4,,5 5", "line 2, column 3"),
    (",L,R / U,1 1,2 2 / M,4 4,5 5 / D,?,?", "line 4, column 2"),
    (",L,M,R / U,1 1,2 2,3k 7k / D,4 4,5 5,6k 1k", "line 2, column 4 holds '3k 7k'"),
    (",L,M,R / U,3k 7k,1 1,2 2 / D,6k 1k,4 4,5 5", "line 2, column 2 holds '3k 7k'"),
    (',L,M,R / U,1 1,2 2,"b-c, 7" / D,4 4,5 5,"(6, x)"', "line 2, column 4"),
    (',L,R / U,1 1,2 2 / M,4 4,5 5 / D,"8 years, 0","1 year, 1 year"', "line 4, column 2"),
    (',L,R / U,"a, b","c, d" / M,4 4,5 5 / D,1 1,2 2', "line 2, column 2"),
    (',C,D / C,"3, 3",1/2 / D,"5, 0","1, 1"', "line 2, column 3 .* ambiguous"),
    ('Offer,Yes,No / 50/50,"5, 5","0, 0" / 80/20,"8, 2","0, 0"', "line 2, column 1 .* ambiguous"),
    ("3\u00a0500;1\u00a0200 / 5\u00a0100;2\u00a0400", "line 1, column 1 .* ambiguous"),
    ("1 1/2,3 1/4 / 2 1/2,1 1/3", "line 1, column 1 .* ambiguous"),
    (",L,R / U,1 1,2 2 / M,4 4,5 5 / Down,,", "missing: line 4, column 2"),
    (",L,R / U,1 1,2 2 / M,, / D,4 4,5 5", "no payoff table"),
    (",A,B,C / A,1,2,3 / B,4,5,6 / C,7,8,nan", "line 4, column 4 holds 'nan'"),
    (",C,D / C,3,=1+1 / D,5,1", r"line 2, column 3 holds '=1\+1'"),
    (",C,D / C,3,10\u00b2 / D,5,1", "line 2, column 3"),
    (",C,D / C,3,1e400 / D,5,1", "line 2, column 3"),
    (",C,D / C,03-Mar,0/5 / D,5/0,01-Jan", "line 2, column 2 .* date"),
    ("3,5;0,5 / 5,5;1,5", "line 1, column 1 .* ambiguous.*cells=pairs"),
    ("3/2\t1/7 / 5/3\t1/4", "line 1, column 1 .* ambiguous.*cells=numbers for 1.5"),
    ('"1,200",0 / "2,500",1', "line 1, column 1 .* ambiguous"),
    ("1.200;0 / 2.500;1", "line 1, column 1 .* 1.2, or .* 1200"),
    (",L,R / U,3,0 / D,5,1 /  / ,U,D / L,2,-1 / R,7,4", "row player's actions as rows"),
    ("Ann\\Bob,C,D / C,3,0 / D,5,1 /  / Bob\\Ann,C,D / C,2,-1 / D,7,4", "actions as rows"),
    ('"$3, 200","$1, 100" / "$5, 500","$1, 400"', "line 1, column 1"),
    ('"($3,200)","($1,100)" / "($5,500)","($1,400)"', "line 1, column 1"),
    (",C,C / C,3,0 / D,5,1", "line 1, column 3 .* its own name"),
    ('"3,5","0,5" / "5,0","1,25"', "line 1, column 1 .* ambiguous"),
    (",C,D,min / C,3,0,0 / D,5,1,1 / max,5,1,1", "same names"),
    (",C,D,Total / C,3,0,3 / D,5,1,6 / Total,8,,1,9", "line 4"),
    (",C,D,Mean / C,3,0,1.5 / D,5,1,3 / Mean,4,0.5,2.25", "line 4, column 1 .* summary"),
    (",C,D,Total / C,3,0,3 / D,5,1,7", "line 1, column 4 .* summary"),
    (",Ann,,Bob, / ,L,R,L,R / U,3,0,2,7 / D,5,1,-1,4", "Head them"),
    ("Row payoffs / 3,0 / 5,1 / Column payoffs / 2,7", "line 5, column 1 .* apart"),
    (",C,D / C,3,0 / D,5,1 / ,C,D / C,2,7", "line 5, column 2 .* apart"),
    (",a,b,c /  / a,1 1,2 2,3 3 /  / b,4 4,5 5,6 6 /  / c,7,,", "line 7, column 3"),
    ("3/3, 9\t0/5 / 5/0\t1/1", "line 1, column 1 .* extra"),
    ("row player / 1,6 /  / ,3 / column player / 9,6 / 8,7", "line 2, column 1 .* apart"),
    ("Race, spring / 1,7,6,2 / 6,6,1,0 / 5,6,2,6 / 9,2,4,9", "line 1, column 3"),
    ("R,S,T,P / 3,0,n/a,1", "no payoff table"),
    (",D,X / C,3,0 / D,5,1", "same names"),
    (",D,C / Cooperate,0,3 / Defect,1,5", "same names"),
    (",Stay quiet,Confess / Betray,0,-2 / Keep silent,-1,-3", "same names"),
    ("Bob's payoffs / 2,7 / -1,4 /  / Ann's payoffs / 3,0 / 5,1", "Head them"),
    ("A = /  /    1.0e+03 * /  /     3.2000    1.1000 /     5.5000    1.4000", "Matlab"),
    ("3,0 / 5,1 /  / 3,0 / 5,1", "are equal"),
    ("Dilemma / 3,0 / 5,1 /  / Stag hunt / 4,0 / 3,3", "two players, or two games"),
    ("3,0 / 5,1 /  / 2,7 / 1,4 /  / 1,1 / 2,2", "6 rows of 2"),
    ("1,2,3,4 / 5,6,7,8 /  / 4,3,2,1 / 8,7,6,5", "ambiguous"),
    (PAIRS + " /  / " + PAIRS, "several tables"),
    (PAIRS + " / The column player's payoff is listed first", "puts the row player second"),
    ("Payoffs to player 2 / 3,5 / 0,1", "the heading 'Payoffs to player 2'"),
    (",,Player 1, / ,,C,D / Player 2,C,3 2,0 7 / ,D,5 -1,1 4", "line 3, column 1 .* ambiguous"),
    ("a,b,u1,u2 / C,C,3, / C,D,0, / D,C,5, / D,D,1,", "missing: line 2, column 4"),
    ("a,b,u,v / C,C,3,3 / C,D,0,5 / D,C,5,0", "no line lists D/D"),
    ("a,b,u,v / C,C,3,3 / C,D,0,5 / D,C,5,0 / D,D,1,1 / C,D,0,4", "again at line 6"),
    ("a,b,u,v / C,C,3,3 / C,D,0,5 / D,C,5,0 / D,D,1,", "missing: line 5, column 4"),
    ("a,b,u,v / 0,0,3,3 / 0,1,0,5 / 1,0,5,0 / 1,0,1,1", "again at line 5"),
    ("a,b,u,v,w / C,C,3,3,1 / C,D,0,5,1 / D,C,5,0,1 / D,D,1,1,1", "a list for two players"),
    ("C,C,C,1,1,1 / C,D,C,2,2,2 / D,C,D,3,3,3 / D,D,D,4,4,4", "a list for two players"),
    ("0,0,3,3 / 0,1,0,5 / 1,0,5,0 / 1,1,1,1", "a matrix, or a list"),
    ("who,action,C,D / Ann,C,3,0 / Ann,D,5,1 / Bob,C,3,5 / Bob,D,0,1", "not clearly a matrix"),
    ("Row player / me,L,R / 10,4,2 / 20,0,1 / Column player / me,L,R / 10,2,7 / 20,0,7", "names"),
    ("column row / C D C D / C 2 7 3 0 / D -1 4 5 1", "one below the other"),
    ("U,1 1,2 2 / M,4 4,5 5 / All the way down,?,?", "line 3, column 2"),
    (",C,D,All / C,3,0,3 / D,5,1,6 / All,8,1,9", "line 4, column 1 .* summary"),
    (",C,D,All / C,3,0,1.5 / D,5,1,3 / All,4,0.5,2.25", "line 4, column 1 .* summary"),
    (",,Prisoner 1, / ,,C,D / Prisoner 2,C,3 2,0 7 / ,D,5 -1,1 4", "line 3, column 1 .* ambig"),
    (",L,R / U,1 1,2 2 / M,4 4,5 5 / D,unknown,unknown", "line 4, column 2"),
    (",C,,D, / ,P2,P1,P2,P1 / C,2,3,7,0 / D,-1,5,4,1", "Head them"),
    (",C,D / C,3,5,0,5 / D,5,5,1,5", "quotes around a pair"),
    ("a,b,u / C,C,3,200 / C,D,1,100 / D,C,5,500 / D,D,1,400", "give it the columns"),
    ("a,b,u,Probability / C,C,3,0.1 / C,D,0,0.2 / D,C,5,0.3 / D,D,1,0.4", "give it the columns"),
    ("id,a,b,u / 11,C,C,3 / 12,C,D,0 / 21,D,C,5 / 22,D,D,1", "give it the columns"),
    (
        "P1 payoffs / ,P2 / ,C,D / C,3,0 / D,5,1 / P2 payoffs / ,P1 / ,C,D / C,2,-1 / D,7,4",
        "as rows",
    ),
    ("just words", "no payoff table"),
    ("3", "no payoff table"),
    (" / ", "no payoff table"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_a_wrong_or_ambiguous_table_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=f"game.csv: .*{message}"):
        read(text)


def test_letters_that_run_on_from_the_rows_do_not_name_cooperation(read):
    assert read(",C,D / A,1 1,5 0 / B,0 5,3 3").cooperative == (1, 1)


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 2), (4, 4)])
def test_every_layout_of_a_random_game_reads_back(read, shape):
    generator = np.random.default_rng(shape)
    for separator, pair, numbered in itertools.product(
        ",;\t", ('"{}, {}"', "({},{})", "{} {}", "{}|{}"), (False, True)
    ):
        payoffs = generator.integers(-40, 40, (2, *shape)) / generator.choice([1, 4])
        rows, columns = (
            [str(10 * seat + i) if numbered else "ab"[seat] + str(i) for i in range(size)]
            for seat, size in enumerate(shape)
        )
        lines = [["", *columns]] + [
            [name, *(pair.format(f"{a:g}", f"{b:g}") for a, b in payoffs[:, i].T)]
            for i, name in enumerate(rows)
        ]
        text = " / ".join(["A title", *map(separator.join, lines), "A note"])
        assert read(text, ":cooperative=" + f"{rows[0]};{columns[0]}") == Game(
            *payoffs, actions=(rows, columns)
        ), text


@pytest.mark.parametrize("text", [PAIRS, ",a,b,c / a,1,2,3 / b,4,5,6 / c,7,8,9", "3,0 / 5,1"])
def test_no_payoff_can_be_lost_unnoticed(read, text):
    lines = [line.split(",") for line in text.replace(", ", " ").replace('"', "").split(" / ")]
    for i, j in np.ndindex(len(lines), len(lines[0])):
        for spoilt in ("", "oops", "1 2 3") if lines[i][j][-1:].isdigit() else ():
            changed = [list(line) for line in lines]
            changed[i][j] = spoilt
            with pytest.raises(InputError, match=f"line {i + 1}, column {j + 1}"):
                read(" / ".join(map(",".join, changed)))


def test_size_limits(read):
    payoffs = np.random.default_rng(1).normal(size=(101, 101))
    text = " / ".join(",".join(map(repr, line)) for line in payoffs[:100, :100].tolist())
    assert np.array_equal(read(text).row, payoffs[:100, :100])
    with pytest.raises(InputError, match="between 2 and 100 actions"):
        read(" / ".join(",".join(map(repr, line)) for line in payoffs.tolist()))
    with pytest.raises(InputError, match="more than 100,000 cells"):
        read("1,2,3,4,5,6,7,8 / " * 20_000)
    with pytest.raises(InputError, match="or 25,000 lines"):
        read("1,2 / " * 30_000)
    assert read("3;0 / 5;1" + " / ;;" * 10**6).shape == (2, 2)
    with pytest.raises(InputError, match="limit of 5 MB"):
        read("1" * 5_000_001)
