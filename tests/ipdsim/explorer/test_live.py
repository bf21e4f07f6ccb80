"""What stands behind the page, which needs neither Solara nor a browser."""

import multiprocessing
import queue
import shlex
import threading
from importlib import metadata

import pytest

import ipdsim
from ipdsim.cli.rules import rules_from
from ipdsim.core.errors import InputError
from ipdsim.core.options import Count, Real
from ipdsim.explorer import solver as solver_module
from ipdsim.explorer.address import read_query, write_query
from ipdsim.explorer.controls import MENUS, Slider, completed, offers
from ipdsim.explorer.entries import check_lattice, check_match, for_the_page, player_menus
from ipdsim.explorer.live import Canvas, LiveLattice, LiveMatch
from ipdsim.explorer.session import Request, Session
from ipdsim.explorer.solver import UNANSWERED, Exact, Solver, next_answer

LEARNER = "learner:alpha=0.8,beta=1"
PATIENCE = 300  # seconds; reached only by a failure


def played(rounds, live):
    for _ in range(rounds):
        live.step()
    return live


@pytest.fixture
def own_rules(rules_file):
    with rules_from([str(rules_file)]):
        yield


def test_a_matchs_command_is_quoted_and_reproduces_the_table(cli):
    given = {"R": " 3", "S": "\u22120.1", "T": "5e0", "P": "1", "noise": "0.03", "column": "tft"}
    given |= {"row.alpha": "13/20", "row-further": "initial=2;0.5, foregone=0.25"}
    live = played(300, LiveMatch(check_match(completed(given)).specification, seed=9))
    command = live.commands()[1]
    assert ";" not in shlex.shlex(command, posix=True, punctuation_chars=True)
    frequencies = cli(command.removeprefix("ipdsim"), "--json").data["frequencies"]
    assert live.frame(Canvas()).table.rows[0][1:] == [f"{p:.6f}" for p in frequencies.values()]


def test_a_lattices_command_reproduces_the_table(cli, tmp_path, monkeypatch):
    given = {"side": "11", "neighbours": "8", "allc": "0.07", "alld": "0.23", "noise": "0.01"}
    live = played(12, LiveLattice(check_lattice(completed(given)).specification, seed=4))
    monkeypatch.chdir(tmp_path)
    command = live.commands()[0].removeprefix("ipdsim")
    data = cli(command, "--json").data
    expected = [f"{group['cooperation']:.6f}" for group in (*data["kinds"], data)]
    assert [row[-1] for row in live.frame(Canvas()).table.rows] == expected
    report, many = cli(command.replace("replicates 1", "replicates 16")), live.many_runs(12)
    assert len(many.rows) == 4
    assert all(row[2] in report.out for row in many.rows)


def test_the_many_runs_cover_the_exact_value():
    table = LiveMatch(ipdsim.Match(LEARNER), seed=1).many_runs(100)
    exact = ipdsim.solve(ipdsim.Match(LEARNER), rounds=100).frequencies["CC"]
    low, high = map(float, table.rows[0][2].split(" to "))
    assert low < exact < high < low + 0.25


@pytest.mark.parametrize(
    ("check", "changes", "faults"),
    [
        (check_match, {"R": "", "P": "1,5", "seed": "-1"}, {"R", "P", "seed"}),
        (check_match, {"T": "1e99", "noise": "2", "row.beta": ""}, {"T", "noise", "row.beta"}),
        (check_match, {"row-further": "alpha=1"}, {"row-further"}),
        (check_match, {"row.alpha": "0.5,memory=3"}, {"row.alpha"}),
        (check_match, {"column": "memory-one", "column-further": ""}, {"column-further"}),
        (check_match, {"column": "learner", "column-further": "initial=1;2;3"}, {"column-further"}),
        (check_match, {"row": "ewa", "row.phi": "none"}, {"row"}),
        (check_lattice, {"side": "65", "alld": "0.6"}, {"side", "alld"}),
    ],
)
def test_each_message_goes_to_its_entry(check, changes, faults):
    checked = check(completed(changes))
    assert (checked.specification, set(checked.messages)) == (None, faults)


def test_every_player_in_a_menu_is_taken_as_it_starts(own_rules):
    menus = player_menus()
    assert {"bush-mosteller", "roth-erev", "ewa", "follower", "tft"} <= set(menus["row"])
    assert {"learner", "ewa", "tiring", "random"} <= set(menus["resident"])
    assert not {"tft", "follower", "axelrod"} & set(menus["resident"])
    for name in menus["row"]:
        assert check_match(completed({"row": name, "column": name})).messages == {}


def test_a_resident_of_the_sliders_kind_makes_one_kind():
    settings = completed({"resident": "alld", "allc": "0.1", "alld": "0.2"})
    population = check_lattice(settings).specification
    assert (list(map(str, population.players)), population.shares) == (["alld", "allc"], (0.9, 0.1))


