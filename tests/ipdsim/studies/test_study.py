"""Reading a study: what its axes move, and what it refuses."""

import math
from pathlib import Path

import numpy as np
import pytest

from ipdsim import Game, InputError, Learner, UnsolvableError
from ipdsim.studies import Study

LEARNER = "learner:alpha=0.8,beta=1"
TEXTBOOK = "R=3,S=0,T=5,P=1"
FILE = f"""players = ["{LEARNER}"]
game = "{TEXTBOOK}"
methods = ["simulate", "exact"]
rounds = 100_000
burn_in = 10
seed = 1

[axes]
row.alpha = {{ from = 0.1, to = 0.3, count = 3 }}
beta = [0.5, 1]
"""


def only_cell(axes, players=LEARNER, **keywords):
    return Study(players, axes={path: [value] for path, value in axes.items()}, **keywords).cell(0)


def read(tmp_path, text):
    (tmp_path / "study.toml").write_bytes(text.encode())
    return Study.from_file(tmp_path / "study.toml")


def test_a_bare_parameter_moves_both_players_and_a_seat_moves_one():
    cell = only_cell({"alpha": 0.3, "row.beta": 2, "column.memory": 4})
    assert cell.players == (Learner(0.3, 2), Learner(0.3, 1, memory=4))


def test_a_bare_parameter_passes_over_a_player_without_it():
    cell = only_cell({"alpha": 0.3, "chi": 4}, [LEARNER, "extort:chi=3"])
    assert list(map(str, cell.players)) == ["learner:alpha=0.3,beta=1", "extort:chi=4"]


def test_a_replaced_player_brings_its_parameters():
    study = Study("allc", axes={"beta": [2], "column": ["tft", LEARNER]})
    assert [str(study.cell(i).players[1]) for i in (0, 1)] == ["tft", "learner:alpha=0.8,beta=2"]


@pytest.mark.parametrize(
    ("axes", "row", "column"),
    [
        ({"T": 7}, [[3, 0], [7, 1]], [[3, 7], [0, 1]]),
        ({"game.t": 7, "S": -1}, [[3, -1], [7, 1]], [[3, 7], [-1, 1]]),
        ({"column.T": 7}, [[3, 0], [5, 1]], [[3, 7], [0, 1]]),
        ({"payoff.D.C": 7}, [[3, 0], [7, 1]], [[3, 7], [0, 1]]),
        ({"row.payoff.D.C": 7}, [[3, 0], [7, 1]], [[3, 5], [0, 1]]),
        ({"column.payoff.D.C": 7}, [[3, 0], [5, 1]], [[3, 5], [7, 1]]),
        ({"offset": 10, "T": 7}, [[13, 10], [17, 11]], [[13, 17], [10, 11]]),
        ({"row.offset": 10}, [[13, 10], [15, 11]], [[3, 5], [0, 1]]),
        ({"b": 4, "game": "donation:b=2,c=1"}, [[3, -1], [4, 0]], [[3, 4], [-1, 0]]),
    ],
)
def test_payoffs_move(axes, row, column):
    assert only_cell(axes, game=TEXTBOOK).game.payoffs.tolist() == [row, column]


def test_any_entry_of_a_lopsided_game_moves():
    game = Game(np.zeros((2, 3)), np.ones((2, 3)), actions=[["up", "v1.5"], ["a", "b", "c"]])
    moved = only_cell({"column.payoff.v1.5.c": 9}, game=game).game
    assert (moved.row, moved.column) == (game.row, ((1, 1, 1), (1, 1, 9)))


def test_letter_case_tells_a_payoff_from_a_players_parameter():
    cell = only_cell({"p": 0.25, "P": 2}, "random", game=TEXTBOOK)
    assert (cell.players[0].parameters["p"], cell.game.row[1][1]) == (0.25, 2)


