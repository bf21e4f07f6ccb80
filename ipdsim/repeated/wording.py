"""An equilibrium check, and its numbers, in words."""

import textwrap
from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_UP, Context
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from analytic.core.arrays import Floats
from analytic.repeated.process import slips
from analytic.repeated.thresholds import Interval
from analytic.stage import equilibria
from ipdsim.core.results import ALL_LISTED, Table, show, show_solved
from ipdsim.games.game import SEATS
from ipdsim.repeated.replies import after
from ipdsim.solution.payoffs import lock_in_paragraph

if TYPE_CHECKING:
    from ipdsim.repeated.equilibrium import Equilibrium

FIRST_STEPS, LAST_STEPS = 5, 2  # of a long unravelling
REPLY_WIDTH = 56  # characters, in a large game


def equilibrium_report(result: "Equilibrium") -> list[str | Table]:
    known = ", a number that both players know" * (result.horizon.rounds is not None)
    rows = []
    for seat, reply in enumerate(result.best_reply):
        numbers = result.payoffs[seat], reply.payoff if reply else None, result.gain[seat]
        figures = (show_solved(value, result.error) for value in numbers)
        described = str(reply or "not known")
        if len(result.match.game.outcomes) > ALL_LISTED:  # the JSON has the whole reply
            described = textwrap.shorten(described, REPLY_WIDTH, placeholder=" ...")
        rows.append([SEATS[seat], described, *figures])
    return [
        f"{result.match}\nPayoffs per round over {result.horizon}{known}, "
        f"to within {result.error:.1e}.",
        Table(["seat", "best reply", "payoff", "with best reply", "gain"], rows, labels=2),
        "\n".join([verdict(result), *_explanation(result)]),
        *([lock_in_paragraph(result.match.game, result.lock_in)] if result.lock_in else []),
        *_known_end(result),
        _continuations(result),
    ]


def verdict(result: "Equilibrium") -> str:
    if result.subgame_perfect:
        return "A Nash equilibrium, and subgame perfect."
    if result.nash:
        return "A Nash equilibrium, but not subgame perfect."
    return "Not a Nash equilibrium."


def number(value: float, rounding: str | None = None) -> str:
    """A continuation, as a fraction if it is a simple one that decimals would cut short.

    The end of an interval is rounded inwards, so that it holds when it is typed back in.
    """
    simple = Fraction(value).limit_denominator(100)
    rounded = Context(8, rounding).create_decimal(repr(value)) if rounding else value
    text = f"{float(rounded):.12g}"
    return str(simple) if float(simple) == value != float(text) else text


def point(payoffs: Sequence[float] | Floats) -> str:
    return "({:.6g}, {:.6g})".format(*payoffs)


def _explanation(result: "Equilibrium") -> Iterator[str]:
    game = result.match.game
    if result.profile is None:
        yield "The learner could gain, which settles it. It has too many states for a reply to it."
    if result.mistake:
        seat, history, action, better = result.mistake
        place, names = after(game, history), game.actions[seat]
        yield (
            f"{place[0].upper()}{place[1:]}, the {SEATS[seat]} player can choose {names[action]} "
            f"where {names[better]} is better."
        )
    if result.horizon.is_long_run:
        yield "In the long run a gain that lasts a few rounds counts for nothing."


def _known_end(result: "Equilibrium") -> Iterator[str | Table]:
    game = result.match.game
    if result.horizon.rounds is None:
        return
    first, second = map(slips, game.shape, result.match.noises)
    stage = equilibria(*(first @ game.payoffs @ second.T))
    if stage.complete and len(stage.extreme) == 1:
        row, column, payoffs = stage.extreme[0]
        pure = row.max() == column.max() == 1
        play = game.outcomes[np.outer(row, column).argmax()] if pure else "a mixture"
        yield (
            f"Played once, the game has one equilibrium: {play}, paying {payoffs[0]:.6g} and "
            f"{payoffs[1]:.6g}. Backward induction makes that the only "
            "subgame-perfect play in the last round, so in the round before, and so in every round."
        )
    rows = []
    for count, step in enumerate(result.unravelling, 1):
        rounds = np.flatnonzero(step.cooperation)
        last = f"{rounds[-1] + 1:,}" if len(rounds) else "never"
        cooperation = f"{step.cooperation.sum():.6g}"
        rows.append([str(count), SEATS[step.seat], last, cooperation, show(step.payoff)])
    if len(rows) > FIRST_STEPS + LAST_STEPS + 1:
        rows[FIRST_STEPS:-LAST_STEPS] = [["...", "", "", "", ""]]
    if rows:
        steps = f"{len(result.unravelling):,} step{'s' * (len(rows) > 1)}"
        yield f"For {steps}, each seat in turn takes its best reply to the other's latest strategy:"
        header = ["step", "seat", "last cooperates in", "rounds of cooperation", "payoff"]
        yield Table(header, rows, labels=2)
    if result.unravelling_cut_short:
        yield "Further best replies would take too long. Give fewer rounds to see where they end."


def _continuations(result: "Equilibrium") -> str:
    found = result.continuations
    if found.nash is None or found.subgame_perfect is None:
        return f"The continuations at which they are an equilibrium are not known: {found.reason}"
    return (
        f"If the match ends at random, they are\n  Nash at {_spans(found.nash)}\n"
        f"  subgame perfect at {_spans(found.subgame_perfect)}"
    )


def _spans(intervals: Sequence[Interval]) -> str:
    if not intervals:
        return "no continuation below 1"
    if intervals == [(0, 1)]:
        return "every continuation"
    parts = []
    for low, high in intervals:
        end = "and above" if high == 1 else f"to {number(high, ROUND_DOWN)}"
        parts.append(f"{number(low)} exactly" if low == high else f"{number(low, ROUND_UP)} {end}")
    return "continuation " + ", or ".join(parts)
