"""What stands behind the page, which needs neither Solara nor a browser."""

import multiprocessing
import shlex
import threading
from importlib import metadata

import pytest

import ipdsim
from ipdsim.explorer import solver as solver_module
from ipdsim.explorer.entries import Entries, PlayerEntry, check_lattice, check_match
from ipdsim.explorer.live import LiveLattice, LiveMatch
from ipdsim.explorer.solver import Solver, answer_for

LEARNER = "learner:alpha=0.8,beta=1"


def frame_after(rounds, live):
    for _ in range(rounds):
        live.step()
    return live.frame()


def test_a_matchs_command_is_quoted_and_reproduces_the_table(cli):
    row = PlayerEntry(alpha=0.65, more="initial=2;0.5, foregone=0.25")
    entries = Entries(
        R=" 3", S="-0.1", T="5e0", P="1", noise=0.03, row=row, column=PlayerEntry("tft")
    )
    frame = frame_after(300, LiveMatch(check_match(entries).specification, seed=9))
    command = frame.commands[1]
    assert ";" not in shlex.shlex(command, posix=True, punctuation_chars=True)
    frequencies = cli(command.removeprefix("ipdsim"), "--json").data["frequencies"]
    assert frame.table.rows[0][1:] == [f"{value:.6f}" for value in frequencies.values()]


def test_a_lattices_command_reproduces_the_table(cli, tmp_path, monkeypatch):
    entries = Entries(side=11, neighbours=8, allc=0.07, alld=0.23, noise=0.01)
    frame = frame_after(12, LiveLattice(check_lattice(entries).specification, seed=4))
    monkeypatch.chdir(tmp_path)
    data = cli(frame.commands[0].removeprefix("ipdsim"), "--json").data
    expected = [f"{group['cooperation']:.6f}" for group in (*data["kinds"], data)]
    assert [row[-1] for row in frame.table.rows] == expected
    report = cli(frame.commands[0].removeprefix("ipdsim").replace("replicates 1", "replicates 16"))
    assert len(frame.expected.rows) == 4
    assert all(row[2] in report.out for row in frame.expected.rows)


def test_the_many_runs_lag_only_while_playing():
    live = LiveMatch(ipdsim.Match(LEARNER), seed=1)
    assert live.frame().expected is None
    table = frame_after(100, live).expected
    exact = ipdsim.solve(ipdsim.Match(LEARNER), rounds=100).frequencies["CC"]
    low, high = map(float, table.rows[0][2].split(" to "))
    assert low < exact < high < low + 0.25
    live.step()
    assert live.frame(playing=True).expected.header[0] == "16 runs of 100 rounds"
    assert live.frame().expected.header[0] == "16 runs of 101 rounds"


@pytest.mark.parametrize(
    ("check", "changes", "faults"),
    [
        (check_match, {"R": "", "P": "1,5", "seed": "-1"}, {"R", "P", "seed"}),
        (check_match, {"T": "1e99"}, {"T"}),
        (check_match, {"row": PlayerEntry(more="alpha=1")}, {"row"}),
        (check_match, {"column": PlayerEntry("memory-one")}, {"column"}),
        (check_match, {"column": PlayerEntry(more="initial=1;2;3")}, {"column"}),
        (check_lattice, {"resident": PlayerEntry("tft")}, {"resident"}),
    ],
)
def test_each_message_goes_to_its_entry(check, changes, faults):
    checked = check(Entries(**changes))
    assert (checked.specification, set(checked.messages)) == (None, faults)


def test_a_notice_only_where_runs_may_not_close_in():
    def notice(*players, **setting):
        return answer_for(ipdsim.Match(*players, **setting)).notice

    assert notice(LEARNER) == notice("tft") == notice("tft", "stft") == ""
    assert "mostly CC (50.0% of runs" in notice(LEARNER, game="R=3,S=0,T=0,P=3")
    assert "locked in" in notice("tft:opening=0.5")


def test_the_solver_answers_refuses_and_drops_what_is_no_longer_wanted(monkeypatch):
    monkeypatch.setattr(solver_module, "GRACE_SECONDS", 0)
    solver, match, unwanted = Solver(), ipdsim.Match(LEARNER), threading.Event()
    before = set(multiprocessing.active_children())
    unwanted.set()
    assert solver.answer(match, unwanted) is None
    assert set(multiprocessing.active_children()) <= before
    unwanted.clear()
    assert solver.answer(match, unwanted).solution.frequencies["CC"] == pytest.approx(
        0.110953, abs=1e-6
    )
    assert "No exact values" in solver.answer(ipdsim.Match(ipdsim.QLearner()), unwanted).notice
    solver.close()


def test_without_the_extra_the_command_says_what_to_install(cli, monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    assert '".[app]"' in cli("explore --no-browser").refusal()
