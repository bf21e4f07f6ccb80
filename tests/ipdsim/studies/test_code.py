"""A folder knows its players by their code and parameters, and workers run that very code."""

import importlib
import json
import sys
from dataclasses import make_dataclass

import pytest

from ipdsim import Custom, InputError
from ipdsim.players.axelrod import Axelrod
from ipdsim.studies import Study, execution, load_sweep, sweep

AGENT = """import ipdsim
CHANCE = 1
class Coin(ipdsim.PlayerAgent):
    def __init__(self, model, seat, extra=None):
        super().__init__(model, seat)
    def policy(self):
        return [CHANCE, 1 - CHANCE]
"""


@pytest.fixture(autouse=True)
def _no_picture(monkeypatch):
    monkeypatch.setattr(execution, "_draw", lambda *_: None)


def coin(code=AGENT):
    exec(code, scope := {"__name__": "__main__"})
    return scope["Coin"]


def run(players, folder=None, workers=1, **more):
    study = Study(players, rounds=5, replicates=2, seed=1, **more)
    return sweep(study, folder, workers=workers, progress=False)


@pytest.mark.parametrize(
    "placed",
    [
        lambda agent: {"players": agent},
        lambda agent: {"players": "tft", "axes": {"column": ["alld", agent]}},
        lambda agent: {"players": ["tft", agent], "network": "pairs:4"},
        lambda agent: {"players": Custom(coin(), extra=[agent])},
    ],
)
def test_an_edited_class_is_refused_wherever_it_plays(placed, tmp_path):
    first = run(folder=tmp_path, **placed(coin()))
    assert run(folder=tmp_path, **placed(coin("# a comment\n" + AGENT))).table == first.table
    edited = placed(coin(AGENT.replace("CHANCE = 1", "CHANCE = 0")))
    with pytest.raises(InputError, match="code or parameters of Coin have changed"):
        run(folder=tmp_path, **edited)
    assert load_sweep(tmp_path).table == first.table
    assert run(**edited).table["seed"] == first.table["seed"]


def test_the_edited_default_of_a_keywords_class_is_refused(tmp_path):
    def player(default):
        return Custom(coin(), extra=make_dataclass("Options", [("size", int, default)])())

    run(player(1), tmp_path)
    run(player(1), tmp_path)
    with pytest.raises(InputError, match="of Options have changed"):
        run(player(2), tmp_path)


def test_a_folder_with_no_record_of_the_code_is_refused_and_still_opens(tmp_path):
    first = run(coin(), tmp_path)
    manifest = json.loads((tmp_path / "study.json").read_text())
    del manifest["code"]
    (tmp_path / "study.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="no record of the code and parameters of Coin"):
        run(coin(), tmp_path)
    assert load_sweep(tmp_path).table == first.table


def test_workers_run_the_module_as_it_was_imported(tmp_path, monkeypatch):
    (tmp_path / "my_coins.py").write_text(AGENT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(execution, "available_cores", lambda: 2)
    agent = importlib.import_module("my_coins").Coin
    (tmp_path / "my_coins.py").write_text(AGENT.replace("CHANCE = 1", "CHANCE = 0.0"))
    try:
        result = run(agent, workers=2, axes={"rounds": [1, 2]})
    finally:
        del sys.modules["my_coins"]
    assert result.table["CC"].to_pylist() == [1, 1]


def test_a_rule_that_is_named_as_mutants_is_the_studys_code_too(tmp_path, monkeypatch):
    rule = """import ipdsim
class Tossing(ipdsim.Rule):
    p: float
    def start(self, seat): return [self.p / 2]
    def weight(self, state, action): return state[0] if action == 0 else 1 - state[0]
    def learn(self, state, own, other, earnings): pass
"""

    def evolved(code):
        exec(code, {"__name__": "__main__"})
        keywords = {"mutants": "tossing:p=0.2|0.6", "rounds": 1, "selection": 0}
        study = Study([], methods="evolve", axes={"size": [2, 3]}, **keywords)
        return sweep(study, tmp_path, workers=2, progress=False)

    monkeypatch.setattr(execution, "available_cores", lambda: 2)
    assert evolved(rule).table["cooperation"].to_pylist() == pytest.approx([0.2, 0.2])
    with pytest.raises(InputError, match="of Tossing have changed"):
        evolved(rule.replace("/ 2", "/ 3"))


def test_axelrod_players_differ_by_their_real_parameters(tmp_path):
    axl = pytest.importorskip("axelrod")
    teams = [axl.Cooperator, axl.TitForTat], [axl.Defector, axl.TitForTat]
    kinds = (lambda p: axl.GTFT(p=p), (0.001, 0.004)), (lambda t: axl.MetaMajority(team=t), teams)
    for number, (make, (one, other)) in enumerate(kinds):
        assert Axelrod(make(one)) == Axelrod(make(one)) != Axelrod(make(other))
        assert str(Axelrod(make(one))) != str(Axelrod(make(other)))
        first = run(make(one), folder := tmp_path / str(number))
        assert run(make(one), folder).table == first.table
        with pytest.raises(InputError, match="have changed"):
            run(make(other), folder)
    assert str(Axelrod(axl.GTFT(p=0.2))) == "axelrod:GTFT: 0.2"
    run("axelrod:GTFT", tmp_path / "named")
    assert json.loads((tmp_path / "named/study.json").read_text())["code"] == {}
