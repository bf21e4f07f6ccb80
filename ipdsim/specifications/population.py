"""Who lives where, and plays what (``Population``)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_value
from ipdsim.games import Game, parse_game
from ipdsim.players import Automaton, Player, PlayerLike, parse_player
from ipdsim.specifications.networks.named import Network
from ipdsim.specifications.networks.parse import parse_network
from ipdsim.specifications.population_options import DEFAULT_NETWORK, PLACEMENT, SHARE

SUM_TOLERANCE = 1e-6  # leaves room for thirds that were typed to six digits
MOST_NAMED = 4


@dataclass(frozen=True, init=False)
class Population:
    """Kinds of agent on a network, in a symmetric game: what ``simulate_population`` takes.

    Parameters
    ----------
    players : player, str, or a list of them
        The kinds. One that answers a single opponent, such as ``tft``, needs a network of pairs.
    network : str, path or networkx.Graph, default "lattice:32"
        ``lattice:SIDE``; or ring, small-world, scale-free, complete, pairs or random-pairing with
        ``:SIZE``; or a graph, or a file of links.
    game : Game, str or path, default "R=1,S=-2,T=2,P=0"
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    noise : float, default 0
        The chance that a chosen action is replaced by one of the others, from 0 to 1.
    shares : sequence of float, optional
        Each kind's share of the agents. They add up to 1, and are equal unless given.
    placement : str or sequence of int, default "random"
        ``"random"`` (anew in each run), ``"alternating"``, or the number of each agent's kind.

    Attributes
    ----------
    sizes : tuple of int
        The number of agents of each kind.
    seated : tuple of players
        The kinds as the engines run them.

    Examples
    --------
    >>> from ipdsim import Population
    >>> kinds = ["learner:alpha=0.8,beta=1", "alld"]
    >>> Population(kinds, network="lattice:10", shares=[0.9, 0.1]).sizes
    (90, 10)
    """

    players: tuple[Player, ...]
    network: Network
    game: Game
    noise: float
    shares: tuple[float, ...]
    placement: str | tuple[int, ...]
    sizes: tuple[int, ...] = field(init=False, repr=False, compare=False)
    seated: tuple[Player, ...] = field(init=False, repr=False, compare=False)

    def __init__(
        self,
        players: PlayerLike | Iterable[PlayerLike],
        *,
        network: Any = DEFAULT_NETWORK,
        game: Game | str = options.DEFAULT_GAME,
        noise: float = 0,
        shares: str | Iterable[float] | None = None,
        placement: str | Iterable[int] = "random",
    ) -> None:
        several = isinstance(players, Iterable) and not isinstance(players, str | Mapping)
        listed: list[Any] = list(cast(Any, players)) if several else [players]
        if not listed:
            raise InputError("a population needs a player, such as learner:alpha=0.8,beta=1.")
        settle(self, players=tuple(map(parse_player, listed)), network=parse_network(network))
        settle(self, game=_symmetric(parse_game(game)), noise=options.NOISE(noise))
        settle(self, seated=tuple(player.seated(self.game, 0) for player in self.players))
        self._divide(shares, placement)
        for player, seated in zip(self.players, self.seated, strict=True):
            if not (
                self.network.is_paired
                or is_unconditional(seated)
                or seated.learns_from_earnings(self.game)
            ):
                raise InputError(
                    f"{player} answers a single opponent, but on {self.network} an agent has "
                    "several. Use pairs or random-pairing, or a learner, allc, alld, or a rule "
                    "whose learn does not read other."
                )

    def _divide(self, shares: str | Iterable[float] | None, placement: str | Iterable[int]) -> None:
        kinds, agents = len(self.players), self.network.agents
        settle(self, placement=_placement(placement, kinds, agents), shares=_shares(shares, kinds))
        sizes = _apportion(self.shares, agents)
        if self.placement != "random":
            placed = np.bincount(self.kinds(np.random.default_rng(0)), minlength=kinds)
            if shares is not None and (placed != sizes).any():
                raise InputError(
                    f"shares {write_value(self.shares)} differ from what the placement gives. "
                    "Leave the shares out, or use the random placement."
                )
            if not isinstance(self.placement, str):
                settle(self, shares=tuple((placed / agents).tolist()))
            sizes = placed
        settle(self, sizes=tuple(sizes.tolist()))
        for player, share, size in zip(self.players, self.shares, self.sizes, strict=True):
            if share and not size:
                raise InputError(
                    f"a share of {share:g} gives {player} none of the {agents:,} agents. "
                    "Raise the share, or enlarge the network."
                )

    def with_share(self, kind: int, share: float) -> "Population":
        """One kind has this share, and the others divide the rest as they do now."""
        share, others = SHARE(share), np.array(self.shares)
        if len(others) == 1:
            raise InputError("a share needs a second player, to make up the rest.")
        others[kind] = 0
        if not others.any():
            others = np.ones(len(others))
            others[kind] = 0
        shares = (1 - share) * (others / others.sum())
        shares[kind] = share
        return replace(self, shares=tuple(shares.tolist()))

    def kinds(self, rng: np.random.Generator) -> NDArray[np.int32]:
        """The kind of the agent at each node, in one replicate."""
        numbers = np.arange(len(self.players), dtype=np.int32)
        if self.placement == "random":
            return rng.permutation(np.repeat(numbers, self.sizes))
        if self.placement == "alternating":
            return np.resize(numbers, self.network.agents)
        return np.array(self.placement, np.int32)

    def to_dict(self) -> dict[str, Any]:
        return {
            "players": list(map(str, self.players)),
            "shares": list(self.shares),
            "placement": self.placement,
            "network": self.network.to_dict(),
            "game": self.game.to_dict(),
            "noise": self.noise,
        }

    def __str__(self) -> str:
        many = len(self.players) > MOST_NAMED
        who = f"{len(self.players):,} kinds" if many else " and ".join(map(str, self.players))
        noise = f", noise {write_value(self.noise)}" if self.noise else ""
        return f"{self.network.agents:,} agents of {who} on {self.network} in {self.game}{noise}"


def is_unconditional(player: Player) -> bool:
    """Whether a seated player's choices owe nothing to what others do."""
    if not isinstance(player, Automaton):
        return False
    policy, transitions = player.tables
    return bool((policy == policy[0]).all() or (transitions == transitions[..., :1]).all())


