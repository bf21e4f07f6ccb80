"""Mutants of any player from ranges, whose payoffs are interpolated between anchors."""

import json

import numpy as np
import pytest

import ipdsim
from analytic.evolution.process import Process
from experiments.evolution import ranges
from ipdsim import evolve
from ipdsim.evolution import anchors, jumps, meetings
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.open_ended import _are_held
from ipdsim.evolution.spline import Spline
from ipdsim.specifications.run import Run

SMALL = {"game": "donation:b=3,c=1", "noise": 0.05, "size": 10}
QUICK = {"steps": 3000, "seed": 1}


class Disguised(ipdsim.Rule):
    """``memory-one:cc=1,dc=0``, with these chances after CD and DD."""

    cd: float
    dd: float

    def start(self, seat):
        return [1.0]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        state[0] = 1.0 - own if other == 0 else self.cd if own == 0 else self.dd


@pytest.fixture(autouse=True)
def _fewer_matches(monkeypatch):
    monkeypatch.setattr(jumps, "SCAN", 32)
    monkeypatch.setattr(anchors, "SIMULATED", anchors.SOLVED)


def means(result):
    """Cooperation, payoff and the traits, and their standard errors."""
    found, part = result.averages, slice(len(result.players), None)
    return found.values[part], 0 if found.stderr is None else found.stderr[part]


def agree(first, second):
    (a, error), (b, other) = means(first), means(second)
    return (abs(a - b) < 4 * np.hypot(error, other)).all()


@pytest.mark.parametrize(
    "keywords", [{}, {"process": "birth-death", "selection": 0.9, "rounds": 6}]
)
def test_one_range_agrees_with_a_fine_grid(keywords):
    keywords = {"mutants": "gtft:forgiveness=0..1", **SMALL, **keywords}
    found, exact = evolve(**keywords, **QUICK), evolve(**keywords, grid=100)
    assert agree(found, exact)
    assert means(found)[1].max() < 0.01
    shares = exact.abundance.reshape(20, 5).sum(axis=1)
    assert (abs(found.abundance - shares) < np.ptp(found.interval, axis=1)).all()
    assert found.players[1] == "forgiveness=0.05..0.1"


def test_a_range_beside_a_list_agrees_with_a_grid():
    keywords = {"mutants": "gtft:forgiveness=0..1,opening=1|0", **SMALL, "rounds": 4}
    found, exact = evolve(**keywords, **QUICK, anchors=16), evolve(**keywords, grid=50)
    assert agree(found, exact)
    closed = found.to_frame().filter(like="opening=0", axis=0)["abundance"].sum()
    assert closed == pytest.approx(1 - found.means["opening"])


def test_a_rule_in_disguise_agrees_with_memory_one_mutants():
    keywords = {**SMALL, "rounds": 8, "selection": 2, **QUICK}
    found = evolve(
        mutants="disguised:cd=0..1,dd=0..1", **keywords, anchors=16, match_replicates=1000
    )
    same = evolve(mutants="memory-one:cc=1,dc=0,cd=0..1,dd=0..1", **keywords)
    assert agree(found, same)
    assert found.means["cd"] + 8 * means(found)[1][2] < 0.5  # selection shows
    assert found.chains.interpolation.solved == 0


def covers(result, truth):
    low, high = result.averages.ends[:, len(result.players) :]
    return ((low <= truth) & (truth <= high)).all()


def test_a_window_of_a_two_hundredth_of_the_range_is_found(monkeypatch):
    monkeypatch.setattr(jumps, "SCAN", 256)
    keywords, *exact = ranges.window(np.random.default_rng(1))
    truth = ranges.quadrature(keywords, *exact)(Process(20, 1))
    found = evolve(**keywords, size=20, anchors=16, match_replicates=1000, **QUICK)
    assert truth[0] > 0.5  # and 0.2 without the window
    assert covers(found, truth)
    assert found.cooperation == pytest.approx(truth[0], abs=0.1)


class Slanted(Disguised):
    """It jumps at cd = 0.3, and along a diagonal."""

    def start(self, seat):
        return [1.0 * (self.cd > 0.3) * (self.cd + self.dd < 1.4)]


def test_only_a_jump_across_the_whole_space_is_a_cut():
    setting = evolve(mutants="gtft:forgiveness=0|1", rounds=3).setting
    mutants, run = Mutants.read("slanted:cd=0..1,dd=0..1"), Run.of({"progress": False})
    matches = meetings.Meetings(mutants, setting, np.random.default_rng(1), run)
    found = jumps.Scanner(matches, list(mutants.drawn.values()), 1e-3, seed=4).scan()
    assert found.jumps == [[pytest.approx(0.3, abs=1e-5)], []]
    assert (abs(found.steep.sum(axis=1) - 1.4) < 1 / 32).sum() >= 4


