"""The specification, the result, its picture and the command."""

import dataclasses
import pickle

import networkx as nx
import numpy as np
import pytest

import ipdsim
from ipdsim.population import Population, simulate_population

LEARNER = "learner:alpha=0.8,beta=1"


def test_shares_become_whole_agents_in_every_replicate():
    population = Population([LEARNER, "allc", "alld"], network="ring:10", shares="0.55,0.24,0.21")
    assert population.sizes == (6, 2, 2)
    first, second = (population.kinds(np.random.default_rng(seed)) for seed in (0, 1))
    assert sorted(first) == sorted(second) == [0] * 6 + [1, 1, 2, 2]
    assert list(first) != list(second)
    assert population.with_share(0, 0.1).shares == pytest.approx((0.1, 0.48, 0.42))


def test_agents_may_all_differ():
    learners = (ipdsim.Learner(alpha, 1) for alpha in np.linspace(0, 0.8, 100))
    result = simulate_population(Population(learners, network="lattice:10"), rounds=100, seed=1)
    forgetful, retentive = result.kinds[0], result.kinds[-1]
    assert forgetful.cooperation == pytest.approx(0.5, abs=4 * forgetful.stderr)
    assert retentive.cooperation < 0.25


def test_a_specification_can_be_replaced_hashed_and_pickled():
    population = Population([LEARNER, "alld"], network=nx.star_graph(3), placement=[1, 0, 0, 0])
    assert population.shares == (0.75, 0.25)
    assert len({population, pickle.loads(pickle.dumps(population))}) == 1
    assert dataclasses.replace(population, noise=0.1).sizes == (3, 1)


def test_payoffs_of_unconditional_agents_on_a_star():
    population = Population(
        ["allc", "alld"], network=nx.star_graph(3), placement=[0, 0, 1, 1], game="R=3,S=0,T=5,P=1"
    )
    result = simulate_population(population, rounds=5, replicates=2)
    assert (result.cooperation, result.stderr) == (0.5, 0)
    assert [kind.payoff for kind in result.kinds] == pytest.approx([(1 + 3) / 2, 5])
    assert result.to_frame()["cooperation"].to_dict() == {"allc": 1, "alld": 0}


def test_spans_of_time_add_up_to_the_whole():
    result = simulate_population(Population(LEARNER, network="ring:20"), rounds=137, seed=1)
    path = result.over_time()
    lengths = path["last"] - path["first"] + 1
    assert (lengths.sum(), path["first"][0]) == (137, 1)
    assert np.average(path["cooperation"], weights=lengths) == pytest.approx(result.cooperation)
    assert path["cooperation"][0] == pytest.approx(0.5, abs=4 * path["stderr"][0])


def test_the_command_reports_kinds_and_time(cli):
    line = f"population {LEARNER} allc alld --shares 0.75,0,0.25 --network lattice:4 --seed 1"
    data = cli(line, "--json").data
    assert (data["rounds"], data["replicates"], data["agents"]) == (1000, 64, 16)
    assert [kind["cooperation"] for kind in data["kinds"]][1:] == [None, 0]
    assert data["cooperation"] == pytest.approx(0.75 * data["kinds"][0]["cooperation"])
    assert data["stderr"] == pytest.approx(0.75 * data["kinds"][0]["stderr"])
    assert data["links"] == 32
    assert [kind["interval"] for kind in data["kinds"]][1:] == [[None, None], [0, 0]]
    assert len(data["over_time"]["interval"]) == len(data["over_time"]["last"])
    assert all(text in cli(line).out for text in ("101 to 1,000", "32 links", "95% interval"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "needs a player"),
        ("tft", 2, "tft answers a single opponent"),
        ("allc alld --shares 0.9,0.2", 2, "add up to 1"),
        ("allc alld --shares 90,10", 2, "write 0.9"),
        ("allc alld --shares 0.999,0.001 --network ring:10", 2, "none of the 10 agents"),
        ("allc alld --shares 0.9,0.1 --placement alternating", 2, "differ from"),
        ("allc --rounds 5 --continuation 0.5", 2, "Give one of them"),
        (f"{LEARNER},memory=1000 --network lattice:1000", 3, "GB"),
        ("allc --network complete:5000 --engine mesa", 3, "compiled engine"),
    ],
)
def test_refusals(cli, arguments, status, message):
    assert message in cli(f"population {arguments}").refusal(status)


def test_the_game_must_be_symmetric():
    with pytest.raises(ipdsim.InputError, match="symmetric"):
        Population(LEARNER, game=ipdsim.Game([[1, 0], [0, 1]], [[0, 1], [1, 0]]))


def test_the_lattices_picture_shows_the_last_round():
    result = simulate_population(Population(LEARNER, network="lattice:6"), rounds=3, seed=1)
    (image,) = result.plot().axes[1].images
    blue = image.get_array()[..., 2] > image.get_array()[..., 0]
    assert np.array_equal(blue.ravel(), result.snapshot.actions == 0)


@pytest.mark.parametrize(
    ("network", "dots"), [("scale-free:30", 30), ("complete:100000", 400), ("random-pairing:8", 8)]
)
def test_a_graphs_picture_has_a_dot_for_each_agent(network, dots):
    population = Population([LEARNER, "alld"], network=network)
    result = simulate_population(population, continuation=0.5, replicates=4, seed=1)
    assert len(result.plot().axes[1].collections[-1].get_offsets()) == dots
