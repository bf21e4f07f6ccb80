"""A fit's picture: observed and predicted play by round, beside the ranking."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ipdsim.core.errors import InputError
from ipdsim.fitting.fitted import BASELINE, FittedModel
from ipdsim.plots.style import PALETTE, literal, panels

if TYPE_CHECKING:
    from ipdsim.fitting.result import Fit

MAX_TREATMENTS = 24
Colours = dict[str, tuple[float, float, float]]


def plot_fit(fit: "Fit") -> Figure:
    rankings = fit.rankings
    if len(rankings) > MAX_TREATMENTS:
        raise InputError(f"a picture holds {MAX_TREATMENTS} treatments, got {len(rankings)}.")
    names = dict.fromkeys(model.model for model in fit.models if model.model != BASELINE)
    colours = {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}
    colours[BASELINE] = 0.55, 0.55, 0.55
    title = f"Models fitted to {len(fit.play):,} choices"
    with panels(title, 2 * len(rankings), 2 if len(rankings) < 4 else 4) as (figure, axes):
        for place, (treatment, ranking) in enumerate(rankings.items()):
            prefix = "" if treatment is None else f"{treatment}: "
            _by_round(axes[2 * place], ranking, colours)
            _ranking(axes[2 * place + 1], ranking, colours)
            axes[2 * place].set_title(literal(f"{prefix}observed (dots) and predicted play"))
            axes[2 * place + 1].set_title(literal(f"{prefix}ranking, in the lines' colours"))
    return figure


def _by_round(ax: Axes, ranking: Sequence[FittedModel], colours: Colours) -> None:
    rounds = ranking[0].rounds
    numbers, weights = np.arange(1, len(rounds.choices) + 1), rounds.choices / rounds.choices.max()
    area = 70 * min(1, 30 / len(numbers))
    ax.scatter(numbers, rounds.observed[:, 0], 3 + area * weights, "black", zorder=3, linewidths=0)
    for model in ranking:
        if model.prediction:
            style = "x" if len(numbers) == 1 else "--" if model.carry_over else "-"
            ax.plot(numbers, model.prediction.shares[:, 0], style, color=colours[model.model])
    action = " or ".join(dict.fromkeys(rounds.sample.play.game.cooperative_names))
    ax.set(xlabel="round of the match (larger dots have more choices)", ylim=(-0.03, 1.03))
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
    labels = [
        literal(textwrap.fill(model.model, 32, break_on_hyphens=False))
        + "\ncarried over" * model.carry_over
        for model in ranking
    ]
    ax.set_yticks(range(len(ranking)), labels, fontsize=min(9.5, 90 / len(ranking)))
    ax.set_ylim(len(ranking) - 0.5, -0.5)
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set_xlabel(
        "BIC above the best" if by_bic else "held-out log-likelihood\nfrom the best, ± 2 errors"
    )
