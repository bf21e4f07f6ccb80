"""A network of the user's own: undirected and unweighted, with its isolated nodes left out."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ipdsim.errors import InputError
from ipdsim.frozen import settle
from ipdsim.population.networks import Links, Network, simple_links
from ipdsim.text import write_count


@dataclass(frozen=True, init=False)
class Graph(Network):
    """``links`` are pairs of places in ``nodes``. Agent i lives at ``self.nodes[i]``."""

    keyword = "graph"

    packed: bytes = field(repr=False)
    nodes: tuple[Hashable, ...] = field(compare=False, repr=False)
    name: str = field(compare=False)
    remarks: tuple[str, ...] = field(compare=False, repr=False)

    def __init__(
        self, nodes: Sequence[Hashable], links: ArrayLike, name: str = "", weighted: bool = False
    ) -> None:
        given = np.asarray(links, np.int64).reshape(-1, 2)
        if not np.all((given >= 0) & (given < len(nodes))):
            raise InputError(f"links must join places 0 to {len(nodes) - 1} of the nodes.")
        kept, numbered = np.unique(simple_links(given), return_inverse=True)
        if not len(kept):
            raise InputError("the network has no link between two nodes.")
        counts = {
            "Nodes left out, as they have no neighbour to play": len(nodes) - len(kept),
            "Links left out, as they join a node to itself": np.sum(given[:, 0] == given[:, 1]),
        }
        remarks = [f"{what}: {count:,}." for what, count in counts.items() if count]
        remarks += ["The links' weights are not used: every neighbour counts alike."] * weighted
        settle(
            self,
            packed=numbered.astype("<i4").tobytes(),
            nodes=tuple(nodes[place] for place in kept.tolist()),
            name=name,
            remarks=tuple(remarks),
        )

    @classmethod
    def from_networkx(cls, graph: Any) -> "Graph":
        """Agents follow the graph's own order of nodes."""
        if graph.is_directed():
            raise InputError(
                "network must be undirected, as neighbours play each other, got a directed graph. "
                "Pass graph.to_undirected()."
            )
        weights = {weight for *_, weight in graph.edges(data="weight", default=1)}
        return cls.from_pairs(list(graph), graph.edges(), weighted=len(weights) > 1)

    @classmethod
    def from_pairs(
        cls,
        nodes: Sequence[Hashable],
        pairs: Iterable[Iterable[Hashable]],
        name: str = "",
        weighted: bool = False,
    ) -> "Graph":
        """The graph whose links are given as pairs of nodes."""
        places = {node: place for place, node in enumerate(nodes)}
        links = np.fromiter((places[node] for pair in pairs for node in pair), np.int64)
        return cls(nodes, links, name, weighted)

    @property
    def parameters(self) -> dict[str, Any]:
        return {}

    def with_parameters(self, **changes: Any) -> "Graph":
        return super().with_parameters(**changes) if changes else self

    @property
    def agents(self) -> int:
        return len(self.nodes)

    @property
    def link_count(self) -> int:
        return len(self.packed) // 8

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks

    def links(self, rng: np.random.Generator) -> Links:
        return np.frombuffer(self.packed, "<i4").reshape(-1, 2)

    def to_dict(self) -> dict[str, Any]:
        digest = hashlib.sha256(self.packed).hexdigest()
        return super().to_dict() | {"size": self.agents, "links": self.link_count, "sha256": digest}

    def __str__(self) -> str:
        return self.name or f"a graph of {write_count(self.link_count, 'link')}"
