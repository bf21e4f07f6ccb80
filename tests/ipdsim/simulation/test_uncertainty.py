"""The estimator on plain arrays, and the intervals of ``simulate`` against exact values."""

import gc
import json
import weakref
from dataclasses import replace

import mesa
import numpy as np
import pytest
from scipy import stats

import ipdsim
from ipdsim import Automaton, Game, Horizon, Learner, Match
from ipdsim.core.uncertainty import Sample, estimate
from ipdsim.simulation.simulating import Plan, simulate_all
from ipdsim.solution import expected_frequencies

UNIT = np.array([[0.0], [1.0]])
HEADLINE = Match(Learner(0.8, 1))
RARELY_COOPERATIVE = Match(Learner(0.99, 0.3), noise=0.05)
# Now and then it cooperates once. CC, DD and then CD, in that order alone, make it do so for good.
COMBINATION_LOCK = Automaton(
    [[0.002, 0.998], [0, 1], [1, 0], [1, 0]],
    [[[1, 0], [0, 0]], [[0, 0], [0, 2]], [[0, 3], [0, 0]], [[3, 3], [3, 3]]],
)


def of_means(means, probes=UNIT, rounds=1e6):
    means = np.asarray(means, float)
    return Sample(rounds * means[:, None], np.full(len(means), rounds), UNIT, np.array(probes))


@pytest.mark.parametrize(("runs", "hits"), [(4, 1), (16, 1), (16, 8), (64, 3), (100_000, 20)])
def test_runs_of_all_or_nothing_get_clopper_and_pearsons_interval(runs, hits):
    exact = stats.binomtest(hits, runs).proportion_ci()
    (interval,) = estimate(of_means(np.arange(runs) < hits)).interval
    assert interval == pytest.approx(exact, abs=0.02 * (exact.high - exact.low))


def test_the_interval_is_gaffkes_and_the_error_is_the_ordinary_one():
    generator = np.random.default_rng(1)
    means = generator.beta(2, 3, 16)
    weights = generator.dirichlet(np.ones(17), 100_000)
    drawn = [np.quantile(weights @ [*means, end], q) for end, q in [(0, 0.025), (1, 0.975)]]
    found = estimate(of_means(means))
    assert found.interval[0] == pytest.approx(drawn, abs=0.003)
    assert found.stderr[0] == pytest.approx(stats.sem(means))


def test_a_distant_probe_withholds_the_error_and_widens_one_side():
    means = 0.1 + 0.001 * stats.norm.ppf((np.arange(64) + 0.5) / 64)
    near, far = (estimate(of_means(means, [[probe]])) for probe in (0.1, 0.9))
    assert np.ptp(near.interval) < 1.3 * 2 * 1.96 * near.stderr[0]
    assert (far.stderr, bool(far.notes), near.notes) == ((None,), True, ())
    assert far.interval[0][0] == near.interval[0][0]
    assert far.interval[0][1] > 0.14


def test_samples_add_run_by_run():
    first, second = of_means([0.1, 0.2, 0.3, 0.5]), of_means([0.5, 0.1, 0.2, 0.2])
    found = estimate(2 * first + -1 * second[0])
    assert found.stderr[0] == pytest.approx(stats.sem([-0.3, 0.3, 0.4, 0.8]))
    with pytest.raises(ValueError, match="same lengths"):
        first + of_means([0.1] * 4, rounds=5)


@pytest.mark.parametrize(
    ("match", "horizon", "replicates"),
    [
        (Match(Learner(0.9, 1, initial=-3), game="pd", noise=0.01), Horizon(200), 16),
        (
            Match("learner:alpha=0.9,beta=1,initial=4", "tft", game="pd", noise=0.01),
            Horizon(2000),
            64,
        ),
        (Match("grim", game="pd", noise=1e-5), Horizon(100, burn_in=1000), 16),
        (Match(COMBINATION_LOCK, "random"), Horizon(100), 64),
        (Match("grim", game="pd", noise=1e-3), Horizon(10_000), 4),
        (Match("tft", game="pd", noise=1e-4), Horizon(100, order=2), 16),
        (Match("tft", "alld", game="pd"), Horizon(continuation=0.9), 4),
    ],
    ids=str,
)
def test_intervals_cover_play_that_most_runs_miss(match, horizon, replicates):
    frequencies, _ = expected_frequencies(match, horizon)
    exact = np.array([*frequencies, *match.game.mean_payoffs(frequencies)])
    runs = simulate_all([Plan(match, horizon, replicates, seed) for seed in range(100)])
    low, high = np.transpose([[*r.interval.values(), *r.payoff_interval] for r in runs], (2, 0, 1))
    assert ((low <= exact + 1e-12) & (exact - 1e-12 <= high)).mean(axis=0).min() >= 0.9
    assert low[:, :-2].min() >= 0
    assert high[:, :-2].max() <= 1


