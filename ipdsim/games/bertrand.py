"""Two firms that set prices on a grid, under logit demand.

A firm with the price p against p' sells e(p) / (e(p) + e(p') + exp(outside / mu)), where
e(p) = exp((quality - p) / mu), and earns p - cost on each unit. The defaults are those of Calvano,
Calzolari, Denicolo and Pastorello (2020).

In units of mu, with x the markup and z = quality - cost - outside, equal prices sell
q = 1 / (2 + exp(x - z)) each. They are a Nash equilibrium where x (1 - q) = 1, and earn the most
together where x (1 - 2 q) = 1.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.options import Count, Real
from ipdsim.games.game import MAX_ACTIONS, Game

PRICES = Count("bertrand parameter prices", "Prices on the grid.", 2, MAX_ACTIONS)
MU = Real("bertrand parameter mu", "How much the two products differ.", 1e-6, 1e6)
MARGIN = Real("bertrand parameter margin", "The grid's reach beyond the two prices.", 0, 100)
DECIMALS = 4  # a spreadsheet may take the point before three for a mark of thousands


@dataclass(frozen=True)
class Market:
    """The demand and the cost of ``bertrand``, with its two benchmarks off the grid.

    Examples
    --------
    >>> market = Market()
    >>> round(market.nash_price, 6), round(market.monopoly_price, 6)
    (1.472927, 1.924981)
    """

    quality: float = 2
    cost: float = 1
    mu: float = 0.25
    outside: float = 0

    def profit(self, price: ArrayLike, other: ArrayLike) -> NDArray[np.float64]:
        own, rival = ((self.quality - np.asarray(p)) / self.mu for p in (price, other))
        total = np.logaddexp(np.logaddexp(own, rival), self.outside / self.mu)
        return np.asarray(np.subtract(price, self.cost) * np.exp(own - total))

    @property
    def nash_price(self) -> float:
        from scipy.optimize import brentq
        from scipy.special import expit

        # The condition above is x = 1 + q / (1 - q), and that ratio is the logistic of z - x.
        markup = brentq(lambda x: 1 + expit(self._surplus - x) - x, 1, 2, xtol=1e-15)
        return float(self.cost + self.mu * markup)

    @property
    def monopoly_price(self) -> float:
        from scipy.special import wrightomega

        return float(self.cost + self.mu * (1 + wrightomega(self._surplus - 1 + np.log(2))))

    def profit_gain(self, profit: ArrayLike) -> NDArray[np.float64]:
        """A firm's profit on the scale from 0 at the Nash price to 1 at the monopoly price."""
        low, high = (self.profit(price, price) for price in (self.nash_price, self.monopoly_price))
        return np.asarray((np.asarray(profit) - low) / (high - low))

    @property
    def _surplus(self) -> float:
        return (self.quality - self.cost - self.outside) / self.mu


def bertrand(
    prices: float = 15,
    quality: float = 2,
    cost: float = 1,
    mu: float = 0.25,
    outside: float = 0,
    margin: float = 0.1,
) -> Game:
    """Even prices from the Nash to the monopoly price, and ``margin`` of that gap beyond each."""
    market = Market(quality, cost, MU(mu), outside)
    low, high = market.nash_price, market.monopoly_price
    if high - low < 1e-9 * max(abs(high), abs(cost)):
        raise InputError(
            f"in this bertrand game the Nash and the monopoly price are both {high:.6g}, as hardly "
            "anyone buys. Raise quality, or lower cost or outside."
        )
    beyond = MARGIN(margin) * (high - low)
    grid = np.linspace(low - beyond, high + beyond, PRICES(prices))
    profits = market.profit(grid[:, None], grid)
    spellings = ([f"{price:.{decimals}f}" for price in grid] for decimals in count(DECIMALS))
    names = next(names for names in spellings if len(set(names)) == len(grid))
    return Game(profits, actions=names, cooperative=int(profits.diagonal().argmax()))
