"""The palette as colour-blind readers see it, and the wording and wrapping of labels."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import ipdsim
from ipdsim.plots.layout import wrap
from ipdsim.plots.style import PALETTE
from ipdsim.plots.wording import in_words, sweep_titles

# On linear RGB, at full severity: Machado, Oliveira and Fernandes (2009).
VISION = {
    "protanomaly": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranomaly": [[0.367, 0.861, -0.228], [0.28, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanomaly": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
} | {"typical": np.eye(3)}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def seen(colours, vision):
    """In CIELAB, where a distance of about 2 can just be noticed."""
    rgb = np.array(colours)
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = (linear @ np.transpose(VISION[vision])).clip(0, 1) @ TO_XYZ.T / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_the_colours_stay_apart(vision):
    assert pdist(seen(PALETTE[:4], vision)).min() > 25
    assert pdist(seen(PALETTE, vision)).min() > 10


def test_dd_is_a_thick_line_and_equal_lines_both_show():
    lines = ipdsim.solve(ipdsim.Match("tft", noise=0.1), rounds=9).plot().axes[1].lines
    cc, cd, dc, dd = lines
    assert [line.get_color() for line in lines] == PALETTE[:4]
    assert cc.get_linewidth() > dd.get_linewidth() > cd.get_linewidth() > dc.get_linewidth()
    assert cc.get_zorder() < dd.get_zorder() < cd.get_zorder() < dc.get_zorder()


def test_two_results_on_a_shared_axis_both_fit():
    _, axes = plt.subplots(1, 2, sharey=True)
    for ax, player in zip(axes, ["random", "alld"], strict=True):
        ipdsim.solve(ipdsim.Match(player)).plot(ax=ax)
    assert axes[0].get_ylim()[1] > 1
    assert max(axes[0].get_yticks()) == pytest.approx(1)


@pytest.mark.filterwarnings("error")  # such as that the layout has collapsed
def test_long_names_fit_a_column():
    game = ipdsim.Game(np.eye(3), actions=["Cooperate generously", "Defect without mercy", "Leave"])
    figure, ax = plt.subplots(figsize=(3.4, 2.6), layout="constrained")
    ipdsim.solve(ipdsim.Match("random", game=game)).plot(ax=ax)
    figure.draw_without_rendering()
    boxes = [name.get_window_extent() for name in ax.get_xticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 9
    assert min(box.y0 for box in boxes) > 0


def test_the_users_sizes_and_grid_are_followed():
    with plt.rc_context({"axes.titlesize": 7, "legend.fontsize": 6, "axes.grid": True}):
        (ax,) = ipdsim.folk_theorem("pd").plot().axes
    assert {text.get_fontsize() for text in ax.get_legend().get_texts()} == {6}
    assert ax.title.get_fontsize() == 7
    assert ax.yaxis.get_gridlines()[0].get_visible()


@pytest.mark.parametrize(
    ("text", "width", "lines"),
    [
        ("in rock-paper-scissors", 12, ["in", "rock-paper-scissors"]),
        ("a learner:alpha=0.8,beta=1", 12, ["a learner:", "alpha=0.8,", "beta=1"]),
        ("of 1,000,000 rounds", 5, ["of", "1,000,000", "rounds"]),
        ("in R=1,S=-2\nover", 9, ["in", "R=1,S=-2", "over"]),
    ],
)
def test_lines_never_break_inside_a_word_or_a_number(text, width, lines):
    assert wrap(text, width).split("\n") == lines


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("payoff.Stag.Hare", "payoff for Stag against Hare"),
        ("column.payoff.up.left", "column's payoff at up/left"),
        ("players.2.alpha", "alpha of kind 2"),
        ("network.side", "network side"),
        ("stderr_row_payoff", "standard error of row's payoff"),
        ("cooperation_1", "cooperation of kind 1"),
        ("relaxation_time", "relaxation time"),
    ],
)
def test_axes_and_columns_in_words(name, words):
    assert in_words(name) == words


@pytest.mark.parametrize(
    ("title", "horizons", "shown"),
    [
        ("tft, varying p", ["9 rounds"] * 2, "tft\nOver 9 rounds."),
        ("Mine, over 9 rounds", ["9 rounds"] * 2, "Mine, over 9 rounds"),
        ("tft", ["9 rounds", "the long run"], "tft\nOver 9 rounds (a), over the long run (b)."),
    ],
)
def test_a_sweeps_title_states_each_horizon_once(title, horizons, shown):
    frame = pd.DataFrame({"method": ["a", "b"], "horizon": horizons})
    assert sweep_titles(title, ["p"], frame)[0] == shown
