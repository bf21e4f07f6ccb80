"""Automata written as plain data."""

import tomllib

import pytest

from ipdsim import Automaton, Game, InputError, Match, StateTable, solve

TIT_FOR_TAT = """
name = "echo"
start = "calm"

[states]
angry = { play = "D", next = { C = "calm" } }
calm = { play = "C", next = { D = "angry" } }
"""
STAG_HUNT = Game([[2, 3], [0, 4]], actions=["hare", "stag"], cooperative="stag")
OTHER = "memory-one:cc=0.9,cd=0.2,dc=0.7,dd=0.1"


@pytest.mark.parametrize("game", ["R=3,S=0,T=5,P=1", STAG_HUNT])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_table_plays_like_the_named_strategy(game, seat):
    def frequencies(player):
        players = (OTHER, player) if seat else (player, OTHER)
        return solve(Match(*players, game=game, noise=0.1), rounds=5).frequencies

    assert frequencies(tomllib.loads(TIT_FOR_TAT)) == pytest.approx(frequencies("tft"))


def test_the_most_specific_event_applies():
    events = {"*": "a", "hare": "b", "hare/hare": "c"}
    states = {"a": {"play": {"hare": 0.25, "stag": 0.75}, "next": events}}
    states |= {"b": {"play": "stag", "next": {"stag/*": "a"}}, "c": {"play": "D", "next": "b"}}
    assert StateTable(states).seated(STAG_HUNT, 1) == Automaton(
        [[0.25, 0.75], [0, 1], [1, 0]], [[[2, 0], [1, 0]], [[1, 1], [0, 0]], [[1, 1], [1, 1]]]
    )


def test_outcomes_may_be_written_as_their_labels():
    states = {"a": {"play": "C", "next": {"CD": "b"}}, "b": {"play": "D"}}
    assert Match(StateTable(states)).seated[0].transitions[0] == ((0, 1), (0, 0))


def test_it_round_trips_as_data():
    player = StateTable.from_dict(tomllib.loads(TIT_FOR_TAT))
    assert StateTable.from_dict(player.to_dict()) == player
    assert str(player) == "echo"
    assert player.with_parameters(start="angry") != player


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({}, "states must be a table"),
        ({"state": {}}, "Did you mean 'states'"),
        ({"states": {"a": "C"}}, "state a must be a table"),
        ({"states": {"a": {"play": "C"}}, "start": "b"}, "unknown start state 'b'"),
        ({"states": {"a": {"play": "C", "then": "a"}}}, "unknown key of state a 'then'"),
        ({"states": {"a": {"play": "C", "next": "b"}}}, "unknown state after a 'b'"),
        ({"states": {"a": {"play": {"C": 0.5}}}}, "add up to 1"),
        ({"states": {"a": {"play": ["C", "D"]}}}, "must play an action"),
        ({"states": {"a": {"play": "X"}}}, "state a: unknown action 'X'"),
        ({"states": {"a": {"play": "C", "next": {"X": "a"}}}}, "an event must be"),
        (
            {"states": {"a": {"play": "C", "next": {"D": "a", "C/*": "b"}}, "b": {"play": "D"}}},
            "two events lead from C/D to different states",
        ),
    ],
)
def test_refusals(data, words):
    with pytest.raises(InputError, match=words):
        Match(data)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"policy": [[0.5, 0.6]]}, "add up to 1"),
        ({"transitions": [[[0, 1], [0, 0]]]}, "states 0 to 0, got 1"),
        ({"transitions": [[[0, 0.5], [0, 0]]]}, "got 0.5"),
        ({"transitions": [[0, 0], [0, 0]]}, "in that shape"),
        ({"start": -1}, "start must name"),
        ({"states": ["a", "b"]}, "1 different names"),
    ],
)
def test_refusals_of_arrays(keywords, words):
    with pytest.raises(InputError, match=words):
        Automaton(**{"policy": [[1, 0]], "transitions": [[[0, 0], [0, 0]]]} | keywords)
