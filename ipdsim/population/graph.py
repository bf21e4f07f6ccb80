"""A network of the user's own: undirected, with its isolated nodes left out."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.errors import InputError
from ipdsim.frozen import settle
from ipdsim.population.networks import Links, Network, link_keys, simple_links
from ipdsim.text import write_count


@dataclass(frozen=True, init=False)
class Graph(Network):
    """``links`` are pairs of places in ``nodes``. Agent i lives at ``self.nodes[i]``."""

    keyword = "graph"

    packed: bytes = field(repr=False)
    nodes: tuple[Hashable, ...] = field(compare=False, repr=False)
    name: str = field(compare=False)
    remarks: tuple[str, ...] = field(compare=False, repr=False)
    packed_weights: bytes = field(default=b"", repr=False)

    def __init__(
        self,
        nodes: Sequence[Hashable],
        links: ArrayLike,
        name: str = "",
        weighted: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> None:
        given = np.asarray(links, np.int64).reshape(-1, 2)
        if not np.all((given >= 0) & (given < len(nodes))):
            raise InputError(f"links must join places 0 to {len(nodes) - 1} of the nodes.")
        strengths = np.ones(len(given)) if weights is None else np.asarray(weights, float)
        if not np.all(np.isfinite(strengths) & (strengths >= 0)):
            raise InputError("a link's weight must be a number of at least 0.")
        loops = given[:, 0] == given[:, 1]
        used = ~loops & (strengths > 0)
        kept, numbered = np.unique(simple_links(given[used]), return_inverse=True)
        if not len(kept):
            raise InputError("the network has no link between two nodes.")
        sums = b""
        if weights is not None:
            _, link = np.unique(link_keys(*given[used].T), return_inverse=True)
            sums = np.bincount(link, strengths[used]).astype("<f8").tobytes()
        counts = {
            "Nodes left out, as they have no neighbour to play": len(nodes) - len(kept),
            "Links left out, as they join a node to itself": np.sum(loops),
            "Links left out, as their weight is 0": np.sum(~loops & ~used),
        }
        remarks = [f"{what}: {count:,}." for what, count in counts.items() if count]
        remarks += ["The links' weights are not used: every neighbour counts alike."] * weighted
        settle(
            self,
            packed=numbered.astype("<i4").tobytes(),
            nodes=tuple(nodes[place] for place in kept.tolist()),
            name=name,
            remarks=tuple(remarks),
            packed_weights=sums,
        )

    @classmethod
    def from_networkx(cls, graph: Any, weight: str | None = None) -> "Graph":
        """Agents follow the graph's own order of nodes. ``weight`` names a link attribute."""
        if graph.is_directed():
            raise InputError(
                "network must be undirected, as neighbours play each other, got a directed graph. "
                "Pass graph.to_undirected()."
            )
        places = {node: place for place, node in enumerate(graph)}
        links = [(places[first], places[second]) for first, second in graph.edges()]
        values = [value for *_, value in graph.edges(data=weight or "weight", default=1)]
        if weight is None:
            return cls(list(graph), links, weighted=len(set(values)) > 1)
        return cls(list(graph), links, weights=values)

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
    def weights(self) -> NDArray[np.float64] | None:
        return np.frombuffer(self.packed_weights, "<f8") if self.packed_weights else None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks

    def links(self, rng: np.random.Generator) -> Links:
        return np.frombuffer(self.packed, "<i4").reshape(-1, 2)

    def to_dict(self) -> dict[str, Any]:
        digest = hashlib.sha256(self.packed + self.packed_weights).hexdigest()
        return super().to_dict() | {"size": self.agents, "links": self.link_count, "sha256": digest}

    def __str__(self) -> str:
        return self.name or f"a graph of {write_count(self.link_count, 'link')}"
