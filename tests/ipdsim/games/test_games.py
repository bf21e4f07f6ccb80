"""Named games, parameters, cooperation, classes and the command that shows them."""

import itertools
import pickle

import numpy as np
import pytest

from ipdsim import Game, InputError
from ipdsim.games import parse_game
from ipdsim.games.classes import classify
from ipdsim.games.named import GAMES
from ipdsim.repeated.analysis import analyse

LABELS = ["=1+1", "[red]", "$x$"]


@pytest.mark.parametrize(
    ("text", "payoffs"),
    [
        ("paper", "R=1,S=-2,T=2,P=0"),
        ("Prisoner's Dilemma", "R=3,S=0,T=5,P=1"),
        ("pd:T=4.5", "R=3,S=0,T=4.5,P=1"),
        ("donation:b=3,c=1", "R=2,S=-1,T=3,P=0"),
        ("donation:P=1/2,c=2", "R=1,S=-2,T=3,P=0.5"),
        ("stag_hunt", "R=4,S=0,T=3,P=3"),
        ("snowdrift:b=5", "R=4,S=3,T=5,P=0"),
        ("hawk-dove:v=4,c=6", "R=2,S=0,T=4,P=-1"),
    ],
)
def test_named_games(text, payoffs):
    assert parse_game(text) == parse_game(payoffs)


@pytest.mark.parametrize("name", GAMES)
def test_a_named_game_reads_back_from_its_text(name):
    assert parse_game(str(parse_game(name))) == parse_game(name)


def test_parameters():
    donation = pickle.loads(pickle.dumps(parse_game("donation:c=2")))
    assert donation.parameters == {"b": 3, "c": 2, "R": 1, "S": -2, "T": 3, "P": 0}
    assert str(donation.with_parameters(b=5)) == "donation:b=5,c=2"
    assert str(donation.with_parameters(T=9, b=5)) == "R=3,S=-2,T=9,P=0"
    backwards = parse_game({"payoffs": [[1, 5], [0, 3]]}).with_parameters(T=4)
    assert backwards.payoffs.tolist() == [[[1, 4], [0, 3]], [[1, 0], [4, 3]]]
    with pytest.raises(InputError, match="unknown game parameter 'T'"):
        parse_game("matching-pennies").with_parameters(T=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stag-hnut", "Did you mean 'stag-hunt'"),
        ("donation:benefit=3", "unknown donation parameter"),
        ("donation:b=x", "donation parameter b must be a finite number"),
        ("rps:cooperative=well", "unknown cooperative action"),
        ("R=3.5,S=0,T=5.e0", "needs a value for P"),
        ("", "unknown game"),
    ],
)
def test_wrong_text_is_refused(cli, text, message):
    assert message in cli("game", text).refusal()


@pytest.mark.parametrize("name", ["pd", "stag-hunt", "snowdrift", "chicken", "paper"])
def test_the_payoffs_decide_cooperation_in_any_order(name):
    game = parse_game(name)
    for i, j in itertools.product((0, 1), repeat=2):
        row, column = game.payoffs[:, :: 1 - 2 * i, :: 1 - 2 * j]
        read = parse_game({"row": row, "column": 2 * column + 1})
        assert read.cooperative == (i, j)
        assert read.outcomes[2 * i + j] == "CC"
        assert classify(read).name == f"asymmetric {classify(game).name}"


def test_names_outrank_payoffs_and_the_user_outranks_both(cli, tmp_path):
    path = tmp_path / "years.csv"
    path.write_text(",Defect,Cooperate\nDefect,2,0\nCooperate,3,1\n")
    assert parse_game(path).cooperative == (1, 1)
    assert "minus sign" in " ".join(cli("game", path).out.split())
    assert parse_game(f"{path}:cooperative=defect").cooperative == (0, 0)
    assert parse_game(f"{path}:cooperative=Defect;Cooperate").cooperative == (0, 1)
    assert Game([[1, 5], [0, 3]]).cooperative == (0, 0)