def _symmetric(game: Game) -> Game:
    if not game.is_symmetric or game.cooperative[0] != game.cooperative[1]:
        raise InputError(
            f"a population needs a symmetric game, as its agents have no seats, got {game}. "
            "Give both players the same payoffs and the same cooperative action."
        )
    return game


def _shares(given: str | Iterable[float] | None, kinds: int) -> tuple[float, ...]:
    if given is None:
        return (1 / kinds,) * kinds
    items: Any = given.replace(";", ",").split(",") if isinstance(given, str) else given
    shares = tuple(map(SHARE, items if np.iterable(items) else [items]))
    if len(shares) != kinds or abs(sum(shares) - 1) > kinds * SUM_TOLERANCE:
        raise InputError(
            f"shares must give each player a number ({kinds} here), and add up to 1, got "
            f"{','.join(map(write_value, shares))}. For two players write, say, 0.9,0.1."
        )
    return shares


def _placement(given: str | Iterable[int], kinds: int, agents: int) -> str | tuple[int, ...]:
    if isinstance(given, str) or not np.iterable(given):
        return PLACEMENT(given)
    placed = np.asarray(given, dtype=object).ravel().tolist()
    if len(placed) != agents or not all(kind in range(kinds) for kind in placed):
        raise InputError(
            f"placement must list a kind from 0 to {kinds - 1} for each of the {agents:,} agents, "
            f"got {len(placed):,} items, beginning {placed[:5]}."
        )
    return tuple(map(int, placed))


def _apportion(shares: Sequence[float], agents: int) -> NDArray[np.int64]:
    """Whole numbers of agents, by the largest remainders. A tie favours the earlier kind."""
    quotas = np.array(shares) / sum(shares) * agents
    sizes: NDArray[np.int64] = quotas.astype(np.int64)
    sizes[np.argsort(sizes - quotas, kind="stable")[: agents - sizes.sum()]] += 1
    return sizes
