"""Bad input gets one line and its exit status."""

import tracemalloc

import pytest
from matplotlib.figure import Figure

LEARNER = "learner:alpha=0.8,beta=1"


@pytest.mark.parametrize("command", ["simulate", "solve", "validate"])
@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("learner:alpha=1.2,beta=1", "alpha must be between 0 and 1, got 1.2"),
        ("learner:alpha=0.8,beta=-1", "beta"),
        ("learner:alpha=0.8", "beta"),
        ("learner:alhpa=0.8,beta=1", "Did you mean 'alpha'"),
        ("lerner:alpha=0.8,beta=1", "Did you mean 'learner'"),
        (f"{LEARNER} --game R=nan,S=0,T=5,P=1", "R must be a finite number"),
        (f"{LEARNER} --game R=3,S=-inf,T=5,P=1", "S must be a finite number"),
        (f"{LEARNER} --rounds 0", "ipdsim: rounds must be at least 1, got 0."),
        (f"{LEARNER} --rounds 1.5", "whole number"),
        (f"{LEARNER} --rounds", "--rounds"),
        (f"{LEARNER} --rounds 10 --burn-in -1", "at least 0"),
        (f"{LEARNER} --noise -0.1", "noise"),
        (f"{LEARNER} --rouns 10", "--rounds"),
        (f"{LEARNER} {LEARNER} third", "third"),
        ("", "A"),
        (f"{LEARNER} --plot picture.txt", ".png"),
        (f"{LEARNER} --plot no/such/folder/picture.png", "folder that does not exist"),
        ("'two\nlines\x1b[2J'", "unknown player"),
    ],
)
def test_bad_input(cli, command, line, named):
    refusal = cli(f"{command} {line}").refusal()
    assert named in refusal
    assert "\x1b" not in refusal


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("simulat", "simulate"),
        (f"simulate {LEARNER} --replicates 0", "replicates"),
        (f"simulate {LEARNER} --seed -1", "seed"),
        (f"simulate {LEARNER} --engine fast", "compiled"),
        (f"solve {LEARNER} --method closed", "closure"),
        (f"solve {LEARNER} --method shift --k 0", "k must be"),
        (f"validate {LEARNER} --level 99", "level"),
    ],
)
def test_bad_options_of_one_command(cli, line, named):
    assert named in cli(line).refusal()


@pytest.mark.parametrize("command", ["solve", "validate"])
def test_a_memory_too_long_to_solve_is_refused_before_much_is_allocated(cli, command):
    cli(f"{command} {LEARNER},memory=1 --rounds 1")  # so that imports are not counted
    tracemalloc.start()
    try:
        refusal = cli(f"{command} {LEARNER},memory=40").refusal(3)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert "memory" in refusal


def test_a_plot_is_not_written_over_a_folder(cli, tmp_path):
    (tmp_path / "a.png").mkdir()
    assert "cannot be written" in cli(f"solve {LEARNER} --plot", tmp_path / "a.png").refusal()


def test_a_full_disk_costs_the_plot_but_not_the_result(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", raising(OSError(28, "No space left on device")))
    finished = cli(f"simulate {LEARNER} --rounds 1 --json --plot", tmp_path / "a.png")
    assert finished.status == 2
    assert "No space left" in finished.err
    assert "frequencies" in finished.data


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 3)])
def test_work_that_is_cut_short(cli, monkeypatch, error, status):
    monkeypatch.setattr("ipdsim.solve", raising(error))
    cli(f"solve {LEARNER}").refusal(status)


def test_a_fault_is_not_mistaken_for_a_verdict(cli, monkeypatch):
    monkeypatch.setattr("ipdsim.validate", raising(ZeroDivisionError))
    finished = cli(f"validate {LEARNER}")
    assert finished.status == 70
    assert "ZeroDivisionError" in finished.err


def raising(error):
    def fail(*_, **__):
        raise error

    return fail
