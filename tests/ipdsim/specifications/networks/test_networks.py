import hashlib

import networkx as nx
import numpy as np
import pytest

from ipdsim import InputError, UnsolvableError
from ipdsim.population import Graph
from ipdsim.specifications.canonical import canonical, derived_seed
from ipdsim.specifications.networks.parse import parse_network


def graph_of(text, seed=0):
    network = parse_network(text)
    links = network.links(np.random.default_rng(seed))
    graph = nx.Graph(links.tolist())
    assert sorted(graph) == list(range(network.agents))
    assert len(links) == graph.number_of_edges() == network.link_count
    assert not nx.number_of_selfloops(graph)
    assert parse_network(str(network)) == network
    return graph


def torus(side):
    grid = nx.grid_2d_graph(side, side, periodic=True)
    return nx.relabel_nodes(grid, lambda node: node[0] * side + node[1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lattice:5", torus(5)),
        ("Lattice: side=2", torus(2)),
        ("lattice:2,neighbours=8", nx.complete_graph(4)),
        ("lattice:3,neighbours=8", nx.complete_graph(9)),
        ("ring:2", nx.path_graph(2)),
        ("ring:9,neighbours=4", nx.circulant_graph(9, [1, 2])),
        ("ring:6,neighbours=6", nx.complete_graph(6)),
        ("small_world:9,rewiring=0", nx.circulant_graph(9, [1, 2])),
        ("small-world:5,rewiring=1", nx.complete_graph(5)),
        ("complete:7", nx.complete_graph(7)),
        ("pairs:4", nx.Graph([(0, 1), (2, 3)])),
    ],
)
def test_links_are_those_of_networkx(text, expected):
    assert nx.utils.edges_equal(graph_of(text).edges, expected.edges)


@pytest.mark.parametrize(
    ("text", "peer"),
    [
        (
            "small-world:200,neighbours=6,rewiring=0.3",
            lambda seed: nx.watts_strogatz_graph(200, 6, 0.3, seed),
        ),
        ("scale-free:200,attachments=3", lambda seed: nx.barabasi_albert_graph(200, 3, seed)),
    ],
)
def test_random_graphs_have_the_statistics_of_networkxs(text, peer):
    def statistics(graph):
        return nx.transitivity(graph), np.var([degree for _, degree in graph.degree])

    ours = np.array([statistics(graph_of(text, seed)) for seed in range(40)])
    theirs = np.array([statistics(peer(seed)) for seed in range(40)])
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 39)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()


@pytest.mark.parametrize("name", ["small-world:40", "scale-free:40"])
def test_a_seed_fixes_a_random_graph(name):
    assert graph_of(name, 1).edges != graph_of(name, 2).edges
    assert graph_of(f"{name},seed=5", 1).edges == graph_of(f"{name},seed=5", 2).edges


def test_parameters_can_be_moved():
    network = parse_network("small-world:50").with_parameters(rewiring="0.5", size=60)
    assert str(network) == "small-world:60,rewiring=0.5"
    for fixed in network, parse_network(nx.path_graph(3)):
        with pytest.raises(InputError, match="parameter 'side'"):
            fixed.with_parameters(side=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("latice:4", "Did you mean 'lattice'"),
        ("lattice", "needs a value for side"),
        ("lattice:1", "side must be at least 2"),
        ("lattice:4,neighbours=6", "4 or 8"),
        ("ring:5,neighbours=3", "must be even"),
        ("small-world:4", "below its size"),
        ("scale-free:3,attachments=3", "below the size"),
        ("random-pairing:7", "must be even"),
        ("no-such.csv", "cannot be read"),
        (12, "network must be text"),
        (nx.DiGraph([(0, 1)]), "to_undirected"),
        (nx.empty_graph(3), "no link"),
    ],
)
def test_bad_networks(text, message):
    with pytest.raises(InputError, match=message):
        parse_network(text)


def test_too_many_links_are_refused_before_any_is_made():
    with pytest.raises(UnsolvableError, match="links, and the limit"):
        parse_network("ring:1e6,neighbours=1000")


def test_isolated_nodes_and_loops_are_left_out_with_a_note():
    given = nx.MultiGraph([("b", "a"), ("a", "b"), ("c", "c"), ("a", "d")])
    given.add_node("e")
    graph = parse_network(given)
    assert (graph.nodes, graph.link_count) == (("b", "a", "d"), 2)
    assert [note[-2] for note in graph.notes] == ["2", "1"]


def test_weights_are_used_on_request_and_follow_the_links():
    given = nx.MultiGraph()
    given.add_weighted_edges_from([("c", "a", 2), ("a", "b", 1), ("b", "a", 4), ("b", "d", 0)])
    plain, weighted = parse_network(given), Graph.from_networkx(given, weight="weight")
    assert (plain.weights, plain.link_count) == (None, 3)
    assert "weights are not used" in plain.notes[0]
    assert weighted.nodes == ("c", "a", "b")
    assert weighted.links(None).tolist() == [[0, 1], [1, 2]]
    assert weighted.weights.tolist() == [2, 5]
    assert "weight is 0: 1" in weighted.notes[-1]


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf"), "3", None, [1, 2]])
def test_a_bad_weight_is_refused_only_if_it_is_used(weight):
    given = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {"weight": weight})])
    assert parse_network(given).link_count == 2
    with pytest.raises(InputError, match="link of 'b' and 'c'"):
        Graph.from_networkx(given, weight="weight")
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        Graph.from_networkx(given, weight="wieght")


def test_only_weights_change_the_form_that_stored_seeds_derive_from():
    links = [(0, 1), (1, 2)]
    digest = hashlib.sha256(np.array(links, "<i4").tobytes()).hexdigest()
    graphs = [Graph("abc", links, weights=weights) for weights in (None, [1, 2], [2, 1])]
    assert canonical(graphs[0]) == {"graph": {"packed": digest}}
    assert len({derived_seed(0, graph) for graph in graphs}) == 3
    assert len({graph.to_dict()["sha256"] for graph in graphs}) == 3
