"""The picture of a sweep shows the table's numbers at their places, and labels as typed."""

import numpy as np
import pytest

from ipdsim import Game, InputError
from ipdsim.studies import Study, sweep

STEPS = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]


def run(axes, players="random", **keywords):
    study = Study(players, axes=axes, **{"methods": "exact"} | keywords)
    return sweep(study, workers=1, progress=False)


def test_one_axis_makes_a_line_in_rising_order():
    (frame,) = run({"p": [0.1, 0.001, 1, 0.01]}).plot().axes
    x, y = frame.lines[0].get_data()
    assert (list(x), frame.get_xscale()) == ([0.001, 0.01, 0.1, 1], "log")
    assert np.array(y, float) == pytest.approx(x**2)


def test_a_short_second_axis_makes_a_line_for_each_value():
    (frame,) = run({"row.p": [0.5, 1], "column.p": STEPS}).plot().axes
    lines = np.array([line.get_ydata() for line in frame.lines], float)
    assert lines == pytest.approx(np.outer([0.5, 1], STEPS))


def test_two_long_axes_make_a_heat_map_for_each_value_of_a_third():
    result = run({"row.p": STEPS[::-1], "noise": [0, 1], "column.p": [*STEPS, 0.9]})
    plain, flipped, _ = result.plot("CD").axes
    row, column = np.array(STEPS), np.sort([*STEPS, 0.9])
    assert (plain.get_xlabel(), plain.get_ylabel()) == ("row's p", "column's p")
    assert flipped.get_title() == "noise = 1, exact"
    assert plain.collections[0].get_array().data == pytest.approx(np.outer(1 - column, row))
    assert flipped.collections[0].get_array().data == pytest.approx(np.outer(column, 1 - row))


@pytest.mark.parametrize("axes", [{}, {"row.p": STEPS[:3], "column.p": STEPS[:3]}])
def test_a_table_with_no_values_still_draws(axes):
    figure = run(axes, methods="closure").plot()
    figure.canvas.draw()
    assert "random" in figure.get_suptitle()


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'cooperation'"):
        run({}).plot("coperation")


def test_labels_stay_text():
    labels = ["=1+1", "[red]", "$x$", r"$\broken{$"]
    games = [Game([[3, 0], [5, 1]], actions=[labels[3], "b"], name=label) for label in labels]
    result = run({"game": games}, title=labels[3])
    assert all(f"\n{label} " in str(result) for label in labels)
    figure = result.plot()
    figure.canvas.draw()  # as mathematics, the last label would raise
    ticks = [tick.get_text() for tick in figure.axes[0].get_xticklabels()]
    assert ticks == [label.replace("$", r"\$") for label in labels]
