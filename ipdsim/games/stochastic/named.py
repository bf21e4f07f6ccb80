"""The built-in stochastic games. The docs give their rules and sources."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import permutations, product

from ipdsim.core.options import Count
from ipdsim.games.stochastic.game import StochasticGame, check_size
from ipdsim.games.stochastic.rules import Move, from_moves

Square = tuple[int, int]

SOCCER_STEPS = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1), "stand": (0, 0)}
GRID_STEPS = {"up": (1, 0), "down": (-1, 0), "left": (0, -1), "right": (0, 1)}
END = "end"


def soccer(rows: int = 4, columns: int = 5) -> StochasticGame:
    """Littman's soccer. In ``A1,3* B2,1`` A is in row 1, column 3, and has the ball.

    Parameters
    ----------
    rows : int, default 4
        The width of the field in squares, at least 2.
    columns : int, default 5
        Its length from goal to goal, at least 3.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> stochastic.soccer(rows=2, columns=3).shape  # states, and each player's actions
    (60, 5, 5)
    """
    rows, columns = Count("rows", "", 2, 1000)(rows), Count("columns", "", 3, 1000)(columns)
    check_size(2 * rows * columns * (rows * columns - 1), len(SOCCER_STEPS), len(SOCCER_STEPS))
    squares = list(product(range(rows), range(columns)))
    names = {
        (a, b, ball): "A{},{}{} B{},{}{}".format(*a, "*" * (ball == 0), *b, "*" * (ball == 1))
        for a, b in permutations(squares, 2)
        for ball in (0, 1)
    }
    upper, lower = (rows - 1) // 2, rows // 2
    kickoff = {names[(upper, columns - 2), (lower, 1), ball]: 0.5 for ball in (0, 1)}
    goals = {(upper, -1), (lower, -1)}, {(upper, columns), (lower, columns)}

    def play(where: list[Square], ball: int, steps: list[Square], order: Square) -> str | int:
        """The next state, or the seat that scores."""
        for seat in order:
            target = where[seat][0] + steps[seat][0], where[seat][1] + steps[seat][1]
            if ball == seat and target in goals[seat]:
                return seat
            if target == where[1 - seat]:
                ball = 1 - seat
            elif 0 <= target[0] < rows and 0 <= target[1] < columns:
                where[seat] = target
        return names[where[0], where[1], ball]

    def moves() -> Iterator[Move]:
        for ((a, b, ball), name), i, j in product(names.items(), SOCCER_STEPS, SOCCER_STEPS):
            reward, following = 0.0, defaultdict[str, float](float)
            for order in ((0, 1), (1, 0)):
                result = play([a, b], ball, [SOCCER_STEPS[i], SOCCER_STEPS[j]], order)
                if isinstance(result, int):
                    reward += 0.5 - result
                for state, chance in (kickoff if isinstance(result, int) else {result: 1}).items():
                    following[state] += chance / 2
            yield Move(name, i, j, (reward, -reward), following)

    name = "soccer" if (rows, columns) == (4, 5) else f"soccer on {rows}x{columns} squares"
    return from_moves(list(names.values()), moves(), discount=0.9, start=kickoff, name=name)


def grid(name: str, goals: tuple[int, int], barriers: tuple[int, ...]) -> StochasticGame:
    """A grid game of Hu and Wellman. In ``0,2`` the row player is in cell 0, the column in 2."""
    places = [(a, b) for a, b in permutations(range(9), 2) if a != goals[0] and b != goals[1]]

    def attempts(cell: int) -> Iterator[tuple[str, dict[int, float]]]:
        for action, (up, right) in GRID_STEPS.items():
            if 0 <= cell // 3 + up < 3 and 0 <= cell % 3 + right < 3:
                target, blocked = cell + 3 * up + right, action == "up" and cell in barriers
                yield action, {target: 0.5, cell: 0.5} if blocked else {target: 1}

    def result(before: Square, after: Square) -> tuple[tuple[float, float], str]:
        if after[0] == goals[0] or after[1] == goals[1]:
            return (100 * (after[0] == goals[0]), 100 * (after[1] == goals[1])), END
        if after[0] == after[1]:
            return (-1, -1), "{},{}".format(*before)
        return (0, 0), "{},{}".format(*after)

    def moves() -> Iterator[Move]:
        for a, b in places:
            for (i, firsts), (j, seconds) in product(attempts(a), attempts(b)):
                rewards, following = [0.0, 0.0], defaultdict[str, float](float)
                for (first, p), (second, q) in product(firsts.items(), seconds.items()):
                    paid, state = result((a, b), (first, second))
                    rewards = [mean + p * q * r for mean, r in zip(rewards, paid, strict=True)]
                    following[state] += p * q
                yield Move(f"{a},{b}", i, j, rewards, following)

    states = [f"{a},{b}" for a, b in places]
    return from_moves([*states, END], moves(), discount=0.99, start="0,2", name=name)


def nosde() -> StochasticGame:
    """The game of Zinkevich, Greenwald and Littman with no deterministic stationary equilibrium."""
    moves = [
        Move("1", "keep", "wait", (1, 0), {"1": 1}),
        Move("1", "send", "wait", (0, 3), {"2": 1}),
        Move("2", "wait", "keep", (3, 1), {"2": 1}),
        Move("2", "wait", "send", (0, 0), {"1": 1}),
    ]
    return from_moves(["1", "2"], moves, discount=0.75, name="nosde")


def big_match() -> StochasticGame:
    """The Big Match: once the row plays bottom, that round's payoff repeats for ever."""
    moves = [
        Move("play", "top", "left", (1, -1), {"play": 1}),
        Move("play", "top", "right", (0, 0), {"play": 1}),
        Move("play", "bottom", "left", (0, 0), {"lost": 1}),
        Move("play", "bottom", "right", (1, -1), {"won": 1}),
        Move("lost", "wait", "wait", (0, 0), {"lost": 1}),
        Move("won", "wait", "wait", (1, -1), {"won": 1}),
    ]
    return from_moves(["play", "lost", "won"], moves, discount=0.9, name="big-match")


NAMED: dict[str, Callable[[], StochasticGame]] = {
    "soccer": cache(soccer),
    "grid-1": partial(grid, "grid-1", goals=(8, 6), barriers=()),
    "grid-2": partial(grid, "grid-2", goals=(7, 7), barriers=(0, 2)),
    "nosde": nosde,
    "big-match": big_match,
}
