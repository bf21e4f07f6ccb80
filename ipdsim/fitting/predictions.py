"""What a fitted model does when its subjects meet each other, in the data's own matches.

No recorded choice is fed in: only each match's game and length. That is solved exactly. But a state
that is carried over depends on all earlier partners and on theirs, so such play is simulated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import UnsolvableError
from ipdsim.fitting.automata import AutomatonCrowd
from ipdsim.fitting.population import Part, kinds_of
from ipdsim.fitting.rules import RuleCrowd
from ipdsim.fitting.sample import Sample, Side
from ipdsim.solution.runs import expected_path
from ipdsim.specifications.match import Match
from ipdsim.specifications.play.play import changes, places

MAX_CHOICES = 1000  # of each subject, which are predicted
MAX_SOLVES = 300  # pairs of automata times games; a pair with a rule counts as 25
POOLS = 8  # of simulated subjects, whose spread gives the error
CHOICES = 4_000_000  # simulated; a rule in plain Python gets a hundredth


@dataclass(frozen=True, eq=False)
class Prediction:
    """``shares[round, column]``, whose columns are cooperation and then each named action.

    ``error`` is the standard error of overall cooperation if it was simulated, and else None.
    """

    shares: Floats
    error: float | None = None


class Rounds:
    """The choices that are predicted, and their tally by round of the match."""

    def __init__(self, sample: Sample) -> None:
        self.sample, game = sample, sample.play.game
        self.names = list(dict.fromkeys(n for s in sample.sides for n in game.actions[s.seat]))
        self.shown = [places(changes(side.subject)) < MAX_CHOICES for side in sample.sides]
        ages = [side.play.age[shown] for side, shown in zip(sample.sides, self.shown, strict=True)]
        self.choices = np.bincount(np.concatenate(ages))
        made = [np.eye(game.shape[side.seat])[side.play.action] for side in sample.sides]
        self.observed = self.tally([one[at] for one, at in zip(made, self.shown, strict=True)])

    def tally(self, chances: Sequence[Floats]) -> Floats:
        """From each side's [choice, action]."""
        game, sums = self.sample.play.game, np.zeros((len(self.choices), 1 + len(self.names)))
        for side, shown, own in zip(self.sample.sides, self.shown, chances, strict=True):
            columns = [0, *(1 + self.names.index(name) for name in game.actions[side.seat])]
            for column, values in zip(
                columns, [own[:, game.cooperative[side.seat]], *own.T], strict=True
            ):
                sums[:, column] += np.bincount(side.play.age[shown], values, len(sums))
        return sums / self.choices[:, None]

    def overall(self, shares: Floats) -> float:
        """Cooperation in all rounds together."""
        return float(self.choices @ shares[:, 0] / self.choices.sum())

    def steady(self, means: Mapping[int, Floats]) -> Prediction:
        sides = zip(self.sample.sides, self.shown, strict=True)
        return Prediction(self.tally([np.tile(means[s.seat], (at.sum(), 1)) for s, at in sides]))

    def predict(self, parts: Sequence[Part], carry_over: bool, seed: int) -> Prediction:
        sides = list(zip(self.sample.sides, self.shown, strict=True))
        if not (carry_over and any(part.member.learns for part in parts)):
            try:
                paths: dict[Any, Floats] = {}
                return Prediction(self.tally([_solved(parts, *side, paths) for side in sides]))
            except UnsolvableError:
                pass
        random = np.random.default_rng(seed)
        played = [_simulated(parts, *side, carry_over, random) for side in sides]
        pools = [self.tally([own[pool] for own in played]) for pool in range(POOLS)]
        error = np.std([self.overall(pool) for pool in pools], ddof=1) / np.sqrt(POOLS)
        return Prediction(np.mean(pools, axis=0), float(error))


