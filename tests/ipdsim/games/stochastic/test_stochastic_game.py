"""Stochastic games from arrays, files and stage games."""

import json
import tomllib

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from ipdsim import Game, InputError
from ipdsim.stochastic import StochasticGame, load, solve

FILE = """
discount = 0.5
start = { calm = "1/3", storm = "2/3" }

[states.calm]
actions = [["fish", "rest"], ["fish", "rest", "leave"]]
row = [[1, 2, 3], [4, 5, 6]]
column = 7
next = [["storm", "calm", "over"], [{ calm = 0.25, over = 0.75 }, "calm", "calm"]]

[states.storm]
actions = [["rest"], ["leave", "fish"]]
row = [8, 9]
column = [[-1, -2]]
next = "calm"

[states.over]
terminal = true
"""


def saved(tmp_path, text, name="game.toml"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("game.toml", FILE),
        ("GAME.TOML", "\ufeff" + FILE.replace("\n", "\r\n").replace("row", "Row")),
        ("game.json", json.dumps(tomllib.loads(FILE))),
    ],
)
def test_a_file(tmp_path, name, text):
    game = load(saved(tmp_path, text, name))
    assert (game.states, game.discount) == (("calm", "storm", "over"), 0.5)
    assert game.start == pytest.approx([1 / 3, 2 / 3, 0])
    assert game.rewards[0, :2].tolist() == [[[1, 2, 3], [4, 5, 6]], [[0, 0, 0], [9, 0, 8]]]
    assert game.rewards[1, 1, 1].tolist() == [-2, 0, -1]
    assert game.legal[1].tolist() == [[True] * 3, [True, False, True], [False] * 3]
    assert game.successors(0, 1, 0) == ([0, 2], [0.25, 0.75])


def test_a_zero_sum_file_and_a_stage_game_file(tmp_path):
    text = "zero_sum = true\nactions = [1, 2]\n[states.1]\nrow = [[3, 0], [0, 1]]\nnext = 1"
    assert solve(saved(tmp_path, text), discount=0.5).start_values == pytest.approx((1.5, -1.5))
    stage = saved(tmp_path, "row = [[3, 0], [5, 1]]\ncolumn = [[3, 5], [0, 1]]")
    assert solve(stage, discount=0.5).start_values == pytest.approx((2, 2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75", "0.7", "state 'calm', actions 'rest' and 'fish': the chances .* got 0.95"),
        ("0.75", "75", "actions 'rest' and 'fish': next: the chance of 'over' .* write 0.75"),
        ('next = "calm"', 'next = "clam"', "state 'storm', actions 'rest' and 'leave': .* 'clam'"),
        ("[8, 9]", '[8, "nine"]', "'rest' and 'fish': the row player's reward .* 'nine'"),
        ("[8, 9]", "[8, nan]", "the row player's reward must be a finite number"),
        ("[4, 5, 6]", "[4, 5]", r"state 'calm': row must have .* got rows of \[3, 2\]"),
        ("column = 7", "", "state 'calm' has no column"),
        ("column = 7", "colum = 7", "Did you mean 'column'"),
        ("start =", "name =", "the start is missing"),
        ("discount = 0.5", "", "the discount is missing"),
        ("discount = 0.5", "discount = 0.5\nzero_sum = true", "'calm' has column rewards"),
        ('calm = "1/3"', 'over = "1/3"', "cannot start in the terminal state 'over'"),
        ('"2/3"', "0.66", "start must be chances that add up to 1"),
        ('"leave", "fish"', '"fish", "fish"', "actions repeat a name"),
        ("terminal = true", "", "state 'over' has no actions"),
        ("terminal = true", "terminal = true\nrow = 5", "takes no other key"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"game.toml: .*{message}"):
        load(saved(tmp_path, FILE.replace(old, new)))


def two_states(**changes):
    keywords = {"transitions": np.full((2, 2, 1, 2), 0.5), "discount": 0.9, "states": ["a", "b"]}
    return StochasticGame(changes.pop("row", np.ones((2, 2, 1))), **keywords | changes)


def test_arrays_are_copied_and_illegal_cells_ignored():
    rewards, moves = np.ones((2, 2, 1)), np.full((4, 2), 0.5)
    rewards[1, 0], moves[2] = np.nan, -3
    legal = [[1, 1], [0, 1]], None
    game = two_states(row=rewards, transitions=csr_matrix(moves), legal=legal, start="b")
    rewards[:] = 5
    assert solve(game).start_values == pytest.approx((10, -10))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"row": [[1, 2]]}, "must have 3 dimensions"),
        ({"row": [[[1], [1]], [[1], [np.inf]]]}, "state 'b', actions '1' and '0': the row"),
        ({"transitions": np.ones((2, 2, 1, 2))}, "state 'a', actions '0' and '0': the chances"),
        ({"transitions": np.tile([2, -1], (2, 2, 1, 1))}, "the chance of state 'b' must be"),
        ({"transitions": np.ones((2, 2, 2))}, r"must have the shape \(2, 2, 1, 2\)"),
        ({"legal": ([[1, 1], [0, 0]], None)}, "in state 'b' only one player has a legal action"),
        ({"legal": ([[0, 2], [0, 1]], None)}, "must hold True or False, got 2"),
        ({"states": ["a", "a"]}, "two states have the name 'a'"),
        ({"start": 2}, "start must be at most 1"),
    ],
)
def test_bad_arrays(changes, message):
    with pytest.raises(InputError, match=message):
        two_states(**changes)


@pytest.mark.parametrize("memory", [0, 1, 3])
def test_a_repeated_game_remembers_its_last_outcomes(memory):
    stage = Game([[1, 2, 3], [4, 5, 6]], [[0, 9, 0], [8, 0, 7]])
    game = StochasticGame.repeated(stage, memory=memory, discount=0.9)
    random, state, history = np.random.default_rng(1), game.number("start"), []
    for i, j in random.integers((2, 3), size=(30, 2)):
        assert game.rewards[:, state, i, j].tolist() == stage.payoffs[:, i, j].tolist()
        history.append(stage.outcomes[3 * i + j])
        (state,), _ = game.successors(state, i, j)
        assert game.states[state] == (",".join(history[-memory:]) if memory else "start")
