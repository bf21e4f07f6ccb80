"""One small experiment, written in each layout, and then spoilt in each way."""

import io

import pandas as pd
import pytest

from ipdsim import Game, InputError
from ipdsim.specifications.play import read_play

PAIRS = """match,round,player1,player2,action1,action2,payoff1,payoff2
1,1,Ann,Bo,C,D,0,5000
1,2,Ann,Bo,D,D,1000,1000
1,1,Cy,Di,C,C,3000,3000
1,2,Cy,Di,C,D,0,5000
2,1,Ann,Cy,D,C,5000,0
2,2,Ann,Cy,C,C,3000,3000
2,1,Di,Bo,D,D,1000,1000
2,2,Di,Bo,C,D,0,5000
"""
GAME = "R=3000,S=0,T=5000,P=1000"


def subjects():
    pairs = pd.read_csv(io.StringIO(PAIRS)).assign(group=[1, 1, 2, 2] * 2)
    names = ["subject", "partner", "action", "other", "payoff"]
    sides = [
        [f"player{a}", f"player{b}", f"action{a}", f"action{b}", f"payoff{a}"]
        for a, b in ("12", "21")
    ]
    kept = ["match", "round", "group"]
    both = [pairs[kept + side].set_axis(kept + names, axis=1) for side in sides]
    return pd.concat(both).sort_values(["subject", "match", "round"], ignore_index=True)


def check(play):
    assert play.subjects == ("Ann", "Bo", "Cy", "Di")
    assert "".join("CD"[a] for a in play.action) == "CDDC" + "DDDD" + "CCCC" + "CDDC"
    assert "".join("CD"[a] for a in play.other) == "DDCC" + "CDDC" + "CDDC" + "CCDD"
    assert play.age.tolist() == [0, 1] * 8
    assert play.game.row == ((3000, 0), (5000, 1000))


@pytest.fixture
def read(tmp_path):
    def run(table, game=GAME, **keywords):
        path = tmp_path / "lab.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        return read_play(path, game, **keywords)

    return run


@pytest.mark.parametrize("without", [[], ["other"], ["other", "group"], ["group", "partner"]])
def test_every_layout_in_any_order_is_the_same_play(read, without):
    table = subjects().drop(columns=without).sample(frac=1, random_state=1)
    check(read(table))
    check(read_play(table, GAME))
    check(read(table, None))  # the payoffs spell out the game


def test_a_row_for_each_pair(read):
    check(read(PAIRS))
    check(read("Session of May\n\n" + PAIRS.replace(",", ";").upper().title()))
    check(read_play(pd.read_csv(io.StringIO(PAIRS)).drop(columns="match"), GAME))


def test_a_name_may_fill_both_seats(read):
    play = read("round,player1,player2,answer1,answer2\n1,a,a,J,F\n2,a,a,F,F\n", actions="J=C,F=D")
    assert (play.subjects, play.action.tolist()) == (("a",), [0, 1, 1, 1])
    assert play.match.tolist() == [0, 0, 1, 1]


def test_matches_are_found_by_partner_and_unplayed_rounds_are_counted(read):
    table = subjects().drop(columns=["other", "partner"])
    table["round"] += 2 * (table.pop("match") - 1)
    table["action"] = table["action"].map({"C": 1.0, "D": 0.0})
    unplayed = table[table["round"] == 4].assign(round=5, action=None, payoff=0)
    play = read(pd.concat([table, unplayed]), actions="1=C,0=D")
    check(play)
    assert play.unplayed == 4


