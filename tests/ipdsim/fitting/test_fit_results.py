"""What a fit says of its own limits, how it plays, and the command."""

import numpy as np
import pandas as pd
import pytest

import ipdsim
from ipdsim import InputError, Match, fit, simulate, solve

QUICK = {"starts": 3, "carry_over": "no"}


def test_what_is_not_identified_is_said():
    data = pd.DataFrame({"subject": np.repeat(range(12), 4), "round": [1, 2, 3, 4] * 12})
    data = data.assign(action=[*"CCDCCDDC"] * 6, other="C")  # nobody is ever exploited
    fitted = fit(data, "memory-one")["memory-one"]
    assert fitted.status == {"cd": "not identified", "dd": "not identified"}
    assert (fitted.interval["cd"], fitted.stderr["cd"]) == ((0, 1), None)
    assert "cd, dd are not identified" in fitted.notes[0]

    stubborn = fit(data.assign(action="C"), "learner:alpha=0.5", game="pd")["learner:alpha=0.5"]
    assert stubborn.status == {"beta": "no maximum"}
    assert stubborn.interval["beta"][1] == np.inf
    assert "no maximum" in stubborn.notes[0]


def test_a_model_that_rules_out_a_choice_is_ranked_last(strategies):
    last = fit(strategies, "memory-one", starts=2).models[-1]
    openings = (strategies.query("round == 1").action == "D").sum()
    assert (last.model, last.log_likelihood, last.held_out) == ("memory-one", -np.inf, None)
    assert f"no chance to {openings} of the choices" in last.notes[0]


def test_held_out_subjects_are_scored_by_a_fit_to_the_others(lab):
    data = lab.play(["random:p=0.3"] * 4, matches=3)  # fewer subjects than folds
    result = fit(data, "random:p=fit", "random")
    made, of = (data.action == "C").groupby(data.subject).agg(["sum", "size"]).to_numpy().T
    rest = (made.sum() - made) / (of.sum() - of)
    scores = made * np.log(rest) + (of - made) * np.log(1 - rest)
    assert result["random:p=fit"].held_out == pytest.approx(scores.sum(), abs=1e-3)
    assert result["random"].held_out == pytest.approx(len(data) * np.log(0.5))


def test_differences_have_the_error_of_a_sum_over_subjects(lab):
    first, second = "grim:tremble=0.2", "allc:tremble=0.2"
    data = lab.play(["grim"] * 10, tremble=0.2)
    result = fit(data, first, second)
    gaps = lab.logs(data, "allc", tremble=0.2) - lab.logs(data, "grim", tremble=0.2)
    assert result.best.model == first
    assert result[second].held_out_difference == pytest.approx(gaps.sum())
    assert result[second].held_out_stderr == pytest.approx(gaps.std(ddof=1) * 10**0.5)


def test_a_record_needs_no_options(tmp_path):
    match = Match("learner:alpha=0.6,beta=0.3", "tft", game="pd", noise=0.1)
    simulate(match, rounds=50, replicates=20, seed=0, record=(path := tmp_path / "play.csv"))
    result = fit(path, "learner:tremble=0.1", "tft", by="seat", starts=2)
    low, high = result["learner:tremble=0.1", "row"].interval["alpha"]
    assert low < 0.6 < high
    assert result["tft", "column"].parameters["tremble"] == pytest.approx(0.1, abs=0.04)
    simulate(match, rounds=5, burn_in=9, replicates=2, seed=0, record=path)
    with pytest.raises(InputError, match="begins in round 10"):
        fit(path, "tft")


def test_clusters_may_be_named(lab):
    data = lab.play(["random:p=0.3"] * 12, matches=2).assign(room=lambda t: t.subject % 4)
    fitted = fit(data, "random:p=fit", columns="cluster=room")["random:p=fit"]
    residuals = ((data.action == "C") - fitted.parameters["p"]).groupby(data.room).sum()
    expected = np.sqrt((residuals**2).sum() * 4 / 3) / len(data)
    assert fitted.stderr["p"] == pytest.approx(expected, 1e-4)


