"""Workers, local and on a cluster: one table, whoever runs it and whatever is killed."""

import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from unittest.mock import Mock

import cloudpickle
import numpy as np
import pytest

from ipdsim import InputError
from ipdsim.studies import Study, cluster, execution, load_sweep, sweep
from ipdsim.studies.tasks import Work, plan_tasks
from ipdsim.studies.workers import Processes

ROOT = Path(__file__).parents[3]
STUDY = """players = ["learner:alpha=0.5,beta=0.5"]
rounds = 100_000
replicates = 64
seed = 1
[axes]
alpha = { from = 0.1, to = 0.7, count = 48 }
"""
# Two workers even on one core, and a report after every task.
COMMAND = """import sys
from ipdsim.cli import main
from ipdsim.studies import execution
execution.available_cores, execution.MOST_TASKS = lambda: 2, 1
sys.exit(main(sys.argv[1:]))
"""
SCRIPT = """import multiprocessing, ipdsim
from ipdsim.studies import execution
print("begun")
class Coin(ipdsim.PlayerAgent):
    def __init__(self, model, seat, p):
        super().__init__(model, seat)
        self.p = p
    def policy(self):
        return [self.p, 1 - self.p]
multiprocessing.set_start_method("spawn", force=True)
execution.available_cores = lambda: 2
study = ipdsim.Study(ipdsim.Custom(Coin, p=0.5), axes={"p": [0, 1]}, rounds=5, replicates=1)
print(ipdsim.sweep(study).table["CC"].to_pylist())
"""
posix = pytest.mark.skipif(sys.platform != "linux", reason="uses signals")


@pytest.fixture(scope="module")
def study_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def unbroken(study_file):
    return sweep(study_file, workers=1, progress=False).table


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_local_workers_give_the_same_table(monkeypatch):
    monkeypatch.setattr(execution, "available_cores", lambda: 2)
    axes = {"alpha": [0.2, 0.5], "noise": [0, 0.1]}
    methods = ["simulate", "exact", "closure"]
    study = Study("learner:alpha=0.5,beta=0.5", axes=axes, methods=methods, rounds=99, seed=1)
    assert sweep(study).table == sweep(study, workers=1).table
    assert not multiprocessing.active_children()


def test_an_unguarded_script_with_its_own_agent_runs_once(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output([sys.executable, script], env=environment, text=True)
    assert printed.splitlines() == ["begun", "[0.0, 1.0]"]


def test_workers_and_their_threads_never_exceed_the_cores(study_file, monkeypatch):
    hired = []

    def hire(work, count):
        hired.append((count, work.threads))
        raise KeyboardInterrupt

    monkeypatch.setattr(execution, "Processes", hire)
    for cores, workers in [(4, None), (4, 100), (4, 3), (100, None)]:
        monkeypatch.setattr(execution, "available_cores", lambda cores=cores: cores)
        with pytest.raises(KeyboardInterrupt):
            sweep(Study("tft", axes={"noise": np.arange(48) / 100}), workers=workers)
    assert hired == [(4, 1), (4, 1), (3, 1), (48, 2)]


@posix
def test_a_cell_that_kills_its_worker_takes_no_other_with_it(monkeypatch):
    def deadly(batch):
        rows = [row for task in batch for row in task]
        if 5 in rows:
            os.kill(os.getpid(), signal.SIGKILL)
        return {row: {"status": "ok"} for row in rows}

    def as_on_windows(pipe, receive=Connection.recv):
        try:
            return receive(pipe)
        except EOFError:
            raise BrokenPipeError from None

    monkeypatch.setattr("ipdsim.studies.workers.sealed", lambda *_: cloudpickle.dumps(deadly))
    monkeypatch.setattr(Connection, "recv", as_on_windows)
    monkeypatch.setattr(Connection, "poll", Mock(side_effect=BrokenPipeError))
    study = Study("tft", axes={"noise": np.arange(100) / 100}, replicates=16)
    tasks, rows = plan_tasks(study, np.ones(100, bool)), {}
    with closing(Processes(Work(study, 1), 2)) as workers:
        for report in execution.distribute(tasks, workers):
            rows |= report
    assert "worker died" in rows.pop(5)["reason"]
    assert rows == {row: {"status": "ok"} for row in range(100) if row != 5}


@posix
@pytest.mark.parametrize("blow", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_killed_command_leaves_no_worker_and_resumes(blow, study_file, unbroken, tmp_path, cli):
    psutil = pytest.importorskip("psutil")

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    line = [sys.executable, "-c", COMMAND, "sweep", study_file, "--out", tmp_path]
    with subprocess.Popen(
        line,
        cwd=ROOT,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as command:
        wait_until(lambda: (tmp_path / "journal.jsonl").exists() or command.poll() is not None)
        workers = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(blow)
        wait_until(lambda: not any(map(is_alive, workers)), 20)
        assert b"Traceback" not in command.communicate()[1]
    assert len(workers) >= 2
    assert not (tmp_path / "results.parquet").exists()
    assert cli("sweep --workers 1 --out", tmp_path, study_file).status == 0
    assert load_sweep(tmp_path).table == unbroken


@posix
def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(
    study_file, unbroken, tmp_path, cli, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(execution, "MOST_TASKS", 2)
    local = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=tmp_path / "dask",
    )
    out, killed_while_unfinished = tmp_path / "out", []

    def kill_a_worker():
        wait_until((out / "journal.jsonl").exists)
        os.kill(local.workers[0].pid, signal.SIGKILL)
        killed_while_unfinished.append(not (out / "results.csv").exists())

    with local:
        killer = threading.Thread(target=kill_a_worker, daemon=True)
        killer.start()
        finished = cli(f"sweep --scheduler {local.scheduler_address} --out", out, study_file)
        assert finished.status == 0, finished.err
        killer.join()
    assert killed_while_unfinished == [True]
    assert load_sweep(out).table == unbroken


def test_workers_on_another_python_are_refused_before_anything_is_sent(
    study_file, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    described = distributed.versions.get_system_info() | {"python": "3.99.1.final.0"}
    monkeypatch.setattr(distributed.versions, "get_system_info", lambda: described)
    monkeypatch.setattr(distributed.Client, "submit", lambda *_, **__: pytest.fail("sent"))
    with (
        distributed.LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=tmp_path / "dask",
        ) as local,
        pytest.raises(InputError, match=r"has Python 3\.99, and this is Python 3"),
    ):
        sweep(study_file, scheduler=local.scheduler_address)


def test_a_worker_that_joins_late_checks_its_python_before_it_opens_the_work():
    order = pickle.dumps(cluster._Order(b"would crash", [(0,)], "3.99.1", "0"))
    with pytest.raises(RuntimeError, match=r"not 3\.99"):
        pickle.loads(order)


def test_an_unreachable_scheduler_is_refused(study_file, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot be reached"):
            sweep(study_file, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
