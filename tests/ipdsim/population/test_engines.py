"""The two engines against each other, against matches, and against exact answers."""

from dataclasses import replace
from itertools import product

import mesa
import networkx as nx
import numpy as np
import pytest
from mesa import discrete_space

import ipdsim
from ipdsim.agents.population import PopulationModel
from ipdsim.population import Graph, Population, simulate_population

LEARNER = "learner:alpha=0.8,beta=1"
OTHER = "learner:alpha=0.6,beta=2,initial=1.5,foregone=0.3"
# One kernel serves every test that has these three families.
MIXED = [LEARNER, OTHER, f"{LEARNER},memory=3,initial=2", f"{OTHER},memory=7", "allc", "alld"]
GAME = "R=1.3,S=-0.7,T=1.9,P=0.1"


def assert_same_moves(population, **options):
    options = {"rounds": 25, "burn_in": 4, "replicates": 2, "seed": 7} | options
    compiled = simulate_population(population, engine="compiled", **options)
    readable = simulate_population(population, engine="mesa", **options)
    assert compiled.to_json() == readable.to_json().replace('"mesa"', '"compiled"')
    assert np.array_equal(compiled.counts, readable.counts)
    assert np.array_equal(compiled.snapshot.actions, readable.snapshot.actions)
    assert np.array_equal(compiled.snapshot.cooperation, readable.snapshot.cooperation)
    assert 0 < compiled.cooperation < 1


@pytest.mark.parametrize(
    "network",
    [
        "lattice:15",
        "lattice:3,neighbours=8",
        "ring:11,neighbours=4",
        "small-world:30,rewiring=0.4",
        "small-world:30,seed=3",
        "scale-free:30",
        "complete:9",
        "pairs:12",
        "random-pairing:14",
        nx.karate_club_graph(),
        nx.disjoint_union(nx.path_graph(2), nx.star_graph(6)),
    ],
    ids=str,
)
def test_engines_make_the_same_moves(network):
    assert_same_moves(Population(MIXED, network=network, game=GAME, noise=0.03))


@pytest.mark.parametrize("network", ["lattice:2", "lattice:2,neighbours=8", "ring:2", "ring:3"])
def test_a_neighbour_reached_both_ways_round_counts_once(network):
    assert_same_moves(Population(LEARNER, network=network))


def test_engines_agree_on_weighted_links():
    rng, graph = np.random.default_rng(1), nx.gnm_random_graph(25, 90, seed=1)
    links = rng.permutation(list(graph.edges))
    network = Graph(list(graph), links, weights=rng.lognormal(0, 2, len(links)))
    assert_same_moves(Population([LEARNER, OTHER], network=network, game=GAME, noise=0.03))


@pytest.mark.parametrize("weight", [0.1, 1e100, 1e-320])
def test_equal_weights_of_any_size_change_no_count(weight):
    links = list(nx.karate_club_graph().edges)
    plain, weighted = (
        simulate_population(Population(LEARNER, network=network), rounds=50, replicates=2, seed=1)
        for network in (Graph(range(34), links), Graph(range(34), links, weights=[weight] * 78))
    )
    assert np.array_equal(plain.counts, weighted.counts)


def test_payoffs_and_frequencies_are_weighted_means():
    network = Graph(range(3), [(0, 1), (0, 2)], weights=[3000, 1000])
    population = Population(["allc", "allc", "alld"], network=network, game="R=3,S=0,T=5,P=1")
    population = replace(population, placement=[0, 1, 2])
    result = simulate_population(population, rounds=5, replicates=2, engine="mesa")
    assert [kind.payoff for kind in result.kinds] == pytest.approx([2.25, 3, 5])
    assert result.kinds[0].frequencies["CD"] == pytest.approx(0.25)


def test_engines_agree_on_three_actions():
    game = ipdsim.Game([[0, -1, 2], [1, 0.5, -1], [-1, 1, 0]], cooperative=1)
    players = ["learner:alpha=0.9,beta=1,foregone=0.5,initial=1;0;2", LEARNER]
    for network in "lattice:5", "complete:6":
        assert_same_moves(Population(players, network=network, game=game, noise=0.1))


def test_engines_agree_on_players_that_answer_one_opponent():
    players = [*MIXED, "tft", "pavlov", "grim"]
    assert_same_moves(Population(players, network="random-pairing:18", noise=0.05))
    assert_same_moves(Population(ipdsim.QLearner(), network="random-pairing:6"))
    # Q-tables lie lane by lane, here in two blocks and beside a store that lies row by row.
    mixed = ["q-learner:initial=2;0", "learner:alpha=0.9,beta=1,memory=2"]
    assert_same_moves(Population(mixed, network="pairs:80", shares=[0.9, 0.1]), replicates=4)


@pytest.mark.parametrize("network", ["ring:7", "pairs:8"])
def test_engines_play_the_same_probes(network):
    population = Population(MIXED, network=network, game=GAME, noise=0.03)
    compiled, readable = (
        simulate_population(population, rounds=9, burn_in=4, replicates=4, seed=1, engine=engine)
        for engine in ("compiled", "mesa")
    )
    assert len(compiled.tallies.plan) == 4 * 4 + 2
    assert np.array_equal(compiled.tallies.probes.history, readable.tallies.probes.history)
    assert compiled.payoff_interval == readable.payoff_interval


def test_engines_agree_on_runs_that_end_at_random():
    population = Population(LEARNER, network="ring:6")
    assert_same_moves(population, rounds=None, continuation=0.8, replicates=12)