@pytest.mark.parametrize(
    ("path", "given", "labels"),
    [
        ("alpha", {"from": 0.1, "to": 0.7, "count": 4}, (0.1, 0.3, 0.5, 0.7)),
        ("alpha", {"from": 0.3, "to": 0, "step": -0.1}, (0.3, 0.2, 0.1, 0.0)),
        ("alpha", {"from": 0, "to": 1, "step": 0.4}, (0.0, 0.4, 0.8)),
        ("noise", {"from": 1e-4, "to": 0.1, "count": 4, "scale": "log"}, (1e-4, 1e-3, 0.01, 0.1)),
        ("rounds", {"from": 1, "to": 4, "count": 6, "scale": "log"}, (1, 2, 3, 4)),
        ("memory", [1, 2.0, "3"], (1, 2, 3)),
        ("memory", [1, "inf"], (1.0, math.inf)),
        ("beta", np.arange(2), (0.0, 1.0)),
        ("initial", [[1, 0], 2], ("1;0", "2")),
        ("beta", 2, (2.0,)),
    ],
)
def test_values(path, given, labels):
    assert repr(Study(LEARNER, axes={path: given}).axes[0].labels) == repr(labels)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"axes": {"alhpa": [0.5]}}, "unknown axis 'alhpa'. Did you mean 'alpha'?"),
        ({"axes": {"row.bta": [0.5]}}, "Did you mean 'row.beta'?"),
        ({"axes": {"alpha": {"form": 0, "to": 1, "count": 2}}}, "Did you mean 'from'?"),
        ({"axes": {"alpha": {"from": 0, "to": 1}}}, "one of count and step"),
        ({"axes": {"alpha": {"from": 0, "to": 1, "count": 1}}}, "count must be at least 2"),
        ({"axes": {"alpha": {"from": 0, "to": 1, "step": 0}}}, "does not lead from 0 to 1"),
        ({"axes": {"alpha": {"from": 0, "to": 1, "step": 1e-12}}}, "100,000 values"),
        ({"axes": {"beta": {"from": 0, "to": 1, "count": 3, "scale": "log"}}}, "above 0"),
        ({"axes": {"alpha": []}}, "axis alpha: an axis needs between 1"),
        ({"axes": {"alpha": [0.5, "0.50"]}}, "0.5 is listed twice"),
        ({"axes": {"alpha": [0.5, 80], "beta": [1, 2]}}, "axis alpha: alpha must be between"),
        ({"axes": {"alpha": [0.5, math.nan]}}, "alpha must be a finite number"),
        ({"axes": {"alpha": [True]}}, "alpha must be a finite number"),
        ({"axes": {"alpha": [10**400]}}, "alpha must be a finite number"),
        ({"axes": {"memory": [1, 1.5]}}, "memory must be a whole number"),
        ({"axes": {"noise": [0, 2]}}, "axis noise: noise must be between"),
        ({"axes": {"alpha": [0.5], "row.alpha": [0.5]}}, "move the same thing"),
        ({"axes": {"payoff.C.D": [1], "column.payoff.D.C": [1]}}, "move the same thing"),
        ({"axes": {"T": [1], "payoff.D.C": [1]}}, "could set the same payoff"),
        ({"axes": {"k": [1, 2]}}, "Add shift to methods"),
        ({"axes": {"continuation": [0, 0.5]}, "rounds": 10}, "each say when the match ends"),
        ({"axes": {"burn_in": [0, 5]}, "methods": "exact"}, "needs rounds"),
        ({"players": [LEARNER, "tft"], "axes": {"column.beta": [1]}}, "tft has no beta"),
        ({"axes": [1]}, "axes must be a table"),
        ({"methods": ["exakt"]}, "Did you mean 'exact'?"),
        ({"methods": []}, "methods is empty"),
        ({"plot": "row_payof"}, "Did you mean 'row_payoff'?"),
        ({"players": [LEARNER] * 3}, "one or two players, got 3"),
        ({"axes": {"noise": [0], "row.noise": [0]}}, "move the same thing"),
        ({"axes": {"row.noise": [2]}}, "axis row.noise: noise must be between"),
        ({"network": "ring:8", "row.noise": 0.1}, "needs two players in their seats"),
        ({"network": "ring:8", "order": 2}, "order changes nothing on a network"),
        ({"methods": "shift", "order": 2}, "Add simulate or exact or long-run to methods"),
        ({"shares": [1]}, "belongs to a population"),
        (
            {"network": "ring:8", "methods": "exact"},
            "exact takes no network. Set methods to simulate",
        ),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(InputError) as refusal:
        Study(**{"players": LEARNER} | keywords)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("axes", "title"),
    [
        ({"alpha": [1], "T": [3]}, "learner:beta=1 against itself in R=1,S=-2,P=0"),
        ({"row.alpha": [1], "row.beta": [1]}, f"learner against {LEARNER} in R=1,S=-2,T=2,P=0"),
        ({"row": ["tft"], "game": ["rps"]}, f"each player against {LEARNER} in each game"),
    ],
)
def test_a_title_states_no_value_that_an_axis_replaces(axes, title):
    assert Study(LEARNER, axes=axes).title == f"{title}, varying {', '.join(axes)}"


