"""What a network file lists, and the settings that say how to take it."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.options import Choice, Count
from ipdsim.core.text import read_settings
from ipdsim.specifications.networks.graph import DIRECTED, Graph, check_weights, unused_weights
from ipdsim.specifications.networks.named import link_keys

CHOICES = dict.fromkeys(("header", "comments", "bipartite"), "yes no") | {
    "format": "edges adjlist matrix graphml gexf gml pajek mtx",
    "names": "exact",
    "directions": "drop",
    "repeats": "sum mean",
}
SKIP = Count("skip", "Lines to pass over at the top.", 0, 10**9)


class Settings(NamedTuple):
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

    @classmethod
    def from_text(cls, text: str) -> "Settings":
        given: dict[str, Any] = read_settings(text, "network file", cls._fields)
        for key in given.keys() & CHOICES:
            given[key] = Choice(key, "", tuple(CHOICES[key].split()))(given[key])
        if ("source" in given) != ("target" in given):
            raise InputError("the settings source and target go together. Give both.")
        return cls(skip=SKIP(given.pop("skip", 0)), **given)

    def refuse(self, kind: str, *names: str) -> None:
        """Refuse settings that would have no effect on this kind of file."""
        for name in names:
            if getattr(self, name) not in (None, 0):
                raise InputError(f"the setting {name} does not apply to {kind}. Remove it.")


class Listing(NamedTuple):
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
        repeats = pd.Series(weights).groupby(link_keys(*self.links.T))
        if not settings.repeats:  # a link may be listed once from each end, with the same weight
            again = pd.DataFrame(self.links).duplicated() | (repeats.transform("first") != weights)
            for one, other in self.links[again & np.not_equal(*self.links.T)][:1]:
                raise InputError(
                    f"the link of {self.nodes[one]!r} and {self.nodes[other]!r} has several "
                    "weights. Add the setting repeats=sum or repeats=mean."
                )
        if settings.repeats != "sum":
            weights = weights / repeats.transform("size").to_numpy()
        return Graph(self.nodes, self.links, name, weights=weights, notes=self.notes)


def two_sided(rows: Sequence[Hashable], columns: Sequence[Hashable]) -> list[Hashable]:
    """The nodes of a bipartite network, whose sides may use the same names."""
    return [(side, node) for side, nodes in enumerate((rows, columns), 1) for node in nodes]
