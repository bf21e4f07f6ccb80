"""Random graphs, saved in the libraries' usual ways, come back equal or are refused."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from ipdsim.core.errors import InputError
from ipdsim.specifications.networks.parse import parse_network

SEEDS = range(6)
NAMINGS = (
    lambda node: node,
    lambda node: 1 + node,
    lambda node: 995 + 3 * node,
    lambda node: f"n{node}",
    lambda node: f"#tag{node}" if node % 2 else f"Zo\u00eb{node}",
    lambda node: f"Room # {node}" if node % 3 else f"Lee, {node}",
)
COLUMNS, MATRIX = "source=1,target=2", "format=matrix"


def random_graph(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(3, 9))
    graph = nx.gnm_random_graph(size, int(rng.integers(2, 2 * size)), seed=seed)
    for *_, data in graph.edges(data=True):
        data["weight"] = int(rng.integers(1, 9)) * [1, 0.25, 700][(seed + seed // 6) % 3]
    return nx.relabel_nodes(graph, NAMINGS[seed % len(NAMINGS)])


def edges(write, **keywords):
    return lambda graph, path: getattr(nx.to_pandas_edgelist(graph), write)(path, **keywords)


def frame(write, columns, **keywords):
    def save(graph, path):
        getattr(pd.DataFrame(list(graph.edges), columns=columns), write)(path, **keywords)

    return save


def adjacency(write, **keywords):
    return lambda graph, path: getattr(nx.to_pandas_adjacency(graph), write)(path, **keywords)


def matrix(write, make=nx.to_numpy_array, **keywords):
    return lambda graph, path: write(path, make(graph), **keywords)


def array(**keywords):
    return lambda graph, path: np.savetxt(path, np.array(list(graph.edges)), **keywords)


def with_options(write, **keywords):
    return lambda graph, path: write(graph, path, **keywords)


# A file's name: its writer, the settings that must read it (None if none do), and what it keeps.
# "spaced" formats cannot hold a separator in a name, and those "from 0" or "from 1" keep no names.
WRITERS = {
    "a.edgelist": (nx.write_edgelist, "", "weights spaced"),
    "a.edgelist.gz": (nx.write_edgelist, "", "weights spaced"),
    "a.tsv": (with_options(nx.write_edgelist, delimiter="\t"), "", "weights"),
    "bare.txt": (with_options(nx.write_edgelist, data=False), "", "spaced"),
    "weighted.txt": (nx.write_weighted_edgelist, COLUMNS, "weights spaced"),
    "a.adjlist": (nx.write_adjlist, "", "spaced"),
    "adjlist.txt": (nx.write_adjlist, "", "spaced"),
    "multiline.txt": (nx.write_multiline_adjlist, None, ""),
    "a.graphml": (nx.write_graphml, "", "weights"),
    "a.xml.gz": (nx.write_graphml, "", "weights"),
    "a.gexf": (nx.write_gexf, "", "weights"),
    "a.gml": (nx.write_gml, "", "weights"),
    "a.net": (nx.write_pajek, "", "weights"),
    "a.g6": (nx.write_graph6, None, ""),
    "edges.csv": (edges("to_csv", index=False), "", "weights"),
    "index.csv.gz": (edges("to_csv"), "", "weights"),
    "german.csv": (edges("to_csv", sep=";", decimal=","), "", "weights"),
    "spaces.txt": (edges("to_csv", sep=" ", index=False), "", "weights"),
    "unlabelled.csv": (edges("to_csv", index_label=False), "skip=1,source=2,target=3", ""),
    "headless.csv": (edges("to_csv", header=False), "source=2,target=3", ""),
    "edges.xlsx": (edges("to_excel"), "", "weights"),
    "edges.parquet": (edges("to_parquet"), "", "weights"),
    "edges.json": (edges("to_json"), None, ""),
    "printed.txt": (edges("to_string"), "skip=1,source=2,target=3", "spaced"),
    "uv.csv": (frame("to_csv", ["u", "v"], index=False), "header=yes", ""),
    "uv-index.csv": (frame("to_csv", ["u", "v"]), "", ""),
    "unnamed.csv": (frame("to_csv", None), "", ""),
    "numbered.csv": (frame("to_csv", None, index=False), "header=yes", ""),
    "numbered.tsv": (frame("to_csv", None, index=False, sep="\t"), "header=yes", ""),
    "numbered.xlsx": (frame("to_excel", None, index=False), "header=yes", ""),
    "unlabelled.tsv": (
        edges("to_csv", index_label=False, sep="\t"),
        "skip=1,source=2,target=3",
        "",
    ),
    "unnamed.parquet": (frame("to_parquet", None), "", ""),
    "pairs.csv": (frame("to_csv", None, header=False, index=False), "", ""),
    "pairs-index.csv": (frame("to_csv", None, header=False), "source=2,target=3", ""),
    "matrix.csv": (adjacency("to_csv"), MATRIX, "weights"),
    "matrix-top.csv": (adjacency("to_csv", index=False), f"{MATRIX},header=yes", "weights"),
    "matrix.xlsx": (adjacency("to_excel"), MATRIX, "weights"),
    "matrix.txt": (matrix(np.savetxt), MATRIX, "weights from 0"),
    "matrix-g.csv": (matrix(np.savetxt, fmt="%g", delimiter=",", header="x"), MATRIX, "from 0"),
    "matrix.npy": (matrix(np.save), None, ""),
    "array.txt": (array(), "", "numbers"),
    "array.csv": (array(fmt="%d", delimiter=",", header="source,target"), "", "numbers"),
    "dense.mtx": (matrix(scipy.io.mmwrite), "", "weights from 1"),
    "sparse.mtx": (matrix(scipy.io.mmwrite, nx.to_scipy_sparse_array), "", "weights from 1"),
    "sparse.npz": (matrix(scipy.sparse.save_npz, nx.to_scipy_sparse_array), None, ""),
}


def read_back(path, settings):
    """The links and their weights, or the refusal."""
    try:
        graph = parse_network(f"{path}:{settings}" if settings else path)
    except InputError as error:
        return str(error)
    pairs = [frozenset(str(graph.nodes[end]) for end in link) for link in graph.links(None)]
    return set(pairs) if graph.weights is None else dict(zip(pairs, graph.weights, strict=True))


@pytest.mark.parametrize("name", WRITERS)
def test_a_graph_comes_back_equal_or_is_refused(name, tmp_path):
    write, settings, keeps = WRITERS[name]
    path = tmp_path / name
    graphs = {seed: random_graph(seed) for seed in SEEDS}
    if "numbers" in keeps:
        graphs = {s: graph for s, graph in graphs.items() if all(isinstance(n, int) for n in graph)}
    assert graphs
    for seed, graph in graphs.items():
        write(graph, str(path))
        if "from" in keeps:
            graph = nx.convert_node_labels_to_integers(graph, int(keeps[-1]))
        links = {frozenset(map(str, link)): data for *link, data in graph.edges(data="weight")}
        found = read_back(path, "")
        assert isinstance(found, str) or found == set(links), seed
        if settings is None or ("spaced" in keeps and any(" " in str(node) for node in graph)):
            continue
        given = [settings] if settings else []
        for advice in "header=no", "comments=no", "header=no":
            found = read_back(path, ",".join(given))
            if isinstance(found, str) and advice in found:
                given.append(advice)
        assert read_back(path, ",".join(given)) == set(links), seed
        if "weights" in keeps:
            assert read_back(path, ",".join([*given, "weight=weight"])) == links, seed
