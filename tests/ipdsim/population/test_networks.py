import networkx as nx
import numpy as np
import pytest

from ipdsim import InputError, UnsolvableError
from ipdsim.population import Graph, parse_network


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


TRIANGLE_AND_TAIL = Graph(range(4), [(0, 1), (1, 2), (0, 2), (2, 3)])


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n1 3\n3 10\n",
        "\ufeff# a comment\r\n\r\n3\t10\r\n 2\t1 \r\n1\t2\r\n3\t2\r\n1\t3",
        "1 2 {}\n2 3 {'weight': 2, 'a': 1}\n1 3 {}\n3 10 {}\n",
        "1;2;0,5\n2;3;1\n;;\n1;3;2\n3;10;1\n",
        "My network\n\nperson,friend\n1,2\n2.0,3\n01,3\n3,10\n",
        "Who knows whom, 2024\n,Type,Target,SOURCE\n0,x,1,2\n1,x,2,3\n2,x,1,3\n3,x,3,10\n",
        'Ann Lee,"Bo, Jr"\n"Bo, Jr",Cy\nAnn Lee,Cy\nCy,Di\n',
        "1,2\n\uff12,3\n1,3e+00\n3,1e+01\n",
        "a b # the first\nb c\na c\nc d\n",
    ],
)
def test_an_edge_list_as_people_save_it(tmp_path, text):
    (tmp_path / "links.txt").write_bytes(text.encode())
    assert parse_network("links.txt", tmp_path) == TRIANGLE_AND_TAIL


def test_disjoint_named_pairs_keep_their_first_line(tmp_path):
    (tmp_path / "links").write_text("ann bo\ncy di\n")
    assert parse_network("links", tmp_path).nodes == ("ann", "bo", "cy", "di")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3\n", "line 2 must name two nodes"),
        ("1,2,1\n3,,1\n", "line 2 must be two nodes"),
        ("0 1 0 1\n1 0 1 0\n", "adjacency list or matrix"),
        ("0 1 2\n1 2\n", "line 2 has 2 fields"),
        ("0 1 1\n1 2 0\n", "weight must be a positive number"),
        ("0 1 0,5\n1 2 0,5\n", "several numbers"),
        ("person,friend\nann,bo\nbo,cy\n", "line 1 may be a header"),
        ("ann,bo\nBo,cy\n", "letter case"),
        ("a,#b\n#b,c\n", "reads as a comment"),
        ("1,2\n#REF!,3\n", "error cell"),
        ("1,2\n2,3\nNA,3\n4,NA\n", "line 3 has 'NA'"),
        ("1,2\n2,3\n3,4\nTotal,9\n", "line 4 has 'Total'"),
        ("ann,bo,n/a\nbo,cy,1\n", "line 1: a link's weight"),
        ("# nothing\n", "no link"),
        ("source,target\n", "no link"),
    ],
)
def test_an_ambiguous_edge_list_is_refused(tmp_path, text, message):
    (tmp_path / "links.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        parse_network(tmp_path / "links.txt")
