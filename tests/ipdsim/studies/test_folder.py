"""A sweep's folder: what it holds, resuming from it, and what it never overwrites."""

import csv
import errno
import json
import shutil
from pathlib import Path

import filelock
import pandas as pd
import pyarrow.parquet as pq
import pytest

from ipdsim import Game, InputError
from ipdsim.studies import Study, execution, load_sweep, lock, store, sweep, tasks

STORED = Path(__file__).parent / "format-1"
LEARNER = "learner:alpha=0.5,beta=0.5"


def study(**changes):
    axes = {"alpha": [0.2, 0.4, 0.6]}
    usual = {"players": LEARNER, "methods": ["simulate", "closure"], "rounds": 99, "replicates": 4}
    return Study(**usual | {"axes": axes} | changes)


def run(study, folder=None):
    return sweep(study, folder, workers=1, progress=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.fixture(autouse=True)
def _no_picture(monkeypatch):
    monkeypatch.setattr(execution, "_draw", lambda *_: None)


@pytest.fixture
def computed(monkeypatch):
    """The rows that get computed. Once there are ``stop_at`` of them, Ctrl-C is pressed."""

    class Log(list):
        stop_at = None

    log, compute = Log(), tasks.Work._compute

    def logged(work, task):
        if len(log) == log.stop_at:
            log.stop_at = None
            raise KeyboardInterrupt
        log.extend(task)
        return compute(work, task)

    monkeypatch.setattr(tasks.Work, "_compute", logged)
    monkeypatch.setattr(tasks, "REPORT_SECONDS", -1)
    return log


def interrupt(study, folder, computed):
    computed.stop_at = 4
    with pytest.raises(KeyboardInterrupt):
        run(study, folder)


def test_parquet_csv_and_loader_agree(tmp_path):
    result = run(study(seed=7), tmp_path)
    assert sorted(contents(tmp_path)) == ["results.csv", "results.parquet", "study.json"]
    loaded = load_sweep(tmp_path)
    assert loaded.to_dict() == result.to_dict()
    assert (loaded.seed, loaded.format, loaded.versions["pyarrow"][0].isdigit()) == (7, 1, True)
    assert run(Study(**loaded.study)).table == result.table
    text = pd.read_csv(tmp_path / "results.csv", dtype=str)
    numbers = pd.read_parquet(tmp_path / "results.parquet").select_dtypes("number")
    pd.testing.assert_frame_equal(text[numbers.columns].map(float), numbers, check_exact=True)


def test_a_stopped_run_goes_on_with_its_drawn_seed(tmp_path, computed):
    interrupt(study(), tmp_path, computed)
    with pytest.raises(InputError, match="not finished"):
        load_sweep(tmp_path)
    seed = json.loads((tmp_path / "study.json").read_text())["seed"]
    result = run(study(), tmp_path)
    assert sorted(computed) == list(range(6))
    assert result.table == run(study(seed=seed)).table


def test_a_journal_cut_anywhere_gives_the_same_files(tmp_path, computed):
    interrupt(study(seed=1), tmp_path / "stopped", computed)
    run(study(seed=1), tmp_path / "unbroken")
    journal = (tmp_path / "stopped" / "journal.jsonl").read_bytes()
    for cut in (0, 1, 200, journal.rindex(b"\n"), len(journal) - 1):
        folder = shutil.copytree(tmp_path / "stopped", tmp_path / str(cut))
        (folder / "journal.jsonl").write_bytes(journal[:cut] + b"\0" * (cut == 200))
        run(study(seed=1), folder)
        assert contents(folder) == contents(tmp_path / "unbroken")


@pytest.mark.parametrize(("module", "name"), [(store, "write_csv"), (pq, "write_table")])
def test_a_run_stopped_while_writing_loses_nothing(tmp_path, computed, monkeypatch, module, name):
    def stop(table, file):
        file.write(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(module, name, stop)
        run(study(seed=1), tmp_path / "stopped")
    run(study(seed=1), tmp_path / "stopped")
    assert len(computed) == 6
    run(study(seed=1), tmp_path / "unbroken")
    assert contents(tmp_path / "stopped") == contents(tmp_path / "unbroken")


def test_a_finished_run_is_not_repeated(tmp_path, computed):
    first, before = run(study(), tmp_path), contents(tmp_path)
    (tmp_path / "results.csv").unlink()
    assert run(study(), tmp_path).table == first.table
    assert (len(computed), contents(tmp_path)) == (6, before)


def test_a_row_that_failed_is_tried_again(tmp_path, monkeypatch):
    def exhausted(*_):
        raise MemoryError("no room")

    with monkeypatch.context() as patch:
        patch.setattr("ipdsim.verbs.solve.Solved.row", exhausted)
        row = run(study(seed=1), tmp_path).table.to_pylist()[1]
    assert (row["status"], row["reason"]) == ("failed", "MemoryError: no room")
    run(study(seed=1), tmp_path)
    assert load_sweep(tmp_path).table == run(study(seed=1)).table


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"rounds": 100},
        {"methods": ["simulate"]},
        {"players": "learner:alpha=0.5,beta=0.6"},
        {"game": "R=1,S=-2,T=2.5,P=0"},
        {"axes": {"alpha": [0.2, 0.6, 0.4]}},
    ],
)
def test_another_study_is_refused(tmp_path, computed, change):
    interrupt(study(seed=1), tmp_path, computed)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"another study, which differs in {next(iter(change))}"):
        run(study(**{"seed": 1} | change), tmp_path)
    assert contents(tmp_path) == before


