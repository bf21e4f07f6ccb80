import mesa
import numpy as np
import pytest

import ipdsim

ASYMMETRIC = ipdsim.Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])


@pytest.mark.parametrize("memory", [None, 1, 3])
@pytest.mark.parametrize(("initial", "foregone"), [((0, 0), 0), ((2, -1), 0.4)])
def test_scores_are_the_papers_sum_over_the_history(memory, initial, foregone):
    learner = ipdsim.Learner(0.7, 0.2, memory, initial, foregone)
    model = ipdsim.MatchModel(ipdsim.Match(learner, game=ASYMMETRIC, noise=0.2), seed=1)
    history = []
    for _ in range(30):
        model.step()
        history.insert(0, (model.row.action, model.column.action))
        for seat, agent in enumerate((model.row, model.column)):
            phi = np.multiply(initial, 0.7 ** len(history) * (len(history) < (memory or 99)))
            for age, outcome in enumerate(history[:memory], 1):
                weights = np.where(np.arange(2) == outcome[seat], 1, foregone)
                phi += 0.7**age * weights * ASYMMETRIC.own_payoffs(seat)[:, outcome[1 - seat]]
            assert agent.policy() == pytest.approx(np.exp(0.2 * phi) / np.exp(0.2 * phi).sum())


def test_a_collected_model_is_one_replicate_of_simulate():
    match = ipdsim.Match("learner:alpha=0.8,beta=1")
    model = ipdsim.MatchModel(match, seed=5, replicate=2)
    model.datacollector = mesa.DataCollector({"outcome": "outcome"}, {"payoff": "payoff"})
    for _ in range(200):
        model.step()
    seen = model.datacollector.get_model_vars_dataframe()["outcome"].value_counts()
    counts = ipdsim.simulate(match, rounds=200, replicates=3, seed=5).counts[2]
    assert [seen[label] for label in match.game.outcomes] == counts.tolist()


@pytest.mark.parametrize(
    ("scores", "expected"), [([710, 710], [0.5, 0.5]), ([-1000, -1001], [0.731059, 0.268941])]
)
def test_softmax_does_not_overflow(scores, expected):
    agent = ipdsim.MatchModel(ipdsim.Match("learner:alpha=1,beta=1")).row
    agent.scores = scores
    assert agent.policy() == pytest.approx(expected, abs=1e-6)


class Alternator(ipdsim.PlayerAgent):
    def __init__(self, model, seat, first=0):
        super().__init__(model, seat)
        self.next = first

    def policy(self):
        return [1 - self.next, self.next]

    def learn(self, own, other, payoff):
        self.next = 1 - own


def test_simulate_runs_a_users_agent():
    match = ipdsim.Match(Alternator, ipdsim.Custom(Alternator, first=1))
    result = ipdsim.simulate(match, rounds=5, replicates=2)
    assert result.engine == "mesa"
    assert result.counts.tolist() == [[0, 3, 2, 0]] * 2
    with pytest.raises(ipdsim.InputError, match="needs engine mesa"):
        ipdsim.simulate(match, engine="compiled")


def test_a_subclass_of_the_learner_keeps_its_own_policy():
    class Stubborn(ipdsim.LearnerAgent):
        def policy(self):
            return [0, 1]

    match = ipdsim.Match(ipdsim.Custom(Stubborn, alpha=0.5, beta=1))
    assert ipdsim.simulate(match, rounds=9, replicates=1).frequencies["DD"] == 1


@pytest.mark.parametrize("policy", [[0.5, 0.6], [1], [-1, 2], [np.nan, 1], 1, None])
def test_a_policy_that_is_no_distribution_is_refused(policy):
    class Broken(ipdsim.PlayerAgent):
        def policy(self):
            return policy

    with pytest.raises(ipdsim.InputError, match="must return 2 probabilities"):
        ipdsim.simulate(ipdsim.Match(Broken), rounds=1)
