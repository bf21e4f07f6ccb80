"""A fit's picture: observed and predicted play by round, beside the ranking."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ipdsim.core.errors import InputError
from ipdsim.core.text import write_count
from ipdsim.fitting.fitted import BASELINE, FittedModel
from ipdsim.plots.layout import key, name_ticks
from ipdsim.plots.style import PALETTE, Colour, ink, literal, panels

if TYPE_CHECKING:
    from ipdsim.fitting.result import Fit

MAX_TREATMENTS = 24
Colours = dict[str, Colour]


def plot_fit(fit: "Fit", ax: Axes | None) -> Figure:
    rankings = fit.rankings
    if ax is None and len(rankings) > MAX_TREATMENTS:
        raise InputError(f"a picture holds {MAX_TREATMENTS} treatments, got {len(rankings)}.")
    names = dict.fromkeys(model.model for model in fit.models if model.model != BASELINE)
    colours = {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}
    colours[BASELINE] = ink(0.45)
    lengths = [len(ranking[0].rounds.choices) for ranking in rankings.values()]
    longest, first = (write_count(length, "round") for length in (max(lengths), lengths[0]))
    title = f"Models fitted to {len(fit.play):,} choices, in matches of up to {longest}"
    count, columns = 2 * len(rankings), 2 if len(rankings) < 4 else 4
    with panels(title, count, columns, ax=ax, brief=f"over {first}") as (figure, axes):
        for place, (treatment, ranking) in enumerate(rankings.items()):
            prefix = "" if treatment is None else f"{treatment}: "
            _by_round(axes[2 * place], ranking, colours)
            axes[2 * place].set_title(literal(f"{prefix}Observed (dots) and predicted play"))
            if ax is not None:  # there is no ranking to name the lines
                key(ax)
                break
            _ranking(axes[2 * place + 1], ranking, colours)
            axes[2 * place + 1].set_title(literal(f"{prefix}Ranking, in the lines' colours"))
    return figure


def _by_round(ax: Axes, ranking: Sequence[FittedModel], colours: Colours) -> None:
    rounds = ranking[0].rounds
    numbers, weights = np.arange(1, len(rounds.choices) + 1), rounds.choices / rounds.choices.max()
    area = 70 * min(1, 30 / len(numbers))
    ax.scatter(
        numbers, rounds.observed[:, 0], 3 + area * weights, color=ink(), zorder=3, linewidths=0
    )
    for model in ranking:
        if model.prediction:
            style = "x" if len(numbers) == 1 else "--" if model.carry_over else "-"
            ax.plot(
                numbers,
                model.prediction.shares[:, 0],
                style,
                color=colours[model.model],
                label=_name(model),
            )
    action = " or ".join(dict.fromkeys(rounds.sample.play.game.cooperative_names))
    ax.set(xlabel="round (larger dots: more choices)", ylim=(-0.03, 1.03))
    ax.set_ylabel(literal(f"share of {action}"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def _ranking(ax: Axes, ranking: Sequence[FittedModel], colours: Colours) -> None:
    by_bic = ranking[0].held_out is None
    for place, model in enumerate(ranking):
        value = model.bic - ranking[0].bic if by_bic else model.held_out_difference
        if value is None or not np.isfinite(value):
            ax.text(0, place, "likelihood 0 ", ha="right", va="center")
            continue
        colour = colours[model.model]
        bars = ax.errorbar(
            value, place, xerr=2 * (model.held_out_stderr or 0), fmt="o", color=colour
        )
        bars[2][0].set_linestyle("--" if model.carry_over else "-")
    name_ticks(ax.yaxis, range(len(ranking)), list(map(_name, ranking)))
    ax.set_ylim(len(ranking) - 0.5, -0.5)
    ax.axvline(0, color=ink(0.7), linewidth=0.8)
    ax.set_xlabel(
        "BIC above the best" if by_bic else "held-out log-likelihood\nfrom the best, ± 2 errors"
    )


def _name(model: FittedModel) -> str:
    return literal(f"{model.model}, carried over" if model.carry_over else model.model)
