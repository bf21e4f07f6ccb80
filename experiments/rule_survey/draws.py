"""Random matches of rules, each against its own kind, another rule, a learner or an automaton."""

from dataclasses import dataclass

import numpy as np

from experiments.rule_survey import rules
from ipdsim import Game, Horizon, Learner, Match
from ipdsim.players import parse_player


def _built_in(name, **parameters):
    return parse_player(f"{name}:" + ",".join(f"{key}={v}" for key, v in parameters.items()))


# Each takes a function that draws from a range.
SMOOTH = {
    "bush-mosteller": lambda u: _built_in("bush-mosteller", rate=u(0.1, 0.9), aspiration=u(0, 4)),
    "roth-erev": lambda u: _built_in(
        "roth-erev", forgetting=u(0.1, 0.5), experimentation=u(0.05, 0.4)
    ),
    "ewa": lambda u: _built_in(
        "ewa", phi=u(0.3, 0.85), delta=u(0, 1), kappa=u(0, 1), sensitivity=u(0.1, 1)
    ),
    "q-learner": lambda u: _built_in(
        "q-learner", memory=0, discount=0, rate=u(0.2, 0.7), temperature=u(1, 3)
    ),
    "satisficer": lambda u: rules.Satisficer(rate=u(0.1, 0.7), aspiration=u(0.5, 4)),
    "believer": lambda u: rules.Believer(rate=u(0.05, 0.7), precision=u(0.2, 4)),
    "moving-target": lambda u: rules.MovingTarget(rate=u(0.2, 0.7), habit=u(0.1, 0.6)),
    "propensities": lambda u: rules.Propensities(forgetting=u(0.1, 0.5), spill=u(0.05, 0.4)),
    "stayer": lambda u: rules.Stayer(rate=u(0.1, 0.8), aspiration=u(0.5, 4)),
    "tally": lambda u: rules.Tally(limit=int(u(2, 12))),
}
KINKED = {
    "habituation": lambda u: _built_in(
        "bush-mosteller", rate=u(0.2, 0.8), aspiration=u(0.5, 4), habituation=u(0.1, 0.5)
    ),
    "discounted q-learner": lambda u: _built_in(
        "q-learner", memory=0, discount=u(0.2, 0.6), rate=u(0.3, 0.7), temperature=u(1.5, 3)
    ),
    "clipped": lambda u: rules.Clipped(step=u(0.05, 0.3), aspiration=u(0.5, 4)),
    "regretter": lambda u: rules.Regretter(rate=u(0.2, 0.6), floor=u(0.2, 1)),
}
JUMPING = {
    "threshold": lambda u: rules.Threshold(rate=u(0.2, 0.8), aspiration=u(1, 4)),
    "committer": lambda u: rules.Committer(rate=u(0.2, 0.6), sure=u(0.9, 0.975)),
}
FAMILIES = {"smooth": SMOOTH, "kink": KINKED, "jump": JUMPING}
KINDS = [(family, name) for family, makers in FAMILIES.items() for name in makers]
AUTOMATA = "tft", "pavlov", "grim", "memory-one:cc=0.9,cd=0.2,dc=0.7,dd=0.1"


@dataclass(frozen=True)
class Draw:
    family: str
    kind: str
    match: Match
    horizon: Horizon


def draw(seed: int, index: int) -> Draw:
    """Draw number ``index`` of the survey with this seed. It depends on no other draw."""
    generator = np.random.default_rng([seed, index])

    def uniform(low, high):
        return round(float(generator.uniform(low, high)), 3)

    family, kind = KINDS[index % len(KINDS)]
    maker, rival = FAMILIES[family][kind], generator.random()
    if rival < 0.5:
        other = maker(uniform)
    elif rival < 0.7:
        other = SMOOTH["bush-mosteller"](uniform)
    elif rival < 0.85:
        other = Learner(alpha=uniform(0.3, 0.8), beta=uniform(0.1, 0.5))
    else:
        other = str(generator.choice(AUTOMATA))
    game = Game.symmetric(**{name: uniform(0, 5) for name in "RSTP"})
    noise = 0 if generator.random() < 0.4 else round(10 ** generator.uniform(-2.5, -1), 4)
    horizons = [
        Horizon(),
        Horizon(),
        Horizon(int(10 ** generator.uniform(1.1, 3.3)), int(generator.choice([0, 0, 30]))),
        Horizon(continuation=uniform(0.8, 0.995)),
    ]
    match = Match(maker(uniform), other, game=game, noise=noise)
    return Draw(family, kind, match, horizons[generator.integers(4)])