def test_an_edited_game_file_makes_another_study(tmp_path):
    (game := tmp_path / "game.csv").write_text(",C,D\nC,3,0\nD,5,1\n")
    run(study(axes={"game": [str(game)]}), tmp_path)
    game.write_text(",C,D\nC,3,0\nD,4,1\n")
    with pytest.raises(InputError, match="another study"):
        run(study(axes={"game": [str(game)]}), tmp_path)


@pytest.mark.parametrize("name", ["results.csv", "results.parquet", "results.png", "study.json"])
def test_a_users_own_file_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match="Choose another folder"):
        run(study(), tmp_path)
    assert contents(tmp_path) == {name: b"[1]"}


def test_another_studys_table_is_not_mixed_in(tmp_path):
    run(study(seed=1), tmp_path)
    shutil.copy(STORED / "results.parquet", tmp_path)
    with pytest.raises(InputError, match="belongs to another study"):
        run(study(seed=1), tmp_path)


def test_two_releases_do_not_share_a_table(tmp_path, computed, monkeypatch):
    interrupt(study(), tmp_path, computed)
    monkeypatch.setattr(execution, "version_of", lambda _: "99")
    with pytest.raises(InputError, match="and this is 99"):
        run(study(), tmp_path)


def test_a_folder_in_use_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LOCK_SECONDS", 0)
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="another sweep"):
        run(study(), tmp_path)
    assert contents(tmp_path) == {}


