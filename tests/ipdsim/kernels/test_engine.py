import os
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache
from numba.core.codegen import get_host_cpu_features

import ipdsim
from ipdsim import Automaton, Game, Horizon, Learner, Match
from ipdsim.kernels import blocks, compiler, engine, factory
from ipdsim.kernels.arithmetic import power_of_two
from ipdsim.simulation.simulating import Plan, simulate_all

ASYMMETRIC = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])
HEADLINE = Match(Learner(0.8, 1))
ROOT = Path(ipdsim.__file__).parent.parent


def random_automaton(m, n):
    generator = np.random.default_rng(0)
    return Automaton(generator.dirichlet(np.ones(m), 5), generator.integers(5, size=(5, m, n)), 3)


def random_game(m, n):
    return Game(*np.random.default_rng(m).normal(size=(2, m, n)), cooperative=(1, 0))


@pytest.mark.parametrize(
    "match",
    [
        HEADLINE,
        Match(Learner(0.6, 0.4), Learner(0.75, 0.2), game=ASYMMETRIC, noise=0.05),
        Match(Learner(0, 1), Learner(1, 0), noise=1),
        Match(Learner(1, 1e6), Learner(0.5, 1e6), noise=0.1),
        Match(Learner(0.9, 0.3, 1), Learner(1, 0.5, 7), game=ASYMMETRIC),
        Match(Learner(0.7, 1e15, 2), Learner(0, 3, 4), noise=0.2),
        # Scores that tie but for rounding, whose last bit decides the move.
        Match(Learner(1, 1e15, 6, foregone=1), game="R=0.3,S=0.1,T=0.2,P=0.2", noise=0.2),
        Match(Learner(0.1, 1e15, 3, 0.3, 1), game="R=0.3,S=0.1,T=0.2,P=0.2", noise=0.2),
        Match(Learner(0.8, 0.4, initial=2, foregone=1), Learner(0.6, 1, None, (1, -3), 0.5)),
        Match(Learner(0.9, 0.3, 9, (0, 2), 0.3), Learner(1, 1, 1, 5), game=ASYMMETRIC),
        Match(Learner(0.7, 1), random_automaton(11, 3), game=random_game(3, 11), noise=0.1),
    ],
    ids=str,
)
def test_engines_make_the_same_moves(match):
    options = {"rounds": 600, "replicates": 3, "seed": 11, "trajectory": 20}
    mesa, compiled = (ipdsim.simulate(match, engine=e, **options) for e in ("mesa", "compiled"))
    assert (mesa.trajectory.counts == compiled.trajectory.counts).all()
    assert (mesa.counts == compiled.counts).all()
    assert mesa.trajectory.cooperation == pytest.approx(compiled.trajectory.cooperation, abs=1e-12)


def test_counts_do_not_depend_on_threads_lanes_or_neighbours():
    options = {"rounds": 50_000, "seed": 3}
    counts = ipdsim.simulate(HEADLINE, replicates=70, threads=1, **options).counts
    assert len(np.unique(counts, axis=0)) == 70
    for replicates, threads in [(70, 2), (70, 5), (9, 2), (1, 1)]:
        again = ipdsim.simulate(HEADLINE, replicates=replicates, threads=threads, **options)
        assert (again.counts == counts[:replicates]).all()
    other = Plan(Match(Learner(0.3, 2), game=ASYMMETRIC, noise=0.1), Horizon(999, 5), 5, 8)
    together = simulate_all([other, Plan(HEADLINE, Horizon(50_000), 4, 3)])
    assert (together[0].counts == simulate_all([other])[0].counts).all()
    assert (together[1].counts == counts[:4]).all()


@pytest.mark.parametrize("engine", ["mesa", "compiled"])
def test_sequences_are_those_of_the_models_history(engine):
    options = {"rounds": 200, "burn_in": 5, "replicates": 2, "seed": 1}
    result = ipdsim.simulate(HEADLINE, order=3, engine=engine, **options)
    model, history = ipdsim.MatchModel(HEADLINE, seed=1, replicate=1), []
    for _ in range(207):
        model.step()
        history.append(model.outcome)
    seen = Counter(",".join(history[first : first + 3]) for first in range(5, 205))
    assert result.counts[1].tolist() == [seen[label] for label in result.frequencies]
    assert result.payoffs == pytest.approx(ipdsim.simulate(HEADLINE, **options).payoffs)


def test_engines_end_each_replicate_at_the_same_random_round():
    options = {"continuation": 0.9, "burn_in": 2, "replicates": 150, "seed": 4}
    mesa, compiled = (ipdsim.simulate(HEADLINE, engine=e, **options) for e in ("mesa", "compiled"))
    assert (mesa.counts == compiled.counts).all()
    assert len(np.unique(mesa.counts.sum(axis=1))) > 10


@pytest.mark.skipif("+avx2" not in get_host_cpu_features(), reason="needs AVX2")
def test_a_whole_round_is_vectorised(monkeypatch):
    """Losing this costs a factor of four, and changes no result. A cached kernel shows no code."""
    kernels = []

    def uncached(*layout):
        kernels.append(factory.match_kernel.__wrapped__(*layout))
        return kernels[-1]

    monkeypatch.setattr(compiler, "OptionalCache", lambda function: NullCache())
    monkeypatch.setattr(engine, "match_kernel", uncached)
    ipdsim.simulate(HEADLINE, rounds=1, replicates=2)  # too few for probes, which compile again
    (code,) = kernels[0].inspect_llvm().values()
    for step in (
        r"itofp [a-z ]*<\d+ x i64>",
        r"fptrunc [a-z ]*<\d+ x double>",
        r"x i32> %\S+ to <",
    ):
        assert re.search(step, code)
    assert "store double" not in code


def test_exponential_has_double_precision():
    compiled = numba.njit(lambda exponent: power_of_two(exponent))
    exponents = np.random.default_rng(1).uniform(-800, 800, 2000)
    ratios = [np.divide(*compiled(exponent)) for exponent in exponents]
    assert ratios == pytest.approx(2**exponents, rel=2e-15, abs=0)


def test_counts_pass_two_to_the_31(monkeypatch):
    """The counters are moved to just short of the limit, as playing up to it takes a minute."""
    play_on, near = blocks.play_on, 2**31 - 10

    def head_start(address, schedule, read, block, rounds):
        played = play_on(address, schedule, read, block, 1)
        block.words[engine.COUNTS * len(block.lanes) :] += near
        return played + play_on(address, schedule, read, block, rounds)

    plain = ipdsim.simulate(HEADLINE, rounds=1000, replicates=3, seed=1)
    monkeypatch.setattr(blocks, "play_on", head_start)
    (moved,) = simulate_all([Plan(HEADLINE, Horizon(1000), 3, 1)])
    assert (moved.counts == plain.counts + near).all()


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_an_endless_run():
    code = """
import signal, threading, ipdsim
signal.signal(signal.SIGINT, signal.default_int_handler)
match = ipdsim.Match("learner:alpha=0.8,beta=1")
ipdsim.simulate(match, rounds=10)
threading.Timer(0.3, print, ["running"], {"flush": True}).start()
ipdsim.simulate(match, rounds=10**15)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_packed_counts_do_not_overflow(monkeypatch):
    monkeypatch.setattr(engine, "FIRST_CHUNK", 10**7)  # one call of the kernel plays every round
    counts = ipdsim.simulate(Match("allc", "alld"), rounds=200_000, replicates=2).counts
    assert counts.tolist() == [[0, 200_000, 0, 0]] * 2