def test_a_lock_in_that_no_replicate_met_is_allowed_for():
    data = json.loads(ipdsim.simulate(RARELY_COOPERATIVE, seed=0).to_json())
    assert data["frequencies"]["CC"] == pytest.approx(0.0029182, abs=1e-7)
    assert data["interval"]["CC"][0] < 0.012383 < data["interval"]["CC"][1] < 0.06
    assert [data["stderr"]["CC"], *data["payoff_stderr"]] == [None] * 3
    assert data["notes"]


def test_the_interval_is_narrow_where_play_mixes():
    result = ipdsim.simulate(HEADLINE, rounds=100_000, seed=1)
    assert np.ptp(result.interval["CC"]) < 1.3 * 2 * 1.96 * result.stderr["CC"]


def test_a_large_game_allows_for_outcomes_that_were_not_imposed():
    """The learners lock into the first outcome that they play, and each is as likely."""
    game = Game(*np.random.default_rng(1).uniform(1, 2, (2, 10, 10)))
    result = ipdsim.simulate(Match(Learner(1, 50), game=game), rounds=40, seed=1, engine="mesa")
    assert np.mean([low <= 0.01 <= high for low, high in result.interval.values()]) >= 0.95


@pytest.mark.parametrize("options", [{"rounds": 1100}, {"rounds": 30, "burn_in": 9, "order": 2}])
def test_both_engines_and_an_agent_of_ones_own_give_the_same_intervals(options):
    own = Match(ipdsim.Custom(ipdsim.LearnerAgent, alpha=0.9, beta=1), game="pd", noise=0.01)
    compiled, agents = (
        ipdsim.simulate(match, replicates=4, seed=1, **options)
        for match in (Match(Learner(0.9, 1), game="pd", noise=0.01), own)
    )
    assert (compiled.interval, compiled.stderr) == (agents.interval, agents.stderr)


def test_both_engines_lead_an_automaton_to_its_hidden_state():
    match = Match(COMBINATION_LOCK, "random")
    mesa, compiled = (
        ipdsim.simulate(match, rounds=50, replicates=4, seed=1, engine=engine).probes.runs[0].values
        for engine in ("mesa", "compiled")
    )
    np.testing.assert_array_equal(mesa, compiled)
    assert (compiled[0, :2].sum(axis=0) == 1).sum() >= 3


def test_an_agent_that_fails_in_a_probe_keeps_its_counts():
    class Scripted(ipdsim.PlayerAgent):
        def policy(self):
            return [[1, 0], [0, 1], [1, 0], [1, 0]][self.model.steps - 1]

    result = ipdsim.simulate(Match(Scripted, "allc"), rounds=4, replicates=8, seed=1)
    assert result.frequencies["CC"] == 0.75
    assert "no probes" in result.notes[-1]


def test_everything_follows_from_the_counts():
    result = ipdsim.simulate(HEADLINE, rounds=100, seed=1)
    assert result.estimate([1, 0, 0, 0]).interval[0] == pytest.approx(result.interval["CC"])
    swapped = replace(result, counts=result.counts[:, ::-1])
    assert swapped.frequencies["DD"] == result.frequencies["CC"]
    with pytest.raises(ipdsim.InputError, match="4 outcomes"):
        result.estimate([1, 0])


