"""The simulated process: engine against engine, and against the exact answer."""

import networkx as nx
import numpy as np
import pytest

from analytic.evolution.process import Process
from ipdsim import evolve
from ipdsim.agents.evolution import EvolutionModel
from ipdsim.core.errors import UnsolvableError
from ipdsim.evolution import chains
from ipdsim.kernels.evolution import CompiledChain
from ipdsim.population import Graph
from ipdsim.specifications.evolution import EvolvingPopulation
from ipdsim.specifications.networks.parse import parse_network

PAYOFFS, COOPERATION = np.random.default_rng(3).uniform(0, 1, (2, 3, 3))
LINKS = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5)]
WEIGHTED = Graph(range(6), LINKS, weights=[1, 2, 3, 0.5, 1, 4])


@pytest.mark.parametrize("birth_death", [False, True])
@pytest.mark.parametrize(("mutation", "trials"), [(0.1, False), (0, False), (0, True)])
@pytest.mark.parametrize("network", [None, WEIGHTED, parse_network("scale-free:6")], ids=str)
def test_the_engines_make_the_same_moves(birth_death, mutation, trials, network):
    process = Process(6, 2.0, mutation, birth_death)
    population, steps = EvolvingPopulation(PAYOFFS, COOPERATION, process, network), 200
    both = [engine(population, 5, 3, trials) for engine in (EvolutionModel, CompiledChain)]
    for chain in both:
        for last in (7, steps if mutation else 40):
            while chain.advance(last) < last:
                pass
    mesa, compiled = both
    assert mesa.totals[:3].tolist() == compiled.totals[:3].tolist()
    assert mesa.totals[3:] == pytest.approx(compiled.totals[3:], rel=1e-12)
    assert mesa.invasions.tolist() == compiled.invasions.tolist()


def test_a_seed_gives_the_same_counts_on_any_engine_and_threads():
    keywords = {"size": 5, "mutation": 0.2, "simulate": True, "steps": 60, "seed": 1}
    counts = [
        evolve(PAYOFFS, **keywords, replicates=4, **more).chains.counts.tolist()
        for more in ({"engine": "mesa"}, {"threads": 1}, {"threads": 2})
    ]
    assert counts[0] == counts[1] == counts[2]
    assert np.sum(counts[0]) == 4 * 60 * 5


@pytest.mark.parametrize("process", ["imitation", "birth-death"])
@pytest.mark.parametrize("mutation", [0.05, None])
@pytest.mark.parametrize("where", [{"size": 8}, {"network": WEIGHTED}], ids=["mixed", "network"])
def test_chains_agree_with_the_exact_answer(process, mutation, where):
    steps = 100_000 if mutation else 2000
    keywords = {"process": process, "mutation": mutation, "steps": steps, "seed": 2, **where}
    result = evolve(2 * PAYOFFS, simulate=True, **keywords)
    found = result.averages
    assert result.agrees
    widths = found.interval[1] - found.interval[0]  # some four standard errors
    assert (abs(found.values - result.exact.averages.values) < widths).all()
    assert widths[:3].max() < 0.1
    if not mutation:
        tried = result.chains.fixation
        assert (abs(tried.values - result.fixation.ravel()) <= 4 * tried.stderr + 1e-15).all()


def test_a_wrong_simulation_is_said_to_disagree(monkeypatch):
    def faulty(population, *rest):
        return CompiledChain(EvolvingPopulation(PAYOFFS.T, COOPERATION, population.process), *rest)

    monkeypatch.setattr(chains, "_engine", lambda population, engine: faulty)
    result = evolve(PAYOFFS, size=8, mutation=0.05, simulate=True, steps=30_000, seed=1)
    assert "DISAGREE" in str(result)


@pytest.mark.parametrize("mutation", [1e-3, None])
def test_chains_that_never_leave_their_start_do_not_claim_an_average(mutation):
    result = evolve([[4, 0], [3, 2]], mutation=mutation, simulate=True, steps=3000, seed=1)
    assert result.abundance[0] > 0.25
    assert result.interval[0, 0] <= result.exact.averages.values[0] + 1e-12 < 0.01
    assert np.isnan(result.stderr).all()
    assert "still show where they began" in str(result)


def test_mutants_that_never_fix_or_die_are_refused():
    with pytest.raises(UnsolvableError, match="Give a mutation"):
        evolve([[0, 3], [3, 0]], size=40, simulate=True, seed=1, threads=1)


def test_a_large_network_has_simulated_fixation_chances():
    result = evolve(np.ones((2, 2)), network=nx.karate_club_graph(), steps=300, seed=1)
    assert result.exact is None
    tried = result.to_dict()["trials"]
    assert (abs(result.fixation - 1 / 34) <= 4 * tried["stderr"] + 1e-15).all()


def test_simulated_payoffs_carry_their_errors_through():
    players = ["pavlov", "tft", "random"]
    keywords = {"rounds": 10, "noise": 0.05, "size": 10, "game": "pd"}
    truth = evolve(players, **keywords)
    found = evolve(players, **keywords, payoff_method="simulate", match_replicates=400, seed=1)
    assert (abs(found.abundance - truth.abundance) < 4 * found.stderr).all()
    assert 0.001 < found.stderr.max() < 0.05
    assert (found.interval[:, 1] - found.interval[:, 0] > 3 * found.stderr).all()


def test_chains_that_never_left_their_start_are_not_said_to_agree():
    result = evolve([[4, 0], [3, 2]], simulate=True, steps=50, seed=1)
    assert "hardly test" in str(result)


def test_too_many_states_leave_the_fixation_chances_exact():
    payoffs = np.random.default_rng(0).random((5, 5))
    result = evolve(payoffs, mutation=0.1, simulate=True, steps=10, seed=1)
    assert result.exact is None
    assert (result.fixation == evolve(payoffs).fixation).all()
