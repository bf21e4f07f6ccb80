"""What every result owes to a paper and a notebook. A new kind of result must join ``MAKERS``."""

import html
import io
import re
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

import ipdsim
from ipdsim import Game, Match, stochastic
from ipdsim.core.results import Result, Table

LABEL = r"<b>$\x$"  # markup in a page, and an error as Matplotlib's mathematics
GAME = Game([[3, 0], [5, 1]], actions=[LABEL, "D"], name=LABEL)
MATCH = Match("tft", "pavlov", game=GAME, noise=0.1)
LEARNER = "learner:alpha=0.5,beta=0.5,foregone=1"
RUN = {"rounds": 20, "replicates": 8, "seed": 1, "engine": "mesa"}
STEPS = [0.1, 0.2, 0.3]
COLUMN = 3.4, 2.8  # inches
DARK_PAPER = ["dark_background", {"font.family": "serif", "font.size": 8}]


def swept(axes, players="random", methods="exact"):
    study = ipdsim.Study(players, game=GAME, methods=methods, rounds=20, axes=axes)
    return ipdsim.sweep(study, workers=1, progress=False)


def fitted():
    moves = np.random.default_rng(1).choice(GAME.actions[0], (2, 40))
    subject, number = np.indices((4, 10)).reshape(2, -1)
    play = {"subject": subject, "round": number + 1, "action": moves[0], "other": moves[1]}
    return ipdsim.fit(pd.DataFrame(play), ["tft", "alld"], game=GAME)


def pennies():
    rewards = np.array([[[1.0, -1], [-1, 1]]])
    return ipdsim.StochasticGame(
        rewards, transitions=np.ones((1, 2, 2, 1)), discount=0.5, states=[LABEL], name=LABEL
    )


def evolved(**keywords):
    return ipdsim.evolve({LABEL: "allc", "b": "alld", "c": "tft"}, game=GAME, rounds=20, **keywords)


# How each is made, and the horizon that its title states.
MAKERS = {
    "simulate": (lambda: ipdsim.simulate(MATCH, trajectory=5, **RUN), "20 rounds"),
    "solve": (lambda: ipdsim.solve(MATCH), "the long run"),
    "validate": (lambda: ipdsim.validate(MATCH, **RUN), "20 rounds"),
    "population": (
        lambda: ipdsim.simulate_population(
            ipdsim.Population([LEARNER, "alld"], game=GAME, network="ring:6"), **RUN
        ),
        "20 rounds",
    ),
    "lines": (lambda: swept({"p": STEPS, "noise": [0, 0.1]}), "20 rounds"),
    "map": (lambda: swept({"p": STEPS, "payoff.D.D": STEPS, "noise": [0, 0.1]}), "20 rounds"),
    "branches": (lambda: swept({"beta": STEPS}, LEARNER, "dynamics"), "end of the orbit"),
    "game": (lambda: ipdsim.analyse(GAME), "one round"),
    "folk": (lambda: ipdsim.folk_theorem(GAME, 0.5, marks=[MATCH]), "continuation 0.5"),
    "equilibrium": (lambda: ipdsim.equilibrium(MATCH, rounds=3), "3 rounds"),
    "trigger": (lambda: ipdsim.trigger(GAME, (3, 3), continuation=0.9), "continuation 0.9"),
    "tournament": (
        lambda: ipdsim.tournament({LABEL: "tft", "b": "alld"}, game=GAME, rounds=20),
        "20 rounds",
    ),
    "deviation": (lambda: ipdsim.deviation(Match("tft", game=GAME), rounds=9), "9 rounds"),
    "dynamics": (lambda: ipdsim.dynamics(Match(LEARNER, game=GAME), rounds=200), "200 rounds"),
    "invasion": (lambda: evolved(size=10), "20 rounds"),
    "replicator": (lambda: evolved(size="inf"), "20 rounds"),
    "fit": (fitted, "10 rounds"),
    "policies": (lambda: stochastic.solve(pennies()), "discount 0.5"),
    "learning": (lambda: stochastic.learn(pennies(), steps=50, seed=1, engine="mesa"), "50 steps"),
}
each = pytest.mark.parametrize("name", MAKERS)


@cache
def made(name):
    return MAKERS[name][0]()


def kinds(base):
    return {kind for child in base.__subclasses__() for kind in (child, *kinds(child))}


def texts(artist):
    return [text for text in artist.findobj(Text) if text.get_visible() and text.get_text()]