def test_tit_for_tat_cooperates_when_defection_is_listed_first(cli, tmp_path):
    path = tmp_path / "game.tsv"
    path.write_text("\ttake\tgive\ntake\t1\t5\ngive\t0\t3\n")
    assert cli("solve tft --json --game", path).data["frequencies"]["give/give"] == 1


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("paper", "prisoner's dilemma"),
        ("pd:T=6", "alternating dilemma"),
        ("R=0.4,S=0.1,T=0.7,P=0.2", "alternating dilemma"),  # in floats, 0.1 + 0.7 < 0.8
        ("R=1,S=5,T=0,P=3", "prisoner's dilemma"),
        ("stag-hunt", "stag hunt"),
        ("snowdrift", "snowdrift"),
        ("R=3,S=2,T=1,P=0", "harmony"),
        ("R=1,S=0,T=3,P=2", "deadlock"),
        ("R=1,S=0,T=0,P=1", "coordination"),
        ("R=1,S=2,T=3,P=0", "anti-coordination"),
        ("pd:S=1", "borderline"),
        ("R=1,S=1,T=1,P=1", "trivial"),
        ("bos", "battle of the sexes"),
        ("matching-pennies", "zero-sum"),
        ("rps", "zero-sum"),
        ("rps:win=2", "general-sum"),
    ],
)
def test_classes(text, name):
    assert classify(parse_game(text)).name == name


def test_the_command(cli, tmp_path):
    finished = cli("game pd --continuation 0.9 --mark tft --mark alld --json")
    data = finished.data
    assert data["payoffs"] == [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
    assert data["equilibria"] == [{"row": [0, 1], "column": [0, 1], "payoffs": [1, 1]}]
    assert (data["minmax"], data["equilibria_complete"]) == ([1, 1], True)
    corners = np.array([(1, 1), (1, 13 / 3), (3, 3), (13 / 3, 1)])
    assert np.array(sorted(data["equilibrium_payoffs"])) == pytest.approx(corners)
    assert data["marks"]["tft against alld"] == pytest.approx([0.9, 1.4])
    (tmp_path / "result.json").write_text(finished.out)
    assert parse_game(tmp_path / "result.json") == parse_game("pd")
    assert "3/5 opera + 2/5 football" in cli("game bos").out
    assert "degenerate" in cli("game pd:S=1").out


def test_an_incomplete_list_says_so():
    analysis = analyse(Game(*np.random.default_rng(1).integers(0, 99, (2, 50, 50))))
    assert "may be incomplete" in " ".join(str(analysis).split())
    assert not analysis.to_dict()["equilibria_complete"]


def test_labels_stay_text(tmp_path):
    lines = [["", *LABELS], *([name, *"120120"[i : i + 3]] for i, name in enumerate(LABELS))]
    path = tmp_path / "$y$.csv"
    path.write_text("\n".join(map(",".join, lines)))
    analysis = analyse(path)
    assert analysis.game.actions == (tuple(LABELS),) * 2
    assert str(analysis).splitlines()[2].split()[-3:] == LABELS
    assert not any(name.startswith("=") for name in analysis.to_frame())
    figure = analysis.plot()
    figure.canvas.draw()
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == [*LABELS[:2], r"\$x\$"]
    assert r"\$y\$" in figure.get_suptitle()


@pytest.mark.parametrize(
    "names",
    [
        {"actions": ["D", "C"]},
        {"actions": ["Defect", "Cooperate"]},
        {"actions": ["Hawk", "Dove"], "cooperative": "Dove"},
    ],
)
def test_a_cooperative_action_that_is_listed_second_gets_the_reward(names):
    payoffs = {"R": 3, "S": 0, "T": 5, "P": 1}
    game = parse_game(payoffs | names)
    assert game == Game([[1, 5], [0, 3]], **names)
    assert (game.cooperative, game.parameters) == ((1, 1), payoffs)


@pytest.mark.parametrize("given", [True, "", -1])
def test_a_cooperative_action_is_a_name_or_a_position(given):
    with pytest.raises(InputError, match="unknown cooperative action"):
        Game([[3, 0], [5, 1]], cooperative=given)


def test_pairs_with_slashes_in_plain_data_do_not_pass_for_fractions():
    with pytest.raises(InputError, match="pairs or fractions"):
        parse_game({"payoffs": [["3/3", "1/5"], ["5/1", "2/2"]]})
    assert parse_game({"payoffs": [["3/2", 0], [5, 1]]}).row[0] == (1.5, 0)


def test_a_target_may_begin_with_a_minus_sign(cli):
    finished = cli("game R=-1,S=-4,T=0,P=-3 --target -1.5,-1.5")
    assert (finished.status, finished.err) == (0, "")
