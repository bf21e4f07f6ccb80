import math
from dataclasses import replace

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


def test_locked_in_runs_agree_without_mixing_and_a_wrong_simulator_is_caught():
    def stag_hunt(beta=1, noise=0):
        return Match(Learner(0.7, beta), game="R=4,S=0,T=3,P=3", noise=noise)

    validation = validate(stag_hunt(), rounds=100, replicates=4096, seed=1)
    assert (validation.verdict, validation.mixed) == ("agree", False)
    assert "Play locks into" in str(validation)
    for wrong in stag_hunt(beta=0.8), stag_hunt(noise=0.01):
        simulation = ipdsim.simulate(wrong, rounds=100, replicates=4096, seed=1)
        assert not judge(simulation, stag_hunt()).agrees


@pytest.mark.parametrize(
    ("players", "noise", "rounds", "mixed"),
    [
        (("tft", "stft"), 0, 1001, True),  # a cycle
        (("tft", "stft"), 0, 3, False),
        (("tft", "alld"), 0, 10_000, True),
        (("tft:opening=0.5", "tft"), 0, 10_000, False),  # two fates
        (("tft", "tft"), 1e-12, 10_000, False),
        (("grim", "grim"), 1e-7, 10_000, False),
    ],
)
def test_automata_with_little_or_no_chance_in_their_play(players, noise, rounds, mixed):
    validation = validate(Match(*players, noise=noise), rounds=rounds, seed=1)
    assert (validation.verdict, validation.mixed) == ("agree", mixed)


def test_an_uncertain_end_is_judged_by_total_over_total():
    match = Match("tft", "alld", game="R=3,S=0,T=5,P=1")
    validation = validate(match, continuation=0.9, replicates=5000, seed=1)
    assert validation.agrees
    assert list(validation.expected.values()) == pytest.approx([0, 0.1, 0, 0.9], abs=1e-12)
    row = validation.to_frame().loc["CD"]
    assert row["high"] < 0.11  # the mean of each match's mean would be 0.256


def test_a_wrong_continuation_is_caught_where_the_frequencies_cannot_show_it():
    simulation = ipdsim.simulate(Match("allc"), continuation=0.88, replicates=5000, seed=1)
    validation = judge(replace(simulation, horizon=ipdsim.Horizon(continuation=0.9)))
    assert "Verdict: disagree. The mean length" in str(validation)


def test_sequences_catch_a_fault_that_single_outcomes_hide():
    right, wrong = Match("tft", noise=0.1), Match("random")
    verdicts = [
        judge(ipdsim.simulate(wrong, rounds=1000, burn_in=100, order=order, seed=1), right).verdict
        for order in (1, 2)
    ]
    assert verdicts == ["agree", "disagree"]


def test_a_long_table_is_cut_but_every_sequence_is_tested():
    validation = validate(Match("tft", "pavlov", noise=0.1), rounds=1000, order=4, seed=1)
    assert validation.agrees
    assert len(validation.to_frame()) == 256
    assert sum(line[:3] in ("CC,", "CD,", "DC,", "DD,") for line in str(validation).split()) == 12
    assert validation.to_frame()["long_run"].sum() == pytest.approx(1)


def test_a_game_that_is_not_square():
    actions = ["up", "down"], ["left", "middle", "right"]
    game = ipdsim.Game([[1, 0, 2], [0, 1, -1]], [[0, 2, 1], [1, 0, 0.5]], actions=actions)
    validation = validate(Match(Learner(0.4, 0.5), game=game), rounds=10_000, seed=1)
    assert (validation.verdict, validation.mixed) == ("agree", True)
    assert "down/middle" in str(validation)


def test_the_report_claims_no_more_than_is_known():
    validation = validate(Match(Learner(0, 1)), rounds=10, seed=1)
    assert "here it is within 0.001 of the truth" in str(validation)
    frequencies = {"CC": 1.0, "CD": 4e-14, "DC": 0.0, "DD": 5e-9}
    rough = replace(validation.solutions["exact"], frequencies=frequencies, error=3e-12)
    report = str(replace(validation, solutions={"exact": rough}))
    assert "5.00e-09" in report
    assert "e-14" not in report
