"""What a network file lists, and the settings that say how to take it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.core.options import Choice, Count
from ipdsim.specifications.networks.graph import DIRECTED, Graph, check_weights, unused_weights
from ipdsim.specifications.networks.named import link_keys

YES_NO = ("yes", "no")
FORMATS = ("edges", "adjlist", "matrix", "graphml", "gexf", "gml", "pajek", "mtx")
CHECKS = (
    Choice("format", "The file's format.", FORMATS),
    Choice("header", "Whether the first row names the columns.", YES_NO),
    Choice("comments", "Whether # and % begin comments.", YES_NO),
    Choice("bipartite", "Whether the two ends of a link are named apart.", YES_NO),
    Choice("names", "Take the nodes' names exactly as written.", ("exact",)),
    Choice("directions", "Make directed links undirected.", ("drop",)),
    Choice("repeats", "What to make of a link's several weights.", ("sum", "mean")),
    Count("skip", "Lines to pass over at the top.", 0, 10**9),
)


@dataclass(frozen=True)
class Settings:
    """What may follow a file's name, as in ``links.csv:source=u,target=v``."""

    format: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    header: str | None = None
    skip: int = 0
    comments: str | None = None
    names: str | None = None
    bipartite: str | None = None
    directions: str | None = None
    repeats: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    hidden: str | None = None

    def __post_init__(self) -> None:
        for check in CHECKS:
            if (given := getattr(self, check.name)) is not None:
                settle(self, **{check.name: check(given)})
        if (self.source is None) != (self.target is None):
            raise InputError("the settings source and target go together. Give both.")

    def refuse(self, kind: str, *names: str) -> None:
        """Refuse settings that would have no effect on this kind of file."""
        for name in names:
            if getattr(self, name) not in (None, 0):
                raise InputError(f"the setting {name} does not apply to {kind}. Remove it.")


KEYS = [item.name for item in fields(Settings)]


@dataclass(frozen=True)
class Listing:
    """Links as places among the nodes. Weights are numbers if asked for, and else unchecked."""

    nodes: Sequence[Hashable]
    links: NDArray[np.integer[Any]]
    weights: Any = ()
    directed: bool = False
    notes: Sequence[str] = ()

    def graph(self, name: str, settings: Settings) -> Graph:
        if self.directed and not settings.directions:
            raise InputError(f"{DIRECTED} To ignore directions, add the setting directions=drop.")
        if settings.weight is None:
            unused = unused_weights(self.weights, "Add the setting weight=weight")
            return Graph(self.nodes, self.links, name, notes=[*self.notes, *unused])
        weights = check_weights(self.nodes, self.links, self.weights)
        if settings.repeats != "sum":
            keys = link_keys(*self.links.T)
            _, first, link, counts = np.unique(keys, True, True, True)
            if not settings.repeats:
                self._check_repeats(link, counts[link], weights != weights[first][link])
            weights = weights / counts[link]
        return Graph(self.nodes, self.links, name, weights=weights, notes=self.notes)

    def _check_repeats(self, link: Any, counts: Any, differs: Any) -> None:
        """A link may be listed once from each end, with the same weight."""
        first, second = self.links.T
        one_way = np.bincount(link, first < second)[link] != 1
        repeated = (first != second) & (counts > 1) & ((counts > 2) | one_way | differs)
        for one, other in self.links[repeated][:1]:
            raise InputError(
                f"the link of {self.nodes[one]!r} and {self.nodes[other]!r} has several weights. "
                "Add the setting repeats=sum or repeats=mean."
            )


def two_sided(rows: Sequence[Hashable], columns: Sequence[Hashable]) -> list[Hashable]:
    """The nodes of a bipartite network, whose sides may use the same names."""
    return [(side, node) for side, nodes in enumerate((rows, columns), 1) for node in nodes]