def colours(artist):
    """Of the lines and of the marks' edges, which must show against the background."""
    found = [line.get_color() for line in artist.findobj(Line2D)]
    found += [text.get_color() for text in texts(artist)]
    found += [patch.get_edgecolor() for patch in artist.findobj(Patch)]
    found += [edge for marks in artist.findobj(Collection) for edge in marks.get_edgecolor()]
    rgba = to_rgba_array(found)
    return rgba[rgba[:, 3] > 0, :3]


def test_every_kind_of_result_is_here():
    plots = {type(made(name)).plot for name in MAKERS}
    own = [kind for kind in kinds(Result) if kind.__module__.startswith("ipdsim.")]
    assert [kind for kind in own if kind.plot not in plots] == []


@each
def test_the_main_panel_fits_a_column_in_the_users_style_and_touches_nothing_else(name):
    with plt.style.context(DARK_PAPER):
        figure = plt.figure(figsize=(2 * COLUMN[0], COLUMN[1]), layout="constrained")
        ax, other = figure.subplots(1, 2)
        settings, children = dict(plt.rcParams), other.get_children()
        assert made(name).plot(ax=ax) is figure
        assert dict(plt.rcParams) == settings
        figure.draw_without_rendering()
    assert (plt.get_fignums(), plt.gca(), figure.axes) == ([figure.number], other, [ax, other])
    assert (other.get_children(), figure.texts, figure.legends) == (children, [], [])
    assert tuple(figure.get_size_inches()) == (2 * COLUMN[0], COLUMN[1])
    assert ax.has_data()
    assert MAKERS[name][1] in " ".join(ax.get_title().split())
    assert {text.get_family()[0] for text in texts(ax)} == {"serif"}
    assert all(6 <= text.get_fontsize() <= 10 for text in texts(ax))
    assert not any(re.search(r"[a-z][._][a-zA-Z]", text.get_text()) for text in texts(ax))
    assert colours(ax).max(axis=1).min() > 0.25
    assert ax.bbox.height > 0.5 * figure.bbox.height
    labels = [text for text in (ax.title, ax.xaxis.label, ax.yaxis.label) if text.get_text()]
    for part in (*labels, *ax.findobj(Legend)):
        box = part.get_window_extent()
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4
        assert not box.overlaps(other.bbox)


@each
def test_a_figure_of_its_own_follows_the_users_style(name):
    with plt.style.context([*DARK_PAPER, {"figure.figsize": COLUMN}]):
        figure = made(name).plot()
    assert figure.get_figwidth() == COLUMN[0]
    assert figure.get_facecolor() == figure.axes[0].get_facecolor() == (0, 0, 0, 1)
    assert {text.get_family()[0] for text in texts(figure)} == {"serif"}
    assert MAKERS[name][1] in " ".join(figure.get_suptitle().split())
    assert not any("$" in text.get_text().replace(r"\$", "") for text in texts(figure))


@each
def test_a_notebook_shows_the_report_as_tables_with_labels_as_text(name):
    result = made(name)
    page, tables = result._repr_html_(), [p for p in result.report() if isinstance(p, Table)]
    assert page.count("<table") == len(tables)
    assert "<b>" not in page
    assert not any(re.search(r"[$\\].|.[$\\]", html.unescape(x)) for x in re.split("<.*?>", page))
    shown = html.unescape(re.sub("<.*?>", "", page))
    assert LABEL in shown
    assert all(cell in shown for table in tables for row in table.rows for cell in row)


def test_a_title_that_the_user_gave_stays():
    _, ax = plt.subplots()
    ax.set_title("(a)", size=15, weight="bold")
    made("solve").plot(ax=ax)
    assert (ax.get_title(), ax.title.get_size(), ax.title.get_weight()) == ("(a)", 15, "bold")


def test_a_colour_bar_keeps_clear_of_the_next_panel_without_a_layout_engine():
    _, (ax, other) = plt.subplots(1, 2, figsize=(8, 3))
    before = other.get_position().bounds
    made("map").plot("cooperation", ax=ax)
    assert other.get_position().bounds == before
    assert not ax.get_tightbbox().overlaps(other.get_tightbbox())


def test_labels_are_not_given_to_tex():
    with plt.rc_context({"text.usetex": True}):
        figure, ax = plt.subplots()
        made("validate").plot(ax=ax)
    figure.savefig(io.BytesIO())
    assert not any(text.get_usetex() for text in texts(ax))


def test_several_axes_are_refused():
    with pytest.raises(ipdsim.InputError, match=r"one Matplotlib Axes.*ndarray"):
        made("solve").plot(ax=plt.subplots(1, 2)[1])