@pytest.fixture(params=["ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def _no_locks(request, monkeypatch):
    def refuse(*_):
        raise OSError(getattr(errno, request.param), "no locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)


@pytest.mark.usefixtures("_no_locks")
def test_a_file_system_without_locks_resumes(tmp_path, computed):
    interrupt(study(seed=1), tmp_path, computed)
    (tmp_path / ".lock").touch()  # as a killed run leaves it
    assert run(study(seed=1), tmp_path).computed == len(computed) == 6


@pytest.mark.usefixtures("_no_locks")
def test_without_locks_two_sweeps_that_start_together_do_not_mix(tmp_path):
    first = store.Folder(tmp_path)
    with first.claim(study(seed=1)):
        (tmp_path / "study.json").write_text(json.dumps(store.new_manifest(study(), 2)))
        with pytest.raises(InputError, match="another sweep has taken"):
            first.record({0: {"status": "ok"}})


@pytest.mark.parametrize("stopped", [False, True])
def test_a_new_title_and_plot_are_stored(tmp_path, computed, stopped):
    old = study(seed=1, title="Old", plot="CD")
    interrupt(old, tmp_path / "again", computed) if stopped else run(old, tmp_path / "again")
    for labels in ({"title": "New", "plot": "DD"}, {}):
        run(study(seed=1, **labels), tmp_path / "again")
        fresh = run(study(seed=1, **labels))
        for place in ("again", "again/results.parquet"):
            loaded = load_sweep(tmp_path / place)
            assert (loaded.to_dict(), loaded.plotted) == (fresh.to_dict(), fresh.plotted)
        manifest = json.loads((tmp_path / "again/study.json").read_text())
        assert (manifest["title"], manifest["plot"]) == (fresh.title, fresh.plotted)


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="cannot be written"):
        run(study(), tmp_path / "out")


def test_format_1_opens():
    stored = load_sweep(STORED)
    assert (stored.format, stored.seed, stored.axes) == (1, 1, ("memory",))
    frame = stored.to_frame().set_index(["memory", "method"])
    assert frame.loc[(float("inf"), "exact"), "CC"] == pytest.approx(0.173613, abs=1e-6)
    assert frame.loc[(50, "exact"), "status"] == "unsolvable"
    assert "1 of 4 rows could not be computed" in str(stored)
    assert load_sweep(STORED / "results.parquet").table == stored.table


def test_a_study_of_format_1_keeps_its_definition_and_seeds():
    stored = load_sweep(STORED)
    again = Study(**stored.study)
    assert again.definition() == json.loads((STORED / "study.json").read_text())["definition"]
    assert run(again).table["seed"] == stored.table["seed"]


def test_a_finished_folder_of_the_first_release_is_handed_back_as_it_is(tmp_path, computed):
    folder, stored = shutil.copytree(STORED, tmp_path / "old"), load_sweep(STORED)
    assert run(Study(**stored.study), folder).table == stored.table
    assert contents(folder).items() >= contents(STORED).items()
    run(Study(**stored.study, title="New"), folder)
    assert (load_sweep(folder).title, load_sweep(folder).table) == ("New", stored.table)
    with pytest.raises(InputError, match="without the column low_CC"):
        run(Study(**stored.study, plot="low_CC"), folder)
    assert not computed


def test_an_unfinished_folder_of_the_first_release_begins_again(tmp_path, capsys):
    shutil.copy(STORED / "study.json", tmp_path)
    (tmp_path / "journal.jsonl").write_text(line := '[[0, {"status": "ok", "CC": 7}]]')
    stored = load_sweep(STORED)
    assert run(Study(**stored.study), tmp_path).table["CC"][0] == stored.table["CC"][0]
    assert "computed again" in capsys.readouterr().err
    assert (tmp_path / "earlier/journal.jsonl").read_text() == line
    assert load_sweep(tmp_path).table["seed"] == stored.table["seed"]


def test_a_later_format_is_refused(tmp_path):
    table = load_sweep(STORED).table.replace_schema_metadata({"ipdsim": '{"format": 2}'})
    pq.write_table(table, tmp_path / "results.parquet")
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        load_sweep(tmp_path)


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "\t=1", "a;=1", "a\n=1"])
def test_no_label_is_a_formula_in_the_csv(tmp_path, label):
    game = Game([[1, -2], [2, 0]], actions=[label, "x"], name=label)
    result = run(study(axes={"game": [game]}), tmp_path)
    assert result.table["game"][0].as_py() == label
    assert f"{label}/x" in load_sweep(tmp_path).outcomes
    for separator in ",;\t":
        with (tmp_path / "results.csv").open(newline="", encoding="utf-8") as file:
            cells = [
                cell.strip() for line in csv.reader(file, delimiter=separator) for cell in line
            ]
        assert all(cell[1].isdigit() for cell in cells if cell.startswith("-"))
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
