import pytest

RULES = '''
import random
from typing import Literal

import ipdsim


class Follower(ipdsim.Rule):
    """Drifts towards the <b>other's</b> last move."""

    rate: float = ipdsim.parameter(0.1, 0.9, "Size of a step.", default=0.5)
    pull: float = 1.0
    mood: Literal["calm", "keen"] = "calm"
    diary: str = "none.txt"

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return self.pull * (0.1 + state[0]) if action == 0 else 1.2 - state[0]

    def learn(self, state, own, other, earnings):
        state[0] += self.rate * ((other == 0) - state[0])


class Tiring(ipdsim.Rule):
    rounds: int = ipdsim.parameter(2, 9)
    eager: bool = True
    odds: float | None = None

    def start(self, seat):
        return [self.rounds]

    def weight(self, state, action):
        return 1 / state[0]

    def learn(self, state, own, other, earnings):
        state[0] -= 1


class Dicer(ipdsim.Rule):
    def start(self, seat):
        return []

    def weight(self, state, action):
        return 1 + random.random()

    def learn(self, state, own, other, earnings):
        pass
'''


@pytest.fixture(scope="session")
def rules_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "my rules.py"
    path.write_text(RULES)
    return path
