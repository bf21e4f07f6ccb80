"""The pictures of ``evolve``. Each fills one panel, with text sized by the settings in force."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import EngFormatter

from analytic.core.arrays import Indices
from ipdsim.core.errors import InputError
from ipdsim.core.options import Choice
from ipdsim.evolution.simplex import draw_simplex
from ipdsim.evolution.traits import draw_path, draw_traits
from ipdsim.plots.layout import key, name_ticks, wrap
from ipdsim.plots.style import PALETTE, ink, literal, panels

if TYPE_CHECKING:
    from ipdsim.evolution.result import Evolution

COLOURS = PALETTE[:6]
LINES = "-", "--", "-.", ":"
MOST_BARS = 12
MOST_LABELLED = 4  # kinds, among which the arrows have room for numbers
NEUTRAL = 0.01  # a fixation chance this near to 1 / size, as a share of it, is drawn as neutral


def plot_evolution(result: "Evolution", kind: str | None, ax: Axes | None) -> Figure:
    chosen = _suited(result)
    if kind is not None:
        kind = Choice("kind", "", tuple(PICTURES))(kind)
        if kind not in (possible := _possible(result)):
            raise InputError(
                f"this result has no {kind} picture, which needs {PICTURES[kind][1]}. "
                f"Choose from: {', '.join(possible)}."
            )
        chosen = [kind]
    setting = result.setting
    brief = (
        f"with payoffs over {setting.horizon}"
        if setting.has_matches
        else "with payoffs of one round"
    )
    with panels(str(setting), len(chosen), ax=ax, brief=brief) as (figure, axes):
        for name, panel in zip(chosen, axes, strict=False):
            PICTURES[name][0](panel, result)
    return figure


def _is_interpolated(result: "Evolution") -> bool:
    return bool(result.chains and result.chains.interpolation)


def _possible(result: "Evolution") -> list[str]:
    """The most telling first."""
    count, traits = len(result.players), result.kinds.traits if result.kinds else {}
    spread = result.limit or (result.exact and result.exact.long_run.counts is not None)
    holds = {
        "traits": len(traits) in (1, 2) or _is_interpolated(result),
        "simplex": count == 3 and spread,
        "time": result.chains or result.limit,
        "invasion": result.log_fixation is not None,
        "abundance": not np.isnan(result.cooperation),
    }
    return [name for name, possible in holds.items() if possible]


def _suited(result: "Evolution") -> list[str]:
    possible = _possible(result)
    return possible[:2] if result.limit or _is_interpolated(result) else [possible[0], "abundance"]


def _commonest(result: "Evolution", most: int) -> Indices:
    """These many kinds at most, in the order in which they were given."""
    weights = result.limit.shares.max(axis=0) if result.limit else result.log_abundance
    return np.sort(np.argsort(-weights, kind="stable")[:most])


def _name(result: "Evolution", kind: int, width: int = 18) -> str:
    return literal(wrap(result.players[kind], width))


def _among(result: "Evolution", shown: Indices) -> str:
    count = len(result.players)
    return f" ({len(shown)} commonest of {count:,})" if len(shown) < count else ""


def _invasion(ax: Axes, result: "Evolution") -> None:
    assert result.log_fixation is not None
    shown = _commonest(result, len(COLOURS))
    count = len(shown)
    angles = np.pi / 2 + np.pi / count - 2 * np.pi * np.arange(count) / count
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    shares = result.abundance[shown]
    diameters = 7 + 21 * np.sqrt(shares)  # points
    ax.scatter(places[:, 0], places[:, 1], s=diameters**2, color=COLOURS[:count], zorder=3)
    for kind, (x, y), diameter, share in zip(shown, places, diameters, shares, strict=True):
        side = 1 if y > 0.01 else -1
        percent = f"{share:.1%}" if share >= 0.0005 else "under 0.1%"
        ax.annotate(
            f"{_name(result, kind)}\n{percent}",
            (x, y),
            (0, side * (diameter / 2 + 2)),
            textcoords="offset points",
            ha="center" if abs(y) > 0.01 or count == 2 else "left" if x > 0 else "right",
            va="bottom" if side > 0 else "top",
            fontsize="small",
        )
    ratios = result.setting.size * np.exp(result.log_fixation[np.ix_(shown, shown)])
    favoured = ratios > 1 + NEUTRAL
    if result.chains and result.chains.fixation and not result.exact:
        least = result.chains.fixation.ends[0].reshape(len(result.players), -1)
        favoured = least[np.ix_(shown, shown)] > 1 / result.setting.size
    for resident, mutant in np.argwhere((ratios > 1 - NEUTRAL) & ~np.eye(count, dtype=bool)):
        start, end, ratio = places[resident], places[mutant], ratios[resident, mutant]
        strong = favoured[resident, mutant]
        bend = 0.15 if ratios[mutant, resident] > 1 - NEUTRAL else 0
        arrow = FancyArrowPatch(
            tuple(start),
            tuple(end),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=11,
            shrinkA=diameters[resident] / 2 + 2,
            shrinkB=diameters[mutant] / 2 + 2,
            color=ink(),
            alpha=0.7 if strong else 0.45,
            linestyle="-" if strong else ":",
            linewidth=min(0.8 + np.log10(max(ratio, 1)), 2.5),
        )
        ax.add_patch(arrow)
        if strong and count <= MOST_LABELLED:
            step = end - start
            x, y = start + 0.37 * step + bend / 2 * np.array([step[1], -step[0]])
            box = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1}
            ax.text(x, y, f"{ratio:.3g}", ha="center", va="center", fontsize="small", bbox=box)
    middle = (places[:, 1].min() + places[:, 1].max()) / 2
    ax.set(
        xlim=(-1.6, 1.6), ylim=(middle - 1.5, middle + 1.5), xticks=[], yticks=[], frame_on=False
    )
    ax.set_title(f"Invasions{_among(result, shown)}")
    meaning = "Numbers: fixation chance x size" if count <= MOST_LABELLED else "Wider: more likely"
    ax.set_xlabel(f"Arrows: to favoured mutants (dotted: neutral)\n{meaning}", size="small")


def _abundance(ax: Axes, result: "Evolution") -> None:
    shown = _commonest(result, MOST_BARS)
    rows = np.arange(len(shown))
    ax.barh(rows, result.abundance[shown], color=COLOURS[0], alpha=0.75)
    if result.interval is not None:
        ax.hlines(rows, *result.interval[shown].T, color=ink(), label="95% interval")
        if result.chains and result.exact:
            ax.plot(
                result.exact.averages.values[shown], rows, "D", c=COLOURS[1], ms=4, label="exact"
            )
        key(ax)
    name_ticks(ax.yaxis, rows, [literal(result.players[kind]) for kind in shown])
    ax.set(xlim=(0, None), ylim=(len(shown) - 0.5, -0.5), xlabel="share of the population")
    pure = result.starts and not _is_interpolated(result)
    ax.set_title("Nearest pure strategy" if pure else "Abundance")
    ax.set_ylabel(_among(result, shown).strip(" ()"))


def _time(ax: Axes, result: "Evolution") -> None:
    if _is_interpolated(result):
        draw_path(ax, result)
        return
    shown = _commonest(result, len(COLOURS))
    names = [_name(result, kind, 20) for kind in shown]
    if result.limit:
        times, shares = result.limit.times, result.limit.shares
        moving = np.flatnonzero(abs(shares - shares[-1]).max(axis=1) > 0.002)
        for place, (kind, name) in enumerate(zip(shown, names, strict=True)):
            ax.plot(times, shares[:, kind], LINES[place % 4], color=COLOURS[place], label=name)
        last = min(1.3 * times[moving[-1] + 1], times[-1]) if len(moving) else times[-1]
        start = "equal" if np.ptp(shares[0]) == 0 else "unequal"
        ax.set(xlabel="time", title=f"From {start} shares", xlim=(0, last))
    else:
        assert result.chains
        times, shares = result.chains.path
        ax.stackplot(times, shares[:, shown].T, labels=names, colors=COLOURS, linewidth=0)
        if len(shown) < len(result.players):
            ax.fill_between(times, shares[:, shown].sum(axis=1), 1, fc=ink(0.3), label="others")
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        unit = "steps" if result.setting.mutation else "mutants"
        ax.set(xlabel=unit, title="The first chain", xlim=(0, times[-1]))
    ax.set(ylim=(-0.02, 1.02), ylabel="share of the population")
    key(ax)


def _simplex(ax: Axes, result: "Evolution") -> None:
    draw_simplex(ax, result, [_name(result, kind) for kind in range(3)])
    ax.set_title("Flow" if result.limit else "Time spent")


# What draws each, and what it needs.
PICTURES: dict[str, tuple[Callable[[Axes, "Evolution"], None], str]] = {
    "invasion": (_invasion, "fixation chances"),
    "simplex": (_simplex, "three kinds, with a mutation or size inf"),
    "time": (_time, "simulate or size inf"),
    "abundance": (_abundance, "a population that comes to rest"),
    "traits": (draw_traits, "mutants with one or two lists, or ranges other than memory-one"),
}
