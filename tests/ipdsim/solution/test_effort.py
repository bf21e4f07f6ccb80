"""A solve does the work that was asked for: tolerances, states on demand, and quick refusals."""

import io
import pickle
import re
import subprocess
import sys
import time

import numpy as np
import pytest
from rich.console import Console

import ipdsim
from analytic.core.effort import Meter, watched
from analytic.markov.models import Direct
from analytic.solver import certified
from analytic.solver.lock_in import LockIn
from analytic.solver.refinement import refine
from analytic.solver.well_ladder import WellLadder
from ipdsim import InputError, Learner, Match, Study, UnsolvableError, solve
from ipdsim.core import progress
from ipdsim.solution import translation
from ipdsim.validation import judging

approx = pytest.approx

HEADLINE, LOCKED = Match(Learner(0.8, 1)), Match(Learner(0.88, 1), game="pd")


def work_of(call):
    translation._latest_pair.cache_clear()
    with watched(meter := Meter()):
        result = call()
    return result, meter.spent


@pytest.mark.parametrize("match", [Match(Learner(0.9, 1)), Match(Learner(0.93, 0.2), game="pd")])
def test_a_tolerance_saves_work_and_is_met(match):
    full, full_work = work_of(lambda: solve(match))
    loose, loose_work = work_of(lambda: solve(match, tolerance=1e-3))
    assert full.error < loose.error <= 1e-3
    assert loose.frequencies == approx(full.frequencies, abs=loose.error)
    assert loose_work < full_work


def test_a_tolerance_does_not_stop_on_two_grids_that_agree_by_chance():
    chain = translation._pair(Match("tft")).ladder.exact()
    values = iter([0.5, 0.500001, 0.51, 0.5101, 0.510101, 0.510101])
    models = (Direct(chain) for _ in range(6))
    estimate = refine(models, lambda model: np.array([next(values)]), tolerance=1e-4)
    assert estimate.value == approx([0.510101])


@pytest.mark.parametrize(
    ("match", "keywords"),
    [
        (HEADLINE, {}),
        (HEADLINE, {"method": "shift"}),
        (HEADLINE, {"method": "closure"}),
        (LOCKED, {}),
        (Match("tft", noise=0.1), {}),
        (Match(Learner(1, 1)), {"rounds": 30}),
    ],
)
def test_too_tight_a_tolerance_is_refused_with_one_that_works(match, keywords):
    with pytest.raises(UnsolvableError, match="least error reached") as refusal:
        solve(match, tolerance=1e-17, **keywords)
    advice = float(re.search(r"Give tolerance (\S+)", str(refusal.value))[1])
    assert solve(match, tolerance=advice, **keywords).error <= advice < 1e-9


@pytest.mark.parametrize("tolerance", [0, -1e-4, 1, "tight", float("nan")])
def test_a_tolerance_must_be_a_small_number(tolerance):
    with pytest.raises(InputError, match="tolerance must be"):
        solve(HEADLINE, tolerance=tolerance)


def test_studies_and_tournaments_take_a_tolerance(cli):
    study = Study(
        players="learner:alpha=0.9,beta=1", methods=["exact"], axes={"tolerance": [1e-3, 1e-9]}
    )
    loose, tight = ipdsim.sweep(study, workers=1, progress=False).to_frame().error
    assert tight <= 1e-9 < loose <= 1e-3
    line = "tournament learner:alpha=0.9,beta=1 tft --tolerance 1e-3"
    assert 1e-9 < cli(f"{line} --json").data["error"] < 1e-2
    assert "exact tournament" in cli(f"{line} --simulate").refusal()


def advice_in(refusal):
    return float(re.search(r"Give tolerance (\S+) or more\.$", str(refusal))[1])


@pytest.mark.parametrize("verb", [ipdsim.tournament, ipdsim.evolve])
def test_the_tolerance_that_is_advised_suits_every_match(verb):
    players = ["tft", Learner(0.5, 0.5), Learner(0.8, 1)]
    with pytest.raises(UnsolvableError, match="tolerance 1e-15 cannot") as refusal:
        verb(players, rounds=1000, tolerance=1e-15)
    assert len(verb(players, rounds=1000, tolerance=advice_in(refusal.value)).to_frame()) == 3


def test_a_study_of_sequences_meets_its_tolerance_in_the_columns_of_outcomes():
    def row(tolerance):
        keys = {"order": 3, "rounds": 1000, "axes": {"tolerance": [tolerance]}}
        study = Study(players="learner:alpha=0.9,beta=1", methods=["exact"], **keys)
        return ipdsim.sweep(study, workers=1, progress=False).to_frame().iloc[0]

    assert row(1e-4).error <= 1e-4
    advice = advice_in(row(1e-15).reason)
    assert row(advice).error <= advice


def test_the_states_wait_until_they_are_read(monkeypatch):
    translation._latest_pair.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(WellLadder, "rungs", lambda self: pytest.fail("the wells were sought"))
        solution = solve(LOCKED, rounds=50)
        result = ipdsim.tournament([LOCKED.row, "alld"], game="pd", rounds=50)
        assert result.locked.tolist() == [[True, False], [False, False]]
    full = pickle.loads(pickle.dumps(solution)).lock_in
    (rough,) = result.lock_in.values()
    assert [state.name for state in full] == ["mostly DD", "mostly CC"]
    assert rough[0].first_reached == approx(full[0].first_reached, abs=rough[0].error + 1e-6)