def test_differences_in_sensitivity_are_noticed_and_can_be_fitted(lab):
    betas = 0.6 * np.exp(np.random.default_rng(0).normal(size=40))
    players = [ipdsim.Learner(0.8, beta, foregone=1) for beta in betas]
    data = lab.play(players, "R=2,S=2,T=4,P=1", carry_over=True)
    pooled, varied = "learner:alpha=0.8,foregone=fit", "learner:alpha=0.8,foregone=fit,beta=varies"
    result = fit(data, pooled, varied, game="R=2,S=2,T=4,P=1", starts=1, carry_over="yes")
    assert "beta=varies" in result[pooled].notes[-1]
    assert result[varied].interval["foregone"][1] == 1
    assert result[varied].interval["beta_spread"][0] < 1 < result[varied].interval["beta_spread"][1]


def test_an_aspiration_outside_the_payoffs_is_pointed_out(lab):
    data = lab.play(["bush-mosteller:rate=0.5,aspiration=-9"] * 16, "matching-pennies", matches=4)
    narrow, wide = "bush-mosteller", "bush-mosteller:aspiration=-inf..inf"
    result = fit(data, narrow, wide, game="matching-pennies", **QUICK)
    assert result[narrow].status == {"aspiration": "on a bound"}
    assert f"reaches {result[wide].log_likelihood:.2f}" in result[narrow].notes[0]


def test_predictions_hold_at_the_data_s_own_lengths(strategies):
    fitted = fit(strategies, "alld+tft", starts=2)["alld+tft"]
    share, slip = fitted.shares["tft"], fitted.parameters["tremble"]
    expected, mutual, lone = [], 1 - slip, 1 - slip  # tft against tft, and against alld
    for _ in range(strategies["round"].max()):
        expected.append(share * (share * mutual + (1 - share) * lone) + (1 - share) * slip)
        mutual, lone = slip + (1 - 2 * slip) * mutual, slip + (1 - 2 * slip) * slip
    found, cooperates = fitted.to_dict()["predictions"], strategies.action == "C"
    assert found["exact"]
    assert found["predicted"] == pytest.approx(expected)
    assert found["observed"] == pytest.approx(cooperates.groupby(strategies["round"]).mean())
    overall = np.array(expected)[strategies["round"] - 1].mean()
    assert found["cooperation"] == pytest.approx(
        {"observed": cooperates.mean(), "predicted": overall}
    )

    played = simulate(Match(fitted), rounds=3, replicates=20_000, seed=1).frequencies
    assert played["CC"] + played["CD"] == pytest.approx(np.mean(expected[:3]), abs=4 * 0.5 / 141)
    solved = solve(Match(fitted), rounds=3).frequencies
    assert solved["CC"] + solved["CD"] == pytest.approx(np.mean(expected[:3]))
    as_one_rule = solve(Match(*Match(fitted).seated), rounds=3).frequencies
    assert as_one_rule == pytest.approx(solved)
    endless = solve(Match(fitted, "allc")).frequencies
    assert endless["CC"] == pytest.approx(share * (1 - slip) + (1 - share) * slip)


def test_a_carried_state_is_predicted_as_a_laboratory_would_play(lab):
    player = "learner:alpha=0.9,beta=0.4,initial=3"
    data = lab.play([player] * 600, matches=3, carry_over=True)
    result = fit(data, player, game="pd")
    carried = result[f"{player}, carried over"].to_dict()["predictions"]
    error = (data.action == "C").groupby(data.subject).mean().sem() * 2**0.5  # partners are alike
    assert not carried["exact"]
    assert carried["cooperation"]["predicted"] == pytest.approx(
        (data.action == "C").mean(), abs=3 * error
    )
    assert result[f"{player}, afresh"].prediction.error is None


def test_a_fitted_model_is_a_player(learners):
    result = fit(learners, "learner", "tft", game="pd", **QUICK)
    learner, tft, baseline = result["learner"], result["tft"], result["baseline"]

    def solved(*players, **keywords):
        return solve(Match(*players, game="pd", **keywords), rounds=4).frequencies

    assert solved(learner) == solved(ipdsim.Learner(**learner.parameters))
    assert solved(tft) == pytest.approx(solved("tft", noise=tft.parameters["tremble"]))
    assert solved(baseline, "allc")["CC"] == pytest.approx(baseline.parameters["cooperation"])