def test_a_record_needs_no_columns_and_keeps_its_seats(read):
    game = Game([[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [0, 1, 2]], actions=[["u", "d"], [*"lmr"]])
    text = "replicate,round,seat,action,other,payoff\n0,1,row,d,r,6\n0,1,column,r,d,2\n"
    play = read(text, game)
    assert (play.seat.tolist(), play.action.tolist()) == ([1, 0], [2, 1])


def test_payoffs_may_differ_by_row(read):
    table = subjects().drop(columns="payoff").assign(r=lambda t: 3000 + t["match"])
    play = read(table, columns="R=r")
    assert [play.games[table].row[0][0] for table in play.table[:4]] == [3001, 3001, 3002, 3002]


def test_labels_that_look_alike(read):
    assert len(read(PAIRS.replace("Di", "Dé").replace("Dé", "De\u0301", 1)).subjects) == 4
    assert "'Ann' and 'ann' differ only in case" in read(PAIRS.replace("Ann,Cy", "ann,Cy")).notes[0]


def spoilt(row, column, value):
    table = subjects().astype(object)
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (spoilt(5, "round", 3), {}, "line 7: subject 'Bo' in match '1' .* round 2 is missing"),
        (spoilt(5, "round", 1), {}, "line 7: .* round 1 twice, here and in line 6"),
        (subjects().drop(index=4), {}, "line 6: subject 'Bo' begins a match in round 2"),
        (spoilt(2, "action", "X"), {}, "line 4, column 'action', holds the unknown action 'X'"),
        (spoilt(2, "action", None), {}, "line 4: the action is missing"),
        (spoilt(3, "payoff", 7), {}, "line 5: the payoff 7 contradicts"),
        (spoilt(3, "round", 1.5), {}, "line 5, column 'round', holds '1.5'"),
        (spoilt(3, "subject", None), {}, "line 5 has nothing in column 'subject'"),
        (spoilt(8, "group", 1).drop(columns="other"), {}, "line 2: group '1' .* not a pair"),
        (spoilt(0, "other", "C"), {"columns": "group=group"}, "line 2 says .* line 6 played 'D'"),
        (subjects(), {"columns": "cluster=match"}, "line 4: subject 'Ann' is in two clusters"),
        (subjects(), {"columns": "round=rnd"}, "unknown column 'rnd'. Did you mean 'round'"),
        (subjects(), {"game": "matching-pennies"}, "does not say who had which"),
        (subjects().drop(columns="round"), {}, "no column has the role round"),
        (subjects()[:0], {}, "no rows below its header"),
    ],
)
def test_faults_are_named_with_their_line(read, table, keywords, message):
    with pytest.raises(InputError, match=message):
        read(table, **keywords)


@pytest.mark.parametrize("without", ["group", "partner"])
def test_a_new_partner_begins_a_match_beside_the_other_s_action_too(read, without):
    table = subjects().drop(columns=without)
    table["round"] += 2 * (table.pop("match") - 1)
    check(read(table))


def test_groups_that_are_no_pairs_are_passed_over_if_nothing_needs_them(read):
    table = subjects().drop(columns="partner")
    check(read(table.assign(group="control")))
    table["round"] += 2 * (table.pop("match") - 1)
    with pytest.raises(InputError, match="not a pair"):
        read(table[table.subject != "Di"])


def test_partners_must_agree_on_what_was_played(read):
    with pytest.raises(InputError, match="line 2 says that the other played 'C'"):
        read(spoilt(0, "other", "C").drop(columns="payoff"))


@pytest.mark.parametrize("name", ["Session", "treatment"])
def test_a_number_in_two_sessions_may_be_one_person_or_two(read, name):
    table = subjects().drop(columns="partner").rename(columns={"match": name})
    table["subject"] = pd.factorize(table.subject)[0]
    with pytest.raises(InputError, match=f"line 4: subject '0' .* add session={name} "):
        read(table)
    assert len(read(table, columns=f"session={name}").subjects) == 8
    assert len(read(table, by=name).subjects) == 8
    assert len(read(table, columns="session=").subjects) == 4
    assert len(read(table, columns=f"match={name}").subjects) == 4


def test_pairs_that_are_given_from_both_sides_are_not_counted_twice(read):
    names = {"subject": "player1", "partner": "player2", "action": "action1", "other": "action2"}
    table = subjects().drop(columns="payoff").rename(columns=names)
    with pytest.raises(InputError, match="line 2 and line 6 are one round seen from both sides"):
        read(table)
    check(read(table, columns="subject=player1,action=action1,other=action2"))


def test_a_match_that_a_subject_lacks_is_pointed_out(read):
    table = pd.concat([subjects(), subjects().assign(match=lambda t: t["match"] + 2)])
    assert not read(table).notes
    (note,) = read(table.query("subject != 'Ann' or match != 2")).notes
    assert "line 16, subject 'Ann' goes from match '1' to '3'" in note


def test_without_a_game_a_table_that_needs_one_asks_for_it(read):
    with pytest.raises(InputError, match=r"unknown action 'rock'.* Give the game"):
        read(spoilt(2, "action", "rock"), None)
    with pytest.raises(InputError, match=r"contradicts line 5, where .* pay 7.* give the game"):
        read(spoilt(3, "payoff", 7), None)


def test_sessions_may_reuse_the_numbers_of_groups(read):
    table = subjects().drop(columns=["other", "partner"])
    later = table.assign(session=2, subject=table.subject + "2")
    play = read(pd.concat([table.assign(session=1), later]))
    assert play.subjects[::2] == ("Ann", "Bo", "Cy", "Di")
    check(play.take(play.subject % 2 == 0))