@pytest.mark.parametrize(
    ("option", "start", "expected"),
    [
        (Real("x", "", 0, 1), None, ("0.5", 0, 1, 0.01)),
        (Real("x", "", 0, 1000), 3, ("3", 0, 1000, 10)),
        (Real("x", "", 0, 1e15), 1, ("1", 0, 5, 0.01)),
        (Real("x", "", -1e15, 1e15), -40, ("-40", -80, 80, 1)),
        (Real("x", "", 100, 1e15), None, ("200", 100, 300, 1)),
        (Real("x", "", 2, 2), None, ("2", 2, 2, 1)),
        (Count("x", "", 2, 9), None, ("5", 2, 9, 1)),
    ],
)
def test_a_slider_keeps_to_the_useful_part_of_a_range(option, start, expected):
    slider = Slider.of(option, start, required=True)
    assert (slider.start, slider.low, slider.high, slider.to_dict()["step"]) == expected


def test_parameters_of_every_type_reach_the_rule(own_rules):
    assert [slider.start for slider in offers()["tiring"].sliders] == ["5", "1", ""]
    settings = completed({"row": "tiring", "row.eager": "0", "row.rounds": "7"})
    row = check_match(settings).specification.row
    assert row.parameters == {"rounds": 7, "eager": False, "odds": None}


@pytest.mark.parametrize(
    "advice",
    [
        "Use simulate.",
        "Give rounds, or use simulate.",
        "Ask for fewer rounds, or use simulate.",
        "Give fewer rounds: up to 10, with any burn-in, are solved. Or use simulate.",
        "Use pairs or random-pairing, or a learner.",
    ],
)
def test_advice_for_the_command_line_is_left_out(advice):
    assert for_the_page(InputError(f"it is over 0.5. {advice}")) == "it is over 0.5."


def test_a_link_carries_every_setting():
    given = {"tab": "lattice", "row": "ewa", "row.phi": "1/3", "T": "a&b=#+", "side": "12"}
    settings = completed(given | {"column": "extort", "column-further": "chi=3, phi=0.01"})
    assert read_query(write_query(settings), MENUS | player_menus()) == settings
    assert write_query(completed({})) == ""


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("row=my_rules.py", "not among learner"),
        ("row=axelrod:name=Grudger", "not among learner"),
        ("resident=tft", "not among learner"),
        ("rules=my_rules.py", "no such setting"),
        ("game=payoffs.csv", "no such setting"),
        ("row=tft&row.alpha=1", "no such setting"),
        ("row=follower&row.diary=notes.txt", "no such setting"),
        ("row=follower&row-further=diary=notes.txt", "no such setting"),
        ("row=follower&row.mood=keen,diary=notes.txt", "not among calm, keen"),
        ("match.step=1e15", "not among 1, 10"),
        ("T=1&T=2", "twice"),
        ("T=1%0A2", "cannot be shown"),
        pytest.param("T=" + "1" * 30_000, "the limit is 20,000", id="long"),
    ],
)
def test_a_link_can_only_fill_the_pages_own_controls(own_rules, query, cause):
    with pytest.raises(InputError, match=cause):
        read_query(query, MENUS | player_menus())


@pytest.mark.parametrize(
    ("error", "shown"), [(0, "0.000126"), (4e-7, "0.000126"), (6e-7, "0.00013"), (1.6e-4, "0.000")]
)
def test_an_exact_value_has_the_digits_that_hold(error, shown):
    assert Exact({"CC": 0.000126}, error).shown("CC") == shown


def test_a_notice_only_where_runs_may_not_close_in():
    def notice(*players, **setting):
        match, answer = ipdsim.Match(*players, **setting), UNANSWERED
        while answer.pending:
            answer = next_answer(match, answer)
        return answer.notice

    assert notice(LEARNER) == notice("tft") == notice("tft", "stft") == ""
    assert "mostly CC (50.0% of runs" in notice(LEARNER, game="R=3,S=0,T=0,P=3")
    assert "locked in" in notice("tft:opening=0.5")
    refusal = notice(ipdsim.QLearner())
    assert refusal.startswith("No exact values")
    assert "simulate" not in refusal


def test_the_solver_drops_what_is_no_longer_wanted(monkeypatch):
    monkeypatch.setattr(solver_module, "GRACE_SECONDS", 0)
    solver, unwanted = Solver(), threading.Event()
    monkeypatch.setattr(solver_module, "ready", lambda *_: unwanted.set())
    before = set(multiprocessing.active_children())
    assert list(solver.answers(ipdsim.Match(LEARNER), unwanted)) == []
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize(
    ("rule", "part", "words"),
    [
        ("tiring", "fault", "Play stopped in round 6. my rules.py, line"),
        ("dicer", "commands", "--engine mesa"),
    ],
)
def test_a_rule_that_fails_or_cannot_be_compiled_is_explained(own_rules, rule, part, words):
    shown = queue.SimpleQueue()
    session = Session(shown.put)
    threading.Thread(target=session.run, daemon=True).start()
    given = {"tab": "lattice", "resident": rule, "side": "10", "lattice.step": "10"}
    session.ask(Request(completed(given), "step"))
    while words not in str((latest := shown.get(timeout=PATIENCE))[part]):
        pass
    session.close()
    assert "--engine" not in latest["many_note"]


def test_without_the_extra_the_command_says_what_to_install(cli, monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    assert '".[app]"' in cli("explore --no-browser").refusal()
