"""A sweep passes on the errors, lock-in and intervals of its solves and simulations."""

from pathlib import Path

import pytest

import ipdsim
from ipdsim import Match, Study
from ipdsim.studies import sweep

approx = pytest.approx

STICKY = Match("learner:alpha=1,beta=2,memory=3", game="pd")


def run(**study):
    return sweep(Study(**study), workers=1, progress=False)


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text")))


def test_an_exact_sweep_shows_lock_in_and_errors():
    axes = {"beta": [0.3, 2]}
    result = run(players=STICKY.row, game="pd", methods=["exact"], axes=axes, plot="row_payoff")
    frame = result.to_frame()
    assert frame.lock_in.notna().tolist() == [False, True]
    assert frame.lock_in[1].startswith("mostly DD")
    assert (frame.payoff_error > frame.error).all()
    assert "Play locks in, in 1 of 2 rows" in str(result)
    assert f"{frame.payoff_error[1]:.1e}" in str(result)
    assert "locks in" in words(result.plot())


def test_a_simulated_sweep_has_the_intervals_of_its_simulations():
    settings = {"rounds": 200, "replicates": 32}
    result = run(players=["tft", "pavlov"], methods=["simulate"], axes={"noise": [0.1]}, **settings)
    row = result.to_frame().iloc[0]
    alone = ipdsim.simulate(Match("tft", "pavlov", noise=0.1), seed=int(row.seed), **settings)
    assert (row.low_CD, row.high_CD) == alone.interval["CD"]
    assert (row.low_column_payoff, row.high_column_payoff) == approx(alone.payoff_interval[1])
    for name, weights in [("cooperation", [1, 0.5, 0.5, 0]), ("row_cooperation", [1, 1, 0, 0])]:
        rates = alone.counts @ weights / 200
        assert row[f"stderr_{name}"] == approx(rates.std(ddof=1) / 32**0.5)
        assert row[f"low_{name}"] < row[name] < row[f"high_{name}"]
    assert "95% interval" in str(result)
    assert "95% intervals" in words(result.plot("row_payoff"))


def test_a_population_sweep_has_intervals_for_each_kind():
    settings = {"network": "complete:4", "rounds": 50, "replicates": 8, "seed": 1}
    result = run(players=["allc", "alld"], axes={"noise": [0.1, 0.2]}, **settings)
    frame = result.to_frame()
    for name in ("cooperation", "payoff", "cooperation_2", "payoff_1"):
        assert (frame[f"low_{name}"] < frame[name]).all()
        assert (frame[name] < frame[f"high_{name}"]).all()
        assert (frame[f"stderr_{name}"] > 0).any()
    assert "95% interval" in str(result)
    assert "95% intervals" in words(result.plot("payoff"))


def test_a_table_of_format_1_prints_and_plots_without_the_newer_columns():
    stored = ipdsim.load_sweep(Path(__file__).parent / "format-1")
    assert not stored.locked.any()
    assert "95%" not in str(stored) + words(stored.plot())


def test_the_long_run_stands_beside_a_finite_horizon():
    result = run(
        players=["tft", "alld"], methods=["exact", "long-run"], rounds=4, axes={"noise": [0]}
    )
    frame = result.to_frame()
    assert frame.horizon.tolist() == ["4 rounds", "the long run"]
    assert frame.DD.tolist() == approx([0.75, 1])
