"""Exact chains, from listing the states that play reaches and merging those that are equal."""

import math

import numpy as np

from analytic.core.errors import UnresolvedError
from analytic.markov.finite import FiniteChain, Machine
from analytic.rules.adaptive import Table
from analytic.rules.play import Joint, Tables

MAX_JOINT = 350_000  # states: ten rounds of a 2x2 game with none equal, in some ten seconds
MAX_NUMBERS = 50 * MAX_JOINT  # in one player's states, each of which costs as much as 30 more
MAX_FOLLOWED = 3e8  # transitions times rounds, at some 4 ns each
MAX_FINITE = 30_000  # states of one player, in about a second
TRIAL = 3000  # states, from which their growth so far is extrapolated
NARROW = 40  # new states in a round, up to which a match is followed to see if it closes


def finite_states(table: Table) -> list[int] | None:
    """All of a player's states, the start first, unless they are too many."""
    numbers = list(dict.fromkeys([0, *table.openings()]))
    seen, most = set(numbers), min(MAX_FINITE, _most(table))
    for number in numbers:
        for image in table.successors(number):
            if image not in seen:
                seen.add(image)
                numbers.append(image)
        if len(numbers) > most:
            return None
    return numbers


def machine(table: Table, numbers: list[int]) -> Machine:
    """From all of a player's states."""
    places = {number: place for place, number in enumerate(numbers)}
    images = [table.openings(), *map(table.successors, numbers[1:])]
    moves = np.array([[places[n] for n in row] for row in images]).reshape(-1, *table.shape)
    transitions = moves.swapaxes(1, 2) if table.seat else moves
    return Machine(table.log_policies(numbers), transitions, table.seat, noise=table.player.noise)


def sure_rounds(tables: Tables) -> int:
    """How many rounds can be listed even if no two states are equal."""
    outcomes, most = tables[0].outcomes, min(map(_most, tables))
    return int(math.log(most * (outcomes - 1) + 1.5, outcomes))


def enumerated(tables: Tables, rounds: float) -> FiniteChain:
    """A chain that is right for this many rounds, or for ever if they are infinite."""
    row, column = tables
    places: dict[Joint, int] = {(0, 0): 0}
    level, sizes, successors = [(0, 0)], [1], []
    while level and len(sizes) < rounds:
        known, following = len(places), list[Joint]()
        for pair in level:
            for image in _images(tables, pair):
                successors.append(place := places.setdefault(image, known + len(following)))
                if place == known + len(following):
                    following.append(image)
        level = following
        sizes.append(len(level))
        _check_growth(tables, sizes, len(places), rounds)
    last = np.arange(len(places) - len(level), len(places)).repeat(row.outcomes)  # they stay put
    table = np.concatenate([np.array(successors, np.intp), last]).reshape(len(places), -1)
    first, second = map(Table.log_policies, tables, zip(*places, strict=True))
    log_chances = first.T[row.own] + second.T[column.own]
    return FiniteChain(log_chances, table.T.copy(), len(sizes))


def _images(tables: Tables, pair: Joint) -> list[Joint]:
    (row, column), (first, second) = tables, pair
    if pair == (0, 0):
        return list(zip(row.openings(), column.openings(), strict=True))
    mine, theirs = row.log_policy(first), column.log_policy(second)
    logs = (a + b for a in mine for b in theirs)
    return [
        (row.step(first, x), column.step(second, x)) if log > -math.inf else pair
        for x, log in enumerate(logs)
    ]


def _most(table: Table) -> int:
    return min(MAX_JOINT, MAX_NUMBERS // (len(table.states[0]) + 30))


def _check_growth(tables: Tables, sizes: list[int], total: float, rounds: float) -> None:
    """Refuses early if a power of the round, growing as the sizes last did, would be too much."""
    most, done = min(map(_most, tables)), len(sizes) - 1
    if not sizes[-1]:
        return
    if rounds == math.inf:
        fits = sizes[-1] <= NARROW and total <= min(most, MAX_FINITE / 3)
    else:
        if total > TRIAL and done > 1 and sizes[-1] >= sizes[-2]:
            power = math.log(sizes[-1] / sizes[-2]) / math.log(done / (done - 1))
            later = np.arange(done + 1, min(rounds, done + most)) / done
            total += sizes[-1] * np.exp(np.minimum(min(power, 30) * np.log(later), 30)).sum()
        fits = total <= most and total * tables[0].outcomes * rounds <= MAX_FOLLOWED
    if not fits:
        raise UnresolvedError("play reaches too many states to list.")
