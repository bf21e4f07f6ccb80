"""The pictures of the three verbs show their results' numbers, under the user's own labels."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.container import BarContainer

import ipdsim
from ipdsim import Game, Learner, Match
from ipdsim.plots.cooperation import BINS

HEADLINE = Match(Learner(0.8, 1))
VERBS = {
    "simulate": lambda match: ipdsim.simulate(match, rounds=50, seed=1, trajectory=5),
    "solve": ipdsim.solve,
    "validate": lambda match: ipdsim.validate(match, rounds=50, seed=1),
}


def bars(axes):
    groups = (group for group in axes.containers if isinstance(group, BarContainer))
    return {group.get_label(): list(group.datavalues) for group in groups}


def line(axes, label):
    (found,) = (line for line in axes.lines if line.get_label() == label)
    return found.get_xydata()


def test_a_validation_shows_every_column_and_both_paths():
    validation = ipdsim.validate(HEADLINE, rounds=300, burn_in=2, seed=1)
    answers, paths, *_ = validation.plot().axes
    columns = validation.to_frame()[["simulated", "expected", "long_run", "shift", "closure"]]
    assert list(bars(answers).values()) == columns.T.to_numpy().tolist()
    assert "closure (approximation)" in bars(answers)
    assert line(paths, "CC")[-1] == pytest.approx([300, validation.expected["CC"]])
    dots = paths.collections[0].get_offsets()
    assert list(dots[-1]) == pytest.approx([300, validation.simulation.frequencies["CC"]])


@pytest.mark.parametrize("replicates", [1, 8])
def test_a_simulation_without_a_trajectory_has_one_panel(replicates):
    simulation = ipdsim.simulate(HEADLINE, rounds=100, replicates=replicates, seed=1)
    (axes,) = simulation.plot().axes
    assert list(bars(axes).values()) == [list(simulation.frequencies.values())]


def test_the_simulated_and_exact_distributions_of_cooperation_look_alike():
    match = Match(Learner(0.7, 0.3), Learner(0.4, 1.2), game="R=3,S=0,T=5,P=1")
    figure = ipdsim.validate(match, rounds=100_000, seed=1).plot()
    maps = {axes.get_title(): axes.collections[0].get_array().filled(0) for axes in figure.axes[2:]}
    assert list(maps) == ["Simulated", "Solved, this run", "Solved, long run"]
    centres = (np.arange(BINS) + 0.5) / BINS
    exact = ipdsim.solve(match).frequencies
    for shares in maps.values():  # the row player is on the horizontal axis
        assert shares.sum(axis=0) @ centres == pytest.approx(exact["CC"] + exact["CD"], abs=0.015)
        assert shares.sum(axis=1) @ centres == pytest.approx(exact["CC"] + exact["DC"], abs=0.015)
        assert shares.sum(axis=0) @ centres**2 < shares.sum(axis=1) @ centres**2


@pytest.mark.parametrize("command", VERBS)
@pytest.mark.parametrize(
    "match",
    [
        "tft pavlov --noise 0.1 --continuation 0.5",
        "tft learner:alpha=0.5,beta=1 --order 3 --rounds 9",
    ],
)
def test_other_horizons_can_be_drawn(cli, tmp_path, command, match):
    seed = "--seed 1" * (command != "solve")
    assert cli(f"{command} {match} {seed} --plot", tmp_path / "a.svg").status == 0


def test_a_single_round_can_be_drawn():
    figure = ipdsim.validate(HEADLINE, rounds=1, replicates=1, seed=1).plot()
    figure.savefig(io.BytesIO())
    assert figure.axes[0].patches


@pytest.mark.parametrize("verb", VERBS)
def test_labels_stay_text_and_the_users_style_is_left_alone(verb):
    game = Game(np.eye(2), actions=["_a", r"$\x$"], name=r"$\nonsense$")
    before = dict(mpl.rcParams) | {"backend": None}
    figure = VERBS[verb](Match(Learner(0.5, 1), game=game)).plot()
    assert dict(mpl.rcParams) | {"backend": None} == before
    page = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(page, format="svg")
    assert page.getvalue().count(r"_a/$\x$<") == 2  # under the bars, and in the paths' legend
    assert r"$\nonsense$" in page.getvalue()
