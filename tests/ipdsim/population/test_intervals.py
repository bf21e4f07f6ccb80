"""Standard errors and intervals, above all where the runs miss something."""

import gc
import weakref

import networkx as nx
import numpy as np
import pytest

import ipdsim
from ipdsim.agents.population import PopulationModel
from ipdsim.kernels.population_engine import CompiledRun, Template
from ipdsim.population import Population, simulate_population
from ipdsim.population.probes import Probe
from ipdsim.specifications.replicate import Replicate

LEARNER = "learner:alpha=0.8,beta=1"
LOCKING = "learner:alpha=0.9,beta=1,initial=-3"
PD = "R=3,S=0,T=5,P=1"


def runs_of(population, seeds=10, **options):
    options = {"replicates": 16, "threads": 1} | options
    return [simulate_population(population, seed=seed, **options) for seed in range(seeds)]


def assert_honest(estimates, truth, stated=0):
    """At 95%, three misses in ten have a chance of 1%. At least ``stated`` must have a stderr."""
    assert len(estimates) == 10
    assert sum(error is not None for _, error, _ in estimates) >= stated
    assert sum(not low <= truth <= high for *_, (low, high) in estimates) < 3
    assert all(error is None or abs(mean - truth) <= 8 * error for mean, error, _ in estimates)


def cooperation(groups):
    return [(group.cooperation, group.stderr, group.interval) for group in groups]


def payoffs(groups):
    return [(group.payoff, group.payoff_stderr, group.payoff_interval) for group in groups]


def test_pairs_that_mix_state_every_error():
    player = "learner:alpha=0.5,beta=0.3"
    exact = ipdsim.solve(ipdsim.Match(player), rounds=100)
    runs = runs_of(Population(player, network="pairs:12"), rounds=100)
    assert_honest(cooperation(runs), exact.frequencies["CC"] + exact.frequencies["CD"], stated=10)
    assert_honest(payoffs(runs), exact.payoffs[0], stated=10)
    assert max(high - low for *_, (low, high) in cooperation(runs)) < 0.05


def test_the_error_is_the_spread_between_seeds():
    population = Population([LEARNER, "alld"], network="scale-free:150", shares=[0.8, 0.2])
    runs = runs_of(population, 60, rounds=50, replicates=8)
    for estimates in cooperation(runs), payoffs(runs):
        means, errors, _ = zip(*estimates, strict=True)
        assert errors.count(None) <= 6
        stated = np.sqrt(np.nanmean(np.array(errors, float) ** 2))
        assert np.std(means, ddof=1) / stated == pytest.approx(1, abs=3 / np.sqrt(2 * 59))


@pytest.mark.parametrize(
    ("network", "horizon"),
    [
        ("pairs:2", {"rounds": 1000}),
        ("pairs:12", {"rounds": 1000}),
        ("pairs:2", {"continuation": 0.99}),
    ],
)
def test_pairs_that_seldom_lock_in(network, horizon):
    exact = ipdsim.solve(ipdsim.Match(LOCKING, game=PD, noise=0.01), **horizon)
    runs = runs_of(Population(LOCKING, network=network, game=PD, noise=0.01), **horizon)
    assert_honest(cooperation(runs), exact.frequencies["CC"] + exact.frequencies["CD"])
    assert_honest(payoffs(runs), exact.payoffs[0])
    mutual = [
        (r.frequencies["CC"], r.frequency_stderr["CC"], r.frequency_interval["CC"]) for r in runs
    ]
    assert_honest(mutual, exact.frequencies["CC"])


def test_four_agents_that_seldom_lock_in():
    population = Population("learner:alpha=0.95,beta=1", network="complete:4", noise=0.05)
    assert_honest(cooperation(runs_of(population)), 0.0732)  # from a far larger simulation


def test_after_a_burn_in_and_in_each_span():
    # Grim cooperates while neither has slipped. A round's delay in answering adds about the noise.
    noise, rounds = 1e-4, np.arange(1, 201)
    peace, sound = (1 - noise) ** (2 * rounds - 2), 1 - noise
    runs = runs_of(Population("grim", network="pairs:2", noise=noise), rounds=100, burn_in=100)
    assert_honest(cooperation(runs), sound * peace[100:].mean())
    last = [run.over_time().iloc[-1] for run in runs]
    spans = [(span.cooperation, None, (span.low, span.high)) for span in last]
    assert_honest(spans, sound * peace[int(last[0]["first"]) - 1 :].mean())


def test_a_population_that_tips_as_a_whole():
    # Nearly all of these runs settle on cooperating, and about one in thirty on defecting.
    player = "learner:alpha=0.9,beta=1,foregone=1,initial=0.1"
    population = Population(player, network="random-pairing:400", game="R=1,S=0,T=0,P=1")
    truth = simulate_population(population, rounds=100, replicates=500, seed=100)
    assert_honest(cooperation(runs_of(population, rounds=100)), truth.cooperation)


def test_a_scarce_kind_that_seldom_meets_its_like():
    population = Population(["allc", "alld"], network="pairs:100", shares=[0.02, 0.98], game=PD)
    assert_honest(payoffs(run.kinds[0] for run in runs_of(population)), 3 / 99)


