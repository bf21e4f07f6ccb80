"""What the players' rules allow in a run, whatever the random numbers."""

from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.players import Automaton
from ipdsim.specifications.match import Horizon, Match

States = tuple[int, int]
MAX_ROUTES = 256  # joint states searched, which bounds the time for large automata


class Support(NamedTuple):
    """The outcomes and the sequences of them that can occur, and whether chance has no say."""

    outcomes: NDArray[np.bool_]
    sequences: NDArray[np.bool_]
    fixed: bool


def support_of(match: Match, horizon: Horizon) -> Support:
    possible, random = np.ones(len(match.game.outcomes), bool), True
    if _is_scripted(match, 0) or _is_scripted(match, 1):
        possible, random = _reachable_outcomes(match)
    sequences = possible
    for _ in range(horizon.order - 1):
        sequences = np.outer(sequences, possible).ravel()
    fixed = possible.sum() == 1 or not (random or horizon.continuation)
    return Support(possible, sequences, bool(fixed))


def _reachable_outcomes(match: Match) -> tuple[NDArray[np.bool_], bool]:
    """The outcomes that play can reach, and whether any choice is random."""
    row, column = _as_automaton(match, 0), _as_automaton(match, 1)
    possible, random = np.zeros(match.game.shape, bool), False
    pending = [(row.start, column.start)]
    seen = set(pending)
    while pending and not (random and possible.all()):
        first, second = pending.pop()
        choices = [
            np.flatnonzero(np.add(policy, noise))
            for policy, noise in zip(
                (row.policy[first], column.policy[second]), match.noises, strict=True
            )
        ]
        random |= len(choices[0]) * len(choices[1]) > 1
        for i, j in product(*choices):
            possible[i, j] = True
            following = row.transitions[first][i][j], column.transitions[second][j][i]
            if following not in seen:
                seen.add(following)
                pending.append(following)
    return possible.ravel(), random


def routes(match: Match, outcomes: Sequence[int], longest: int) -> dict[States, tuple[int, ...]]:
    """A shortest sequence of these outcomes to each joint state of the automata, nearest first."""
    row, column = _as_automaton(match, 0), _as_automaton(match, 1)
    found: dict[States, tuple[int, ...]] = {(row.start, column.start): ()}
    pending = deque(found)
    while pending and len(found) < MAX_ROUTES and len(found[pending[0]]) < longest:
        first, second = states = pending.popleft()
        for outcome in outcomes:
            i, j = divmod(outcome, match.game.shape[1])
            following = row.transitions[first][i][j], column.transitions[second][j][i]
            possible = all(np.add((row.policy[first][i], column.policy[second][j]), match.noises))
            if possible and following not in found:
                found[following] = (*found[states], outcome)
                pending.append(following)
    return found


def states_after(match: Match, outcomes: Sequence[int], rounds: int) -> set[States]:
    """The joint states of the automata after that many rounds of each of these outcomes."""
    row, column = _as_automaton(match, 0), _as_automaton(match, 1)
    reached = set()
    for i, j in (divmod(outcome, match.game.shape[1]) for outcome in outcomes):
        first, second = row.start, column.start
        for _ in range(rounds):
            first, second = row.transitions[first][i][j], column.transitions[second][j][i]
        reached.add((first, second))
    return reached


def _is_scripted(match: Match, seat: int) -> bool:
    """Whether a seat's table may rule out some of its actions."""
    return isinstance(match.seated[seat], Automaton) and not match.noises[seat]


def _as_automaton(match: Match, seat: int) -> Automaton:
    """Any other kind of player may take any action at any time."""
    player = match.seated[seat]
    if isinstance(player, Automaton):
        return player
    return _unpredictable(*match.game.own_payoffs(seat).shape)


@cache
def _unpredictable(own: int, other: int) -> Automaton:
    return Automaton(np.full((1, own), 1 / own), np.zeros((1, own, other)))