def test_a_rule_in_the_long_run_agrees_with_memory_one_mutants():
    found = evolve(mutants="disguised:cd=0..1,dd=0.2", **SMALL, **QUICK, anchors=12)
    exact = evolve(mutants="memory-one:cc=1,dc=0,cd=0..1,dd=0.2", **SMALL, grid=100)
    assert agree(found, exact)
    assert 0 < found.chains.interpolation.solved < 12


def test_simulated_matches_do_not_stand_in_for_a_long_run_that_comes_later(monkeypatch):
    with pytest.raises(ipdsim.UnsolvableError, match="locks in"):
        evolve(mutants="disguised:cd=0..1e-6,dd=0", noise=1e-7)
    monkeypatch.setattr(meetings, "STAND_IN", ipdsim.Horizon(10))
    with pytest.raises(ipdsim.UnsolvableError, match="cannot be shown to reach its long run"):
        evolve(mutants="disguised:cd=0..0.1,dd=0", noise=0.01, seed=1)


class Untraceable(Disguised):
    def weight(self, state, action):
        return float(np.linalg.norm([action - state[0]]))


def test_a_rule_that_cannot_be_compiled_is_solved(monkeypatch):
    monkeypatch.setattr(anchors, "SOLVED_RULES", anchors.Effort(5, 5, 5, 6))
    found = evolve(mutants="untraceable:cd=0..1,dd=0.2", **SMALL, **QUICK, rounds=2)
    exact = evolve(mutants="memory-one:cc=1,dc=0,cd=0..1,dd=0.2", **SMALL, rounds=2, grid=100)
    assert agree(found, exact)
    assert not found.chains.interpolation.simulated


def test_a_parameter_that_changes_nothing_stays_uniform():
    keywords = {**SMALL, "selection": 3}  # noise makes the long run forget the opening
    found = evolve(mutants="gtft:forgiveness=0..1,opening=0.2..0.6", **keywords, **QUICK)
    exact = evolve(mutants="gtft:forgiveness=0..1", **keywords, grid=100)
    assert covers(found, [*means(exact)[0], 0.4])


@pytest.mark.parametrize("opening", ["0.3..0.3", "0.3..0.30000000000000004"])
def test_a_range_of_one_value_is_that_value(opening):
    given = "gtft:forgiveness=0..1,opening="
    assert Mutants.read(given + opening) == Mutants.read(given + "0.3")


@pytest.mark.parametrize("ending", [{"rounds": 5, "burn_in": 2}, {"continuation": 0.7}])
def test_simulated_matches_agree_with_solved_ones(ending):
    points, tables = np.array([[0.1, 0.9], [0.6, 0.2]]), []
    for mutants in ("disguised:cd=0..1,dd=0..1", "memory-one:cc=1,dc=0,cd=0..1,dd=0..1"):
        setting = evolve(mutants=mutants.replace("..", "|"), **SMALL, **ending).setting
        rng, drawn = np.random.default_rng(1), Mutants.read(mutants)
        matches = meetings.Meetings(drawn, setting, rng, Run.of({"progress": False}))
        tables.append(matches.among(points, np.ones((2, 2), bool)))
    (played, stderr), (exact, _) = tables
    assert (abs(played - exact) < 4 * stderr).all()
    assert 1e-4 < stderr.min() < stderr.max() < 0.02


def test_without_selection_residents_are_as_mutants():
    mutants = "learner:alpha=0.2..0.6,beta=1,memory=1..3"
    found = evolve(mutants=mutants, rounds=2, size=2, selection=0, anchors=12, **QUICK)
    values, stderr = means(found)
    assert (abs(values[2:] - [0.4, 2]) < 4 * stderr[2:]).all()
    assert found.players[:2] == ("alpha=0.2..0.24,memory=1", "alpha=0.2..0.24,memory=2")
    assert found.abundance == pytest.approx(1 / 30, abs=0.005)


def test_a_whole_number_that_comes_back_is_no_lingering_resident(monkeypatch):
    monkeypatch.setattr("ipdsim.evolution.mutants.MOST_LISTED", 4)
    mutants = "learner:alpha=0.5,beta=1,memory=1..5"
    result = evolve(mutants=mutants, rounds=1, size=2, anchors=30, steps=500, seed=1)
    assert result.chains.interpolation.anchors <= 5
    assert abs(result.means["memory"] - 3) < 4 * means(result)[1][2]


