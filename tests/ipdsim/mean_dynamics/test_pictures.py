import matplotlib.pyplot as plt
import numpy as np
import pytest

import ipdsim
from ipdsim import Game, Match, dynamics

PLAYER = "learner:alpha=0.5,beta=5,foregone=1"


def test_the_flow_lies_over_the_exact_distribution():
    _, ax = plt.subplots()
    assert dynamics(Match("learner:alpha=0.8,beta=1")).plot(ax=ax) is ax.figure
    mesh, arrows = ax.collections
    assert mesh.get_array().sum() == pytest.approx(1, abs=0.02)
    assert ax.lines[-1].get_xydata()[0] == pytest.approx([0.0191154491**0.5] * 2)
    assert (arrows.U[arrows.X > 0.9] < 0).all()
    assert (arrows.U[arrows.X + arrows.Y < 0.2] > 0).all()


@pytest.mark.parametrize(("shape", "panels"), [((3, 3), 2), ((2, 3), 2), ((5, 4), 1)])
def test_larger_games(shape, panels):
    game = Game(*np.random.default_rng(0).normal(size=(2, *shape)))
    figure = dynamics(Match(PLAYER, game=game), rounds=200).plot()
    assert len(figure.axes) == panels
    assert all(ax.lines for ax in figure.axes)


def test_a_study_draws_every_branch(tmp_path):
    (path := tmp_path / "study.toml").write_text(
        f'players = ["{PLAYER}"]\ngame = "R=4,S=0,T=3,P=2"\nmethods = ["dynamics"]\n'
        "[axes]\nbeta = [2.5, 3, 3.5, 4, 4.5, 5]"
    )
    ipdsim.sweep(path, out=tmp_path / "out", workers=1)
    sweep = ipdsim.load_sweep(tmp_path / "out")
    frame = sweep.to_frame()
    assert frame["rest_points"].tolist() == [1, 1, 3, 3, 3, 3]
    assert frame["rest_CC"].iloc[-1][1] == pytest.approx(0.5395014335)
    lines = sweep.plot().axes[0].lines
    drawn = sorted((len(line.get_xdata()), line.get_linestyle()) for line in lines)
    assert drawn == [(4, "-"), (4, "--"), (6, "-")]
    assert sweep.plot("lyapunov").axes