def test_the_command_fits_each_treatment(cli, tmp_path, learners, strategies):
    both = pd.concat([learners.assign(arm="a"), strategies.assign(arm="b")])
    both.to_csv(path := tmp_path / "lab.csv", index=False)
    options = "--game", "pd", "--by", "arm", "--starts", "2", "--carry-over", "yes"
    models = cli("fit", path, "learner", "alld+tft", *options, "--json").data["models"]
    assert [(m["treatment"], m["model"]) for m in models[::3]] == [
        ("a", "learner"),
        ("b", "alld+tft"),
    ]
    assert models[3]["shares"] == pytest.approx(fit(strategies, "alld+tft").best.shares, 1e-4)
    printed = cli("fit", path, "alld+tft", *options, "--plot", tmp_path / "fit.png").out
    assert "== arm b: " in printed
    assert "share of tft" in printed
    assert (tmp_path / "fit.png").stat().st_size


@pytest.mark.parametrize(
    ("model", "game", "message"),
    [
        ("learner", None, "depends on the payoffs"),
        ("lerner", "pd", "Did you mean 'learner'"),
        ("learner:memory=fit", "pd", "cannot be estimated"),
        ("learner:alpha=80", "pd", "For 80%, write 0.8"),
        ("learner:beta=2..1", "pd", "must rise"),
        ("q-learner", "pd", "cannot be fitted"),
        ("tft+tft", "pd", "tft twice"),
        ("memory-n", "pd", "an entry for each history"),
    ],
)
def test_refusals(learners, model, game, message):
    with pytest.raises(InputError, match=message):
        fit(learners, model, game=game)


def test_a_factor_of_an_endless_parameter_has_no_error(lab):
    data = lab.play(["learner:alpha=1e-6,beta=4e5"] * 4, matches=3, seed=2)
    fitted = fit(data, "learner", game="pd", **QUICK)["learner"]
    assert fitted.status == {"alpha": "not identified", "beta": "no maximum"}
    assert (fitted.stderr["alpha"], fitted.interval["alpha"][0]) == (None, 0)


def test_a_threshold_is_known_only_to_lie_between_two_payoffs(lab):
    class Contented(ipdsim.Rule):
        aspiration: float = 2.0

        def start(self, seat):
            return [0.5]

        def weight(self, state, action):
            return state[0] if action == 0 else 1 - state[0]

        def learn(self, state, own, other, earnings):
            state[0] += 0.5 * (((earnings[own] > self.aspiration) == (own == 0)) - state[0])

    model = "contented:aspiration=fit"
    result = fit(lab.play([Contented()] * 12), Contented, model, "alld", game="pd", **QUICK)
    assert result[model].status == {"aspiration": "not identified"}
    assert result[model].interval["aspiration"] == pytest.approx((1, 3), abs=0.01)
    assert f"write {model}." in result["contented"].notes[0]
    assert "no evidence of learning: alld." in result.to_dict()["notes"][-1]


def test_a_mixture_does_not_hide_that_a_member_locks_in():
    sticky = "learner:alpha=0.9,beta=1"
    data = pd.DataFrame({"subject": np.repeat(range(8), 4), "round": [1, 2, 3, 4] * 8})
    data = data.assign(action=["C"] * 16 + ["D"] * 16, other="C")
    model = f"{sticky}+alld"
    fitted = fit(data, model, game="pd", **QUICK)[model]
    share = fitted.shares[sticky]
    assert solve(Match(fitted, game="pd"), rounds=50).locking_chance >= share**2 - 1e-9 > 0
    with pytest.raises(ipdsim.UnsolvableError, match=r"members .* lock in.*Give rounds"):
        ipdsim.tournament([fitted, "tft"], game="pd", self_play=True)
    assert ipdsim.tournament([fitted, "tft"], game="pd", self_play=True, rounds=50).ranking
