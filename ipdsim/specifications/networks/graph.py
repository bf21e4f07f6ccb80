"""A network of the user's own: undirected, with its isolated nodes left out."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_count
from ipdsim.specifications.networks.named import Links, Network, link_keys, simple_links

MAX_WEIGHT = 1e100  # so that no sum of weights times payoffs overflows
DIRECTED = "network must be undirected, as neighbours play each other, got a directed graph."


@dataclass(frozen=True, init=False)
class Graph(Network):
    """A network given by its links. Agent i lives at ``self.nodes[i]``.

    Parameters
    ----------
    nodes : sequence
        The nodes' names. Those without a neighbour are left out.
    links : array [link, end]
        Pairs of places in ``nodes``. A repeated link counts once.
    name : str, optional
        What results call the network.
    weights : array [link], optional
        How much each link counts, at least 0. The weights of a repeated link add up, and a
        link of weight 0 is left out.
    notes : sequence of str, optional
        Remarks for the results to carry.

    Examples
    --------
    >>> from ipdsim.population import Graph
    >>> Graph("abc", [(1, 2), (0, 1)], weights=[3, 1]).weights
    array([1., 3.])
    """

    keyword = "graph"

    packed: bytes = field(repr=False)
    nodes: tuple[Hashable, ...] = field(compare=False, repr=False)
    name: str = field(compare=False)
    remarks: tuple[str, ...] = field(compare=False, repr=False)
    packed_weights: bytes = field(default=b"", repr=False)  # stored seeds ignore a default

    def __init__(
        self,
        nodes: Sequence[Hashable],
        links: ArrayLike,
        name: str = "",
        *,
        weights: ArrayLike | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        given = np.asarray(links, np.int64).reshape(-1, 2)
        if not np.all((given >= 0) & (given < len(nodes))):
            raise InputError(f"links must join places 0 to {len(nodes) - 1} of the nodes.")
        loops = given[:, 0] == given[:, 1]
        used, sums = ~loops, b""
        if weights is not None:
            weights = check_weights(nodes, given, weights)
            used &= weights > 0
            _, link = np.unique(link_keys(*given[used].T), return_inverse=True)
            sums = np.bincount(link, weights[used]).astype("<f8").tobytes()
        kept, numbered = np.unique(simple_links(given[used]), return_inverse=True)
        if not len(kept):
            raise InputError("the network has no link between two nodes.")
        counts = {
            "Nodes left out, as they have no neighbour to play": len(nodes) - len(kept),
            "Links left out, as they join a node to itself": np.sum(loops),
            "Links left out, as their weight is 0": np.sum(~loops & ~used),
        }
        settle(
            self,
            packed=numbered.astype("<i4").tobytes(),
            nodes=tuple(nodes[place] for place in kept.tolist()),
            name=name,
            remarks=(*(f"{what}: {count:,}." for what, count in counts.items() if count), *notes),
            packed_weights=sums,
        )

    @classmethod
    def from_networkx(cls, graph: Any, weight: str | None = None) -> "Graph":
        """The network of an undirected networkx graph, in the graph's own order of nodes.

        Parameters
        ----------
        graph : networkx.Graph or networkx.MultiGraph
            Its nodes are the agents, and its edges say who meets whom.
        weight : str, optional
            The attribute that weighs the links. Without it, all neighbours count alike.

        Examples
        --------
        >>> from ipdsim.population import Graph
        >>> import networkx as nx
        >>> Graph.from_networkx(nx.karate_club_graph(), weight="weight").weights[:3]
        array([4., 5., 3.])
        """
        if graph.is_directed():
            raise InputError(f"{DIRECTED} Pass graph.to_undirected().")
        links, weights = networkx_links(graph, weight)
        if weight is not None:
            return cls(list(graph), links, weights=weights)
        advice = 'Pass Graph.from_networkx(graph, weight="weight")'
        return cls(list(graph), links, notes=unused_weights(weights, advice))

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


def networkx_links(graph: Any, weight: str | None) -> tuple[NDArray[np.int64], list[Any]]:
    """The links as places among the nodes, and the attribute ``weight``, or else "weight"."""
    places = {node: place for place, node in enumerate(graph)}
    links = np.fromiter((places[node] for pair in graph.edges() for node in pair), np.int64)
    weights = [data.get(weight or "weight") for *_, data in graph.edges(data=True)]
    if weight is not None and weights and all(value is None for value in weights):
        known = {str(key) for *_, data in graph.edges(data=True) for key in data}
        raise unknown("link attribute", weight, sorted(known))
    return links.reshape(-1, 2), weights


def check_weights(
    nodes: Sequence[Hashable], links: NDArray[np.integer[Any]], weights: Any
) -> NDArray[np.float64]:
    """The weights as floats, one for each link."""
    if len(weights) != len(links):
        raise InputError(f"weights must be one for each of {len(links)} links, got {len(weights)}.")
    if isinstance(weights, np.ndarray) and weights.dtype.kind in "biuf":
        values = weights.astype(float)
    else:
        values = np.array([item if isinstance(item, Real) else np.nan for item in weights], float)
    for link in np.flatnonzero(~((values >= 0) & (values <= MAX_WEIGHT)))[:1]:
        first, second = (nodes[place] for place in links[link])
        raise InputError(
            f"a weight must be a number from 0 to {MAX_WEIGHT:g}, got "
            f"{np.asarray(weights[link]).tolist()!r} for the link of {first!r} and {second!r}. "
            "Correct it, or ask for no weights."
        )
    return values


def unused_weights(weights: Iterable[Any], advice: str) -> list[str]:
    """The note for weights that differ and were not asked for."""
    if all(first == second for first, second in pairwise(map(str, weights))):
        return []
    return [f"The links' weights are not used: every neighbour counts alike. {advice} to use them."]
