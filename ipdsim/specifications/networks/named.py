"""The named networks, as frozen specifications.

Nodes are numbered from 0; a lattice counts row by row. Links are an array [link, end] that has
each pair of neighbours once. No node is its own neighbour, and none is without one.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import Named, settle
from ipdsim.core.options import Count, Real

Links = NDArray[np.int32]

MAX_LINKS = 50_000_000  # about 2 GB while they are sorted into lists of neighbours
REWIRING_TRIES = 50

SIDE = Count("side", "Agents along one side of the lattice.", 2, 4000)
SIZE = Count("size", "Agents in the network.", 2, SIDE.high**2)
NEIGHBOURS = Count("neighbours", "Neighbours of each agent.", 2, SIZE.high)
REWIRING = Real("rewiring", "Chance that a link of the ring is moved.", 0, 1)
ATTACHMENTS = Count("attachments", "Links that each new agent makes.", 1, SIZE.high)


@dataclass(frozen=True)
class Network(Named):
    """Who meets whom. Its fields are the parameters of its text form, the first without a key."""

    @classmethod
    def from_text(cls, settings: str) -> Self:
        """The named network with these settings.

        Parameters
        ----------
        settings : str
            What follows the colon in the network's text form: its size, or ``key=value,...``.

        Examples
        --------
        >>> from ipdsim.specifications.networks.named import Lattice
        >>> Lattice.from_text("4").agents
        16
        """
        keyless = settings.strip() and "=" not in settings.partition(",")[0]
        return super().from_text(f"{fields(cls)[0].name}={settings}" if keyless else settings)

    @property
    def agents(self) -> int:
        raise NotImplementedError

    @property
    def link_count(self) -> int:
        raise NotImplementedError

    @property
    def is_paired(self) -> bool:
        """Whether every agent has a single opponent in each round."""
        return 2 * self.link_count == self.agents

    @property
    def is_random(self) -> bool:
        """Whether each replicate draws links of its own."""
        return False

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """A positive weight for each row of ``links``, or None if all neighbours count alike."""
        return None

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def links(self, rng: np.random.Generator) -> Links:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.keyword, **self.parameters}

    def __str__(self) -> str:
        return super().__str__().replace(f":{fields(self)[0].name}=", ":", 1)

    def _check_links(self) -> None:
        if self.link_count > MAX_LINKS:
            raise UnsolvableError(
                f"{self} has {self.link_count:,} links, and the limit is {MAX_LINKS:,}. "
                "Use fewer agents or fewer neighbours."
            )


@dataclass(frozen=True)
class Lattice(Network):
    """A square grid whose edges wrap, with 4 (von Neumann) or 8 (Moore) neighbours."""

    keyword = "lattice"

    side: int
    neighbours: int = 4

    def __post_init__(self) -> None:
        settle(self, side=SIDE(self.side), neighbours=NEIGHBOURS(self.neighbours))
        if self.neighbours not in (4, 8):
            raise InputError(f"neighbours on a lattice must be 4 or 8, got {self.neighbours}.")
        self._check_links()

    @property
    def agents(self) -> int:
        return self.side**2

    @property
    def link_count(self) -> int:
        if self.side == 2:  # opposite directions wrap to the same node
            return 4 if self.neighbours == 4 else 6
        return self.agents * self.neighbours // 2

    def links(self, rng: np.random.Generator) -> Links:
        nodes = np.arange(self.agents, dtype=np.int32).reshape(self.side, self.side)
        steps = [(0, 1), (1, 0), (1, 1), (1, -1)][: self.neighbours // 2]
        ends = [np.dstack([nodes, np.roll(nodes, step, (0, 1))]) for step in steps]
        links = np.reshape(ends, (-1, 2))
        return simple_links(links) if self.side == 2 else links


@dataclass(frozen=True)
class Sized(Network):
    """A network whose first parameter is the number of agents."""

    size: int

    def __post_init__(self) -> None:
        settle(self, size=SIZE(self.size))

    @property
    def agents(self) -> int:
        return self.size


@dataclass(frozen=True)
class Complete(Sized):
    """Everyone is everyone's neighbour."""

    keyword = "complete"

    @property
    def link_count(self) -> int:
        return self.size * (self.size - 1) // 2

    def links(self, rng: np.random.Generator) -> Links:
        self._check_links()
        return np.transpose(np.triu_indices(self.size, 1)).astype(np.int32)


@dataclass(frozen=True)
class Pairs(Sized):
    """Agents 0 and 1 are partners for good, as are 2 and 3, and so on."""

    keyword = "pairs"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size % 2:
            raise InputError(
                f"size counts agents, so for {self.keyword} it must be even, got {self.size}."
            )

    @property
    def link_count(self) -> int:
        return self.size // 2

    def links(self, rng: np.random.Generator) -> Links:
        return np.arange(self.size, dtype=np.int32).reshape(-1, 2)