def test_a_discarded_model_is_freed():
    model = ipdsim.MatchModel(HEADLINE, seed=1)
    assert [model.row.unique_id, model.column.unique_id, mesa.Agent(model).unique_id] == [1, 2, 3]
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_a_large_game_allows_for_its_poorest_convention():
    """One run in 170 settles on the first action. The value is from 100,000 runs."""
    payoffs = np.diag([1.0, 2, 3, 4])
    match = Match(Learner(0.9, 1, foregone=1), game=Game(payoffs, payoffs))
    for seed in range(30):
        result = ipdsim.simulate(match, rounds=100, seed=seed)
        assert next(iter(result.interval.values()))[1] > 0.006


@pytest.mark.parametrize("source", ["rng", "random"])
@pytest.mark.parametrize("is_rare", [lambda u: u < 0.002, lambda u: u > 0.998])
def test_an_agent_that_draws_a_rare_temper_of_its_own(source, is_rare):
    class SeldomKind(ipdsim.PlayerAgent):
        def __init__(self, model, seat):
            super().__init__(model, seat)
            self.kind = is_rare(getattr(self, source).random())

        def policy(self):
            return [0.99, 0.01] if self.kind else [0.01, 0.99]

    result = ipdsim.simulate(Match(SeldomKind), rounds=50, replicates=16, seed=1)
    assert result.counts[:, 3].min() > 40
    for outcome in "CC", "CD", "DC":  # each would fill 98% of a run
        assert result.interval[outcome][1] > 0.98 * stats.binomtest(0, 16).proportion_ci().high
        assert result.stderr[outcome] is None


def test_an_agent_that_draws_in_every_round_keeps_its_error():
    class Coin(ipdsim.PlayerAgent):
        def policy(self):
            return np.eye(2)[self.rng.integers(2)]

    result = ipdsim.simulate(Match(Coin, "allc"), rounds=50, seed=1)
    assert np.ptp(result.interval["CC"]) < 1.3 * 2 * 1.96 * result.stderr["CC"]


def test_scouts_draw_a_probe_in_only_as_far_as_its_play_is_rare():
    means = 0.1 + 0.001 * stats.norm.ppf((np.arange(64) + 0.5) / 64)
    sample, scouts = of_means(means, [[0.9]]), np.tile(means, 30)[:, None]
    never, often = (
        estimate(sample.scouted(np.where(np.arange(1920)[:, None] < hits, 0.9, scouts)))
        for hits in (0, 40)
    )
    # Clopper and Pearson's bounds on the chance, from all 1,984 runs.
    bounds = [0.1 + 0.8 * stats.binomtest(hits, 1984).proportion_ci().high for hits in (0, 40)]
    assert bounds[0] < never.interval[0][1] < 0.103
    assert bounds[1] < often.interval[0][1] <= estimate(sample).interval[0][1]


def test_a_lasting_state_that_probes_seldom_reach_is_allowed_for():
    # 2% of runs fall into a mix of CD and DD, to which no imposed outcome leads.
    players = "learner:alpha=0.96706,beta=8.00667", "learner:alpha=0.95266,beta=4.69803"
    match = ipdsim.Match(*players, game="R=0.23246,S=-0.30509,T=0.42914,P=-0.62949", noise=0.0061)
    exact = ipdsim.solve(match, rounds=1000).frequencies["CD"]
    runs = [ipdsim.simulate(match, rounds=1000, replicates=16, seed=seed) for seed in range(200)]
    assert sum(low <= exact <= high for low, high in (run.interval["CD"] for run in runs)) >= 190


def test_spells_in_which_one_player_alone_is_stuck_are_allowed_for():
    # The column player now and then keeps to D for long, while the row player goes on mixing.
    game = ipdsim.Game(
        [[-0.18323, -0.36238], [-0.82181, -0.83924]], [[0.904, 0.51921], [0.15391, -0.77035]]
    )
    players = "learner:alpha=0.966,beta=1.1744", "learner:alpha=0.94188,beta=5.38"
    match = ipdsim.Match(*players, game=game)
    exact = ipdsim.solve(match, rounds=1000).frequencies["CD"]
    runs = [ipdsim.simulate(match, rounds=1000, replicates=64, seed=seed) for seed in range(200)]
    assert sum(low <= exact <= high for low, high in (run.interval["CD"] for run in runs)) >= 190
