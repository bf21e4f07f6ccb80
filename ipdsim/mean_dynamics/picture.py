"""The picture of mean dynamics: the flow, the simplex, and the chances over time."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analytic.core.arrays import Floats
from analytic.dynamics.coordinates import Coordinates
from ipdsim.mean_dynamics.result import Dynamics, promptly
from ipdsim.mean_dynamics.translation import Seated, mean_map
from ipdsim.plots.cooperation import BINS, FAINTEST
from ipdsim.plots.style import PALETTE, literal, panels
from ipdsim.solution import cooperation_distribution

ARROWS = 13  # along a side
DRAWN_ROUNDS, ENDING_ROUNDS, TIMED_ROUNDS = 2000, 2000, 400
MOST_LINES = 3  # a seat
SEAT_COLOURS = PALETTE[0], PALETTE[1]
ORBIT = PALETTE[3]
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
STABLE: dict[str, Any] = {"marker": "o", "linestyle": "none", "color": "black", "zorder": 5}
UNSTABLE = STABLE | {"markerfacecolor": "white"}


def plot_dynamics(result: Dynamics, ax: Axes | None) -> Figure:
    shape = result.match.game.shape
    main = _flow if shape == (2, 2) else _simplex if max(shape) == 3 else None
    if ax is not None:
        (main or _series)(ax, result)
        figure = ax.get_figure(root=True)
        assert figure is not None
        return figure
    with panels(f"Mean dynamics of {result.match}", 2 if main else 1) as (figure, axes):
        if main:
            main(axes[0], result)
        _series(axes[-1], result)
    return figure


def _flow(ax: Axes, result: Dynamics) -> None:
    """The chances of cooperating: where a round moves them, over where real play is found."""
    match, game = result.match, result.match.game
    found = result.exact and promptly(match, lambda: cooperation_distribution(match, BINS))
    if isinstance(found, np.ndarray):
        shares = np.ma.masked_less(found.T, FAINTEST)
        pale = ListedColormap(colormaps["Blues"](np.linspace(0.03, 0.75, 256)))
        edges, scale = np.linspace(0, 1, BINS + 1), LogNorm(FAINTEST, 1)
        mesh = ax.pcolormesh(edges, edges, shares, cmap=pale, norm=scale, rasterized=True)
        bar = ax.inset_axes((1.03, 0, 0.04, 1))
        ax.figure.colorbar(mesh, cax=bar, label="exact share of rounds")
    with np.errstate(all="ignore"):
        places, moves, is_section = _arrows(result)
    if len(places):
        ax.quiver(*places.T, *moves.T, color="0.35", pivot="middle", angles="xy", scale=22)
    if is_section:
        ax.set_title("Other coordinates as at the orbit's end", fontsize="small")

    def plane(chances: Any) -> Floats:
        return np.stack([np.array(chances[s])[..., game.cooperative[s]] for s in (0, 1)], axis=-1)

    _orbit(ax, plane(result.orbit), result.attractor, ORBIT)
    keys = [Line2D([], [], color=ORBIT, label="orbit")]
    if result.nudged:
        _orbit(ax, plane(result.nudged.orbit), result.nudged.attractor, ORBIT, "--")
        keys.append(Line2D([], [], color=ORBIT, linestyle="--", label="nudged"))
    for point in result.rest_points:
        ax.plot(*plane(point.chances), clip_on=False, **(STABLE if point.stable else UNSTABLE))
    row, column = map(literal, game.cooperative_names)
    ax.set(xlabel=f"P(row chooses {row})", ylabel=f"P(column chooses {column})")
    ax.set(aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.grid(False)
    _legend(ax, keys + _rest_keys(result), above=not is_section)


def _arrows(result: Dynamics) -> tuple[Floats, Floats, bool]:
    """Places, unit directions, and whether the state has more to it than these two chances."""
    match = result.match
    space = Coordinates.of(mean := mean_map([Seated.of(match, seat) for seat in (0, 1)]))
    grid = (np.indices((ARROWS, ARROWS)).reshape(2, -1).T + 0.5) / ARROWS
    wanted = np.stack([grid, 1 - grid], axis=2).reshape(-1, 4)
    last = np.tile(space.points(np.array(result.last_state)), (len(grid), 1))
    images = space.images(space.aimed(last, wanted))
    shown = [match.game.cooperative[0], 2 + match.game.cooperative[1]]
    places = mean.chances(images)[:, shown]
    moves = mean.chances(mean.images(images[:, : mean.size])[0])[:, shown] - places
    lengths = np.linalg.norm(moves, axis=1)
    drawn = mean.is_defined(images) & (lengths > 1e-12)
    return places[drawn], (moves / lengths[:, None])[drawn], space.dimension > 2


def _simplex(ax: Axes, result: Dynamics) -> None:
    """Both seats in one triangle. A seat with two actions keeps to its base."""
    game, keys = result.match.game, []
    ax.fill(*CORNERS.T, facecolor="none", edgecolor="0.5")
    for seat, name in enumerate(("row", "column")):
        corners, colour = CORNERS[: game.shape[seat]], SEAT_COLOURS[seat]
        for one in filter(None, (result, result.nudged)):
            _orbit(ax, one.orbit[seat] @ corners, one.attractor, colour, "--" if seat else "-")
        keys.append(Line2D([], [], color=colour, linestyle="--" if seat else "-", label=name))
        for point in result.rest_points:
            look: dict[str, Any] = {"color": colour, "marker": "os"[seat], "ms": 8 - 3 * seat}
            look = STABLE | look
            ax.plot(*point.chances[seat] @ corners, mfc=colour if point.stable else "white", **look)
    for place, (x, y) in enumerate(CORNERS):
        names = dict.fromkeys(names[place] for names in game.actions if place < len(names))
        label, lift = literal(" / ".join(names)), 0.03 if y else -0.03
        side = ("left", "right", "center")[place]
        ax.text(x, y + lift, label, ha=side, va="bottom" if y else "top")
    ax.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.1, 0.98))
    ax.set_axis_off()
    _legend(ax, keys + _rest_keys(result))


def _orbit(ax: Axes, places: Floats, attractor: str, colour: Any, style: str = "-") -> None:
    """The way there as a line. An ending that keeps moving is dots, as its steps may be long."""
    moves = attractor != "rest"
    way = places[: DRAWN_ROUNDS // 10 if moves else DRAWN_ROUNDS]
    ax.plot(*way.T, color=colour, linestyle=style, lw=0.6 if moves else 1.5, alpha=1 - moves / 2)
    ax.plot(*places[0], marker="x", color=colour)
    if moves:
        ending = places[max(len(places) // 2, len(places) - ENDING_ROUNDS) :]
        size = 2 if len(np.unique(ending.round(3), axis=0)) > 30 else 8
        ax.plot(*ending.T, ".", color=colour, markersize=size, mew=0, rasterized=True, zorder=3)


def _series(ax: Axes, result: Dynamics) -> None:
    game, shown = result.match.game, result.nudged or result
    length = len(shown.orbit[0])
    if shown.attractor == "rest":  # up to a little after it stops
        gaps = abs(np.hstack(shown.orbit) - np.hstack(shown.orbit)[-1]).max(axis=1)
        rounds = np.arange(min(length, 20 + 2 * np.flatnonzero(gaps > 1e-3).max(initial=0)))
    else:
        rounds = np.arange(max(length - min(TIMED_ROUNDS, 8 * (shown.period or length)), 0), length)
    for seat, name in enumerate(("row", "column")):
        chances = shown.orbit[seat][rounds]
        likeliest = np.argsort(-chances.max(axis=0).round(6), kind="stable")[:MOST_LINES]
        actions = [game.cooperative[seat]] if game.shape[seat] == 2 else sorted(likeliest)
        for place, action in enumerate(actions):
            label = literal(f"{name}: {game.actions[seat][action]}")
            colour = PALETTE[(0, 2, 4, 1, 3, 7)[MOST_LINES * seat + place]]
            ax.plot(
                rounds + 1, chances[:, action], "--" if seat else "-", color=colour, label=label
            )
    ax.set(xlabel="round after a nudge" if result.nudged else "round", ylabel="chance of choosing")
    ax.set_ylim(-0.02, 1.02 if max(game.shape) <= MOST_LINES else None)
    ax.locator_params(axis="x", nbins=4, integer=True)
    _legend(ax, list(ax.get_lines()), columns=2 if len(ax.get_lines()) > 4 else 4)


def _rest_keys(result: Dynamics) -> list[Line2D]:
    kinds = {point.stable for point in result.rest_points}
    looks = (True, "stable", STABLE), (False, "not stable", UNSTABLE)
    return [Line2D([], [], label=name, **look) for kind, name, look in looks if kind in kinds]


def _legend(ax: Axes, keys: list[Line2D], columns: int = 4, above: bool = True) -> None:
    ax.legend(
        handles=keys,
        loc="lower center",
        bbox_to_anchor=(0.5, 1 if above else 1.07),
        ncols=columns,
        frameon=False,
        fontsize="small",
        columnspacing=0.8,
        handlelength=1.4,
        handletextpad=0.3,
        borderaxespad=0.1,
    )