@dataclass(frozen=True)
class RandomPairing(Pairs):
    """Pairs, into which the agents are shuffled anew before every round."""

    keyword = "random-pairing"


@dataclass(frozen=True)
class Ring(Sized):
    """A circle, with half of an agent's neighbours on each side."""

    keyword = "ring"

    neighbours: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, neighbours=NEIGHBOURS(self.neighbours))
        if self.neighbours % 2 or self.neighbours > self.size:
            raise InputError(
                f"neighbours on a {self.keyword} must be even and at most its size {self.size}, "
                f"got {self.neighbours}."
            )
        self._check_links()

    @property
    def link_count(self) -> int:
        return self.size * min(self.neighbours, self.size - 1) // 2

    def links(self, rng: np.random.Generator) -> Links:
        nodes = np.arange(self.size, dtype=np.int32)
        steps = np.arange(1, self.neighbours // 2 + 1, dtype=np.int32)[:, None]
        ends = np.broadcast_arrays(nodes, (nodes + steps) % self.size)
        # A step half way round reaches each pair from both ends, and comes last.
        return np.stack(ends, axis=-1).reshape(-1, 2)[: self.link_count]


@dataclass(frozen=True)
class SmallWorld(Ring):
    """Watts and Strogatz's ring, in which the far end of a link moves to a random agent.

    Each replicate draws its own graph, unless ``seed`` fixes one.
    """

    keyword = "small-world"

    neighbours: int = 4
    rewiring: float = 0.1
    seed: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, rewiring=REWIRING(self.rewiring), seed=_seed(self.seed))
        if self.neighbours == self.size:
            raise InputError(
                f"neighbours on a small-world must be below its size {self.size}, "
                f"got {self.neighbours}."
            )

    @property
    def is_random(self) -> bool:
        return self.seed is None

    def links(self, rng: np.random.Generator) -> Links:
        rng = rng if self.seed is None else np.random.default_rng(self.seed)
        links = super().links(rng)
        moving = np.flatnonzero(rng.random(len(links)) < self.rewiring)
        for _ in range(REWIRING_TRIES):  # a link stays if its agent has nobody left to meet
            if not len(moving):
                break
            ends = rng.integers(self.size, size=len(moving), dtype=np.int32)
            wanted, first = np.unique(link_keys(links[moving, 0], ends), return_index=True)
            taken = np.isin(wanted, link_keys(*links.T), assume_unique=True)
            moved = first[~taken & (ends[first] != links[moving[first], 0])]
            links[moving[moved], 1] = ends[moved]
            moving = np.delete(moving, moved)
        return links


@dataclass(frozen=True)
class ScaleFree(Sized):
    """Barabasi and Albert's growth from a star: a new agent picks neighbours by their degree.

    Each replicate draws its own graph, unless ``seed`` fixes one.
    """

    keyword = "scale-free"

    attachments: int = 2
    seed: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, attachments=ATTACHMENTS(self.attachments), seed=_seed(self.seed))
        if self.attachments >= self.size:
            raise InputError(
                f"attachments must be below the size {self.size}, got {self.attachments}."
            )
        self._check_links()

    @property
    def link_count(self) -> int:
        return self.attachments * (self.size - self.attachments)

    @property
    def is_random(self) -> bool:
        return self.seed is None

    def links(self, rng: np.random.Generator) -> Links:
        rng = rng if self.seed is None else np.random.default_rng(self.seed)
        links = np.zeros((self.link_count, 2), np.int32)
        links[: self.attachments, 1] = np.arange(1, self.attachments + 1)
        ends, filled = links.reshape(-1).data, 2 * self.attachments
        for node in range(self.attachments + 1, self.size):
            chosen: set[int] = set()
            while len(chosen) < self.attachments:  # a node is among the ends once per link
                chosen.add(ends[int(rng.random() * filled)])
            for neighbour in sorted(chosen):
                ends[filled], ends[filled + 1] = node, neighbour
                filled += 2
        return links


def simple_links(links: NDArray[np.integer[Any]]) -> Links:
    """The links in order, each once, without those from a node to itself."""
    keys = np.unique(link_keys(*links[links[:, 0] != links[:, 1]].T))
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)


def link_keys(
    first: NDArray[np.integer[Any]], second: NDArray[np.integer[Any]]
) -> NDArray[np.int64]:
    """One number for each link, whichever end is named first."""
    low, high = np.minimum(first, second).astype(np.int64), np.maximum(first, second)
    return np.asarray(low << 32 | high)


def _seed(given: Any) -> int | None:
    return None if given is None else options.SEED(given)
