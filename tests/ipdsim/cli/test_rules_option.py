"""``--rules FILE``, and sweeps over a rule's parameters wherever their workers are."""

import sys

import pytest

import ipdsim
from ipdsim.cli import COMMANDS
from ipdsim.studies import execution

RULES = '''import ipdsim
from leanings import LEAN
print("loaded")

class SteadyCoin(ipdsim.Rule):
    """Never learns."""
    memory: float = ipdsim.parameter(0, 1, default=0.5)
    def start(self, seat):
        return [self.memory * LEAN]
    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]
    def learn(self, state, own, other, earnings):
        pass
'''
STUDY = """players = ["steady-coin", "allc"]
rounds = 400
replicates = 1
engine = "mesa"
seed = 1
[axes]
memory = { from = 0.01, to = 1, count = 3, scale = "log" }
"""
SWEEP = "sweep study.toml --rules mine.py --json"


@pytest.fixture(autouse=True)
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(execution, "_draw", lambda *_: None)
    (tmp_path / "leanings.py").write_text("LEAN = 1\n")
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "mine.py").write_text(RULES)
    yield tmp_path / "mine.py"
    sys.modules.pop("leanings", None)


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"stochastic"} | {"stochastic learn"}))
def test_every_command_has_it(cli, name):
    assert "--rules" in cli(f"{name} --help").out


def test_a_rule_is_a_player_for_that_command_alone(cli):
    line = "simulate steady-coin:memory=0 allc --rounds 9 --engine mesa --json"
    assert cli(line, "--rules", "mine.py").data["frequencies"]["DC"] == 1
    assert "unknown player 'steady-coin'" in cli(line).refusal()


def test_rules_are_listed(cli):
    listed = {
        entry["name"]: entry for entry in cli("players --rules mine.py --json").data["players"]
    }
    assert listed["steady-coin"]["summary"] == "Never learns."
    assert listed["steady-coin"]["defaults"] == {"memory": 0.5}
    assert listed["bush-mosteller"]["required"] == ["rate", "aspiration"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(self, seat):", "(self, seat)", "mine.py, line 8: SyntaxError: expected ':'"),
        ("default=0.5", "default=half", "mine.py, line 7: NameError: name 'half'"),
        ("from leanings", "from leaning", "mine.py, line 2: ModuleNotFoundError"),
        ("(0, 1,", "(1, 0,", "mine.py, line 7: a parameter's low must not exceed"),
        ("import ipdsim", "raise SystemExit(0)", "mine.py, line 1: SystemExit"),
        ("def learn", "def lern", "mine.py: it defines no rule"),
        ("SteadyCoin", "Pavlov", "would hide pavlov, which is a built-in player"),
        ("SteadyCoin", "RothErev", "would hide roth-erev, which is a built-in player"),
    ],
)
def test_a_faulty_file_is_refused(cli, rules, old, new, message):
    rules.write_text(RULES.replace(old, new).replace('print("loaded")', ""))
    assert message in cli("solve tft --rules mine.py").refusal()
    assert ipdsim.Match("roth-erev:forgetting=0.1,experimentation=0").row.strength == 1


def test_files_that_are_missing_or_clash_are_refused(cli, rules):
    rules.write_text(quiet := RULES.replace('print("loaded")', ""))
    rules.with_name("other.py").write_text(quiet)
    assert "cannot be read" in cli("players --rules none.py").refusal()
    assert "a rule in mine.py" in cli("players --rules mine.py --rules other.py").refusal()


def test_a_study_cannot_name_code(cli, rules):
    rules.with_name("study.toml").write_text('rules = "mine.py"\n' + STUDY)
    assert "unknown study key 'rules'" in cli("sweep study.toml --out out").refusal()


def test_an_edited_rule_refuses_the_folder_and_a_built_in_one_has_no_digest(cli, rules):
    first = cli(f"{SWEEP} --workers 1 --out out").data["rows"]
    assert [row["memory"] for row in first] == pytest.approx([0.01, 0.1, 1])
    assert [row["CC"] for row in first] == pytest.approx([0.01, 0.1, 1], abs=4 * 0.3 / 20)
    rules.write_text("# a comment\n" + RULES)
    assert cli(f"{SWEEP} --out out").data["rows"] == first
    rules.write_text(RULES.replace("* LEAN", "/ LEAN"))
    edited = cli(f"{SWEEP} --out out")
    assert (edited.status, "of SteadyCoin have changed" in edited.err) == (2, True)
    study = ipdsim.Study("bush-mosteller:rate=0.5,aspiration=1", axes={"rate": [0.1]})
    assert execution.new_manifest(study, 1)["code"] == {}


def test_workers_need_no_copy_of_the_file(cli, rules, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(execution, "available_cores", lambda: 2)
    alone = cli(f"{SWEEP} --workers 1 --out one").data["rows"]
    assert cli(f"{SWEEP} --workers 2 --out two").data["rows"] == alone
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=tmp_path / "dask",
    ) as local:
        rules.write_text(RULES + "import os; os.remove(__file__); os.remove('leanings.py')\n")
        assert cli(f"{SWEEP} --out far --scheduler", local.scheduler_address).data["rows"] == alone
