"""What ``simulate``, ``solve`` and ``validate`` print."""

import pytest

import ipdsim
from ipdsim.validation import judging

LEARNER = "learner:alpha=0.8,beta=1"
UNEQUAL = "learner:alpha=0.7,beta=0.3 learner:alpha=0.4,beta=1.2 --game R=3,S=0,T=5,P=1"
OUTCOMES = ["CC", "CD", "DC", "DD"]


def test_simulate_gives_what_python_gives(cli):
    run = "--noise 0.1 --rounds 1e2 --replicates 5 --burn-in 7 --seed 3 --engine mesa --threads 1"
    data = cli(f"simulate {UNEQUAL} {run} --json").data
    match = ipdsim.Match(*UNEQUAL.split()[:2], game="R=3,S=0,T=5,P=1", noise=0.1)
    simulation = ipdsim.simulate(match, rounds=100, replicates=5, burn_in=7, seed=3)
    assert list(data["frequencies"]) == list(data["stderr"]) == OUTCOMES
    assert data["frequencies"] == simulation.frequencies
    assert (data["payoffs"], data["seed"]) == (list(simulation.payoffs), 3)
    assert data["engine"] == "mesa"


def test_a_drawn_seed_repeats_the_run(cli):
    first = cli(f"simulate {LEARNER} --rounds 100 --json").data
    assert cli(f"simulate {LEARNER} --rounds 100 --json --seed", first["seed"]).data == first


@pytest.mark.parametrize(
    ("line", "cc", "tolerance"),
    [
        (UNEQUAL, 0.126065451016, 1e-10),
        (f"{UNEQUAL} --rounds 100", 0.132694181, 1e-7),
        (f"{LEARNER} --method shift --k 2", 0.175487, 5e-7),
        (f"{LEARNER} --method shift --k inf", 0.110952657181, 1e-10),
        (f"{LEARNER} --method closure", 0.7458, 5e-5),
        (f"{LEARNER},memory=2", 0.180299, 5e-7),
    ],
)
def test_solve(cli, line, cc, tolerance):
    data = cli(f"solve {line} --json").data
    assert data["frequencies"]["CC"] == pytest.approx(cc, abs=tolerance)
    assert {"payoffs", "error", "relaxation_time"} <= data.keys()


def test_the_main_job_prints_one_table_and_a_verdict(cli):
    finished = cli(f"validate {LEARNER} --seed 1")
    assert (finished.status, finished.err) == (0, "")
    (row,) = (line.split() for line in finished.out.splitlines() if line.startswith("CC "))
    assert (row[-3], row[-1][:5]) == ("0.110953", "0.745")
    assert "12-shift" in finished.out
    assert "Verdict: agree." in finished.out


def test_a_wrong_simulator_exits_with_1(cli, monkeypatch):
    def wrong(plans, run):
        return [ipdsim.simulate(ipdsim.Match("learner:alpha=0.7,beta=1"), rounds=10_000, seed=1)]

    judge = judging.judge
    monkeypatch.setattr(judging, "simulate_all", wrong)
    monkeypatch.setattr(judging, "judge", lambda run, **_: judge(run, ipdsim.Match(LEARNER)))
    finished = cli(f"validate {LEARNER} --rounds 1e4 --json")
    assert (finished.status, finished.data["verdict"]) == (1, "disagree")
    assert finished.data["mixed"] is True


@pytest.mark.parametrize(
    "match",
    [
        "learner:alpha=0,beta=1",
        "learner:alpha=0.8,beta=0",
        f"{LEARNER} --game R=0,S=0,T=0,P=0",
        f"{LEARNER} --noise 0.5",
    ],
)
def test_players_that_toss_coins(cli, match):
    exact = cli(f"solve {match} --rounds 1e6 --json").data["frequencies"]
    assert exact == pytest.approx(dict.fromkeys(OUTCOMES, 0.25), abs=1e-10)
    data = cli(f"validate {match} --rounds 1e4 --seed 1 --json").data
    assert (data["verdict"], data["mixed"]) == ("agree", True)


def test_equal_payoffs(cli):
    line = "validate learner:alpha=0.5,beta=1 --game R=1,S=1,T=1,P=1 --rounds 1e4 --seed 1 --json"
    assert cli(line).data["long_run"] == pytest.approx(dict.fromkeys(OUTCOMES, 0.25), abs=1e-10)


def test_a_huge_beta_simulates(cli):
    data = cli("simulate learner:alpha=0.8,beta=1e6 --rounds 1e3 --seed 1 --json").data
    assert sum(data["frequencies"].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("line", "name", "signature"),
    [
        (f"simulate {LEARNER} --rounds 100 --seed 1", "a.png", b"\x89PNG"),
        (f"solve {LEARNER}", "a b.PDF", b"%PDF"),
        (f"validate {LEARNER} --rounds 100 --seed 1", "a.svg", b"<?xml"),
    ],
)
def test_a_plot_is_written_and_changes_no_result(cli, tmp_path, line, name, signature):
    assert cli(f"{line} --json --plot", tmp_path / name).data == cli(f"{line} --json").data
    assert (tmp_path / name).read_bytes().startswith(signature)


@pytest.mark.parametrize("line", ["solve allc", "validate allc --rounds 1e3 --seed 1"])
def test_each_seat_has_its_own_noise(cli, line):
    data = cli(f"{line} --noise 0.1,0.3 --json").data
    exact = data.get("long_run", data["frequencies"])
    assert exact == pytest.approx({"CC": 0.63, "CD": 0.27, "DC": 0.07, "DD": 0.03})


def test_a_tournament_with_noise_by_seat_plays_both_seatings(cli):
    players = ["tft", "pavlov", "grim", "alld", "gtft"]
    data = cli("tournament --game pd --noise 0.1,0.3 --json", *players).data
    for i, j in [(0, 1), (1, 0), (3, 2)]:
        alone = ipdsim.solve(ipdsim.Match(players[i], players[j], game="pd", noise=(0.1, 0.3)))
        assert (data["payoffs"][i][j], data["column_payoffs"][i][j]) == pytest.approx(alone.payoffs)
