import math

import pytest

import ipdsim
from ipdsim import InputError, Learner, Match, UnsolvableError
from ipdsim.agents import LearnerAgent
from ipdsim.validation import judge, judging, validate

HEADLINE = Match(Learner(0.8, 1))
UNEQUAL = Match(Learner(0.7, 0.3), Learner(0.4, 1.2), game="R=3,S=0,T=5,P=1")


@pytest.fixture(scope="module")
def headline():
    return validate(HEADLINE, seed=1)


def test_the_headline_agrees_and_tells_the_truth_from_the_closure(headline):
    assert (headline.verdict, headline.mixed, headline.rounds_needed) == ("agree", True, None)
    row = headline.to_frame().loc["CC"]
    assert row["long_run"] == pytest.approx(0.110952657181, abs=1e-10)
    assert row["closure"] == pytest.approx(0.7458, abs=5e-5)
    assert row["shift"] == ipdsim.solve(HEADLINE, method="shift", k=12).frequencies["CC"]
    assert row["low"] < row["expected"] < row["high"] < row["low"] + 0.0025
    prose = " ".join(str(headline).split())
    assert "The true long-run frequency of CC is 0.111" in prose
    assert "closure gives 0.746 for CC, but it is an approximation" in prose


def test_an_alpha_that_is_off_by_0_0005_is_caught():
    validation = judge(ipdsim.simulate(Match(Learner(0.8005, 1)), seed=1), HEADLINE)
    assert validation.verdict == "disagree"
    assert "judged as learner:alpha=0.8,beta=1" in str(validation)
    assert "Verdict: disagree" in str(validation)


def test_swapped_seats_are_caught():
    simulation = ipdsim.simulate(UNEQUAL, rounds=10_000, seed=1)
    assert judge(simulation).agrees
    assert not judge(simulation, Match(UNEQUAL.column, UNEQUAL.row, game=UNEQUAL.game)).agrees


@pytest.mark.parametrize(
    ("rounds", "replicates", "burn_in"), [(1, 64, 0), (1, 1, 3), (30, 2, 0), (3000, 1, 0)]
)
def test_false_alarms_stay_under_a_level_that_few_seeds_can_measure(rounds, replicates, burn_in):
    run = {"rounds": rounds, "replicates": replicates, "burn_in": burn_in, "level": 0.2}
    assert sum(not validate(HEADLINE, seed=seed, **run).agrees for seed in range(50)) <= 10


def test_a_short_run_is_held_against_its_own_expectation_not_the_long_run():
    validation = validate(HEADLINE, rounds=100, replicates=40_000, seed=1)
    assert validation.expected["DD"] == pytest.approx(0.64514491, abs=1e-7)
    row = validation.to_frame().loc["CD"]
    assert row["long_run"] < row["low"]
    assert (validation.verdict, validation.mixed) == ("agree", False)


@pytest.mark.parametrize("match", [HEADLINE, UNEQUAL, Match(Learner(0.85, 1))], ids=str)
def test_the_length_that_is_said_to_do_does(match):
    needed = validate(match, rounds=10, seed=1).rounds_needed
    assert validate(match, rounds=needed, replicates=1, seed=1).mixed


def test_a_burn_in_lets_a_short_run_stand_for_the_long_run():
    assert validate(HEADLINE, rounds=10, burn_in=5000, seed=1).mixed


def test_a_column_that_is_undefined_says_why():
    validation = validate(UNEQUAL, rounds=1000, k=math.inf, seed=1)
    assert validation.agrees
    assert validation.to_dict()["closure"] is None
    assert "alpha" in validation.to_dict()["unavailable"]["closure"]
    assert "No closure" in str(validation)
    assert validation.to_frame()["closure"].isna().all()


def test_there_is_a_verdict_without_the_long_run(monkeypatch):
    def refuse(match, **_):
        raise UnsolvableError("too deep.")

    monkeypatch.setattr(judging, "solve", refuse)
    validation = validate(Match(Learner(0.123, 1)), rounds=1000, seed=1)
    assert (validation.verdict, validation.mixed) == ("agree", False)
    assert "No long run: too deep." in str(validation)
    validation.plot()


def test_an_agent_of_ones_own_is_refused_by_validate_and_tested_by_judge():
    class Misreading(LearnerAgent):
        def learn(self, own, other, payoff):
            super().learn(other, own, payoff)

    def own(agent):
        return Match(ipdsim.Custom(agent, alpha=0.8, beta=1))

    with pytest.raises(UnsolvableError, match=r"Misreading.*judge\("):
        validate(own(Misreading))
    for agent, verdict in (LearnerAgent, "agree"), (Misreading, "disagree"):
        simulation = ipdsim.simulate(own(agent), rounds=100, replicates=64, seed=1)
        assert judge(simulation, HEADLINE).verdict == verdict


@pytest.mark.parametrize("bad", [{"level": 0}, {"level": 99}, {"k": 0}, {"k": 1.5}])
def test_bad_options_are_refused_before_a_long_run(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        validate(HEADLINE, rounds=10**12, **bad)


def test_judge_needs_a_simulation_and_a_match_with_its_outcomes(headline):
    other = Match(HEADLINE.row, game=ipdsim.Game([[1, 0], [0, 1]], actions=["a", "b"]))
    for given in (HEADLINE,), (headline.simulation, "tft"), (headline.simulation, other):
        with pytest.raises(InputError):
            judge(*given)
