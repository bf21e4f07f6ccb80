"""The exact answer where a player is drawn by lot from several, as a fitted mixture is."""

from collections.abc import Callable
from itertools import product

from analytic.core.errors import ToleranceError
from ipdsim.solution.result import Solution
from ipdsim.specifications.match import Match

MAX_PAIRS = 100  # beyond this, the one rule that stands for the lot is the better try


def by_lot(match: Match, solve: Callable[[Match], Solution]) -> Solution | None:
    """The mean over each pair that may be drawn, or None if that does not apply."""
    players = match.row, match.column
    lots = [player.lottery(match.game, seat) for seat, player in enumerate(players)]
    if not 1 < len(lots[0]) * len(lots[1]) <= MAX_PAIRS:
        return None
    parts, locking, unmet = [], 0.0, []
    for (first, row), (second, column) in product(*lots):
        try:
            part = solve(Match(row, column, game=match.game, noise=match.noise))
        except ToleranceError as refusal:
            unmet.append(refusal)
            continue
        parts.append((first * second, part))
        if part.slowness and part.slowness.locks_in:
            locking += first * second
    if unmet:
        raise max(unmet, key=lambda refusal: refusal.reached)  # whose advice suits every pair
    frequencies = {
        label: sum(chance * part.frequencies[label] for chance, part in parts)
        for label in parts[0][1].frequencies
    }
    return Solution(
        match,
        "exact",
        parts[0][1].horizon,
        frequencies,
        sum(chance * part.error for chance, part in parts),
        solved_by=f"the mean over the {len(parts)} pairs that may be drawn",
        locking_chance=locking,
    )