def test_a_grid_too_large_is_refused_with_its_size():
    axes = {path: {"from": 0, "to": 1, "count": 10_000} for path in ("alpha", "beta", "noise")}
    with pytest.raises(UnsolvableError, match="1,000,000,000,000 rows"):
        Study(LEARNER, axes=axes)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("players", "\ufeffPlayers"),
        ("row.alpha", '"Row.Alpha"'),
        ("burn_in", "burn-in"),
        ("100_000", "1e5"),
        ("{ from = 0.1, to = 0.3, count = 3 }", "[0.1, 0.2, 0.3]"),
        (f'["{LEARNER}"]', '"Learner: beta=1.0, alpha=.8"'),
        (f'"{TEXTBOOK}"', "{ payoffs = [[3, 0], [5, 1]] }"),
    ],
)
def test_spelling_does_not_change_a_study(tmp_path, old, new):
    assert read(tmp_path, FILE.replace(old, new)).definition() == read(tmp_path, FILE).definition()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rounds", "round", "study.toml: unknown study key 'round'. Did you mean 'rounds'?"),
        ("seed = 1", "folder = '/'", "unknown study key 'folder'"),
        ("seed = 1", "Rounds = 1", "rounds is given twice"),
        ("beta = [", "seed = [", "seed goes above"),
        (f'players = ["{LEARNER}"]', "", "a study needs players"),
        ("[0.5, 1]", "[0.5 1]", "line 10"),
        ("[0.5, 1]", "[1979-05-27]", "beta must be a finite number"),
        ("[0.5, 1]", "[\"__import__('os').getpid()\"]", "beta must be a finite number"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, FILE.replace(old, new))
    assert message in str(refusal.value)


def test_a_game_file_is_found_beside_the_study(tmp_path):
    (tmp_path / "game.csv").write_text(",stag,hare\nstag,4,0\nhare,3,2\n")
    game = read(tmp_path, FILE.replace(TEXTBOOK, "game.csv")).base.game
    assert game.row == ((4, 0), (3, 2))


def test_the_example_studies_are_valid():
    paths = list((Path(__file__).parents[3] / "experiments" / "studies").glob("*.toml"))
    assert len(paths) >= 4
    assert all(Study.from_file(path).cells > 1 for path in paths)


def test_an_entry_of_several_games_is_refused_with_a_remedy_that_works():
    games = {"game": ["pd", "chicken"]}
    with pytest.raises(InputError, match="Move R, S, T or P instead"):
        Study("tft", axes=games | {"payoff.C.C": [2, 3]})
    assert Study("tft", axes=games | {"R": [2, 3]}).cells == 4
