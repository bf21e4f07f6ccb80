"""Random matches that cover the range which ``solve`` promises: any 2x2 game, alpha up to 0.99."""

import numpy as np

from ipdsim import Game, Learner, Match

# For the symmetric kinds: the payoffs from the largest to the smallest.
ORDERS = {"dilemma": "TRPS", "stag hunt": "RTPS", "snowdrift": "TRSP", "coordination": "RPST"}
KINDS = (*ORDERS, "matching pennies", "unstructured")


def kind_of(index: int) -> str:
    return KINDS[index % len(KINDS)]


def draw(seed: int, index: int) -> Match:
    """Match number ``index`` of the survey with this seed. It depends on no other draw."""
    generator = np.random.default_rng([seed, index])
    game = _game(generator, kind_of(index))
    span = np.ptp([0, *game.payoffs.ravel()])
    row, column = (
        Learner(alpha=1 - 10 ** generator.uniform(-2, 0), beta=generator.uniform(0, 10) / span)
        for _ in range(2)
    )
    identical = generator.random() < 0.25
    noise = 0 if generator.random() < 0.6 else 10 ** generator.uniform(-3, -1)
    return Match(row, row if identical else column, game=game, noise=noise)


def _game(generator: np.random.Generator, kind: str) -> Game:
    payoffs = generator.uniform(-1, 1, (2, 4))
    if kind == "unstructured":
        return Game(*payoffs.reshape(2, 2, 2))
    falling = -np.sort(-payoffs)
    if kind in ("coordination", "matching pennies"):
        # These fix only which two payoffs are the larger.
        falling = generator.permuted(falling.reshape(2, 2, 2), axis=2).reshape(2, 4)
    if kind in ORDERS:
        return Game.symmetric(**dict(zip(ORDERS[kind], falling[0], strict=True)))
    # The row player's two best outcomes are those that match, the column player's the others.
    return Game(falling[0, [[0, 2], [3, 1]]], falling[1, [[2, 0], [1, 3]]])
