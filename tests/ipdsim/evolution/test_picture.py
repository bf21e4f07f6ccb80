import matplotlib.pyplot as plt
import pytest
from matplotlib.patches import FancyArrowPatch

from ipdsim import InputError, evolve

RANGES = {"rounds": 3, "size": 5, "selection": 0.1, "steps": 200, "anchors": 12, "seed": 1}
THREE = {"players": ["allc", "alld", "tft"], "game": "pd", "rounds": 10}


@pytest.mark.parametrize(
    ("keywords", "kinds"),
    [
        (THREE | {"size": "inf"}, ["simplex", "time"]),
        (THREE | {"size": 9, "mutation": 0.1, "simulate": True, "steps": 99}, ["simplex", "time"]),
        ({"mutants": "gtft:forgiveness=0..1", "noise": 0.1, "grid": 9}, ["traits", "invasion"]),
        (RANGES | {"mutants": "gtft:forgiveness=0..1"}, ["traits", "time", "abundance"]),
        (RANGES | {"mutants": "gtft:forgiveness=0..1,opening=1|0"}, ["traits", "time"]),
        (RANGES | {"mutants": "extort:chi=1..2,phi=0.01..0.05,opening=0..1"}, ["traits", "time"]),
        ({"mutants": "memory-one:cc=1,dc=1,cd=0|1,dd=0|1", "noise": 0.1}, ["traits", "abundance"]),
    ],
)
def test_a_picture_is_drawn_on_the_axes_given_in_the_users_style(keywords, kinds):
    result = evolve(**keywords)
    with plt.rc_context({"font.family": "serif"}):
        figure, axes = plt.subplots(1, len(kinds))
        for kind, ax in zip(kinds, axes, strict=True):
            assert result.plot(kind, ax=ax) is figure
            assert ax.has_data()
            assert all(text.get_family() == ["serif"] for text in ax.texts)
        assert plt.get_fignums() == [figure.number]
        assert result.plot().axes[0].title.get_family() == ["serif"]


def test_arrows_lead_to_favoured_and_neutral_mutants():
    result = evolve(**THREE, size=50)
    arrows = [one for one in result.plot().axes[0].patches if isinstance(one, FancyArrowPatch)]
    # alld invades allc, tft invades alld, and allc and tft drift.
    assert sorted(arrow.get_linestyle() for arrow in arrows) == ["-", "-", ":", ":"]
    with pytest.raises(InputError, match="needs simulate or size inf"):
        result.plot("time")


def test_listed_values_are_drawn_in_rising_order():
    result = evolve(mutants="gtft:forgiveness=0.9|0.1|0.3", noise=0.1)
    (steps,) = result.plot("traits").axes[0].patches
    assert steps.get_data().values.tolist() == result.abundance[[1, 2, 0]].tolist()
