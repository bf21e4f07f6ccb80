"""How often the 95% intervals cover the long run, among mutants that are drawn from ranges.

python -m experiments.evolution.ranges [SEED [PART OF A CASE'S NAME]]

The long run comes from Gauss's quadrature: the exact chain among kinds at its nodes, which arise as
mutants in proportion to its weights. It uses no random chain and no spline. The chains here are
short and some rows' anchors few, so that both errors show. A refused run counts for nothing.
Q-learners cannot be solved, so their matches at the nodes are simulated, 40 times as often as in a
run.
"""

import sys
import time
from itertools import pairwise, product

import numpy as np

import ipdsim
from analytic.evolution.fixation import log_abundance, log_fixation
from analytic.evolution.process import Process
from experiments.benchmarks.timing import print_table
from ipdsim.players import parse_player
from ipdsim.repeated.schedule import Schedule, solved

RUNS = 5  # in each game, with other sizes, selections and seeds
KINK, JUMP, WINDOW = 0.5, 0.7, 0.005


def chances(trust, patience, hope):
    return min(trust / KINK, 1), 0.8 if patience > JUMP else patience / 4, trust * patience, hope


class Moody(ipdsim.Rule):
    """A memory-one strategy in disguise, whose ``chances`` have a kink and a jump."""

    trust: float
    patience: float
    hope: float = 0.1

    def start(self, seat):
        return [1.0, *chances(self.trust, self.patience, self.hope)]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        for outcome in range(4):
            if outcome == 2 * own + other:
                state[0] = state[1 + outcome]


def picky(x, low):
    return (1, 0, 0, 1) if low < x < low + WINDOW else (0.2 + x / 2, 0.1, 0.3, x / 5)


class Picky(ipdsim.Rule):
    """Win-stay, lose-shift in a narrow window of ``x``, and mostly a defector elsewhere."""

    x: float
    low: float
    weight, learn = Moody.weight, Moody.learn

    def start(self, seat):
        return [1.0, *picky(self.x, self.low)]


def nodes(count, *edges):
    """Points and weights, with so many between each two edges."""
    x, w = np.polynomial.legendre.leggauss(count)
    panels = [(a + (b - a) * (x + 1) / 2, (b - a) * w) for a, b in pairwise(edges)]
    return list(zip(*np.hstack(panels).tolist(), strict=True))


def donation(rng):
    return f"donation:b={rng.uniform(1.5, 4)},c=1"


def memory_one(rng, ranges, count):
    given = rng.permutation(["0..1"] * ranges + [*rng.choice(["0", "1"], 4 - ranges)])
    mutants = "memory-one:cc={},cd={},dc={},dd={}".format(*given)
    keywords = {"mutants": mutants, "game": donation(rng), "noise": 0.05}
    return keywords, mutants.replace("0..1", "{}").format, [nodes(count, 0, 1)] * ranges


def strong(rng):
    """Residents crowd at the ends of the ranges, and can outlast the chains."""
    keywords, player, _ = memory_one(rng, 2, 1)
    return keywords | {"selection": (2, 10)}, player, [nodes(6, 0, 0.01, 0.1, 0.9, 0.99, 1)] * 2


def generous(rng):
    keywords = {"mutants": "gtft:forgiveness=0..1", "game": donation(rng), "noise": 0.02}
    return keywords, "gtft:forgiveness={}".format, [nodes(30, 0, 0.1, 1)]


def learners(rng):
    game = f"R=1,S={rng.uniform(-2, 0)},T={rng.uniform(1, 2)},P=0"
    keywords = {"mutants": "learner:alpha=0..1,beta=0..2", "game": game, "rounds": 5, "anchors": 16}
    return keywords, "learner:alpha={},beta={}".format, [nodes(9, 0, 1), nodes(9, 0, 2)]


def moody(rng, ranges):
    def player(trust, patience, hope=0.1):
        return "memory-one:cc={},cd={},dc={},dd={}".format(*chances(trust, patience, hope))

    mutants = "moody:" + ",".join(f"{key}=0..1" for key in ["trust", "patience", "hope"][:ranges])
    ending = [{"rounds": 10}, {"continuation": 0.8}][rng.integers(2)]
    keywords = {"mutants": mutants, "game": donation(rng), "noise": 0.02, **ending}
    axes = nodes(6, 0, KINK, 1), nodes(6, 0, JUMP, 1), nodes(7, 0, 1)
    return (
        keywords | {"match_replicates": 1000},
        player,
        axes[:ranges],
    )


def window(rng):
    low = round(rng.uniform(0.1, 0.9), 4)

    def player(x):
        return "memory-one:cc={},cd={},dc={},dd={}".format(*picky(x, low))

    keywords = {"mutants": f"picky:x=0..1,low={low}", "game": donation(rng), "noise": 0.02}
    return keywords | {"rounds": 20}, player, [nodes(8, 0, low, low + WINDOW, 1)]


