"""Every kind of model against a replay by Mesa agents, or a closed form."""

import math
import statistics

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import ipdsim
from ipdsim import InputError, fit

UNEVEN = ipdsim.Game(
    [[4, 0, 2], [1, 3, 2]], [[0, 3, 1], [4, 0, 2]], actions=[["u", "d"], ["l", "m", "r"]]
)
QUICK = {"starts": 3, "carry_over": "no"}


class Hopeful(ipdsim.Rule):
    """Has no ranges, and a parameter in each of the payoffs' units."""

    hope: float
    pull: float
    mood: str = "calm"  # a word, which takes no row of the compiled replay

    def start(self, seat):
        return [0.0]

    def logit(self, state, action):
        return state[0] if action == 0 else 0.0

    def learn(self, state, own, other, earnings):
        state[0] = self.pull * (earnings[own] - self.hope) * (1 if own == 0 else -1)


class Untraced(Hopeful):
    def logit(self, state, action):
        return statistics.median([state[0]] * 3) if action == 0 else 0.0


class Broken(Hopeful):
    def learn(self, state, own, other, earnings):
        state[0] = self.pull / (earnings[own] - earnings[own])


def test_estimates_and_clustered_errors_match_a_plain_fit(lab, learners):
    def logs(values):
        return lab.logs(learners, ipdsim.Learner(*values), carry_over=True)

    fitted = fit(learners, "learner", game="pd").best
    assert (fitted.model, fitted.carry_over) == ("learner", True)
    at, steps = np.array(list(fitted.parameters.values())), 1e-4 * np.eye(2)
    assert fitted.log_likelihood == pytest.approx(logs(at).sum(), abs=1e-9)
    assert fitted.bic == pytest.approx(2 * math.log(len(learners)) - 2 * fitted.log_likelihood)

    def scores(values):
        return np.array([(logs(values + step) - logs(values - step)) / 2e-4 for step in steps])

    own = scores(at)
    assert own.sum(axis=1) == pytest.approx([0, 0], abs=1e-3)
    bread = np.linalg.inv([(scores(at + step) - own).sum(axis=1) / 1e-4 for step in steps])
    errors = np.sqrt(np.diag(bread @ own @ own.T @ bread.T) * 24 / 23)
    assert list(fitted.stderr.values()) == pytest.approx(errors, rel=0.01)
    for (low, high), truth in zip(fitted.interval.values(), (0.7, 0.5), strict=True):
        assert low < truth < high


@pytest.mark.parametrize(
    ("player", "model", "game"),
    [
        ("learner:alpha=0.8,beta=0.7,foregone=0.5", "learner:foregone=0.5", UNEVEN),
        ("learner:alpha=0.9,beta=0.5,memory=2,initial=2", "learner:memory=2,initial=fit", "pd"),
        ("roth-erev:forgetting=0.3,experimentation=0.2", "roth-erev", "rps"),
        ("bush-mosteller:rate=0.5,aspiration=0.4", "bush-mosteller", "matching-pennies"),
    ],
)
def test_rules_in_other_games(lab, player, model, game):
    data = lab.play([player] * 20, game, matches=4)
    fitted = fit(data, model, game=game, **QUICK)[model]
    assert fitted.log_likelihood == pytest.approx(lab.logs(data, fitted.player, game).sum())
    # The truth is no better, and worse by no more than chance allows once in a thousand times.
    gain = fitted.log_likelihood - lab.logs(data, player, game).sum()
    assert 0 <= 2 * gain < stats.chi2.isf(1e-3, len(fitted.parameters))


def test_payoffs_that_differ_by_row(lab, learners):
    data = learners[learners.subject % 3 == 0].assign(r=lambda t: 2 + t["round"] % 3)
    fitted = fit(data, "learner", game="pd", columns="R=r", **QUICK)["learner"]
    plain = lab.logs(data, fitted.player, lambda row: f"R={row.r},S=0,T=5,P=1")
    assert fitted.log_likelihood == pytest.approx(plain.sum())


def test_layouts_and_order_do_not_matter(learners):
    rows, columns = (learners[learners.seat == seat].reset_index() for seat in (1, 2))
    pairs = pd.DataFrame({"match": rows.match, "round": rows["round"]}).assign(
        subject1=rows.subject, subject2=columns.subject, action1=rows.action, action2=rows.other
    )
    expected = fit(learners, "learner", game="pd", starts=2).to_frame()
    for table in (learners.drop(columns="other"), pairs):
        found = fit(table.sample(frac=1, random_state=0), "learner", game="pd", starts=2)
        pd.testing.assert_frame_equal(found.to_frame(), expected)


