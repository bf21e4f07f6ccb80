"""A branch that a rule seldom takes is not smoothed away."""

import pytest

from ipdsim import Match, Rule, UnsolvableError, solve


class Averager(Rule):
    """Follows the other's cooperation, but for the oddity that ``how`` names."""

    how: str = "none"

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        odd = {"window": abs(state[0] - 0.41) < 1e-4, "faded": state[0] < 1e-30}
        return 1 if action else 9 if odd.get(self.how, state[0] > 1.5) else 0.5 + state[0]

    def learn(self, state, own, other, earnings):
        if self.how == "faded":
            state[0] *= 0.9
        elif state[0] < 1.5:
            state[0] += 0.3 * ((other == 0) - state[0])
            if self.how == "trap" and abs(state[0] - 0.3137) < 2e-5:
                state[0] = 2


@pytest.mark.parametrize("how", ["window", "faded", "trap"])
def test_a_rare_branch_is_refused_and_short_play_is_still_listed(how):
    match = Match(Averager(how=how), "random", game="pd")
    with pytest.raises(UnsolvableError, match="fewer rounds"):
        solve(Match(Averager(how=how), Averager(), game="pd"))
    # It cooperates with chance 1/2, and then 0.95/1.95, or 1.15/2.15 and 0.85/1.85 in equal shares.
    second = 0.95 / 1.95 if how == "faded" else (1.15 / 2.15 + 0.85 / 1.85) / 2
    assert solve(match, rounds=2).frequencies["CC"] == pytest.approx((0.5 + second) / 4)


def test_a_branch_that_play_cannot_take_costs_no_accuracy():
    assert solve(Match(Averager(), "random", game="pd")).error < 1e-9