def test_a_seed_gives_the_same_result_on_any_threads(cli):
    line = "evolve --mutants gtft:forgiveness=0..1 --rounds 5 --size 5 --steps 300 --anchors 12"
    first, second = (cli(f"{line} --seed 3 --threads {n} --json").out for n in (1, 2))
    assert first == second
    data = json.loads(first)
    assert data["interpolation"]["anchors"] == 12
    assert list(data["interpolation"]["error"]) == ["cooperation", "payoff", "forgiveness"]
    low, high = data["means_interval"]["forgiveness"]
    assert low < data["means"]["forgiveness"] < high


def test_fresh_matches_expose_anchors_that_mislead(monkeypatch):
    """The anchors' payoffs are all made alike, so the rivals see nothing wrong."""
    surface = anchors.Surface
    monkeypatch.setattr(anchors, "Surface", lambda a, found, b: surface(a, 0 * found, b))
    with pytest.raises(ipdsim.UnsolvableError, match="not resolved by 12 anchors"):
        evolve(mutants="gtft:forgiveness=0..1", **SMALL, steps=100, seed=1, anchors=12)


def test_a_first_resident_may_be_any_of_the_mutants():
    keywords = {"mutants": "gtft:forgiveness=0..1", **SMALL, "steps": 1, "anchors": 12, "seed": 1}
    result = evolve(["gtft:forgiveness=0.9"], **keywords | {"size": 1000})
    assert result.means["forgiveness"] == pytest.approx(0.9, abs=0.05)
    assert "still show where they began" in str(result)


def test_chains_that_stay_apart_are_told_from_chains_that_mix():
    noise = np.random.default_rng(1).normal(0, 0.02, (2, 32, 1))
    assert not _are_held(*noise, np.ones(1))
    assert _are_held(*(noise + np.arange(32)[:, None] % 2), np.ones(1))


def test_the_spline_interpolates_and_smooths_only_noise():
    rng = np.random.default_rng(1)
    points, fresh = rng.random((2, 60, 2)) * [1, 50]
    ends = np.array([[0, 0], [1, 50]])

    def table(own):
        return np.sin(2 * own[:, :1] + own[:, 1] / 50)

    def miss(given, noisy):
        weights = Spline.fitted(points, ends, ends[:0], given, noisy=noisy).at(fresh)
        return (weights @ given @ weights.T - table(fresh)).std()

    assert miss(table(points), False) < 0.005
    noisy = table(points) + rng.normal(0, 0.1, (60, 60))
    assert miss(noisy, True) < miss(noisy, False) / 2


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--mutants learner:alpha=0.85..0.9,beta=1 --game pd", 3, "locks in"),
        ("--mutants q-learner:epsilon=0..1,rate=0.1", 3, "Give rounds or a continuation"),
        ("--mutants gtft:forgiveness=0..0.5|1", 2, "one range low..high"),
        ("--mutants gtft:forgiveness=0..", 2, "one range low..high"),
        ("alld --mutants gtft:forgiveness=0..1", 2, "must be one of the mutants"),
        ("gtft:forgiveness=0.9 --mutants gtft:forgiveness=0..0.5", 2, "must be one of the mutants"),
        ("--mutants gtft:forgiveness=0..1 --grid 5 --anchors 20", 2, "with no grid"),
        ("--mutants memory-one --anchors 20", 2, "changes nothing"),
        ("--mutants gtft:forgiveness=0..1 --network ring:9", 2, "Add a grid"),
        ("--mutants gtft:forgiveness=0..1 --payoff-method simulate", 2, "length of a match"),
        ("--mutants q-learner:epsilon=0..1,rate=0.1 --rounds 1e9", 3, "Use shorter matches"),
    ],
)
def test_refusals(cli, line, status, words):
    assert words in cli(f"evolve {line}").refusal(status)


def test_a_study_has_the_means_of_ranges():
    keywords = {"mutants": "gtft:forgiveness=0..1", "steps": 200, "anchors": 12, "noise": 0.1}
    study = ipdsim.Study([], methods="evolve", axes={"size": [4, 8]}, **keywords)
    table = ipdsim.sweep(study, workers=1, progress=False).to_frame()
    assert (table["low_mean_forgiveness"] < table["mean_forgiveness"]).all()