def test_threads_and_further_replicates_change_nothing():
    population = Population(MIXED, network="small-world:100")
    few = simulate_population(population, rounds=50, replicates=3, seed=1, threads=1)
    many = simulate_population(population, rounds=50, replicates=9, seed=1, threads=4)
    assert np.array_equal(few.counts, many.counts[:3])


@pytest.mark.parametrize("horizon", [{"rounds": 300, "burn_in": 5}, {"continuation": 0.9}])
def test_two_nodes_make_the_moves_of_a_match(horizon):
    options = {"replicates": 5, "seed": 3, **horizon}
    match = ipdsim.simulate(ipdsim.Match(LEARNER, OTHER, game=GAME, noise=0.02), **options)
    population = Population(
        [LEARNER, OTHER], network=nx.path_graph(2), game=GAME, noise=0.02, placement="alternating"
    )
    row, column = simulate_population(population, **options).kinds
    assert row.frequencies == pytest.approx(match.frequencies, abs=1e-12)
    assert (row.payoff, column.payoff) == pytest.approx(match.payoffs, abs=1e-12)


@pytest.mark.parametrize(("network", "rounds"), [("complete:2", 20_000), ("pairs:400", 200)])
def test_pairs_match_solve(network, rounds):
    exact = ipdsim.solve(ipdsim.Match(LEARNER, OTHER, noise=0.02), rounds=rounds).frequencies
    population = Population([LEARNER, OTHER], network=network, noise=0.02, placement="alternating")
    row, column = simulate_population(population, rounds=rounds, seed=1).kinds
    assert max(row.stderr, column.stderr) < 0.002
    assert row.cooperation == pytest.approx(exact["CC"] + exact["CD"], abs=4 * row.stderr)
    assert column.cooperation == pytest.approx(exact["CC"] + exact["DC"], abs=4 * column.stderr)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_three_rounds_on_a_small_graph_match_brute_force(weight):
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 0.1), (1, 2, 1500), (2, 0, 3), (2, 3, 700)])
    shares = nx.to_numpy_array(graph, weight=weight)
    shares /= shares.sum(axis=1, keepdims=True)
    payoffs, alpha, foregone = np.array([[1, -2], [2, 0]]), 0.8, 0.4

    def cooperation(scores, rounds):
        chances = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        total = chances[:, 0].mean()
        for moves in product((0, 1), repeat=4) if rounds > 1 else ():
            means = shares @ payoffs[:, moves].T
            credits = np.where(np.eye(2)[list(moves)], 1, foregone) * means
            later = cooperation(alpha * (scores + credits), rounds - 1)
            total += chances[range(4), moves].prod() * later
        return total

    copies = Graph.from_networkx(nx.disjoint_union_all([graph] * 1000), weight=weight)
    population = Population(f"{LEARNER},foregone={foregone}", network=copies)
    result = simulate_population(population, rounds=3, seed=1)
    expected = cooperation(np.zeros((4, 2)), 3) / 3
    assert result.stderr < 0.001
    assert result.cooperation == pytest.approx(expected, abs=4 * result.stderr)


def test_random_pairing_meets_everyone_alike():
    population = Population(["allc", "alld"], network="random-pairing:6")
    cooperators = simulate_population(population, rounds=2000, replicates=8, seed=1).kinds[0]
    # Two of the five others cooperate. A round's share has a variance below 1/4.
    assert cooperators.frequencies["CC"] == pytest.approx(2 / 5, abs=4 * 0.5 / 16_000**0.5)


@pytest.mark.parametrize(
    ("network", "space"),
    [
        ("lattice:4", discrete_space.OrthogonalVonNeumannGrid),
        ("lattice:4,neighbours=8", discrete_space.OrthogonalMooreGrid),
        ("ring:16", discrete_space.Network),
    ],
)
def test_the_model_lives_on_mesas_spaces_and_feeds_its_collector(network, space):
    population = Population(LEARNER, network=network)
    model = PopulationModel(population, seed=2, replicate=1)
    model.datacollector = mesa.DataCollector({"cooperation": "cooperation"})
    for _ in range(10):
        model.step()
    assert isinstance(model.grid, space)
    assert all(len(cell.agents) == 1 for cell in model.grid.all_cells)
    assert all(isinstance(agent, ipdsim.LearnerAgent) for agent in model.agents)
    counts = simulate_population(population, rounds=10, replicates=2, seed=2).counts
    collected = model.datacollector.get_model_vars_dataframe()["cooperation"]
    assert collected.sum() * 16 == counts[1, 0, 0]


def test_agents_of_ones_own():
    class Mirror(ipdsim.PlayerAgent):
        last = 0

        def policy(self):
            return [1 - self.last, self.last]

        def learn(self, own, other, payoff):
            self.last = other

    class Plain(ipdsim.LearnerAgent):
        pass

    def counts(player, network):
        population = Population([player, LEARNER], network=network)
        return simulate_population(population, rounds=20, replicates=2, seed=1).counts.tolist()

    assert counts(Mirror, "pairs:8") == counts("tft", "pairs:8")
    assert counts(ipdsim.Custom(Plain, alpha=0.8, beta=1), "ring:8") == counts(LEARNER, "ring:8")
    with pytest.raises(ipdsim.InputError, match="Mirror answers a single opponent"):
        Population(Mirror, network="ring:8")