def _solved(parts: Sequence[Part], side: Side, shown: Any, paths: dict[Any, Floats]) -> Floats:
    """[choice, action]. ``paths`` keeps the outcomes by game and length, for the other seat."""
    play, members = side.play, kinds_of(parts)
    learning = sum(len(part.values) for part in parts if part.member.learns)
    cost = len(members) ** 2 + 24 * (len(members) ** 2 - (len(members) - learning) ** 2)
    if cost * len(play.games) > MAX_SOLVES or (changes(play.table) & ~play.opens).any():
        raise UnsolvableError
    table, age = play.table[shown], play.age[shown]
    chances = np.zeros((len(age), play.game.shape[side.seat]))
    for place in np.unique(table):
        game, length = play.games[place], int(age[table == place].max()) + 1
        if (game, length) not in paths:
            paths[game, length] = np.sum(
                [
                    row.share
                    * column.share
                    * expected_path(
                        Match(
                            row.player,
                            column.player,
                            game=game,
                            noise=(row.tremble, column.tremble),
                        ),
                        range(1, length + 1),
                        running=False,
                    )
                    for row, column in product(members, repeat=2)
                ],
                axis=0,
            )
        own = paths[game, length].reshape(length, *game.shape).sum(axis=2 - side.seat)
        chances[table == place] = own[age[table == place]]
    return chances


def _simulated(
    parts: Sequence[Part], side: Side, shown: Any, carry_over: bool, random: np.random.Generator
) -> Floats:
    """[pool, choice, action]. Those with one schedule of matches meet anew in each of them."""
    play = side.play
    begins = (changes(side.subject) if carry_over else play.opens)[shown]
    events = np.split((2 * play.table + play.opens)[shown], np.flatnonzero(begins)[1:])
    distinct: dict[bytes, int] = {}
    schedule = np.array([distinct.setdefault(own.tobytes(), len(distinct)) for own in events])
    plans = np.zeros((max(map(len, events)), len(distinct)), np.intp)
    for key, place in distinct.items():
        plans[: len(key) // plans.itemsize, place] = np.frombuffer(key, np.intp)
    slow = any(
        p.member.learns and not _crowd(p, side, 0, np.zeros(1, np.intp)).advance for p in parts
    )
    copies = int(np.clip(CHOICES // (100 if slow else 1) // (2 * POOLS * plans.size), 2, 4096))
    shape = len(distinct), POOLS, copies
    seats = [_Seat(parts, side, seat, shape, random) for seat in (side.seat, 1 - side.seat)]
    first = np.arange(np.prod(shape)).reshape(shape)
    partner, means = first.copy(), []
    for step, event in enumerate(plans):
        table, opens = (np.repeat(part, POOLS * copies) for part in divmod(event, 2))
        partner[event % 2 == 1] = random.permuted(first[event % 2 == 1], axis=2)
        chances = [seat.chances(table, opens == 1, not (carry_over and step)) for seat in seats]
        own, theirs = (
            (random.random((len(table), 1)) > one.cumsum(axis=1)[:, :-1]).sum(axis=1)
            for one in chances
        )
        met = np.empty_like(own)
        met[partner.ravel()] = own
        seats[0].learn(table, own, theirs[partner.ravel()])
        seats[1].learn(table, theirs, met)
        means.append(chances[0].reshape(*shape, -1).mean(axis=2))
    return np.array(means)[places(begins), schedule[np.cumsum(begins) - 1]].swapaxes(0, 1)  # type: ignore[no-any-return]


def _crowd(part: Part, side: Side, seat: int, kinds: Any) -> Any:
    crowd = RuleCrowd if part.member.learns else AutomatonCrowd
    return crowd(part.member, side.play.games, seat, part.values, kinds, part.tremble)


class _Seat:
    """Simulated subjects in one seat, each of a kind drawn from the model."""

    def __init__(
        self,
        parts: Sequence[Part],
        side: Side,
        seat: int,
        shape: tuple[int, ...],
        random: np.random.Generator,
    ) -> None:
        weights = np.concatenate([part.weights for part in parts])
        kind = random.choice(len(weights), int(np.prod(shape)), p=weights / weights.sum())
        self.crowds, self.actions = [], side.play.game.shape[seat]
        for part in parts:
            agents = np.flatnonzero((kind >= 0) & (kind < len(part.weights)))
            self.crowds.append((_crowd(part, side, seat, kind[agents]), agents, part.member.learns))
            kind -= len(part.weights)

    def chances(self, table: Any, opens: Any, forgets: bool) -> Floats:
        chances = np.zeros((len(table), self.actions))
        for crowd, agents, learns in self.crowds:
            if forgets or not learns:
                crowd.restart(opens[agents], table[agents])
            if len(agents):
                chances[agents] = crowd.chances(table[agents])
        return chances

    def learn(self, table: Any, own: Any, other: Any) -> None:
        for crowd, agents, _ in self.crowds:
            crowd.learn(table[agents], own[agents], other[agents])
