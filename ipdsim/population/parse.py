"""A network from the text that ``--network`` takes."""

import os
import sys
from typing import Any

from ipdsim.errors import InputError, unknown
from ipdsim.files import PathLike, locate
from ipdsim.population import networks
from ipdsim.population.edge_list import read_edge_list
from ipdsim.population.graph import Graph
from ipdsim.population.networks import Network
from ipdsim.text import split_name

NETWORKS: dict[str, type[Network]] = {
    network.keyword: network
    for network in (
        networks.Lattice,
        networks.Ring,
        networks.SmallWorld,
        networks.ScaleFree,
        networks.Complete,
        networks.Pairs,
        networks.RandomPairing,
    )
}


def parse_network(network: Any, folder: PathLike | None = None) -> Network:
    """The network for ``lattice:32``, a networkx graph or an edge list's path, from ``folder``."""
    if isinstance(network, Network):
        return network
    if "networkx" in sys.modules and isinstance(network, sys.modules["networkx"].Graph):
        return Graph.from_networkx(network)
    if isinstance(network, os.PathLike):
        return read_edge_list(locate(network, folder))
    if not isinstance(network, str):
        raise InputError(
            f"network must be text such as lattice:32, a path or a networkx graph, got {network!r}."
        )
    name, settings = split_name(network)
    if (keyword := name.replace("_", "-")) in NETWORKS:
        return NETWORKS[keyword].from_text(settings)
    path = locate(network, folder)
    if name and (os.path.exists(path) or any(mark in f"{name}{settings[:1]}" for mark in "./\\")):
        return read_edge_list(path)
    raise InputError(f"{unknown('network', name, NETWORKS)} Or give the path of an edge list.")
