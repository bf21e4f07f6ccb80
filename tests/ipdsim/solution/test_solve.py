import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from ipdsim import Game, Horizon, InputError, Learner, Match, UnsolvableError
from ipdsim.solution import run_moments, solve

HEADLINE = Match(Learner(0.8, 1))


def values(result):
    return np.array(list(result.frequencies.values()))


@pytest.mark.parametrize(
    "keywords", [{}, {"rounds": 1e6}, {"method": "shift"}, {"method": "closure"}]
)
@pytest.mark.parametrize(
    "match",
    [
        Match(Learner(0, 3)),
        Match(Learner(0.9, 0)),
        Match(Learner(0.9, 1), game="R=0,S=0,T=0,P=0"),
        Match(Learner(0.5, 1), game="R=1,S=1,T=1,P=1"),
    ],
    ids=str,
)
def test_learners_with_no_reason_to_prefer_an_action_play_uniformly(match, keywords):
    assert values(solve(match, **keywords)) == pytest.approx(0.25, abs=1e-10)


def test_alpha_one_with_beta_zero_has_a_long_run():
    assert values(solve(Match(Learner(1, 0)))) == pytest.approx(0.25, abs=1e-12)


@pytest.mark.parametrize("memories", [(None, None), (2, None), (5, 3), (1, 2)])
def test_swapping_the_seats_mirrors_the_answer(memories):
    first, second = Learner(0.7, 0.4, memories[0]), Learner(0.5, 0.8, memories[1])
    row, column = np.array([[3, -1], [4, 1]]), np.array([[2, 3], [-1, 0.5]])
    straight = solve(Match(first, second, game=Game(row, column), noise=0.02))
    swapped = solve(Match(second, first, game=Game(column.T, row.T), noise=0.02))
    assert values(swapped)[[0, 2, 1, 3]] == pytest.approx(values(straight), abs=1e-10)
    assert swapped.payoffs[::-1] == pytest.approx(straight.payoffs)


def test_only_the_product_of_beta_and_the_payoffs_matters():
    scaled = Match(Learner(0.8, 1e-3), game="R=1000,S=-2000,T=2000,P=0")
    assert values(solve(scaled)) == pytest.approx(values(solve(HEADLINE)), abs=1e-10)


def test_windows_and_shifts_approach_unbounded_memory():
    limit = values(solve(Match(Learner(0.5, 1))))
    for approximation in (
        lambda k: solve(Match(Learner(0.5, 1, memory=k))),
        lambda k: solve(Match(Learner(0.5, 1, memory=k), Learner(0.5, 1))),
        lambda k: solve(Match(Learner(0.5, 1)), method="shift", k=2 * k),
    ):
        gaps = [np.abs(values(approximation(k)) - limit).max() for k in (1, 3, 5)]
        assert gaps[2] < gaps[1] / 2 < gaps[0] / 4


def test_a_window_keeps_chances_that_underflow():
    """Leaving CC takes a slip of e^-2000, and leaving DD one of e^-1000."""
    match = Match(Learner(1, 1000, memory=1), game="R=2,S=0,T=0,P=1")
    assert values(solve(match)) == pytest.approx([1, 0, 0, 0], abs=1e-12)


@pytest.mark.parametrize("memory", [13, 100_000])
@pytest.mark.parametrize("other", [None, Learner(0.5, 1)])
def test_a_long_memory_is_refused_before_anything_large_is_allocated(memory, other):
    match = Match(Learner(0.8, 1, memory), other)
    tracemalloc.start()
    with pytest.raises(UnsolvableError, match=f"memory {memory} .* simulate"):
        solve(match)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


@pytest.mark.parametrize(
    ("match", "keywords", "message"),
    [
        (HEADLINE, {"method": "exakt"}, "Did you mean 'exact'"),
        (HEADLINE, {"k": 3}, "k 3 belongs to method shift"),
        (HEADLINE, {"method": "shift", "k": 0}, "k must be at least 1"),
        (HEADLINE, {"method": "shift", "rounds": 5}, "cannot cover 5 rounds"),
        (HEADLINE, {"rounds": 0}, "rounds must be at least 1"),
        (Match(Learner(0.8, 1), Learner(0.7, 1)), {"method": "closure"}, "alphas 0.8 and 0.7"),
        (Match(Learner(0.8, 1, 3), noise=0.1), {"method": "closure"}, "memory 3, noise 0.1"),
        ("learner:alpha=0.8,beta=1", {}, "must be a Match"),
    ],
)
def test_bad_input_is_named(match, keywords, message):
    with pytest.raises(InputError, match=message):
        solve(match, **keywords)


@pytest.mark.parametrize("alpha", [0.8, 1])
def test_a_window_that_never_fills_is_unbounded_memory(alpha):
    match = Match(Learner(alpha, 1, memory=20, initial=1), "tft")
    unbounded = solve(Match(Learner(alpha, 1, initial=1), "tft"), rounds=20)
    assert values(solve(match, rounds=20)) == pytest.approx(values(unbounded), abs=1e-12)
    assert solve(match, rounds=20).relaxation_time is None
    with pytest.raises(UnsolvableError, match="memory 20"):
        solve(match, rounds=21)


@pytest.mark.parametrize("order", [5, 8])
def test_the_variances_of_too_many_sequences_are_refused(order):
    with pytest.raises(UnsolvableError, match=f"order {order} .* Lower the order"):
        run_moments(HEADLINE, Horizon(1000, order=order))


def test_results_print_and_export():
    exact, closure = solve(HEADLINE), solve(HEADLINE, method="closure")
    assert "0.110952657" in str(exact)
    assert "approximation" in str(closure)
    assert exact.to_frame().loc["DD", "frequency"] == exact.frequencies["DD"]
    assert {"frequencies", "payoffs", "error", "relaxation_time"} <= exact.to_dict().keys()
    data = json.loads(closure.to_json())
    assert data["roots"] == [{"frequencies": pytest.approx(data["frequencies"]), "stable": True}]
    assert data["relaxation_time"] is None
    assert data["relaxation_time_reason"]


def test_solving_imports_no_simulator_and_no_plots():
    code = (
        "import sys; from ipdsim import Match; from ipdsim.solution import solve;"
        "print(solve(Match('learner:alpha=0.5,beta=1')));"
        "assert not {'numba', 'mesa', 'seaborn', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