@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_a_rule_without_ranges_is_found_at_any_scale(lab, scale):
    data = lab.play([Hopeful(hope=2, pull=0.8)] * 16, matches=4)
    plain = fit(data, Hopeful, game="pd", **QUICK)["hopeful"]
    game = ipdsim.Game(scale * np.array([[3, 0], [5, 1]]))
    hope, pull = fit(data, Hopeful, game=game, carry_over="no")["hopeful"].parameters.values()
    assert [hope / scale, pull * scale] == pytest.approx(list(plain.parameters.values()), 1e-4)


def test_a_rule_that_cannot_be_compiled_runs_in_python(lab):
    data = lab.play([Hopeful(hope=2, pull=0.8)] * 6, matches=2)
    result = fit(data, "hopeful:hope=2", "untraced:hope=2", game="pd", starts=1, carry_over="no")
    compiled, plain = result["hopeful:hope=2"], result["untraced:hope=2"]
    assert plain.parameters == pytest.approx(compiled.parameters, 1e-5)
    with pytest.raises(InputError, match=r"line \d+: Broken.learn raised ZeroDivisionError"):
        fit(data, Broken, game="pd", **QUICK)


def test_memory_one_is_the_table_of_frequencies(strategies):
    data = strategies.sort_values(["subject", "match", "round"])
    before = (data.action + data.other).shift().str.lower().where(data["round"] > 1, "opening")
    expected = (data.action == "C").groupby(before).mean().to_dict()
    result = fit(data, "memory-one:opening=fit", "memory-n:table=fit;fit;fit;fit,opening=fit")
    first, second = (model for model in result.models if model.model != "baseline")
    assert result["memory-one:opening=fit"].parameters == pytest.approx(expected, abs=1e-6)
    assert first.log_likelihood == pytest.approx(second.log_likelihood)


def test_a_mixture_matches_expectation_maximisation(lab, strategies):
    fitted = fit(strategies, "alld+tft+grim+allc").best
    tremble = fitted.parameters["tremble"]
    each = np.exp([lab.logs(strategies, name, tremble=tremble) for name in fitted.shares]).T
    shares = np.full(4, 0.25)
    for _ in range(2000):
        shares = (each * shares / (each @ shares)[:, None]).mean(axis=0)
    assert list(fitted.shares.values()) == pytest.approx(shares, abs=1e-5)
    assert fitted.log_likelihood == pytest.approx(np.log(each @ shares).sum())
    assert fitted.status == {"allc": "on a bound"}
    assert fitted.interval["allc"][0] == 0 < fitted.interval["allc"][1] < 0.2
    assert fitted.interval["tremble"][0] < 0.08 < fitted.interval["tremble"][1]


def test_a_strategy_that_reads_the_payoffs(lab):
    data = lab.play(["extort:chi=3"] * 8 + ["random"] * 8, tremble=0.05).query("seat == 1")
    fitted = fit(data, "extort:chi=fit", game="pd", starts=2)["extort:chi=fit"]
    (kind,) = fitted.kinds
    assert fitted.log_likelihood == pytest.approx(
        lab.logs(data, kind.player, tremble=kind.tremble).sum()
    )


def test_the_baseline_is_beta_binomial_and_beats_false_learning(lab):
    coins = np.random.default_rng(2).beta(0.6, 0.6, 30)
    data = lab.play([f"random:p={p}" for p in coins])
    result = fit(data, "learner", game="R=40,S=12,T=50,P=25", starts=3)
    made, of = (data.action == "C").groupby(data.subject).agg(["sum", "size"]).to_numpy().T

    def loss(logs):
        return -stats.betabinom.logpmf(made, of, *np.exp(logs)).sum()

    a, b = np.exp(optimize.minimize(loss, [0, 0]).x)
    assert result.best.model == "baseline"
    expected = {"cooperation": a / (a + b), "spread": 1 / (a + b + 1)}
    assert result.best.parameters == pytest.approx(expected, abs=1e-4)
    assert result["learner, carried over"].interval["beta"][0] > 0  # it does pass for learning
    assert "no evidence of learning" in " ".join(str(result).split())
