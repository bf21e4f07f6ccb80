"""A network from the text that ``--network`` takes."""

import os
import re
import sys
from typing import Any

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.files import PathLike, locate
from ipdsim.core.text import split_name
from ipdsim.specifications.networks import named as networks
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.networks.named import Network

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
FILE = re.compile(r"(?P<path>.*?)(:(?P<settings>[\w -]*=.*))?", re.DOTALL)


def parse_network(network: Any, folder: PathLike | None = None) -> Network:
    """The network that a name, a file or a networkx graph describes.

    Parameters
    ----------
    network : str, path, Network or networkx.Graph
        Text is a name such as ``lattice:32``, or a file with any settings, such as
        ``links.csv:source=u,target=v,weight=calls``.
    folder : path, optional
        Where a relative path is looked up from.

    Examples
    --------
    >>> parse_network("ring:10,neighbours=4").link_count
    20
    """
    if isinstance(network, Network):
        return network
    if "networkx" in sys.modules and isinstance(network, sys.modules["networkx"].Graph):
        return Graph.from_networkx(network)
    if isinstance(network, os.PathLike):
        return _from_file(os.fspath(network), folder)
    if not isinstance(network, str):
        raise InputError(
            f"network must be text such as lattice:32, a path or a networkx graph, got {network!r}."
        )
    name, settings = split_name(network)
    if (keyword := name.replace("_", "-")) in NETWORKS:
        return NETWORKS[keyword].from_text(settings)
    exists = os.path.exists(locate(_split(network, folder)[0], folder))
    if name and (exists or any(mark in f"{name}{settings[:1]}" for mark in "./\\")):
        return _from_file(network, folder)
    raise InputError(f"{unknown('network', name, NETWORKS)} Or give the path of a file.")


def _split(text: str, folder: PathLike | None) -> tuple[str, str]:
    """The path and the settings after it. A file's own name may look like both."""
    parts = FILE.fullmatch(text)
    if not parts or os.path.exists(locate(text, folder)):
        return text, ""
    return parts["path"], parts["settings"] or ""


def _from_file(text: str, folder: PathLike | None) -> Graph:
    from ipdsim.specifications.networks.readers import read_network  # which imports pandas

    path, settings = _split(text, folder)
    return read_network(locate(path, folder), settings)
