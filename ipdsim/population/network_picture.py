"""A panel of a population's agents where they live, coloured by their latest action."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from ipdsim.plots.layout import side_key
from ipdsim.plots.style import PALETTE, ink, literal
from ipdsim.specifications.networks.named import (
    Complete,
    Lattice,
    Links,
    Pairs,
    RandomPairing,
    Ring,
)
from ipdsim.specifications.population import Population, is_unconditional
from ipdsim.specifications.replicate import Replicate

MOST_NODES = 400  # more would not be told apart, and their layout would take long
MOST_ROUND_THE_CIRCLE = 200
DOTS_AREA, LARGEST_DOT = 5000.0, 120.0  # square points
MOST_LINES = 3000
DARKER = 0.45

Colours = NDArray[np.float64]


def draw_agents(axes: Axes, setting: Replicate, actions: NDArray[np.integer]) -> None:
    """Unconditional agents are darker, unless all are unconditional."""
    population, kinds = setting.population, setting.kinds
    fixed = np.array([is_unconditional(player) for player in population.seated])[kinds]
    names = population.game.actions[0]
    shades = actions + len(names) * fixed * (not fixed.all())
    palette = action_colours(population)
    palette = np.vstack([palette, DARKER * palette])
    network = population.network
    if isinstance(network, Lattice):
        picture = (255 * palette).astype(np.uint8)[shades.reshape(network.side, network.side)]
        axes.imshow(picture)
    else:
        _draw_graph(axes, setting, palette[shades])
    axes.set(xticks=[], yticks=[], aspect="equal", frame_on=False)
    labels = [*map(literal, names), *(f"{literal(name)},\nunconditional" for name in names)]
    shown = np.flatnonzero(np.bincount(shades))[: len(PALETTE)]
    handles = [Patch(color=palette[shade], label=labels[shade]) for shade in shown]
    side_key(axes, handles)


def action_colours(population: Population) -> Colours:
    """[action, channel], with blue for the cooperative action."""
    count = len(population.game.row)
    many = colormaps["viridis"](np.linspace(0, 1, count))[:, :3]
    colours = np.array(PALETTE[:count]) if count <= len(PALETTE) else many
    return np.asarray(np.roll(colours, population.game.cooperative[0], axis=0))


def _draw_graph(axes: Axes, setting: Replicate, colours: Colours) -> None:
    network = setting.population.network
    nodes, size = np.arange(min(network.agents, MOST_NODES)), DOTS_AREA
    crowded = isinstance(network, Complete) and network.link_count > MOST_LINES
    if crowded or isinstance(network, RandomPairing):
        graph, places = nx.empty_graph(len(nodes)), _in_rows(nodes)
    elif isinstance(network, Pairs):
        graph, places = _subgraph(nodes, setting.links), _in_rows(nodes)
    elif isinstance(network, Complete | Ring):
        graph = _subgraph(nodes[:MOST_ROUND_THE_CIRCLE], setting.links)
        places, size = nx.circular_layout(graph), DOTS_AREA * min(70 / len(graph), 1)
    else:
        graph = _subgraph(_nearest(setting.links, network.agents), setting.links)
        places = nx.spring_layout(graph, seed=0)
    ends = [(places[first], places[second]) for first, second in graph.edges]
    axes.add_collection(LineCollection(ends, colors=[ink(0.4)], linewidths=0.5, zorder=1))
    x, y = np.transpose([places[node] for node in graph])
    size = min(size / len(graph), LARGEST_DOT)
    axes.scatter(x, y, s=size, c=colours[list(graph)], linewidths=0, zorder=2)
    axes.set_box_aspect(1)
    axes.set_adjustable("datalim")
    if len(graph) < network.agents:
        axes.set_xlabel(f"{len(graph):,} of the {network.agents:,} agents")


def _nearest(links: Links, agents: int) -> NDArray[np.integer]:
    """All agents, or as many as can be drawn from around the one with the most neighbours."""
    if agents <= MOST_NODES:
        return np.arange(agents)
    matrix = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(agents, agents))
    hub = np.bincount(links.ravel()).argmax()
    near = breadth_first_order(matrix.tocsr(), hub, directed=False, return_predecessors=False)
    return np.concatenate([near, np.setdiff1d(np.arange(MOST_NODES), near)])[:MOST_NODES]


def _subgraph(nodes: NDArray[np.integer], links: Links) -> Any:
    graph = nx.empty_graph(nodes.tolist())
    graph.add_edges_from(links[np.isin(links, nodes).all(axis=1)].tolist())
    return graph


def _in_rows(nodes: NDArray[np.integer]) -> dict[int, tuple[int, int]]:
    """Places in rows of even length, so that partners sit side by side."""
    length = 2 * int(np.ceil(np.sqrt(len(nodes)) / 2))
    return {node: (node % length, -(node // length)) for node in nodes.tolist()}