def test_an_outcome_that_needs_a_rare_partner_and_a_slip():
    population = Population(["tft", "alld"], network="pairs:20", shares=[0.1, 0.9], noise=0.01)
    like, unlike = (
        ipdsim.solve(ipdsim.Match("tft", other, noise=0.01), rounds=100).frequencies["DC"]
        for other in ("tft", "alld")
    )
    kinds = [run.kinds[0] for run in runs_of(population, rounds=100)]
    found = [
        (k.frequencies["DC"], k.frequency_stderr["DC"], k.frequency_interval["DC"]) for k in kinds
    ]
    assert_honest(found, (like + 18 * unlike) / 19)
    assert all(high > like / 19 + unlike for *_, (_, high) in found)


def test_a_scarce_kind_that_seldom_lives_on_the_hub():
    population = Population(
        ["alld", "allc"], network=nx.star_graph(49), shares=[0.98, 0.02], game=PD
    )
    # A defector earns 5 beside a cooperative hub. Else only the hub earns more than 1.
    truth = 5 / 50 + 49 / 50 * (1 + 4 / 49**2)
    assert_honest(payoffs(run.kinds[0] for run in runs_of(population)), truth)


@pytest.mark.parametrize("player", [LEARNER, "learner:alpha=0.95,beta=3,foregone=1"])
def test_many_agents_that_mix_or_settle_alike_have_a_narrow_interval(player):
    result = simulate_population(Population(player), rounds=100, seed=1)
    low, high = result.interval
    assert high - low < 1.4 * 2 * 1.96 * result.stderr < 0.001
    assert player != LEARNER or not result.notes


def test_what_chance_cannot_move_has_no_error():
    kindly = Population(["tft", "allc"], network="random-pairing:6", game=PD)
    result = simulate_population(kindly, rounds=5, replicates=2, seed=1)
    assert (result.stderr, result.interval, result.payoff_interval) == (0, (1, 1), (3, 3))
    feud = Population(["tft", "stft"], network="pairs:4", placement="alternating", game=PD)
    result = simulate_population(feud, rounds=6, replicates=2, seed=1)
    assert (result.payoff_stderr, result.payoff_interval, result.notes) == (0, (2.5, 2.5), ())


def test_one_replicate_has_no_error_and_says_why(cli):
    data = cli(f"population {LEARNER} --network ring:9 --replicates 1 --json").data
    assert data["stderr"] is data["payoff_stderr"] is None
    assert 0 <= data["interval"][0] < data["cooperation"] < data["interval"][1] <= 1
    assert "replicates" in data["notes"][0]


def test_an_agent_that_cannot_be_probed_keeps_its_runs():
    class Rigid(ipdsim.PlayerAgent):
        def policy(self):
            return [1, 0]

        def learn(self, own, other, payoff):
            assert own == 0

    result = simulate_population(Population(Rigid, network="pairs:2"), rounds=50, replicates=8)
    assert (result.cooperation, result.stderr) == (1, None)
    assert result.interval[0] < 0.7
    assert "no probes" in result.notes[-1]


def test_a_prelude_changes_only_its_cluster_and_alike_in_both_engines():
    population = Population(
        "learner:alpha=0.99,beta=5", network="lattice:12", game="R=1,S=0,T=0,P=1"
    )
    setting = Replicate(population, 1, 0)
    prelude = Probe((1, 1)).arrange(setting, 50)
    inside = np.isin(range(144), prelude.agents)
    assert inside.sum() == 4 * 12
    plain = CompiledRun(Template(population), setting)
    plain.play(0, 1)
    for run in CompiledRun(Template(population), setting), PopulationModel(population, 1):
        prelude.perform(run, 0)
        run.play(0, 1)
        assert np.array_equal(run.actions, np.where(inside, 1, plain.actions))


@pytest.mark.parametrize("network", ["lattice:3", "random-pairing:4"])
def test_a_discarded_model_is_freed(network):
    model = PopulationModel(Population(LEARNER, network=network), seed=1)
    model.step()
    references = [weakref.ref(part) for part in (model, model.grid, model.seats[0])]
    del model
    gc.collect()
    assert not any(reference() for reference in references)


def test_a_state_that_a_few_agents_almost_never_reach_costs_little_width():
    population = Population(LEARNER, network="ring:5")
    runs = runs_of(population, rounds=100, replicates=64)
    truth = simulate_population(population, rounds=100, replicates=2000, seed=100, threads=1)
    ideal = 2 * 1.96 * truth.stderr * np.sqrt(2000 / 64)
    assert np.median([np.ptp(run.interval) for run in runs]) < 1.4 * ideal
    assert all(run.stderr for run in runs)
    assert_honest(cooperation(runs), truth.cooperation)


@pytest.mark.parametrize("network", ["small-world:6", "complete:3", nx.path_graph(4)], ids=str)
def test_scouts_are_runs_like_the_replicates(network):
    population = Population(["learner:alpha=0.95,beta=1", LEARNER], network=network, noise=0.02)
    options = {"rounds": 20, "burn_in": 10, "seed": 1, "threads": 1}
    scouts = simulate_population(population, replicates=8, **options).tallies.scouts
    runs = simulate_population(population, replicates=400, **options).tallies.replicates.frequencies
    error = runs.std(axis=0) * np.sqrt(1 / len(scouts) + 1 / len(runs))
    assert (abs(scouts.mean(axis=0) - runs.mean(axis=0)) < 4 * error).all()