def reinforced(rng):
    mutants = f"bush-mosteller:rate=0.1..0.9,aspiration={rng.uniform(1.2, 2.8):.2f}"
    keywords = {"mutants": mutants, "game": "pd", "noise": 0.02}
    return keywords, mutants.replace("0.1..0.9", "{}").format, [nodes(10, 0.1, 0.9)]


def q_learners(rng):
    mutants = f"q-learner:epsilon=0..1,rate={rng.uniform(0.1, 0.5):.2f}"
    keywords = {"mutants": mutants, "game": donation(rng), "rounds": 20}
    return keywords, mutants.replace("0..1", "{}").format, [nodes(14, 0, 1)]


def longer_learners(rng):
    keywords, player, _ = learners(rng)
    return (
        keywords | {"rounds": 21, "anchors": 34, "match_replicates": 2000},
        player,
        [nodes(7, 0, 1), nodes(6, 0, 2)],
    )


CASES = {  # and the games of each
    "memory-one, two ranges": (lambda rng: memory_one(rng, 2, 20), 20),
    "memory-one, three ranges": (lambda rng: memory_one(rng, 3, 10), 6),
    "memory-one, two ranges, strong selection": (strong, 10),
    "gtft, one range": (generous, 4),
    "learner, two ranges, 16 anchors": (learners, 1),
    "a rule with a kink and a jump, two ranges": (lambda rng: moody(rng, 2), 1),
    "that rule, three ranges": (lambda rng: moody(rng, 3), 1),
    "a rule with a narrow window": (window, 1),
    "bush-mosteller, in the long run": (reinforced, 1),
    "q-learner, one range": (q_learners, 1),
    "simulated learners, two ranges, 34 anchors": (longer_learners, 1),
}


def quadrature(keywords, player, axes):
    """The exact cooperation, payoff and mean parameters, as a function of the process."""
    points, weights = np.array(list(product(*axes))).transpose(2, 0, 1)
    players = tuple(parse_player(player(*point)) for point in points.tolist())
    horizon = ipdsim.Horizon(keywords.get("rounds"), continuation=keywords.get("continuation"))
    game, noise = ipdsim.parse_game(keywords["game"]), keywords.get("noise", 0)
    if isinstance(players[0], ipdsim.QLearner):
        sampling = {"match_replicates": 200_000, "seed": 0, "threads": 1, "progress": False}
        found = ipdsim.evolve(players, game=game, rounds=horizon.rounds, size=2, **sampling)
        payoffs, cooperation = found.kinds.tables
    else:
        found = solved(Schedule(players, game, noise, horizon, True), False, 1e-5, lock_in=False)
        payoffs, cooperation = found.values[0], found.cooperation[0]
    own = np.column_stack([np.diag(cooperation), np.diag(payoffs), points])
    arising = np.log(weights.prod(axis=1) / weights.prod(axis=1).sum())
    return lambda process: np.exp(log_abundance(log_fixation(payoffs, process) + arising)) @ own


def runs(case, rng):
    keywords, *exact = case(rng)
    long_run, strengths = quadrature(keywords, *exact), keywords.pop("selection", (0.1, 2))
    for _ in range(RUNS):
        size, selection = int(rng.integers(10, 31)), np.exp(rng.uniform(*np.log(strengths)))
        sampling = {"steps": 5000, "seed": rng.integers(2**32), "threads": 1, "progress": False}
        try:
            result = ipdsim.evolve(**keywords, size=size, selection=selection, **sampling)
        except ipdsim.UnsolvableError:
            yield None
            continue
        found, means = result.averages, slice(len(result.players), None)
        truth, (low, high) = long_run(Process(size, selection)), found.interval[:, means]
        errors = abs(found.values[means] - truth)
        yield (low <= truth) & (truth <= high), errors / found.stderr[means], (high - low)[2:] / 2


def main(seed=1, chosen=""):
    rows = []
    for number, (name, (case, games)) in enumerate(CASES.items()):
        if chosen not in name:
            continue
        rng, begun = np.random.default_rng([int(seed), number]), time.process_time()
        found = [run for _ in range(games) for run in runs(case, rng)]
        covered, scores, reach = map(np.concatenate, zip(*filter(None, found), strict=True))
        figures = f"{covered.mean():.1%} of {len(covered)}", f"{np.nanmax(scores):.1f}"
        ending = f"{np.median(reach):.3f}", f"{time.process_time() - begun:.0f}"
        rows.append([name, len(found), found.count(None), *figures, *ending])
    header = ["case", "runs", "refused", "covered", "worst miss / se", "median reach", "seconds"]
    print_table(header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