def test_a_sweep_lists_no_states_that_its_relaxation_time_does_not_need(monkeypatch):
    translation._latest_pair.cache_clear()
    monkeypatch.setattr(WellLadder, "rungs", lambda self: pytest.fail("the wells were sought"))
    study = Study(players=LOCKED.row, game="pd", methods=["exact"], axes={"beta": [0.02, 0.3]})
    frame = ipdsim.sweep(study, workers=1, progress=False).to_frame()
    assert 1e3 < frame.relaxation_time[1] < 2e5
    assert frame.lock_in.dropna().to_dict() == {1: "several states, which solve lists"}


def cross(aspiration):
    game = ipdsim.Game([[3, 0], [5, 1]], [[2, 4], [0, 1.5]])
    return Match(f"bush-mosteller:rate=0.5,aspiration={aspiration}", game=game)


def test_cross_learning_that_waits_ever_longer_is_refused_before_the_last_fits(monkeypatch):
    monkeypatch.setattr(certified, "LABORIOUS", 3e7)  # a tenth, for time

    def refused():
        with pytest.raises(UnsolvableError, match="forgets its past too slowly"):
            solve(cross(0))

    assert work_of(refused)[1] < 3e8  # every rung that fits takes over 2e9


def test_a_long_wait_that_has_a_bound_is_answered():
    """Its first six fits find ever slower modes too. 8,192 runs give CC 0.0315 +- 0.0019."""
    solution = solve(cross(-0.05), tolerance=1e-3)
    assert solution.frequencies["CC"] == approx(0.032229, abs=solution.error)


def test_validate_drops_a_side_column_that_would_cost_more_than_its_test(monkeypatch):
    monkeypatch.setattr(judging, "SMALL_WORK", 0)
    validation = ipdsim.validate(Match(Learner(0.81, 1)), rounds=3, k=10**6, seed=1)
    assert validation.agrees
    assert "longer than the test" in validation.unavailable["shift"]


def test_validate_lists_the_locked_states_without_its_long_run_column(monkeypatch):
    monkeypatch.setattr(judging, "SMALL_WORK", 0)
    validation = ipdsim.validate(Match(Learner(0.88, 0.3), game="pd"), rounds=3, seed=1)
    assert "longer than the test" in validation.unavailable["exact"]
    assert len(validation.lock_in) == 2
    assert validation.lock_in == solve(validation.match, tolerance=1e-3).roughly().lock_in


def test_an_easy_solve_loads_no_compiler():
    code = (
        "import sys, ipdsim; print(ipdsim.solve(ipdsim.Match('learner:alpha=0.8,beta=1')));"
        "assert not {'llvmlite', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize("player", ["learner:alpha=0.999,beta=1", "learner:alpha=1,beta=1e-9"])
def test_a_hopeless_long_run_is_refused_before_much_work(player):
    def refused():
        with pytest.raises(UnsolvableError, match="Give rounds"):
            solve(Match(player))

    assert work_of(refused)[1] < 1e9  # one orbit on the coarsest grid


def test_trivial_cases_are_answered_at_any_beta():
    assert solve(Match(Learner(0, 1e6))).frequencies["CC"] == approx(0.25, abs=1e-12)
    eager = Match(Learner(0, 1e6, initial=(1, 0)))
    assert solve(eager, rounds=2).frequencies["CC"] == approx((1 + 0.25) / 2, abs=1e-12)
    for player in Learner(0.9, 1e15), Learner(1, 1e15), Learner(0.9, 1e15, memory=50):
        for horizon in {"rounds": 1}, {"continuation": 0}:
            assert solve(Match(player), **horizon).frequencies["CC"] == approx(0.25, abs=1e-12)
    # CC repeats, CD and DC turn both to D, and DD pays nothing, so both toss a coin again.
    second = solve(Match(Learner(0.9, 1e6)), rounds=1, burn_in=1).frequencies
    assert list(second.values()) == approx([5 / 16, 1 / 16, 1 / 16, 9 / 16], abs=1e-12)


def test_a_large_beta_is_no_obstacle_where_alpha_keeps_little_of_it():
    windowed = solve(Match(Learner(1e-3, 1e3, memory=5)))  # what it drops is under 1e-14
    assert solve(Match(Learner(1e-3, 1e3))).frequencies == approx(windowed.frequencies, abs=1e-9)


def test_a_terminal_shows_a_solve_that_lasts(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(
        progress, "Console", lambda stderr: Console(file=screen, force_terminal=True)
    )
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    solve(HEADLINE, progress=False)
    assert not screen.getvalue()
    with watched(lambda work: screen.tell() or time.sleep(0.01)):
        work_of(lambda: solve(HEADLINE))
    assert re.search("Solving.*transitions followed", screen.getvalue())


def test_a_player_drawn_by_lot_finds_no_states_and_advises_for_every_pair(monkeypatch):
    lots = [(0.75, Learner(0.5, 0)), (0.25, LOCKED.row)]
    drawn = Learner(0.5, 1)
    monkeypatch.setattr(Learner, "lottery", lambda p, *_: lots if p == drawn else [(1.0, p)])
    monkeypatch.setattr(LockIn, "states", lambda *_: pytest.fail("the states were sought"))
    match = Match(drawn, drawn, game="pd")
    solution = solve(match, rounds=300)
    assert solution.locking_chance == pytest.approx(1 - 0.75**2)
    assert "With chance 0.438 the pair" in str(solution)
    with pytest.raises(UnsolvableError) as refusal:
        solve(match, rounds=300, tolerance=1e-15)
    advice = advice_in(refusal.value)
    assert solve(match, rounds=300, tolerance=advice).error <= advice
