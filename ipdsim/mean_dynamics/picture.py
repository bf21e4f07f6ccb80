"""The picture of mean dynamics: the flow, the simplex, and the chances over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analytic.core.arrays import Floats
from analytic.dynamics.coordinates import Coordinates
from ipdsim.core.text import write_count
from ipdsim.mean_dynamics.result import Dynamics, promptly
from ipdsim.mean_dynamics.translation import Seated, mean_map
from ipdsim.plots.cooperation import BINS, FAINTEST
from ipdsim.plots.layout import colour_bar, key
from ipdsim.plots.style import (
    BLUE,
    ORANGE,
    PALETTE,
    RED,
    Colour,
    fading,
    ink,
    literal,
    panels,
    paper,
)
from ipdsim.solution import cooperation_distribution

ARROWS = 13  # along a side
DRAWN_ROUNDS, ENDING_ROUNDS, TIMED_ROUNDS = 2000, 2000, 400
MOST_LINES = 3  # a seat
SEAT_COLOURS = BLUE, ORANGE
ORBIT = RED
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def plot_dynamics(result: Dynamics, ax: Axes | None) -> Figure:
    shape = result.match.game.shape
    main = _flow if shape == (2, 2) else _simplex if max(shape) == 3 else None
    brief = f"over {write_count(len(result.orbit[0]), 'round')}"
    draws = [main, _series] if main else [_series]
    title = f"Mean dynamics of {result.match}, {brief}"
    with panels(title, len(draws), ax=ax, brief=brief) as (figure, axes):
        for draw, panel in zip(draws, axes, strict=False):
            draw(panel, result)
    return figure


def _flow(ax: Axes, result: Dynamics) -> None:
    """The chances of cooperating: where a round moves them, over where real play is found."""
    match, game = result.match, result.match.game
    found: Floats | str = ""
    if result.exact is not None:
        found = promptly(match, lambda: cooperation_distribution(match, BINS))
    if not isinstance(found, str):
        shares = np.ma.masked_less(found.T, FAINTEST)
        pale = ListedColormap(fading(BLUE)(np.linspace(0.05, 0.8, 256)))
        edges, scale = np.linspace(0, 1, BINS + 1), LogNorm(FAINTEST, 1)
        mesh = ax.pcolormesh(edges, edges, shares, cmap=pale, norm=scale, rasterized=True)
        colour_bar(ax, mesh, "exact long-run share")
    with np.errstate(all="ignore"):
        places, moves, is_section = _arrows(result)
    if len(places):
        ax.quiver(*places.T, *moves.T, color=ink(0.65), pivot="middle", angles="xy", scale=22)
    ax.set_title(
        "Flow (other coordinates as at the orbit's end)" if is_section else "Flow and orbit"
    )

    def plane(chances: Any) -> Floats:
        return np.stack([np.array(chances[s])[..., game.cooperative[s]] for s in (0, 1)], axis=-1)

    _orbit(ax, plane(result.orbit), result.attractor, ORBIT)
    keys = [Line2D([], [], color=ORBIT, label="orbit")]
    if result.nudged:
        _orbit(ax, plane(result.nudged.orbit), result.nudged.attractor, ORBIT, "--")
        keys.append(Line2D([], [], color=ORBIT, linestyle="--", label="nudged"))
    for point in result.rest_points:
        ax.plot(*plane(point.chances), clip_on=False, **_rest_look(point.stable, ink()))
    row, column = map(literal, game.cooperative_names)
    ax.set(xlabel=f"P(row chooses {row})", ylabel=f"P(column chooses {column})")
    ax.set(aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.grid(False)
    key(ax, keys + _rest_keys(result))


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
    ax.fill(*CORNERS.T, facecolor="none", edgecolor=ink(0.5))
    for seat, name in enumerate(("row", "column")):
        corners, colour = CORNERS[: game.shape[seat]], SEAT_COLOURS[seat]
        for one in filter(None, (result, result.nudged)):
            _orbit(ax, one.orbit[seat] @ corners, one.attractor, colour, "--" if seat else "-")
        keys.append(Line2D([], [], color=colour, linestyle="--" if seat else "-", label=name))
        for point in result.rest_points:
            look: dict[str, Any] = _rest_look(point.stable, colour)
            look = look | {"marker": "os"[seat], "ms": 8 - 3 * seat}
            ax.plot(*point.chances[seat] @ corners, **look)
    for place, (x, y) in enumerate(CORNERS):
        names = dict.fromkeys(names[place] for names in game.actions if place < len(names))
        label, lift = literal(" / ".join(names)), 0.03 if y else -0.03
        side = ("left", "right", "center")[place]
        ax.text(x, y + lift, label, ha=side, va="bottom" if y else "top")
    ax.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.1, 0.98))
    ax.set_axis_off()
    ax.set_title("Orbits")
    key(ax, keys + _rest_keys(result))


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
            colour = PALETTE[(0, 2, 5, 1, 3, 4)[MOST_LINES * seat + place]]
            ax.plot(
                rounds + 1, chances[:, action], "--" if seat else "-", color=colour, label=label
            )
    ax.set(xlabel="round after a nudge" if result.nudged else "round", ylabel="chance of choosing")
    ax.set_ylim(-0.02, 1.02 if max(game.shape) <= MOST_LINES else None)
    ax.locator_params(axis="x", nbins=4, integer=True)
    ax.set_title("Chances")
    key(ax)


def _rest_keys(result: Dynamics) -> list[Line2D]:
    kinds = {point.stable for point in result.rest_points}
    names = {True: "stable", False: "not stable"}
    return [
        Line2D([], [], label=names[kind], **_rest_look(kind, ink()))
        for kind in names
        if kind in kinds
    ]


def _rest_look(stable: bool, colour: Colour) -> dict[str, Any]:
    fill = colour if stable else paper()
    return {"marker": "o", "linestyle": "none", "color": colour, "mfc": fill, "zorder": 5}
